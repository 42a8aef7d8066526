"""Where batches run: on this machine's threads or processes, or on a Dask cluster."""

from __future__ import annotations

import logging
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from dmiml.data import Dataset
from dmiml.errors import DmimlError
from dmiml.experiment.jobs import Batch, Result, code_version
from dmiml.parallel import Stopped, working

CONNECT_SECONDS = 5

Keep = Callable[[str, Result], None]
Advance = Callable[[int, float], None]  # a batch's place in the list, and the share of it that is done


class Workers(NamedTuple):
    size: int
    run: Callable[[list[Batch], Keep, Advance], None]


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

            batch = batches[place]
            # The last batches have nobody to share the cores with.
            with working(max(cores // (len(batches) - place), 1), listen):
                for done, (key, result) in enumerate(batch.run(datasets[batch.jobs[0].dataset]), 1):
                    keep(key, result)
                    listen(done / len(batch.jobs))

        pool = ThreadPoolExecutor(cores, "dmiml-job")
        try:
            for future in as_completed([pool.submit(work, place) for place in range(len(batches))]):
                future.result()
        finally:
            stop.set()
            pool.shutdown(wait=False, cancel_futures=True)

    with threadpool_limits(1):  # how linear algebra rounds depends on its number of threads
        yield Workers(cores, run)


@contextmanager
def on_processes(datasets: Mapping[str, Dataset], cores: int) -> Iterator[Workers]:
    """For scikit-learn's models, which hold the GIL."""
    from joblib import Parallel, delayed

    def run(batches: list[Batch], keep: Keep, advance: Advance) -> None:
        calls = (
            delayed(_run_elsewhere)(place, batch, datasets[batch.jobs[0].dataset], code_version())
            for place, batch in enumerate(batches)
        )
        with warnings.catch_warnings(action="ignore"):  # joblib warns of the tasks that Ctrl-C cancels
            pool = Parallel(cores, return_as="generator_unordered", batch_size=1, max_nbytes=None)
            with closing(pool(calls)) as finished:
                for outcome in finished:
                    _deliver(outcome, keep, advance)

    yield Workers(cores, run)


@contextmanager
def on_cluster(datasets: Mapping[str, Dataset], address: str) -> Iterator[Workers]:
    try:
        import distributed
    except ImportError as error:
        raise DmimlError("--scheduler needs Dask. Install dmiml with its `dask` extra.") from error
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DmimlError(
            f"no Dask scheduler answers at {address}: {error}. Check the address, or leave out --scheduler."
        ) from error

    def run(batches: list[Batch], keep: Keep, advance: Advance) -> None:
        with warnings.catch_warnings(action="ignore"):  # of a large graph, which is what we want:
            # As a task, a data set stays with the scheduler and outlives any worker. Scattered data would not.
            for name in {batch.jobs[0].dataset for batch in batches} - sent.keys():
                sent[name] = client.submit(_same, datasets[name], key=f"dataset-{datasets[name].checksum}")
        futures = [
            client.submit(_run_elsewhere, place, batch, sent[batch.jobs[0].dataset], code_version(), pure=False)
            for place, batch in enumerate(batches)
        ]
        errors = []
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                outcome = future.result()
            except Exception as error:
                errors.append(error)
            else:
                _deliver(outcome, keep, advance)
        if errors:
            raise DmimlError(f"the cluster failed: {errors[0]} The same command resumes.") from errors[0]

    sent: dict[str, Any] = {}
    with client:
        threads = sum(client.nthreads().values())
        if not threads:
            logging.getLogger("dmiml").info("Waiting for workers to join %s.", address)
        yield Workers(max(threads, 1), run)


def _same(data: Dataset) -> Dataset:
    return data


def _run_elsewhere(place: int, batch: Batch, data: Dataset, version: str) -> tuple[int, list[tuple[str, Result]]]:
    if version != code_version():
        raise DmimlError("a worker has another version of dmiml. Install the same one everywhere.")
    threadpool_limits(1)
    with working(cores=1):
        return place, list(batch.run(data))


def _deliver(outcome: tuple[int, list[tuple[str, Result]]], keep: Keep, advance: Advance) -> None:
    for key, result in outcome[1]:
        keep(key, result)
    advance(outcome[0], 1)
