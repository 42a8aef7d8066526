from pathlib import Path

import click

from dmiml.cli import options
from dmiml.cli.report_options import FIGURE_FORMATS, FOLDER, metric_option, only_option


@click.command()
@click.argument("folder", metavar="DIR", type=FOLDER)
@options.format_option(*FIGURE_FORMATS)
@metric_option
@only_option
@click.option("--out", type=FOLDER, help="The folder for the figures. [default: DIR]")
def plot(folder: Path, output_format: str, metrics: list[str], methods: tuple[str, ...], out: Path | None) -> None:
    """Draw the curves of a run folder, a figure per metric."""
    from dmiml.experiment.folder import read_run
    from dmiml.report.canvas import render
    from dmiml.report.figures import score_figure
    from dmiml.report.formats import write_files
    from dmiml.report.views import only

    run, out = only(read_run(folder), methods), out or folder
    files = {f"{metric}.{output_format}": render(score_figure(run, metric), output_format) for metric in metrics}
    write_files(out, files)
    for name in files:
        click.echo(out / name)
