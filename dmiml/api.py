"""`dmiml evaluate` as a function."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from dmiml.data import Dataset
from dmiml.data.options import Reading
from dmiml.errors import SettingError
from dmiml.experiment.run import Run
from dmiml.experiment.settings import Settings
from dmiml.experiment.study import Study
from dmiml.selectors.registry import DEFAULT_METHODS

Source = str | Path | Dataset
MethodSpec = str | Callable[..., Any]


def evaluate(
    datasets: Source | Sequence[Source],
    methods: MethodSpec | Sequence[MethodSpec] = DEFAULT_METHODS,
    *,
    out: str | Path | None = None,
    overwrite: bool = False,
    recompute: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Run:
    """Compare methods by cross-validated classification on their best features.

    Parameters
    ----------
    datasets : name, path or Dataset, or a list of them
    methods : name or function, or a list of them
    out : path, optional
        Where to write a run folder. By default none is written.
    overwrite, recompute, jobs, scheduler, **options
        As the options of `dmiml evaluate`, with underscores: `n_features=20, repeats=2, classify_on="raw"`.

    Returns
    -------
    Run
        Its `summary`, `curves`, `folds`, `rankings`, `stability` and `timings` are DataFrames.
    """
    settings, reading = (
        {f.name: options.pop(f.name) for f in fields(c) if f.name in options} for c in (Settings, Reading)
    )
    if options:
        raise SettingError(f"evaluate has no option {next(iter(options))!r}. See `dmiml evaluate --help`.")
    if jobs is not None and jobs < 1:
        raise SettingError(f"jobs must be 1 or more, or None for all cores, not {jobs}")
    sources = [datasets] if isinstance(datasets, Source) else datasets
    specs = [methods] if isinstance(methods, str) or callable(methods) else methods
    study = Study(sources, specs, Settings(**settings), reading)
    return study.run(Path(out) if out else None, overwrite, jobs, scheduler, reuse=not recompute)
