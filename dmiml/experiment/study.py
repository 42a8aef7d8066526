"""A study: data sets × methods × folds, planned as jobs and run."""

from __future__ import annotations

import hashlib
import json
import logging
import platform
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from dmiml import __version__
from dmiml.data import Dataset, describe, load_dataset
from dmiml.errors import DmimlError, SettingError
from dmiml.experiment import cluster, folds, forks, workers
from dmiml.experiment.curve import shares_search
from dmiml.experiment.folder import FORMAT, check_folder, write_run
from dmiml.experiment.jobs import Batch, Job, Result, code_version
from dmiml.experiment.run import BASELINE, Outcome, Run, Timing, count_for_summary
from dmiml.experiment.settings import Settings
from dmiml.experiment.store import Store
from dmiml.metrics import METRICS
from dmiml.parallel import all_cores
from dmiml.progress import Progress
from dmiml.selectors.method import Method

log = logging.getLogger("dmiml")

MAX_JOBS = 5_000_000
_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "scikit-multilearn-ng")


class Study:
    def __init__(
        self,
        sources: Sequence[str | Path | Dataset],
        methods: Sequence[str | Callable[..., Any]],
        settings: Settings,
        reading: dict[str, Any] | None = None,
    ) -> None:
        """`reading` holds keywords of `load_dataset`. A test file among them makes the split the given one."""
        if not sources or not methods:
            raise SettingError("name at least one --dataset and one --method")
        self.reading: dict[str, Any] = {
            name: value for name, value in (reading or {}).items() if value or type(value) is int
        }
        if "test_file" in self.reading and len(sources) > 1:
            raise SettingError("--test-file goes with one --dataset")
        self.settings = replace(settings, split="given") if "test_file" in self.reading else settings
        self.methods = _by_label([Method.parse(spec) for spec in dict.fromkeys(methods)])
        self.sources, self.datasets = self._load(list(dict.fromkeys(sources)))
        self.versions = {"dmiml": __version__, "python": platform.python_version()} | {
            n: version(n) for n in _LIBRARIES
        }
        self.folds = {name: self._folds(name, data) for name, data in self.datasets.items()}
        self.jobs = [job for name in self.datasets for job in self._plan(name)]

    @property
    def record(self) -> dict[str, Any]:
        """What run.json holds, before anything has run."""
        options = {"dataset": list(self.sources.values()), "method": list(self.methods)}
        return {
            "format": FORMAT,
            "settings": json.loads(json.dumps(options | asdict(self.settings) | self.reading, default=str)),
            "datasets": {name: describe(data) | {"name": name} for name, data in self.datasets.items()},
            "methods": {label: method.version for label, method in self.methods.items()},
            "metrics": list(METRICS),
            "versions": self.versions,
        }

    @property
    def default_folder(self) -> Path:
        names = re.sub(r"[^\w.+-]", "_", "+".join(self.datasets))[:60]
        methods = [(label, method.identity) for label, method in self.methods.items()]
        digest = _digest([data.checksum for data in self.datasets.values()], methods, asdict(self.settings))
        return Path("results", f"{names}-{digest[:8]}")

    def stored(self, out: Path | None = None) -> dict[str, Result]:
        """The results that earlier runs have kept."""
        store = _store(out)
        return {job.key: result for job in self.jobs if (result := store.get(job.key))}

    def run(
        self,
        out: Path | None = None,
        overwrite: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
        reuse: bool = True,
    ) -> Run:
        """Compute what is not stored yet, and write the run folder if there is one."""
        record, store = self.record, _store(out)
        if out:
            check_folder(out, record, overwrite)
        store.open_for_writing()
        results = self.stored(out) if reuse else {}
        if results:
            log.info("%d of %d jobs were already done.", sum(job.key in results for job in self.jobs), len(self.jobs))
        if pending := list({job.key: job for job in self.jobs if job.key not in results}.values()):
            self._compute(pending, results, store, jobs or all_cores(), scheduler)
        if failed := [job for job in self.jobs if results[job.key].failure]:
            raise DmimlError(
                f"{failed[0].label} on {failed[0].dataset}: {results[failed[0].key].failure}\n"
                f"{len(failed)} of {len(self.jobs)} jobs failed. The others are kept for the next run."
            )
        run = self._collect(record, results)
        if out:
            write_run(run, out, overwrite)
        return run

    def _load(self, sources: list[str | Path | Dataset]) -> tuple[dict[str, str], dict[str, Dataset]]:
        own_split = self.settings.split == "given"
        loaded = [
            s if isinstance(s, Dataset) else load_dataset(s, own_split=own_split, **self.reading) for s in sources
        ]
        written = [source.name if isinstance(source, Dataset) else str(source) for source in sources]
        shared = Counter(data.name for data in loaded)
        names = [data.name if shared[data.name] == 1 else text for data, text in zip(loaded, written)]
        if len(set(names)) < len(names):
            raise SettingError(f"two data sets are called {max(names, key=names.count)!r}. Give them different names.")
        return dict(zip(names, written)), dict(zip(names, loaded))

    def _folds(self, name: str, data: Dataset) -> list[folds.Fold]:
        s, n = self.settings, len(data.Y)
        if 2 * s.folds * s.repeats * len(self.methods) * len(self.datasets) > MAX_JOBS:
            raise SettingError(f"the limit for a study is {MAX_JOBS:,} jobs. Lower --repeats or --folds.")
        try:
            if isinstance(s.summary, int):
                count_for_summary(s.counts.within(data.X.shape[1], s.step), s.summary, data.X.shape[1])
            if s.split != "given":
                made = folds.cross_validation(data.Y, s.folds, s.repeats, s.seed, s.split == "stratified")
            elif data.test_rows:
                made = folds.given(n, data.test_rows)
            else:
                raise DmimlError("it has no test rows of its own. Use another --split.")
            fewest = min(len(fold.train) for fold in made[: s.folds])
            if s.classifier.endswith("knn") and fewest <= s.k:
                raise DmimlError(f"{fewest} training rows are too few for {s.k} neighbours. Lower -k.")
        except DmimlError as error:
            raise type(error)(f"{name}: {error}") from error
        return made

    def _plan(self, name: str) -> Iterator[Job]:
        data, s = self.datasets[name], self.settings
        counts = s.counts.within(data.X.shape[1], s.step)
        common = _digest(code_version(), self.versions, data.checksum, s.bins, s.protocol)
        classifying = [s.classifier, s.classify_on, s.k]
        choosing = [counts, classifying, s.choose_by] if s.counts.auto else None
        identities = {label: _digest(m.identity, counts[-1], choosing, s.seed) for label, m in self.methods.items()}
        for fold in self.folds[name]:
            rows = _digest(hashlib.sha256(fold.test.tobytes()).hexdigest(), fold.repeat, fold.number)
            for label, method in self.methods.items():
                ranked_on = fold if s.protocol == "standard" else None
                ranking = _digest(common, identities[label], ranked_on and rows)
                if ranked_on or fold is self.folds[name][0]:
                    yield Job(ranking, "ranking", name, method, ranked_on)
                yield Job(_digest(ranking, rows, classifying, counts), "curve", name, method, fold, ranking)
            yield Job(_digest(common, rows, classifying), "curve", name, None, fold)

    def _compute(
        self, pending: list[Job], results: dict[str, Result], store: Store, cores: int, scheduler: str | None
    ) -> None:
        done = 0.0

        def keep(key: str, result: Result) -> None:
            store.put(key, result)
            results[key] = result

        def advance(place: int, share: float) -> None:
            nonlocal done
            done += (share - shares[place]) * len(batches[place].jobs)
            shares[place] = share
            progress(done / len(pending))

        slow = not self.settings.classifier.endswith("knn")
        place = cluster.on_cluster(self.datasets, scheduler) if scheduler else self._local_workers(cores, slow)
        with place as crew, Progress("Evaluating") as progress:
            # A ranking of all rows serves every fold, so those come first.
            for phase in ([job for job in pending if not job.fold], [job for job in pending if job.fold]):
                batches = self._batches(phase, results, by_method=slow or len({j.place for j in phase}) < crew.size)
                shares = [0.0] * len(batches)
                crew.run(batches, keep, advance)

    def _local_workers(self, cores: int, slow: bool) -> AbstractContextManager[workers.Workers]:
        # What a live function has loaded, or notes down as it runs, belongs to this process.
        if cores == 1 or not forks.can_fork() or any(method.given for method in self.methods.values()):
            return (workers.on_processes if slow else workers.on_threads)(self.datasets, cores)
        if slow:
            import_module("dmiml.classifiers.linear")  # once for all workers, and before its BLAS is to be limited
        return forks.on_forks(self.datasets, cores)

    def _batches(self, jobs: list[Job], results: dict[str, Result], by_method: bool) -> list[Batch]:
        groups, by_fold = defaultdict(list), not shares_search(self.settings)
        # Data sets take turns, so that the first seconds give a fair estimate of the whole.
        for job in sorted(jobs, key=lambda job: job.fold[:2] if job.fold else ()):
            groups[by_fold and job.place, job.dataset, (by_method or not by_fold) and job.label].append(job)
        return [
            Batch(self.settings, group, {job.needs: results[job.needs] for job in group if job.needs in results})  # type: ignore
            for group in groups.values()
        ]

    def _collect(self, record: dict[str, Any], results: dict[str, Result]) -> Run:
        groups = defaultdict(list)
        for job in self.jobs:
            groups[job.dataset, job.label].append((job, results[job.key]))
        outcomes = {}
        for (name, label), group in groups.items():
            available, shape = (
                self.datasets[name].X.shape[1],
                (self.folds[name][-1].repeat, self.folds[name][-1].number),
            )
            counts = [available] if label == BASELINE else self.settings.counts.within(available, self.settings.step)
            rankings = [(job, result.ranking) for job, result in group if result.ranking]
            chosen = [result.chosen for _, result in group if result.chosen]
            if reason := next((result.not_applicable for _, result in group if result.not_applicable), None):
                outcomes[name, label] = Outcome(not_applicable=reason)
                continue
            outcomes[name, label] = Outcome(
                counts=np.array(counts),
                scores=_stack((result.scores for job, result in group if job.kind == "curve"), shape),
                rankings=np.array([ranking.indices for _, ranking in rankings], np.int32),
                ranking_scores=np.array([ranking.scores for _, ranking in rankings]),
                chosen=np.reshape(chosen, shape) if chosen else np.empty(0, int),
            )
        timings = [Timing(job.dataset, job.label, job.kind, *job.place, results[job.key].seconds) for job in self.jobs]
        return Run(record, outcomes, timings)


def _by_label(methods: list[Method]) -> dict[str, Method]:
    labelled = {method.label: method for method in methods}
    if clash := next(
        (m.label for m in methods if m.identity != labelled[m.label].identity or m.label == BASELINE), None
    ):
        raise SettingError(f"two methods are called {clash!r}. Give them different names.")
    return labelled


def _store(out: Path | None) -> Store:
    return Store(out / ".jobs" if out else None)


def _stack(curves: Iterable[Any], shape: tuple[int, int]) -> np.ndarray:
    return np.stack(list(curves)).reshape(*shape, -1, len(METRICS))


def _digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
