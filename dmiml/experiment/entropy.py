"""How much of each label is still unknown once the first features of a ranking are known."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence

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


def remaining_entropy(data: Dataset, ranked: Sequence[int], settings: Settings) -> np.ndarray:
    """H(l | S) in bits over all rows. Row m has the first m features as S, from 0, and there is a column per label."""
    codes = training_of(data.columns(ranked), settings).codes + 1  # a missing value was -1
    cells, rows = np.zeros(len(data.Y), np.int64), []
    for column in (cells, *codes.T):
        cells = refine(cells, column)
        rows.append(np.array([entropy(2 * cells + label) for label in data.Y.T]) - entropy(cells))
    return np.maximum(np.round(rows, 12), 0) + 0.0  # a label that is known is 0, not -0 or 1e-16


def entropy_curves(
    data: Dataset, methods: Iterable[Method], settings: Settings, fold: Fold | None = None
) -> dict[str, dict[int, np.ndarray]]:
    """By method and feature count, from 0. Methods rank all rows or the fold's training rows, as in `select`."""
    training, curves, reasons = training_of(data, settings, fold), {}, []
    counts = [0, *settings.counts.within(training.n_features, settings.step)]
    for method in methods:
        try:
            with Progress(method.label) as progress, working(listener=progress):
                kept = select_features(training, method, settings).kept
        except NotApplicable as error:
            reasons.append(f"{method.label} does not apply to {data.name}: {error}.")
            continue
        left = remaining_entropy(data, kept, settings)
        curves[method.label] = {count: left[count] for count in counts if count < len(left)}
    if not curves:
        raise NotApplicable(" ".join([*reasons, "Choose another --method."]))
    for reason in reasons:
        logging.getLogger("dmiml").warning(reason)
    return curves
