import json
from typing import Any

import click

from dmiml.cli.data_options import data_options


@click.command()
@click.option("--dataset", required=True, metavar="D", help="A catalogue name, a built-in name, a path or a URL.")
@click.option("--format", "form", type=click.Choice(["table", "json"]), default="table", show_default=True)
@data_options
def info(dataset: str, form: str, **reading: Any) -> None:
    """Show a data set's size and label statistics."""
    from dmiml.data import describe, load_dataset

    facts = describe(load_dataset(dataset, **reading))
    if form == "json":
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
