"""Curves as plain numbers, for the figures and the page to draw."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dmiml.experiment.run import BASELINE, Run, over_repeats


class Line(NamedTuple):
    method: str
    counts: Sequence[int]
    mean: np.ndarray
    std: np.ndarray | None = None


class Panel(NamedTuple):
    title: str
    lines: list[Line]
    baseline: float | None = None


def score_panels(run: Run, metric: str) -> list[Panel]:
    """A panel per data set, with a line for each method that applies."""

    def line(dataset: str, method: str) -> Line:
        outcome = run.outcomes[dataset, method]
        mean, std = over_repeats(outcome.scores[..., run.metrics.index(metric)])
        return Line(method, outcome.counts.tolist(), mean, std if len(outcome.scores) > 1 else None)

    def lines(dataset: str, methods: Sequence[str]) -> list[Line]:
        return [line(dataset, method) for method in methods if not run.outcomes[dataset, method].not_applicable]

    return [
        Panel(dataset, lines(dataset, run.methods), next((one.mean.item() for one in lines(dataset, [BASELINE])), None))
        for dataset in run.datasets
    ]
