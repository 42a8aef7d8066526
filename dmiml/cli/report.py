import logging
from pathlib import Path

import click

from dmiml.cli import options
from dmiml.cli.report_options import FOLDER, metric_option, only_option


@click.command()
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=FOLDER)
@metric_option
@only_option
@click.option(
    "--summary",
    metavar="WHERE",
    help="What a table cell is: full, best, mean, chosen or a feature count. [default: as in the first run]",
)
@click.option("--control", metavar="NAME", help="The method to test against the others. [default: the first]")
@click.option("--against", multiple=True, metavar="NAME", help="Test it only against this method. May be repeated.")
@click.option("--out", type=FOLDER, help="[default: report in DIR, or merged-report in the first of several]")
@click.option("--no-page", is_flag=True, help="Leave out the page and timings. The rest is the same for equal runs.")
@options.quiet_option
def report(
    folders: tuple[Path, ...],
    metrics: list[str],
    methods: tuple[str, ...],
    summary: str | None,
    control: str | None,
    against: tuple[str, ...],
    out: Path | None,
    no_page: bool,
) -> None:
    """Write a page, tables, statistics and figures from run folders."""
    from dmiml.experiment.folder import read_run
    from dmiml.report.bundle import report_files
    from dmiml.report.formats import write_files
    from dmiml.report.summaries import caveats
    from dmiml.report.views import merge, only, summarized

    runs = {str(folder): read_run(folder) for folder in folders}
    run = summarized(only(merge(runs), methods), summary)
    out = out or folders[0] / ("report" if len(runs) == 1 else "merged-report")
    write_files(out, report_files(run, list(runs.values()), metrics, control, against, with_page=not no_page))
    for caveat in caveats(run):
        logging.getLogger("dmiml").info(caveat)
    click.echo(out if no_page else out / "index.html")
