"""dmiml beside the baselines and its peers, in one run, with no stored results.

Times are per fold, as throughput over many folds on all cores. dmiml starts from the original values, so its times
include binning; the others are handed bin numbers. A baseline is timed in two ways: with its libraries' own threads,
which the targets refer to, and with a process per core that takes a fold at a time.
"""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from benchmarks import baselines
from benchmarks.measuring import ROOT, dmiml, duration, heading, process, row, seconds, seconds_each, verdict
from dmiml.binning import discretize
from dmiml.classifiers import classify
from dmiml.classifiers.problem import Problem
from dmiml.data import Dataset, load_dataset
from dmiml.experiment.curve import curve
from dmiml.experiment.folds import Fold, cross_validation
from dmiml.experiment.selection import training_of
from dmiml.experiment.settings import Settings
from dmiml.metrics.scoring import score
from dmiml.paper.study import DATASETS as PAPER_SETS
from dmiml.parallel import all_cores
from dmiml.selectors.method import Method
from dmiml.selectors.registry import METHODS

COUNT = 70
_DMIML = ("dmiml-d3", "dmiml-d2l", "dmiml-m")
_NOT_INFORMATION = ("ela-chi", "ppt-chi", "relieff", "rfs", "mifs", "random", "forward-regression", "auto")
INFORMATION_METHODS = [method for method in METHODS if method not in _NOT_INFORMATION]


@cache
def folds_of(name: str) -> tuple[Dataset, list[Fold]]:
    data = load_dataset(name)
    return data, cross_validation(data.Y, 5, 1 + all_cores(), seed=0)


def sample(name: str) -> list[Fold]:
    """The folds on which a slow baseline is timed."""
    return folds_of(name)[1][: all_cores() * (1 if name == "bibtex" else 2)]


def values(data: Dataset, fold: Fold, bins: int | None = 3) -> np.ndarray:
    codes = np.ascontiguousarray(discretize(data.X, data.nominal, bins, fold.train).dense())
    return codes.astype(np.int8) if bins else codes


def baseline(function: Callable[..., Any], calls: Sequence[tuple]) -> np.ndarray:
    """Seconds per call, with library threads and with processes."""
    with Parallel(all_cores()) as pool:
        works = (lambda: [function(*c) for c in calls], lambda: pool(delayed(function)(*c) for c in calls))
        return np.array([seconds(work) for work in works]) / len(calls)


@cache
def rankings(name: str) -> dict[tuple[int, int], list[int]]:
    data, folds = folds_of(name)
    return {f[:2]: Method.parse("mimf-d3").rank(training_of(data, Settings(), f), COUNT).indices for f in folds}


@cache
def search_time(name: str, k: int = 3, bins: int | None = 3) -> np.ndarray:
    tables = [(f, values(folds_of(name)[0], f, bins)[:, rankings(name)[f[:2]]]) for f in sample(name)]
    return baseline(baselines.neighbour_search, [(table[f.train], table[f.test], k) for f, table in tables])


@cache
def matrix_time(name: str, label_pairs: bool = True) -> np.ndarray:
    data = folds_of(name)[0]
    calls = [(values(data, f)[f.train], data.Y[f.train], COUNT, label_pairs) for f in sample(name)]
    return baseline(baselines.matrix_ranking, calls)


def curve_time(name: str, settings: Settings) -> float:
    (data, folds), ranked = folds_of(name), rankings(name)
    return seconds_each(lambda fold: curve(data, fold, ranked[fold[:2]], settings), folds[: 5 * all_cores()])


def ranking_time(name: str, method: str, data: Dataset | None = None) -> float:
    data, rank = data or folds_of(name)[0], Method.parse(method).rank
    folds = sample(name) if method in _DMIML or name == "bibtex" else folds_of(name)[1][: 5 * all_cores()]
    return seconds_each(lambda fold: rank(training_of(data, Settings(), fold), COUNT), folds)


def compare(work: str, ours: float, theirs: Sequence[float], target: float) -> None:
    ratios = [f"{time / ours:.{2 if time < 10 * ours else 0}f}×" for time in theirs]
    row(work, duration(ours), duration(theirs[0]), *ratios, verdict(theirs[0] / ours >= target, f"{target}×"))


def table(title: str, *others: str) -> None:
    heading(title, "work", "dmiml", "baseline", "ratio", *others, "target")


def curves() -> None:
    table("A fold's 70-point MLkNN curve, beside scikit-learn's neighbour search alone", "to processes")
    for name in PAPER_SETS:
        compare(name, curve_time(name, Settings()), search_time(name), 40)
    raw = Settings(classify_on="raw")
    compare("scene, --classify-on raw", curve_time("scene", raw), search_time("scene", bins=None), 10)
    compare("scene, k = 10", curve_time("scene", Settings(k=10)), search_time("scene", k=10), 20)

    heading("All eleven metrics, as an addition to the time of a curve", "data", "added", "target")
    for name in PAPER_SETS:
        share = _metrics_share(name)
        row(name, f"{share:.0%}", verdict(share <= 0.5, "≤ 50%"))


