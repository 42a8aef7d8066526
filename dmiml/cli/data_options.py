"""The options that say how to read data. Their names are the keywords of `load_dataset`."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

_OPTIONS = (
    click.option(
        "--labels",
        multiple=True,
        metavar="COLUMNS",
        help="The label columns: names, a pattern such as 'tag_*', first:N, last:N or an XML file.",
    ),
    click.option("--label-file", metavar="FILE", help="A table of labels, with the same rows in the same order."),
    click.option("--tags", metavar="COLUMN", help="The column that lists each row's labels, such as 'jazz;blues'."),
    click.option("--tag-separator", metavar="TEXT", help="What stands between tags, where that is not clear."),
    click.option("--ignore", multiple=True, metavar="COLUMNS", help="Columns to leave out, named as for --labels."),
    click.option("--nominal", multiple=True, metavar="COLUMNS", help="Columns whose numbers are categories."),
    click.option("--keep-identifiers", is_flag=True, help="Keep text columns in which every row differs."),
    click.option("--test-file", metavar="FILE", help="Test rows, with the same columns as the data."),
    click.option("--test-label-file", metavar="FILE", help="The labels of --test-file, if --label-file is used."),
    click.option("--header-row", type=click.IntRange(min=0), metavar="N", help="The line of column names; 0 for none."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where that is not clear."),
    click.option("--sheet", metavar="NAME", help="The sheet to read, if a workbook has several."),
)


def data_options(command: Command) -> Command:
    """Add the options to a command, which takes them as `**reading` and passes them on to `load_dataset`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
