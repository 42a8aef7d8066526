import json
import logging
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dmiml.cli import options
from dmiml.cli.data_options import data_options
from dmiml.errors import SettingError
from dmiml.files import write_csv

if TYPE_CHECKING:
    from dmiml.data import Dataset
    from dmiml.experiment.selection import Selection

log = logging.getLogger("dmiml")

FIELDS = ("dataset", "method", "rank", "index", "name", "score")


@click.command()
@options.dataset_option()
@options.method_option(("auto",))
@options.settings_options("n_features", "choose_by", "bins", "k", "seed", "protocol")
@click.option(
    "--export",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the chosen features, with their original values, and the labels to this .arff or .csv file.",
)
@options.jobs_option
@options.format_option("table", "csv", "json")
@options.quiet_option
@data_options
def select(
    dataset: str, method: tuple[str, ...], export: Path | None, jobs: int | None, output_format: str, **rest: Any
) -> None:
    """Rank the features of a data set."""
    settings = options.take_settings(rest)
    from dmiml.data import load_dataset, write_dataset
    from dmiml.experiment.selection import select_with_each
    from dmiml.report.selection import selection_table, validation_table
    from dmiml.selectors.method import Method

    methods = [Method.parse(spec) for spec in dict.fromkeys(method)]
    if export:
        options.check_output_file(export, dataset, rest)
        if len(methods) > 1:
            raise SettingError("--export goes with one --method")
    data = load_dataset(dataset, **rest)
    selections = select_with_each(data, methods, settings, options.held_out(data, rest), jobs)
    if export:
        write_dataset(data.columns(next(iter(selections.values())).kept), export)
        log.info("Wrote %s", export)

    if output_format == "table":
        click.echo("\n\n".join(selection_table(data, label, chosen) for label, chosen in selections.items()))
        return
    picks = [pick for label, chosen in selections.items() for pick in _picks(data, label, chosen)]
    if output_format == "csv":
        write_csv(sys.stdout, FIELDS, ([pick[field] for field in FIELDS] for pick in picks))
    else:
        click.echo(json.dumps(picks, indent=1, ensure_ascii=False))
    for chosen in selections.values():
        if chosen.validation:
            log.info("%s", validation_table(chosen.validation))


def _picks(data: "Dataset", method: str, chosen: "Selection") -> list[dict[str, Any]]:
    picks = []
    for rank, (index, score, note) in enumerate(zip(chosen.kept, chosen.ranking.scores, chosen.ranking.notes), 1):
        values = (data.name, method, rank, index, data.feature_names[index], None if math.isnan(score) else score)
        helps = {"helps": {data.label_names[label]: gain for label, gain in note["helps"]}} if "helps" in note else {}
        picks.append(dict(zip(FIELDS, values)) | note | helps)
    return picks
