"""How much of each label is still unknown once the first features of a ranking are known."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence

import numpy as np

from dmiml.data import Dataset
from dmiml.experiment.folds import Fold
from dmiml.experiment.selection import select_with_each, training_of
from dmiml.experiment.settings import Settings
from dmiml.information.measures import entropy, refine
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
    counts = {0, *settings.counts.within(data.X.shape[1], settings.step)}
    selections = select_with_each(data, methods, settings, fold)
    return {label: remaining_entropy(data, chosen.kept, counts, settings) for label, chosen in selections.items()}
