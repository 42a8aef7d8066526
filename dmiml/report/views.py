"""Runs made from other runs: several merged, some methods picked out, or another summary."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from dmiml.errors import DmimlError, SettingError
from dmiml.experiment.run import BASELINE, Outcome, Run
from dmiml.experiment.settings import Settings, parse_summary
from dmiml.selectors.registry import ALIASES

NOT_RUN = "none of the merged runs has it"


def merge(runs: Mapping[str, Run]) -> Run:
    """One run from several, which messages call by their keys. Its summary is that of the first."""
    named = list(runs.items())
    for place, (name, run) in enumerate(named):
        for earlier, other in named[:place]:
            if reason := _conflict(other, run):
                raise DmimlError(
                    f"{earlier} and {name} cannot be merged: {reason}. Report them apart, or evaluate them in one run."
                )
    record = named[0][1].record | {
        part: {name: facts for run in runs.values() for name, facts in run.record[part].items()}
        for part in ("datasets", "methods")
    }
    owners = {key: run for run in reversed(list(runs.values())) for key in run.outcomes}
    outcomes = {
        (d, m): owners[d, m].outcomes[d, m] if (d, m) in owners else Outcome(not_applicable=NOT_RUN)
        for d in record["datasets"]
        for m in [*record["methods"], BASELINE]
    }
    return Run(record, outcomes, [t for run in runs.values() for t in run.job_timings if owners.get(t[:2]) is run])


def only(run: Run, methods: Sequence[str]) -> Run:
    """These methods in this order, with the baseline. Naming none keeps all."""
    versions = {label: run.record["methods"][label] for label in find_methods(run, methods) or run.methods}
    outcomes = {(d, m): run.outcomes[d, m] for d in run.datasets for m in [*versions, BASELINE]}
    return Run(run.record | {"methods": versions}, outcomes, [t for t in run.job_timings if t[:2] in outcomes])


def summarized(run: Run, at: int | str | None) -> Run:
    """The same results with another default for `at`."""
    summary = run.settings["summary"] if at is None else parse_summary(at)
    return replace(run, record=run.record | {"settings": run.settings | {"summary": summary}})


def find_methods(run: Run, names: Sequence[str]) -> list[str]:
    """The run's labels for these names, which may be aliases."""
    labels = {ALIASES.get(label, label): label for label in run.methods} | {label: label for label in run.methods}
    found = [labels.get(name) or labels.get(ALIASES.get(name.lower(), name.lower())) for name in names]
    if None in found:
        raise SettingError(f"{names[found.index(None)]!r} is not among the methods: {', '.join(run.methods)}.")
    return list(dict.fromkeys(map(str, found)))


def _conflict(a: Run, b: Run) -> str | None:
    for name in (field.name for field in fields(Settings) if field.name != "summary"):
        if (ours := a.settings.get(name)) != (theirs := b.settings.get(name)):
            return f"{name.replace('_', '-')} is {ours} in one and {theirs} in the other"
    if a.metrics != b.metrics:
        return "they hold different metrics"
    for name, ours, theirs in _in_both(a.record["datasets"], b.record["datasets"]):
        if any(ours[fact] != theirs[fact] for fact in ("checksum", "test_rows")):
            return f"they hold different data called {name}"
    for name, ours, theirs in _in_both(a.record["methods"], b.record["methods"]):
        if ours != theirs:
            return f"they used different code for {name}"
    for (dataset, method), ours, theirs in _in_both(a.outcomes, b.outcomes):
        arrays = [(getattr(ours, name), getattr(theirs, name)) for name in ("scores", "rankings", "chosen")]
        if not all(x.shape == y.shape and np.allclose(x, y, rtol=0, atol=1e-9) for x, y in arrays):
            return f"they disagree about {method} on {dataset}"
    return None


def _in_both(a: Mapping[Any, Any], b: Mapping[Any, Any]) -> list[tuple[Any, Any, Any]]:
    return [(key, a[key], b[key]) for key in a if key in b]
