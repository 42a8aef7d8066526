import os
import re
from dataclasses import replace

import numba
import numpy as np
import pytest
from scipy.sparse import csc_array
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.svm import LinearSVC

from dmiml import parallel
from dmiml.classifiers import CLASSIFIERS, classify, neighbours, shortlists, sparse_search
from dmiml.classifiers.problem import Problem
from tests import reference
from tests.awkward import awkward, dense


def problem_of(X, nominal, Y, counts, bins=3, k=3, n_test=9):
    test = np.arange(len(Y))[1::3][:n_test]
    train = np.setdiff1d(np.arange(len(Y)), test)
    return Problem(X, nominal, train, Y[train], test, np.array(counts), bins, train, k)


def predict(name, problem):
    return [np.concatenate(part) for part in zip(*classify(name, problem))]


def plain_values(problem):
    X, train = dense(problem.X), problem.train
    if problem.bins:
        codes = reference.bins(X, problem.nominal, problem.bins, train)
        return np.where(codes == -1, np.nan, codes)
    low, span = np.nanmin(X[train], 0), np.nanmax(X[train], 0) - np.nanmin(X[train], 0)
    return np.where(problem.nominal, X, (X - low) / np.where(span > 0, span, np.inf))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("bins", "k"), [(3, 3), (2, 1), (9, 10), (200, 4), (None, 3)])
def test_mlknn_equals_the_plain_model(seed, bins, k, monkeypatch):
    monkeypatch.setattr(parallel, "_WORTH_A_THREAD", 1)
    data = awkward(seed, rows=(72, 73, 74, 136, 137, 138, 25)[seed % 7])  # training rows around multiples of 64
    problem = problem_of(data.X, data.nominal, data.Y, [1, 2, 3, 4, 7, 8, 11], bins, k)
    values = plain_values(problem)
    for m, labels, scores in zip(problem.counts, *predict("mlknn", problem), strict=True):
        expected = reference.mlknn(values[:, :m], data.nominal[:m], data.Y, problem.train, problem.test, k)
        assert (scores == expected.astype(float)).all()
        assert (labels == (expected * 2 >= 1)).all()


@pytest.mark.parametrize("seed", range(8))
def test_the_sparse_search_finds_the_same_neighbours(seed, monkeypatch):
    data = awkward(seed, rows=100, sparse=True)
    problem = problem_of(data.X, data.nominal, data.Y, [11], bins=5)
    monkeypatch.setattr(sparse_search, "steps", lambda start: 0)
    monkeypatch.delattr(neighbours, "nearest")
    values, rows = plain_values(problem), np.arange(100)
    assert problem.neighbours(rows)[0].tolist() == [
        reference.nearest(values, data.nominal, problem.train, row, 3) for row in rows
    ]


@pytest.mark.parametrize("form", [np.array, csc_array])
@pytest.mark.parametrize("case", ["category numbers", "distances", "many columns"])
def test_what_is_too_large_for_a_narrow_integer(form, case):
    random = np.random.default_rng(0)
    X = random.integers(0, 3, (30, 600 if case == "many columns" else 40)) * (
        65536.0 if case == "category numbers" else 1
    )
    nominal, rows = np.full(X.shape[1], case == "category numbers"), np.arange(30)
    problem = problem_of(form(X), nominal, X[:, :1] > 0, [1, X.shape[1]], bins=50 if case == "distances" else 3)
    expected = [reference.nearest(plain_values(problem), nominal, problem.train, row, 3) for row in rows]
    assert np.sort(problem.neighbours(rows)[1]).tolist() == list(map(sorted, expected))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("spare", [0, 2, 50])
def test_folds_that_share_a_search_get_their_own_neighbours(seed, spare, monkeypatch):
    monkeypatch.setattr(shortlists, "length_for", lambda k: k + spare)
    data, shared = awkward(seed), {}
    rows = np.arange(len(data.Y))
    for fold in range(3):
        alone = problem_of(data.X, data.nominal, data.Y, [1, 2, 3, 6, 11], bins=3 + 20 * (seed % 2))
        alone = replace(alone, train=rows[rows % 3 != fold], fit_rows=None)
        assert (np.sort(replace(alone, shared=shared).neighbours(rows)) == np.sort(alone.neighbours(rows))).all()


def test_binary_relevance_knn_is_a_vote():
    data = awkward(2)
    problem = problem_of(data.X, data.nominal, data.Y, [11], k=4)
    labels, scores = predict("br-knn", problem)
    near = [reference.nearest(plain_values(problem), data.nominal, problem.train, row, 4) for row in problem.test]
    assert (scores[0] == problem.train_labels[near].mean(1)).all()
    assert (labels[0] == (problem.train_labels[near].sum(1) >= 2)).all()


@pytest.mark.parametrize("name", [name for name in CLASSIFIERS if not name.endswith("knn")])
def test_linear_classifiers_equal_scikit_learns(name):
    random = np.random.default_rng(0)
    X = random.random((120, 5))
    Y = (X[:, :3] + random.normal(size=(120, 3)) / 5 > 0.5).astype(np.uint8)
    problem = problem_of(X, np.zeros(5, bool), Y, [2, 5], bins=None, n_test=40)
    values = plain_values(problem)
    model = LinearSVC(dual=False) if "svm" in name else LogisticRegression(max_iter=1000)
    for m, labels, scores in zip(problem.counts, *predict(name, problem), strict=True):
        known, unknown = values[problem.train, :m], values[problem.test, :m]
        if name.startswith("lp"):
            sets, classes = np.unique(problem.train_labels, axis=0, return_inverse=True)
            assert (labels == sets[model.fit(known, classes).predict(unknown)]).all()
            if "logistic" in name:
                assert scores == pytest.approx(model.predict_proba(unknown) @ sets, abs=1e-6)
        else:
            whole = (MultiOutputClassifier if name.startswith("br") else ClassifierChain)(model)
            assert (labels == whole.fit(known, problem.train_labels).predict(unknown)).all()
            assert (labels == (scores > 0.5)).all()


@pytest.mark.parametrize("name", CLASSIFIERS)
@pytest.mark.parametrize("pattern", [[0, 1], [1], [0]])
def test_labels_that_are_never_or_always_set(name, pattern):
    data = awkward(1)
    labels, scores = predict(name, problem_of(data.X, data.nominal, np.tile(np.uint8(pattern), (64, 1)), [3]))
    assert (labels == pattern).all() and (scores.round() == pattern).all()


@pytest.mark.skipif(os.environ.get("NUMBA_BOUNDSCHECK") == "1", reason="bounds checks keep loops scalar")
@pytest.mark.parametrize("dtype", [np.int16, np.float64])
def test_the_neighbour_loop_compiles_to_vector_instructions(dtype):
    add, row = numba.njit(neighbours.add_column.py_func, _nrt=False), np.zeros(64, dtype)
    add(row, row.copy(), dtype(1), 0, neighbours.missing(dtype))
    multiplication = r" mul [a-z ]*<\d+ x i16>" if dtype == np.int16 else r" fmul <\d+ x double>"
    assert re.search(multiplication, add.inspect_llvm(add.signatures[0]))
