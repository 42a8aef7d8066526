"""Running batches in forked copies of this process."""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import Any, cast

from threadpoolctl import threadpool_limits

from dmiml.data import Dataset
from dmiml.errors import DmimlError
from dmiml.experiment.jobs import Batch
from dmiml.experiment.workers import Advance, Keep, Workers, cores_for, run_here


def can_fork() -> bool:
    """Only on Linux, and only while no foreign thread may hold a lock, as those of a notebook's kernel do."""
    alone = all(t is threading.current_thread() or t.name.startswith("dmiml") for t in threading.enumerate())
    return sys.platform == "linux" and alone and not multiprocessing.current_process().daemon


@contextmanager
def on_forks(datasets: Mapping[str, Dataset], cores: int) -> Iterator[Workers]:
    """Copies of this process start at once and share its data, and no GIL holds up the short steps of small jobs."""
    context = multiprocessing.get_context("fork")
    processes: dict[Connection, Any] = {}

    def hire() -> Connection:
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs, datasets, not processes))
        with warnings.catch_warnings(action="ignore"):  # of the threads that `can_fork` has looked at
            process.start()
        theirs.close()
        processes[ours] = process
        return ours

    def run(batches: list[Batch], keep: Keep, advance: Advance) -> None:
        waiting = deque(range(len(batches)))
        busy: dict[Connection, int] = {}
        idle = [*processes, *(hire() for _ in range(min(cores, len(batches)) - len(processes)))]
        while waiting or busy:
            try:
                while waiting and idle:
                    idle[-1].send((batches[waiting[0]], cores_for(cores, len(waiting))))
                    busy[idle.pop()] = waiting.popleft()
                messages = [(pipe, pipe.recv()) for pipe in cast(list[Connection], wait(busy))]
            except (EOFError, OSError) as error:
                raise DmimlError(
                    "a worker process died, perhaps for lack of memory. The same command resumes; try fewer --jobs."
                ) from error
            for pipe, message in messages:
                if isinstance(message, tuple):
                    keep(*message)
                    continue
                advance(busy[pipe], 1 if message is None else message)
                if message is None:
                    del busy[pipe]
                    idle.append(pipe)

    try:
        with threadpool_limits(1):
            yield Workers(cores, run)
    finally:
        for pipe, process in processes.items():
            process.kill()
            process.join()
            pipe.close()


def _serve(pipe: Connection, datasets: Mapping[str, Dataset], speaks: bool) -> None:
    """A forked worker. For each batch it sends results as (key, result), the share done as a number, and then None."""
    told = 0.0

    def outlive_nobody() -> None:
        cast(Any, multiprocessing.parent_process()).join()
        os._exit(1)

    def listen(share: float) -> None:
        nonlocal told
        if time.monotonic() > told + 0.1:
            told = time.monotonic()
            pipe.send(share)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    threading.Thread(target=outlive_nobody, daemon=True).start()
    if not speaks:  # one notice of compiling is enough
        logging.getLogger("dmiml").setLevel(logging.ERROR)
    with suppress(EOFError, OSError):
        while True:
            batch, cores = pipe.recv()
            run_here(batch, datasets, cores, lambda *outcome: pipe.send(outcome), listen)
            sys.stdout.flush()  # what a user's method printed
            pipe.send(None)
