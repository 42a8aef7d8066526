"""Scoring a ranking on a fold, and choosing how much of it to keep."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dmiml.classifiers import classify
from dmiml.classifiers.problem import Problem
from dmiml.data import Dataset
from dmiml.errors import DmimlError
from dmiml.experiment.folds import Fold, cross_validation
from dmiml.experiment.settings import Settings
from dmiml.metrics import METRICS
from dmiml.metrics.scoring import score
from dmiml.parallel import stage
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


def curve(data: Dataset | Training, fold: Fold, ranked: Sequence[int] | None, settings: Settings) -> np.ndarray:
    """counts × metrics on the fold's test rows, for prefixes of `ranked`; with None, one row for all features."""
    available, train, test = data.X.shape[1], fold.train, fold.test
    problem = Problem(
        X=data.X if ranked is None else data.X[:, ranked],
        nominal=data.nominal if ranked is None else data.nominal[ranked],
        train=train,
        train_labels=data.Y[train],
        test=test,
        counts=np.array([available] if ranked is None else settings.counts.within(available, settings.step)),
        bins=settings.bins if settings.classify_on == "bins" else None,
        fit_rows=train if settings.protocol == "standard" else None,
        k=settings.k,
    )
    truth = data.Y[test]
    return np.concatenate([score(truth, *predictions) for predictions in classify(settings.classifier, problem)])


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
    needed = max(INNER_FOLDS, -(-(settings.k + 1) * INNER_FOLDS // (INNER_FOLDS - 1)))
    if training.n_rows < needed:
        raise DmimlError(f"--n-features auto needs {needed} training rows, not {training.n_rows}. Give a count.")
    counts, curves = settings.counts.within(training.n_features, settings.step), []
    for fold in cross_validation(training.Y, INNER_FOLDS, 1, training.seed):
        with stage(2 * len(curves), 2 * INNER_FOLDS):
            ranking = method.rank(training.subset(fold.train), counts[-1])
        with stage(2 * len(curves) + 1, 2 * INNER_FOLDS):
            curves.append(curve(training, fold, ranking.indices, settings)[:, list(METRICS).index(settings.choose_by)])
    mean, error = np.mean(curves, axis=0), np.std(curves, axis=0, ddof=1) / np.sqrt(INNER_FOLDS)
    loss = -mean if METRICS[settings.choose_by].higher_is_better else mean
    best = int(loss.argmin())
    chosen = int(np.argmax(loss <= loss[best] + error[best] + TIE))
    return Validation(settings.choose_by, counts, mean, error, counts[best], counts[chosen])


def rank(training: Training, method: Method, settings: Settings) -> tuple[Ranking, Validation | None]:
    """The ranking up to the largest count, and with `auto` the validation that chooses among the counts."""
    counts = settings.counts
    with stage(0, 1 + counts.auto * INNER_FOLDS):
        ranking = method.rank(training, counts.within(training.n_features)[-1])
    return ranking, validate(training, method, settings) if counts.auto else None
