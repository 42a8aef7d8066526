"""Ranking on training rows, and choosing how much of the ranking to keep."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from dmiml.data import Dataset
from dmiml.errors import DmimlError, NotApplicable
from dmiml.experiment.folds import Fold, cross_validation
from dmiml.experiment.settings import Settings
from dmiml.metrics import METRICS
from dmiml.parallel import stage, working
from dmiml.progress import Progress
from dmiml.selectors.method import Method
from dmiml.selectors.ranking import TIE, Ranking
from dmiml.selectors.training import Training

INNER_FOLDS = 5


def training_of(data: Dataset, settings: Settings, fold: Fold | None = None) -> Training:
    """A fold's training rows, or all rows."""
    # The seed comes from the fold's name, so it does not depend on the order of work.
    seed = int(np.random.SeedSequence([settings.seed, *fold[:2]]).generate_state(1)[0]) if fold else settings.seed
    X, Y = (data.X[fold.train], data.Y[fold.train]) if fold else (data.X, data.Y)
    return Training(X, Y, data.nominal, settings.bins, seed, constants_last=settings.protocol == "standard")


class Validation(NamedTuple):
    """The inner curve of one metric, and the smallest count within one standard error of its best."""

    metric: str
    counts: list[int]
    mean: np.ndarray
    error: np.ndarray
    best: int
    chosen: int


def validate(training: Training, method: Method, settings: Settings) -> Validation:
    """Cross-validate on training rows alone. Each inner fold ranks afresh, or larger counts would look too good."""
    from dmiml.experiment.curve import curve  # a plain ranking starts faster without the classifiers

    needed = max(INNER_FOLDS, -(-(settings.k + 1) * INNER_FOLDS // (INNER_FOLDS - 1)))
    if training.n_rows < needed:
        raise DmimlError(f"--n-features auto needs {needed} training rows, not {training.n_rows}. Give a count.")
    counts = settings.counts.within(training.n_features, settings.step)
    curves: list[np.ndarray] = []
    for fold in cross_validation(training.Y, INNER_FOLDS, 1, training.seed):
        with stage(2 * len(curves) + 2, 2 * INNER_FOLDS + 2):
            ranking = method.rank(training.subset(fold.train), counts[-1])
        with stage(2 * len(curves) + 3, 2 * INNER_FOLDS + 2):
            curves.append(curve(training, fold, ranking.indices, settings)[:, list(METRICS).index(settings.choose_by)])
    mean, error = np.mean(curves, axis=0), np.std(curves, axis=0, ddof=1) / np.sqrt(INNER_FOLDS)
    loss = -mean if METRICS[settings.choose_by].higher_is_better else mean
    best = int(loss.argmin())
    chosen = int(np.argmax(loss <= loss[best] + error[best] + TIE))
    return Validation(settings.choose_by, counts, mean, error, counts[best], counts[chosen])


class Selection(NamedTuple):
    ranking: Ranking  # up to the largest count
    validation: Validation | None  # with `auto`, what chose among the counts

    @property
    def kept(self) -> list[int]:
        return self.ranking.indices[: self.validation.chosen if self.validation else None]


def select_features(training: Training, method: Method, settings: Settings) -> Selection:
    counts = settings.counts
    with stage(0, 1 + counts.auto * INNER_FOLDS):
        ranking = method.rank(training, counts.within(training.n_features)[-1])
    return Selection(ranking, validate(training, method, settings) if counts.auto else None)


def select_with_each(
    data: Dataset, methods: Iterable[Method], settings: Settings, fold: Fold | None = None, cores: int | None = None
) -> dict[str, Selection]:
    """By method, on all rows or the fold's training rows. A method that does not apply is left out with a notice."""
    training, selections, reasons = training_of(data, settings, fold), {}, []
    for method in methods:
        try:
            with Progress(method.label) as progress, working(cores, progress):
                selections[method.label] = select_features(training, method, settings)
        except NotApplicable as error:
            reasons.append(f"{method.label} does not apply to {data.name}: {error}.")
    if not selections:
        raise NotApplicable(" ".join([*reasons, "Choose another --method."]))
    for reason in reasons:
        logging.getLogger("dmiml").warning(reason)
    return selections
