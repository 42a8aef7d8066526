"""`python -m benchmarks [PART]...` prints Markdown tables. Run it on an idle Linux machine."""

import logging
import os
import platform
from importlib.metadata import version
from pathlib import Path

import click
from llvmlite.binding import get_host_cpu_name

from benchmarks import kernels, large, loading, ratios, survey
from dmiml.parallel import all_cores

PARTS = {
    "curves": ratios.curves,
    "studies": ratios.commands,
    "rankings": ratios.selectors,
    "peers": ratios.peers,
    "start-up": ratios.start_up,
    "kernels": kernels.main,
    "methods": survey.methods,
    "classifiers": survey.classifiers,
    "commands": survey.commands,
    "api": survey.api,
    "large": large.limits,
    "scaling": large.scaling,
    "loading": loading.main,
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(parts: tuple[str, ...]) -> None:
    """Time these parts, or all."""
    logging.getLogger("dmiml").setLevel(logging.ERROR)
    for name in ("DMIML_DATA", "DMIML_MIRROR"):  # commands are timed in other folders
        if os.environ.get(name) and "://" not in os.environ[name]:
            os.environ[name] = str(Path(os.environ[name]).expanduser().resolve())
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "scikit-learn"))
    print(f"{all_cores()} cores ({get_host_cpu_name()}), Python {platform.python_version()}, {libraries}")
    for part in parts or PARTS:
        PARTS[part]()


if __name__ == "__main__":
    main()
