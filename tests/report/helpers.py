"""Runs with made-up scores, which take no time to make and can have any shape."""

import os
import shutil
import subprocess
from dataclasses import asdict

import numpy as np
import pytest

from dmiml.experiment.folder import FORMAT
from dmiml.experiment.run import BASELINE, Outcome, Run, Timing
from dmiml.experiment.settings import Settings
from dmiml.metrics import METRICS

AWKWARD = ["=SUM(A1)", "<b>", "a_b & 5%", "$x$", "</script>", "_hidden", "Größe é", "[x]|*y*\\", "it's --x"]
FEATURES = 100


def made_up(datasets, methods, means=None, skipped=(), **options):
    """`means[i][j]` fixes every score of method j on data set i. A cell's numbers depend on its names alone."""
    settings = Settings(**{"n_features": 10, "repeats": 2} | options)
    shape = (1, 1) if settings.split == "given" else (settings.repeats, settings.folds)
    outcomes, timings = {}, []
    for i, dataset in enumerate(datasets):
        for j, method in enumerate([*methods, BASELINE]):
            rng = np.random.default_rng(list(f"{dataset} {method}".encode()))
            counts = np.array([FEATURES] if method == BASELINE else settings.counts.within(FEATURES, settings.step))
            level = rng.uniform(0, 0.1) + np.random.default_rng(list(method.encode())).uniform(0.3, 0.6)
            scores = level * (1 - 0.8**counts)[:, None] + rng.normal(0, 0.01, (*shape, len(counts), len(METRICS)))
            if method == BASELINE:
                outcomes[dataset, method] = Outcome(counts, scores)
                continue
            if means is not None:
                scores[:] = means[i][j]
            folds = 1 if settings.protocol == "paper" else shape[0] * shape[1]
            rankings = np.array([rng.permutation(counts[-1] + 2)[:-2] for _ in range(folds)])
            chosen = rng.choice(counts, shape) if settings.counts.auto else np.empty(0, int)
            outcome = Outcome(counts, scores, rankings, np.zeros(rankings.shape), chosen)
            outcomes[dataset, method] = Outcome(not_applicable="no reason") if (dataset, method) in skipped else outcome
            timings.append(Timing(dataset, method, "ranking", 1, 1, 0.25))
    facts = {"rows": 50, "features": FEATURES, "labels": 3, "label_sets": 5, "cardinality": 1.5, "density": 0.5}
    facts |= {"domain": None, "test_rows": 0, "feature_names": [*AWKWARD, *(f"f{n}" for n in range(FEATURES))]}
    record = {
        "format": FORMAT,
        "settings": {"dataset": list(datasets), "method": list(methods)} | asdict(settings),
        "datasets": {name: facts | {"checksum": name.encode().hex()} for name in datasets},
        "methods": dict.fromkeys(methods, ""),
        "metrics": list(METRICS),
        "versions": {"dmiml": "0"},
    }
    return Run(record, outcomes, timings)


def named(count, stem="set"):
    return [f"{stem}{number}" for number in range(1, count + 1)]


def program(name):
    """Its path. Without it the test is skipped, except in CI."""
    return shutil.which(name) or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH")


def compile_latex(folder):
    """Compile all.tex, and check that every table fits its page."""
    command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=300)
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Overfull" not in done.stdout
    assert "Float too large" not in done.stdout
