"""Options that several commands share."""

import logging
import os
import re
import tomllib
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dmiml.experiment.settings import CHOICES, RANGES, Settings
from dmiml.selectors.registry import ALIASES, METHODS

if TYPE_CHECKING:
    from dmiml.data import Dataset
    from dmiml.experiment.folds import Fold

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

_HELP = {
    "n_features": "How many features: a count, a percentage (20%), a list (10,20,50), or auto to choose by validation.",
    "step": "Score only every Nth feature count.",
    "folds": "Folds of cross-validation.",
    "repeats": "Repeats of cross-validation.",
    "seed": "Seed of the folds, and of methods that draw random numbers.",
    "bins": "Bins per numeric column.",
    "k": "Neighbours of mlknn and br-knn.",
    "protocol": "standard fits nothing on test rows; paper does as the DMIML paper did, for reproduction only.",
    "split": "How rows are split: at random, iteratively stratified, or by the data's own train and test files.",
    "classifier": "br is binary relevance, cc a classifier chain and lp the label powerset.",
    "classify_on": "Classify on bin numbers, or on the scaled original values.",
    "choose_by": "The metric by which --n-features auto chooses.",
    "summary": "What a table cell is: full, best, mean, chosen or a feature count. [default: by the protocol]",
}


def settings_options(*names: str) -> Decorator:
    """An option for each of these fields of `Settings`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for name in reversed(names):
            default = getattr(Settings, name)
            command = click.option(
                "-k" if name == "k" else f"--{name.replace('_', '-')}",
                type=click.Choice(CHOICES[name], case_sensitive=False)
                if name in CHOICES
                else int
                if name in RANGES
                else str,
                metavar={"choose_by": "METRIC", "summary": "WHERE"}.get(name, None if name in CHOICES else "N"),
                default=default,
                show_default=default is not None,
                help=_HELP[name],
            )(command)
        return command

    return decorate


def take_settings(options: dict[str, Any]) -> Settings:
    """Remove the settings from a command's options, which leaves those for reading data."""
    return Settings(**{name: options.pop(name) for name in _HELP if name in options})


def dataset_option(multiple: bool = False) -> Decorator:
    def complete(context: click.Context, parameter: click.Parameter, start: str) -> list[Any]:
        from click.shell_completion import CompletionItem

        from dmiml.data.catalogue import DOMAINS

        return [name for name in DOMAINS if name.startswith(start)] or [CompletionItem(start, type="file")]

    return click.option(
        "--dataset",
        required=True,
        multiple=multiple,
        metavar="NAME|FILE",
        shell_complete=complete,
        help="A name from `dmiml fetch --list`, a file or a URL." + " May be repeated." * multiple,
    )


def method_option(default: tuple[str, ...]) -> Decorator:
    return click.option(
        "--method",
        multiple=True,
        default=default,
        metavar="NAME|FILE.py:FUNCTION",
        shell_complete=lambda context, parameter, start: [m for m in (*METHODS, *ALIASES) if m.startswith(start)],
        help="From `dmiml methods`, with any parameters as in grro:a=10,b=1. May be repeated."
        f" [default: {', '.join(default)}]",
    )


def format_option(*formats: str) -> Decorator:
    kind = click.Choice(formats, case_sensitive=False)
    return click.option("--format", "output_format", type=kind, default=formats[0], show_default=True)


def held_out(data: "Dataset", reading: dict[str, Any]) -> "Fold | None":
    """The split that --test-file makes, for commands that otherwise fit on all rows."""
    from dmiml.experiment.folds import given

    return given(len(data.Y), data.test_rows)[0] if reading["test_file"] else None


def check_output_file(path: Path, dataset: str, reading: dict[str, Any]) -> None:
    """Refuse, before any work, to write data in an unknown format or over what is being read."""
    from dmiml.data import check_output

    check_output(path)
    for source in (dataset, reading["label_file"], reading["test_file"], reading["test_label_file"]):
        if source and path.exists() and os.path.exists(source) and path.samefile(source):
            raise click.UsageError(f"{path} is the data being read, and would be lost. Choose another name.")


def _be_quiet(context: click.Context, parameter: click.Parameter, quiet: bool) -> None:
    if quiet:
        logging.getLogger("dmiml").setLevel(logging.ERROR)


quiet_option = click.option(
    "-q", "--quiet", is_flag=True, expose_value=False, callback=_be_quiet, help="No progress and no notices."
)
jobs_option = click.option("--jobs", type=click.IntRange(1, 4096), metavar="N", help="Cores to use. [default: all]")


def _read_config(context: click.Context, parameter: click.Parameter, path: Path | None) -> None:
    """The file's values become the defaults, so click checks them like options and options win."""
    if path is None:
        return
    try:
        config = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise click.BadParameter(f"{path} is not valid TOML: {error}") from error
    known = {p.opts[-1].lstrip("-"): p for p in context.command.params if p is not parameter}
    context.default_map = {}
    for key, value in config.items():
        option = known.get(key.replace("_", "-"))
        if option is None:
            close = "".join(f" Did you mean {name!r}?" for name in get_close_matches(key, known, 1))
            raise click.BadParameter(f"{path} has the unknown key {key!r}.{close} The keys are the option names.")
        texts = [_expand(str(item), path) for item in (value if isinstance(value, list) else [value])]
        context.default_map[str(option.name)] = texts if option.multiple else ",".join(texts)


def _expand(text: str, path: Path) -> str:
    """`${NAME}` is an environment variable, so that a shared config need not hold anyone's folders."""
    try:
        return re.sub(r"\$\{(\w+)\}", lambda match: os.environ[match[1]], text)
    except KeyError as error:
        raise click.BadParameter(f"{path} uses the environment variable {error.args[0]}. Set it first.") from error


config_option = click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    is_eager=True,
    expose_value=False,
    callback=_read_config,
    help="A TOML file whose keys are option names. Options win over it.",
)
