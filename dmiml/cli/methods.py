import json
from typing import Any

import click

from dmiml.cli import options
from dmiml.selectors.registry import ALIASES, DEFAULT_METHODS, METHODS


@click.command()
@options.format_option("table", "json")
def methods(output_format: str) -> None:
    """List the ranking methods, with their parameters and citations."""
    from importlib.metadata import entry_points

    from dmiml.selectors.method import ENTRY_POINTS, Method

    listed: list[dict[str, Any]] = []
    for name in dict.fromkeys([*METHODS, *sorted(entry_points(group=ENTRY_POINTS).names)]):
        method = Method.parse(name)
        listed.append(
            {
                "name": name,
                "aliases": [alias for alias, target in ALIASES.items() if target == name],
                "score": (method.function.__doc__ or "").strip().partition("\n")[0],
                "parameters": method.defaults,
                "citation": METHODS[name].citation if name in METHODS else "",
                "default": name in DEFAULT_METHODS,
            }
        )
    if output_format == "json":
        click.echo(json.dumps(listed, indent=1, ensure_ascii=False))
        return
    for entry in listed:
        parameters = ",".join(f"{name}={value}" for name, value in entry["parameters"].items())
        remarks = [f"also {alias}" for alias in entry["aliases"]] + ["in evaluate's default set"] * entry["default"]
        heading = click.style(entry["name"], bold=True) + f":{parameters}" * bool(parameters)
        heading += f"  ({'; '.join(remarks)})" * bool(remarks)
        click.echo("\n    ".join(filter(None, [heading, entry["score"], entry["citation"]])))
