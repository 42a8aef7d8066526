"""Loading beside liac-arff alone, and the peak memory of a large sparse file.

Run as `python -m benchmarks.loading`. Times are the best of several runs in one process, with libraries imported. A
first load includes hashing the file and writing the cache.
"""

import logging
import os
import shutil
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path
from unittest import mock

import arff
import numpy as np
from scipy import sparse

from dmiml.data import from_arrays, load_dataset, write_dataset
from dmiml.data.download import fetch

DATASETS = ("bibtex", "delicious", "emotions", "enron", "genbase", "medical", "scene", "yeast")
ROWS, FEATURES, LABELS, DENSITY = 120_000, 1_000, 20, 0.05
_CHILD = """
import re, sys, time
from dmiml.data import load_dataset
start = time.perf_counter()
load_dataset(sys.argv[1])
# Unlike getrusage, this does not count what the parent held when it forked.
print(time.perf_counter() - start, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def with_liac(path: Path, layout: int) -> None:
    with path.open(encoding="utf-8") as stream:
        arff.load(stream, return_type=layout)


def seconds(path: Path, cache: Path) -> tuple[float, float, float]:
    """liac-arff, a first load and a second. They take turns, so that a busy moment does not favour one."""
    # liac-arff gets its fastest mode for the file.
    layout = arff.LOD if sparse.issparse(load_dataset(path).X) else arff.DENSE
    runs = []
    for _ in range(5):
        shutil.rmtree(cache)
        works = (lambda: with_liac(path, layout), lambda: load_dataset(path), lambda: load_dataset(path))
        runs.append([timeit.timeit(work, "import gc; gc.enable()", number=1) for work in works])
    return tuple(np.min(runs, axis=0))


def large_file(folder: Path) -> Path:
    random = np.random.default_rng(0)
    X = sparse.random_array((ROWS, FEATURES), density=DENSITY, rng=random)
    write_dataset(from_arrays(X, random.random((ROWS, LABELS)) < 0.1), folder / "large.arff")
    return folder / "large.arff"


def main() -> None:
    logging.getLogger("dmiml").setLevel(logging.ERROR)
    paths = [fetch(name)[1] for name in DATASETS]
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, DMIML_DATA=f"{folder}/cache"):
        print(f"{'file':<18}{'liac-arff':>12}{'first load':>12}{'second':>12}{'liac/first':>12}{'first/second':>14}")
        for path in paths:
            liac, first, second = seconds(path, Path(folder, "cache"))
            times = "".join(f"{1000 * value:9.1f} ms" for value in (liac, first, second))
            print(f"{path.name:<18}{times}{liac / first:11.1f}×{first / second:13.1f}×", flush=True)
        print("Targets: liac/first at least 1; first/second at least 10 on bibtex.")

        if sys.platform != "linux":
            return
        path = large_file(Path(folder))
        print(f"\n{ROWS:,} × {FEATURES:,}, {DENSITY:.0%} non-zero, {path.stat().st_size / 1e6:.0f} MB of sparse ARFF")
        for load in ("first load", "second"):
            taken, kibibytes = map(float, subprocess.check_output([sys.executable, "-c", _CHILD, path]).split())
            print(f"{load:<18}{taken:9.2f} s{kibibytes * 1024 / 1e6:9.0f} MB at the peak")
        print("Target: under 600 MB.")


if __name__ == "__main__":
    main()