def _metrics_share(name: str) -> float:
    data, (fold, *_) = folds_of(name)
    data, train, test = data.columns(rankings(name)[fold[:2]]), fold.train, fold.test
    problem = Problem(data.X, data.nominal, train, data.Y[train], test, np.arange(COUNT) + 1, 3, train)
    made, runs = list(classify("mlknn", problem)), range(4 * all_cores())
    scoring = seconds_each(lambda _: [score(data.Y[test], *part) for part in made], runs)
    return scoring / seconds_each(lambda _: sum(1 for _ in classify("mlknn", problem)), runs)


def commands() -> None:
    table("Whole processes, beside that search for scene curves", "to processes")
    evaluation = min(dmiml("evaluate", "--dataset", "scene", "--recompute").seconds for _ in range(3))
    compare("evaluate --dataset scene, beside 400", evaluation, 400 * search_time("scene"), 25)
    paper = min(dmiml("paper", "--config", ROOT / "configs/paper.toml", "--recompute").seconds for _ in range(3))
    compare("make paper, beside 40", paper, 40 * search_time("scene"), 2)


def start_up() -> None:
    heading("Start-up", "work", "time", "target")
    quick = ("select", "--dataset", "scene", "--method", "mimf-d2f")
    ours, numba = np.min([(dmiml(*quick).seconds, process("-c", "import numba").seconds) for _ in range(7)], axis=0)
    row("python -c 'import numba'", duration(numba), "")
    row(" ".join(quick), f"{duration(ours)}, {ours / numba:.1f}×", verdict(ours < 3 * numba, "< 3×"))
    small = ("evaluate", "--dataset", "genbase", "--repeats", 1, "--n-features", 5, "--recompute")
    for name, command in (("evaluate", small), ("select", ("select", "--dataset", "genbase", "--n-features", 2))):
        with tempfile.TemporaryDirectory() as empty:
            cold, warm = (dmiml(*command, NUMBA_CACHE_DIR=empty).seconds for _ in range(2))
        row(f"compiling, in the first {name}", duration(cold - warm), verdict(cold - warm < 20, "< 20 s"))


def selectors() -> None:
    table("Ranking 70 features, beside the same formula as NumPy matrix products", "to processes")
    for name in (*PAPER_SETS, "bibtex"):
        compare(f"mimf-d3, {name}", ranking_time(name, "mimf-d3"), matrix_time(name), 25)
        compare(f"mimf-d2f, {name}", ranking_time(name, "mimf-d2f"), matrix_time(name, label_pairs=False), 25)
        compare(f"lrfs, {name} (beside mimf-d3's)", ranking_time(name, "lrfs"), matrix_time(name), 25)

    table("DMIML, beside mimf-d3 as matrix products", "to processes")
    for name in PAPER_SETS:
        for method in _DMIML:
            compare(f"{method}, {name}", ranking_time(name, method), matrix_time(name), 5 if name == "scene" else 2)

    table("The other information-theoretic methods on enron, beside the same", "to processes")
    for method in INFORMATION_METHODS:
        if method not in (*_DMIML, "mimf-d3", "mimf-d2f", "lrfs"):
            compare(method, ranking_time("enron", method), matrix_time("enron"), 10)


def peers() -> None:
    from fast_select import mRMR
    from fastcan import FastCan

    table("ami for the commonest label, beside fast-select's mRMR")
    for name in PAPER_SETS:
        data = folds_of(name)[0]
        label = int(data.Y.sum(0).argmax())
        one = replace(data, Y=data.Y[:, [label]], label_names=(data.label_names[label],))
        fold = sample(name)[0]
        codes, y = values(data, fold)[fold.train], one.Y[fold.train, 0]
        theirs = seconds(lambda: mRMR(COUNT, backend="cpu").fit(codes, y))  # noqa: B023
        compare(name, ranking_time(name, "ami", one), [theirs], 10)

    table("One ranking of all rows, beside fastcan")
    fastcan = {}
    for name in ("enron", "medical"):
        data = load_dataset(name)
        X, Y = training_of(data, Settings()).codes.astype(float), data.Y.astype(float)
        fastcan[name] = seconds(lambda: FastCan(COUNT, verbose=0).fit(X, Y))  # noqa: B023
        compare(f"forward-regression, {name}", _one_ranking(data, "forward-regression"), [fastcan[name]], 5)
    for name in PAPER_SETS:
        compare(f"auto, {name} (beside enron's)", _one_ranking(load_dataset(name), "auto"), [fastcan["enron"]], 1)


def _one_ranking(data: Dataset, method: str) -> float:
    return seconds(lambda: Method.parse(method).rank(training_of(data, Settings()), COUNT))
