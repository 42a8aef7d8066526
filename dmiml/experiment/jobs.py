"""Jobs: pure functions of data and settings. Ranking jobs feed curve jobs."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from dmiml.data import Dataset
from dmiml.errors import DmimlError, NotApplicable
from dmiml.experiment.curve import curve
from dmiml.experiment.folds import Fold
from dmiml.experiment.run import BASELINE
from dmiml.experiment.selection import select_features, training_of
from dmiml.experiment.settings import Settings
from dmiml.files import source_digest
from dmiml.parallel import Stopped, stage
from dmiml.selectors.method import Method
from dmiml.selectors.ranking import Ranking


def code_version() -> str:
    """A hash of the source that computes jobs."""
    experiment = [
        f"experiment/{name}" for name in ("curve", "folds", "jobs", "selection", "settings", "store", "study")
    ]
    return source_digest("binning", "kernels", "information", "metrics", "classifiers", "selectors", *experiment)


@dataclass(frozen=True)
class Job:
    key: str  # a hash of everything that decides the result
    kind: str  # "ranking" or "curve"
    dataset: str
    method: Method | None  # None for the baseline
    fold: Fold | None  # None for a ranking of all rows
    needs: str | None = None  # the key of a curve's ranking

    @property
    def label(self) -> str:
        return self.method.label if self.method else BASELINE

    @property
    def place(self) -> tuple[int | None, int | None]:
        return self.fold[:2] if self.fold else (None, None)


@dataclass
class Result:
    seconds: float = 0.0
    ranking: Ranking | None = None
    chosen: int | None = None  # the count that inner validation chose
    scores: np.ndarray | None = None
    not_applicable: str | None = None
    failure: str | None = None


@dataclass
class Batch:
    """Jobs of one fold, which share its bins, packed columns, r and U; or the folds that share one search."""

    settings: Settings
    jobs: list[Job]
    known: dict[str, Result] = field(default_factory=dict)  # rankings that were made earlier

    def run(self, data: Dataset) -> Iterator[tuple[str, Result]]:
        """Each job's key and result. A job that fails does not stop the others."""
        results, training = dict(self.known), None
        shared: dict[str | None, dict] = defaultdict(dict)  # by ranking
        for done, job in enumerate(self.jobs):
            result, started = Result(), time.perf_counter()
            try:
                with stage(done, len(self.jobs)):
                    if job.kind == "ranking" and job.method:
                        training = training or training_of(data, self.settings, job.fold)
                        result.ranking, validation = select_features(training, job.method, self.settings)
                        result.chosen = validation and validation.chosen
                    elif job.fold:
                        made = results[job.needs] if job.needs else Result()
                        result.not_applicable, result.failure = made.not_applicable, made.failure
                        if made.ranking or not job.needs:
                            ranked = made.ranking.indices if made.ranking else None
                            result.scores = curve(data, job.fold, ranked, self.settings, shared[job.needs])
            except Stopped:
                raise
            except NotApplicable as error:
                result.not_applicable = str(error)
            except Exception as error:
                result.failure = str(error) if isinstance(error, DmimlError) else f"{type(error).__name__}: {error}"
            result.seconds = time.perf_counter() - started
            results[job.key] = result
            yield job.key, result
