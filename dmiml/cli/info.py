import json
from typing import Any

import click

from dmiml.cli import options
from dmiml.cli.data_options import data_options


@click.command()
@options.dataset_option()
@options.format_option("table", "json")
@options.quiet_option
@data_options
def info(dataset: str, output_format: str, **reading: Any) -> None:
    """Show a data set's size and label statistics."""
    from dmiml.data import describe, load_dataset

    facts = describe(load_dataset(dataset, **reading))
    if output_format == "json":
        click.echo(json.dumps(facts, indent=2, ensure_ascii=False))
        return
    for key, value in facts.items():
        if value is not None and not isinstance(value, list) and key != "checksum":
            click.echo(f"{key.replace('_', ' ').capitalize():<18}{_shown(value)}")


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4f}"
    return f"{value:,}" if isinstance(value, int) else str(value)
