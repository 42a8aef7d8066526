"""A finished study, and the tables that follow from it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dmiml.errors import SettingError
from dmiml.experiment.settings import parse_summary
from dmiml.metrics import METRICS

if TYPE_CHECKING:
    import pandas as pd

BASELINE = "all-features"


@dataclass(frozen=True)
class Outcome:
    """One method on one data set. The arrays are empty if it is not applicable."""

    counts: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    scores: np.ndarray = field(default_factory=lambda: np.empty(0))  # repeats × folds × counts × metrics
    rankings: np.ndarray = field(default_factory=lambda: np.empty(0, int))  # a row per fold, or one if all share it
    ranking_scores: np.ndarray = field(default_factory=lambda: np.empty(0))
    chosen: np.ndarray = field(default_factory=lambda: np.empty(0, int))  # repeats × folds, with `auto` counts
    not_applicable: str | None = None


class Point(NamedTuple):
    """A row of curves.csv or summary.csv. `std` is None with one repeat, and all three numbers are None for n/a."""

    dataset: str
    method: str
    metric: str
    n_features: int | None
    mean: float | None
    std: float | None


class Pick(NamedTuple):
    dataset: str
    method: str
    repeat: int | None
    fold: int | None
    rank: int
    index: int  # type: ignore[assignment]
    name: str
    score: float


class Stability(NamedTuple):
    dataset: str
    method: str
    n_features: int
    stability: float


class Timing(NamedTuple):
    dataset: str
    method: str
    job: str
    repeat: int | None
    fold: int | None
    seconds: float


@dataclass(frozen=True)
class Run:
    """The results of `evaluate`. `summary`, `curves`, `folds`, `rankings`, `stability` and `timings` are DataFrames."""

    record: dict[str, Any]  # as in run.json
    outcomes: dict[tuple[str, str], Outcome]  # by data set and method
    job_timings: list[Timing]

    @property
    def settings(self) -> dict[str, Any]:
        return self.record["settings"]

    @property
    def datasets(self) -> list[str]:
        return list(self.record["datasets"])

    @property
    def methods(self) -> list[str]:
        """Without the baseline."""
        return list(self.record["methods"])

    @property
    def metrics(self) -> list[str]:
        return self.record["metrics"]

    def fold_values(
        self, dataset: str, method: str, metric: str, at: int | str | None = None
    ) -> tuple[int, np.ndarray]:
        """The feature count and the repeats × folds values behind a table cell. `at` is as `--summary`."""
        outcome, at = self.outcomes[dataset, method], parse_summary(self.settings["summary"] if at is None else at)
        values, counts = outcome.scores[..., self.metrics.index(metric)], outcome.counts
        if at == "full" or method == BASELINE:
            place = len(counts) - 1
        elif at == "mean":
            return int(counts[-1]), values.mean(2)
        elif at == "chosen":
            if outcome.chosen.size == 0:
                raise SettingError("--summary chosen needs a run with --n-features auto")
            places = np.searchsorted(counts, outcome.chosen)[..., None]
            return round(outcome.chosen.mean()), np.take_along_axis(values, places, 2)[..., 0]
        elif at == "best":
            place = int(np.argmax(values.mean((0, 1)).round(12) * (1 if METRICS[metric].higher_is_better else -1)))
        else:
            place = count_for_summary(counts.tolist(), int(at), self.record["datasets"][dataset]["features"])
        return int(counts[place]), values[:, :, place]

    def summary_points(self, at: int | str | None = None) -> Iterator[Point]:
        for (dataset, method), outcome in self.outcomes.items():
            for metric in self.metrics:
                if outcome.not_applicable:
                    yield Point(dataset, method, metric, None, None, None)
                else:
                    count, values = self.fold_values(dataset, method, metric, at)
                    yield Point(dataset, method, metric, count, *(a.item() for a in over_repeats(values)))

    def curve_points(self) -> Iterator[Point]:
        for (dataset, method), outcome in self._applicable():
            counts, (means, stds) = outcome.counts.tolist(), over_repeats(outcome.scores)
            for metric, mean, std in zip(self.metrics, means.T.tolist(), stds.T.tolist()):
                yield from (Point(dataset, method, metric, *numbers) for numbers in zip(counts, mean, std))

    def picks(self) -> Iterator[Pick]:
        for (dataset, method), outcome in self._applicable():
            names, shared = self.record["datasets"][dataset]["feature_names"], self.settings["protocol"] == "paper"
            places = [(None, None)] if shared else [(r + 1, f + 1) for r, f in np.ndindex(outcome.scores.shape[:2])]
            for place, indices, scores in zip(places, outcome.rankings.tolist(), outcome.ranking_scores.tolist()):
                for rank, (index, score) in enumerate(zip(indices, scores), 1):
                    yield Pick(dataset, method, *place, rank, index, names[index], score)

    def stabilities(self) -> Iterator[Stability]:
        """Kuncheva's index of the folds' selections: 1 if all are equal, 0 as for chance.

        It is left out where it says nothing: with one ranking, or when every feature is selected.
        """
        for (dataset, method), outcome in self._applicable():
            if len(outcome.rankings) > 1:
                (m, size), p = outcome.rankings.shape, self.record["datasets"][dataset]["features"]
                times = np.bincount(outcome.rankings.ravel())
                overlap, by_chance = int((times * (times - 1)).sum()) / (m * (m - 1)), size * size / p
                if size < p:
                    yield Stability(dataset, method, size, (overlap - by_chance) / (size - by_chance))

    def summarize(self, at: int | str | None = None) -> pd.DataFrame:
        """`summary` at "full", "best", "mean", "chosen" or a feature count."""
        return _frame(self.summary_points(at), Point._fields).astype(_NUMBERS)

    @property
    def summary(self) -> pd.DataFrame:
        return self.summarize()

    @property
    def curves(self) -> pd.DataFrame:
        return _frame(self.curve_points(), Point._fields).astype(_NUMBERS)

    @property
    def folds(self) -> pd.DataFrame:
        """Every fold's scores, with a column per metric."""
        rows = (
            (dataset, method, r + 1, f + 1, outcome.counts[c], *outcome.scores[r, f, c])
            for (dataset, method), outcome in self._applicable()
            for r, f, c in np.ndindex(outcome.scores.shape[:3])
        )
        return _frame(rows, ("dataset", "method", "repeat", "fold", "n_features", *self.metrics))

    @property
    def rankings(self) -> pd.DataFrame:
        return _frame(self.picks(), Pick._fields)

    @property
    def stability(self) -> pd.DataFrame:
        return _frame(self.stabilities(), Stability._fields)

    @property
    def timings(self) -> pd.DataFrame:
        return _frame(iter(self.job_timings), Timing._fields)

    def __repr__(self) -> str:
        return f"Run(datasets={self.datasets}, methods={self.methods})"

    def _applicable(self) -> list[tuple[tuple[str, str], Outcome]]:
        return [(key, outcome) for key, outcome in self.outcomes.items() if not outcome.not_applicable]


_NUMBERS = {"n_features": "Int64", "mean": float, "std": float}


def count_for_summary(counts: list[int], wanted: int, available: int) -> int:
    """The place of `wanted` in a curve; for a data set with fewer features, that of all of them."""
    if min(wanted, available) not in counts:
        raise SettingError(f"--summary {wanted} is not a point of the curve. Check --n-features and --step.")
    return counts.index(min(wanted, available))


def over_repeats(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Over the first two axes, repeats and folds. The deviation is that of the repeats' means."""
    repeats = values.mean(1)
    mean = repeats.mean(0)
    return mean, repeats.std(0, ddof=1) if len(repeats) > 1 else np.full(mean.shape, None)


def _frame(rows: Iterator[tuple[Any, ...]], columns: tuple[str, ...]) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(list(rows), columns=list(columns))
