"""How much of each label is still unknown once the first features of a ranking are known."""

from __future__ import annotations

import logging
from collections.abc import Container, Iterable, Sequence

import numpy as np

from dmiml.data import Dataset
from dmiml.errors import NotApplicable
from dmiml.experiment.folds import Fold
from dmiml.experiment.selection import select_features, training_of
from dmiml.experiment.settings import Settings
from dmiml.information.measures import entropy, refine
from dmiml.parallel import working
from dmiml.progress import Progress
from dmiml.selectors.method import Method


def remaining_entropy(
    data: Dataset, ranked: Sequence[int], counts: Container[int], settings: Settings
) -> dict[int, np.ndarray]:
    """H(l | S) of each label in bits, over all rows, with S the first 0, 1, 2, … features where that is in `counts`."""
    codes = training_of(data.columns(ranked), settings).codes + 1  # a missing value was -1
    cells, curve = np.zeros(len(data.Y), np.int64), {}
    for count, column in enumerate((cells, *codes.T)):
        cells = refine(cells, column)
        if count in counts:
            left = np.array([entropy(2 * cells + label) for label in data.Y.T]) - entropy(cells)
            curve[count] = np.abs(left.round(12))  # a label that is known is 0, not -0 or 1e-16
    return curve


def entropy_curves(
    data: Dataset, methods: Iterable[Method], settings: Settings, fold: Fold | None = None
) -> dict[str, dict[int, np.ndarray]]:
    """By method and feature count, from 0. Methods rank all rows or the fold's training rows, as in `select`."""
    training, curves, reasons = training_of(data, settings, fold), {}, []
    counts = {0, *settings.counts.within(training.n_features, settings.step)}
    for method in methods:
        try:
            with Progress(method.label) as progress, working(listener=progress):
                kept = select_features(training, method, settings).kept
        except NotApplicable as error:
            reasons.append(f"{method.label} does not apply to {data.name}: {error}.")
        else:
            curves[method.label] = remaining_entropy(data, kept, counts, settings)
    if not curves:
        raise NotApplicable(" ".join([*reasons, "Choose another --method."]))
    for reason in reasons:
        logging.getLogger("dmiml").warning(reason)
    return curves
