"""What every kind of worker does, and running batches on threads or in fresh processes."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from importlib import import_module
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from dmiml.data import Dataset
from dmiml.errors import DmimlError
from dmiml.experiment.jobs import Batch, Result, code_version
from dmiml.parallel import Listener, Stopped, working

Keep = Callable[[str, Result], None]
Advance = Callable[[int, float], None]  # a batch's place in the list, and the share of it that is done


class Workers(NamedTuple):
    size: int
    run: Callable[[list[Batch], Keep, Advance], None]


def run_here(batch: Batch, datasets: Mapping[str, Dataset], cores: int, keep: Keep, listen: Listener) -> None:
    with working(cores, listen):
        for done, (key, result) in enumerate(batch.run(datasets[batch.jobs[0].dataset]), 1):
            keep(key, result)
            listen(done / len(batch.jobs))


def cores_for(cores: int, batches_left: int) -> int:
    """The last batches have nobody to share the cores with."""
    return max(cores // batches_left, 1)


@contextmanager
def on_threads(datasets: Mapping[str, Dataset], cores: int) -> Iterator[Workers]:
    """For our own kernels, which release the GIL."""

    def run(batches: list[Batch], keep: Keep, advance: Advance) -> None:
        stop = threading.Event()

        def work(place: int) -> None:
            def listen(share: float) -> None:
                if stop.is_set():
                    raise Stopped
                advance(place, share)

            run_here(batches[place], datasets, cores_for(cores, len(batches) - place), keep, listen)

        pool = ThreadPoolExecutor(cores, "job")
        try:
            for future in as_completed([pool.submit(work, place) for place in range(len(batches))]):
                future.result()
            pool.shutdown()
        finally:
            stop.set()
            pool.shutdown(wait=False, cancel_futures=True)

    with threadpool_limits(1):  # how linear algebra rounds depends on its number of threads
        yield Workers(cores, run)


@contextmanager
def on_processes(datasets: Mapping[str, Dataset], cores: int) -> Iterator[Workers]:
    """For scikit-learn's models, which hold the GIL, where this process cannot fork."""
    from joblib import Parallel, delayed

    def run(batches: list[Batch], keep: Keep, advance: Advance) -> None:
        calls = (
            delayed(run_elsewhere)(place, batch, datasets[batch.jobs[0].dataset], code_version())
            for place, batch in enumerate(batches)
        )
        with warnings.catch_warnings(action="ignore"):  # joblib warns of the tasks that Ctrl-C cancels
            pool = Parallel(cores, return_as="generator_unordered", batch_size=1, max_nbytes=None)
            with closing(pool(calls)) as finished:
                for outcome in finished:
                    deliver(outcome, keep, advance)

    yield Workers(cores, run)


def run_elsewhere(place: int, batch: Batch, data: Dataset, version: str) -> tuple[int, list[tuple[str, Result]]]:
    if version != code_version():
        raise DmimlError("a worker has another version of dmiml. Install the same one everywhere.")
    import_module("scipy.linalg")  # it has a BLAS of its own, and only loaded libraries can be limited
    threadpool_limits(1)
    with working(cores=1):
        return place, list(batch.run(data))


def deliver(outcome: tuple[int, list[tuple[str, Result]]], keep: Keep, advance: Advance) -> None:
    for key, result in outcome[1]:
        keep(key, result)
    advance(outcome[0], 1)
