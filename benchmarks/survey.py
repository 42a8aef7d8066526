"""Every method, classifier, command and API call, on small and large inputs."""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measuring import dmiml, duration, heading, row, seconds
from benchmarks.shapes import SHAPES, generate
from dmiml import FeatureSelector, MLkNN, evaluate, from_arrays
from dmiml.classifiers import CLASSIFIERS
from dmiml.data import Dataset, write_dataset
from dmiml.errors import NotApplicable
from dmiml.experiment.curve import curve
from dmiml.experiment.folds import cross_validation
from dmiml.experiment.selection import training_of
from dmiml.experiment.settings import Settings
from dmiml.selectors.method import Method
from dmiml.selectors.registry import METHODS


def _inputs() -> dict[str, tuple[Dataset, int]]:
    """Each with its number of bins."""
    inputs = {name: (generate(*shape), 3) for name, shape in SHAPES.items()}
    return inputs | {"32 bins": (inputs["dense"][0], 32)}


def _ranking(method: str, data: Dataset, bins: int) -> str:
    try:
        return duration(seconds(lambda: Method.parse(method).rank(training_of(data, Settings(bins=bins)), 70), 0.2))
    except NotApplicable:
        return "n/a"


def methods() -> None:
    inputs = _inputs()
    heading("One ranking of 70 features, on all cores", "method", *inputs)
    for method in METHODS:
        row(method, *(_ranking(method, data, bins) for data, bins in inputs.values()))


def classifiers() -> None:
    inputs = _inputs()
    heading("One fold's curve: 70 points for the neighbours, and 10 and 70 features for the others", "", *inputs)
    for name in CLASSIFIERS:
        cells = []
        for data, bins in inputs.values():
            settings = Settings(70 if name.endswith("knn") else "10,70", bins=bins, classifier=name)
            ranked = Method.parse("mimf-d2f").rank(training_of(data, settings), 70).indices
            cells.append(seconds(partial(curve, data, cross_validation(data.Y, 5, 1, 0)[0], ranked, settings), 0.2))
        row(name, *map(duration, cells))


def commands() -> None:
    heading("Commands as whole processes, with the file parsed before", "command", "small", "sparse")
    with tempfile.TemporaryDirectory() as folder:
        times: dict[str, list[str]] = {}
        for shape in ("small", "sparse"):
            file, run = Path(folder, f"{shape}.arff"), Path(folder, shape)
            write_dataset(generate(*SHAPES[shape]), file)
            dmiml("info", "--dataset", file)
            for name, more in {
                "--help": (),
                "methods": (),
                "fetch --list": (),
                "info": ("--dataset", file),
                "discretize": ("--dataset", file, "--out", "bins.arff"),
                "select": ("--dataset", file),
                "select --method mimf-d3": ("--dataset", file),
                "select --method mimf-d3 --n-features auto": ("--dataset", file),
                "entropy": ("--dataset", file),
                "evaluate --repeats 1": ("--dataset", file, "--out", run, "--recompute"),
                "plot": (run,),
                "report": (run,),
            }.items():
                times.setdefault(name, []).append(duration(dmiml(*name.split(), *more).seconds))
    for name, cells in times.items():
        row(name, *cells)


def api() -> None:
    inputs = [generate(*shape) for shape in SHAPES.values()]
    heading("The Python API", "call", *SHAPES)
    for name, call in {
        "from_arrays": lambda d: from_arrays(d.X, d.Y),
        "FeatureSelector('mimf-d3').fit_transform": lambda d: FeatureSelector("mimf-d3").fit_transform(d.X, d.Y),
        "MLkNN().fit, predict": lambda d: MLkNN().fit(d.X, d.Y).predict(d.X),
        "MLkNN(bins=3).fit, predict": lambda d: MLkNN(bins=3).fit(d.X, d.Y).predict(d.X),
        "evaluate(data, 'lrfs', repeats=1).curves": lambda d: evaluate(d, "lrfs", repeats=1, recompute=True).curves,
    }.items():
        row(name, *(duration(seconds(partial(call, data), 0.2)) for data in inputs))
