"""Options of the commands that read run folders."""

from pathlib import Path

import click

from dmiml.metrics import METRICS
from dmiml.report.console import SHOWN_METRICS

FIGURE_FORMATS = ("png", "pdf", "svg")
FOLDER = click.Path(file_okay=False, path_type=Path)

metric_option = click.option(
    "--metric",
    "metrics",
    multiple=True,
    type=click.Choice([*METRICS, "all"]),
    default=SHOWN_METRICS,
    callback=lambda context, parameter, names: list(METRICS if "all" in names else dict.fromkeys(names)),
    metavar="METRIC",
    help=f"One of {', '.join(METRICS)}, or all. May be repeated. [default: the first three]",
)
only_option = click.option(
    "--method", "methods", multiple=True, metavar="NAME", help="Show only this method. May be repeated. [default: all]"
)
