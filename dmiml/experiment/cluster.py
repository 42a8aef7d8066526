"""Running batches on a Dask cluster."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from dmiml.data import Dataset
from dmiml.errors import DmimlError
from dmiml.experiment.jobs import Batch, code_version
from dmiml.experiment.workers import Advance, Keep, Workers, deliver, run_elsewhere

CONNECT_SECONDS = 5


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
            client.submit(run_elsewhere, place, batch, sent[batch.jobs[0].dataset], code_version(), pure=False)
            for place, batch in enumerate(batches)
        ]
        errors = []
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                outcome = future.result()
            except Exception as error:
                errors.append(error)
            else:
                deliver(outcome, keep, advance)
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
