"""Time and peak memory on large data. Each figure is a whole process that reads a file parsed before."""

import tempfile
from pathlib import Path

from benchmarks.measuring import Usage, dmiml, duration, heading, row, verdict
from benchmarks.ratios import INFORMATION_METHODS
from benchmarks.shapes import generate
from dmiml.data import write_dataset

_EVALUATE = ("evaluate", "--method", "mimf-d3", "--repeats", 1, "--recompute")


def _saved(folder: str, *shape: float | None) -> Path:
    path = Path(folder, "-".join(map(str, shape)) + ".arff")
    write_dataset(generate(*shape), path)
    dmiml("info", "--dataset", path)
    return path


def _show(name: str, usage: Usage, limit: int) -> None:
    memory = f"{usage.megabytes:.0f} MB"
    row(name, duration(usage.seconds), f"{usage.cores:.1f}", memory, verdict(usage.megabytes < limit, f"< {limit} MB"))


def limits() -> None:
    heading("Large data", "work", "time", "cores busy", "peak memory", "target")
    for name in ("bibtex", "delicious"):
        dmiml("info", "--dataset", name)
        for method in INFORMATION_METHODS:
            _show(f"{method}, {name}", dmiml("select", "--dataset", name, "--method", method), 2000)
    with tempfile.TemporaryDirectory() as folder:
        for shape in ((120_000, 1000, 28, 0.05), (5000, 50_000, 100, 0.002)):
            path = _saved(folder, *shape)
            for method in ("mimf-d3", "lrfs", "dmiml-d3", "auto"):
                usage = dmiml("select", "--dataset", path, "--method", method)
                _show(f"{method}, {shape[0]:,} × {shape[1]:,}, {shape[2]} labels", usage, 2000)
        path = _saved(folder, 30_000, 200, 20, None)
        _show("evaluate, 5 folds of 30,000 × 200 dense", dmiml(*_EVALUATE, "--dataset", path), 1000)


def scaling() -> None:
    shapes = {
        "4,000 × 2,000, 20 labels": (4000, 2000, 20),
        "10× rows": (40_000, 2000, 20),
        "10× features": (4000, 20_000, 20),
        "10× labels": (4000, 2000, 200),
    }
    heading("Growth on data that is 5% non-zero, above what 100 × 100 takes", "work", *shapes)
    with tempfile.TemporaryDirectory() as folder:
        tiny, *paths = (_saved(folder, *shape, 0.05) for shape in ((100, 100, 2), *shapes.values()))
        for command in (*(("select", "--method", m) for m in ("mimf-d3", "dmiml-d3", "auto")), _EVALUATE):
            least, *usages = (min(dmiml(*command, "--dataset", path) for _ in range(3)) for path in (tiny, *paths))
            cells = (f"{u.seconds - least.seconds:.2f} s, {u.megabytes - least.megabytes:.0f} MB" for u in usages)
            row(f"{command[0]} {command[2]}", *cells)
