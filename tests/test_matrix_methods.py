"""The methods that solve something, against their equations and objectives."""

import numpy as np
import pytest
from scipy import linalg, optimize

from dmiml.data import from_arrays
from dmiml.selectors import sparse_learning
from tests import reference
from tests.awkward import awkward, dense
from tests.test_selectors import assert_same, codes_of, rank


def problem(seed, n, p, q=3):
    random = np.random.default_rng(seed)
    X = random.random((n, p))
    X = (X - X.min(0)) / np.ptp(X, axis=0)
    return X, (X[:, :q] + random.normal(size=(n, q)) / 5 > 0.6).astype(float)


def norm21(M):
    return np.sqrt((M**2).sum(1) + 1e-12).sum()


@pytest.mark.parametrize("shape", [(40, 6), (10, 14)])
def test_rfs_reaches_the_minimum(shape):
    X, Y = problem(0, *shape)

    def objective(w):
        return norm21(X @ w.reshape(-1, 3) - Y) + 0.7 * norm21(w.reshape(-1, 3))

    W = sparse_learning.solve_rfs(X, Y, 0.7)
    assert objective(W) <= optimize.minimize(objective, np.full(W.size, 0.1)).fun * 1.002
    ranking = rank("rfs:g=0.7", from_arrays(X, Y), 4)
    assert ranking.scores == pytest.approx(np.sort(np.linalg.norm(W, axis=1))[::-1][:4])


@pytest.mark.parametrize("shape", [(40, 6), (12, 14)])
def test_mifs_descends_its_objective_until_it_settles(shape):
    X, Y = problem(1, *shape)
    squared = ((X[:, None] - X) ** 2).sum(2)
    joined = squared.argsort(1).argsort(1) <= 5
    heat = np.exp(-squared) * (joined | joined.T)
    L = np.diag(heat.sum(1)) - heat
    assert sparse_learning.heat_laplacian(X).toarray() == pytest.approx(L)

    W, V, B, objectives = sparse_learning.solve_mifs(X, Y, sparse_learning.heat_laplacian(X), 1, 0.1, 1, seed=0)
    plain = ((X @ W - V) ** 2).sum() + ((Y - V @ B) ** 2).sum() + 0.1 * np.trace(V.T @ L @ V) + norm21(W)
    assert V.shape[1] == 2
    assert objectives[-1] == pytest.approx(plain)
    assert (np.diff(objectives) < 0).all() and objectives[-2] - plain < 1e-3 * plain
    assert rank("mifs", from_arrays(X, Y), 3).indices == np.argsort(-np.linalg.norm(W, axis=1))[:3].tolist()


@pytest.mark.parametrize("seed", range(5))
def test_grro_solves_its_equation(seed):
    data = awkward(seed)
    codes, Y = codes_of(data), data.Y.astype(float)
    varying = np.flatnonzero(np.ptp(codes, axis=0))
    columns = codes.T[varying]
    C = np.array([[reference.MI(f, label) for label in Y.T] for f in columns])
    G = np.array([[reference.MI(f, g) for g in columns] for f in columns])
    np.fill_diagonal(G, 1)
    lengths = np.maximum(np.linalg.norm(Y, axis=0), 1)
    W = linalg.solve_sylvester(np.eye(len(G)) + 100 * G, 0.1 * (1 - Y.T @ Y / np.outer(lengths, lengths)), C)
    scores = dict(zip(varying, W.sum(1)))
    assert_same(rank("grro", data, 11), reference.greedy(codes, 11, lambda free, _: {f: scores[f] for f in free}, True))


@pytest.mark.parametrize("seed", range(5))
def test_relieff_follows_its_formula(seed):
    data = awkward(seed)
    X, Y, n = dense(data.X), data.Y, len(data.Y)
    span = np.nanmax(X, 0) - np.nanmin(X, 0)

    def differences(a, b):
        gap = np.where(data.nominal, X[a] != X[b], abs(X[a] - X[b]) / np.where(span, span, 1))
        return np.where(np.isnan(X[a]) | np.isnan(X[b]), np.isnan(X[a]) != np.isnan(X[b]), gap)

    pairs = [
        (a, b)
        for a in range(n)
        for b in sorted({*range(n)} - {a}, key=lambda b: (round(differences(a, b).sum(), 9), b))[:10]
    ]
    in_labels = sum((Y[a] != Y[b]).mean() for a, b in pairs)
    in_feature = sum(differences(a, b) for a, b in pairs)
    in_both = sum((Y[a] != Y[b]).mean() * differences(a, b) for a, b in pairs)
    weights = in_both / in_labels - (in_feature - in_both) / (len(pairs) - in_labels)
    expected = reference.greedy(codes_of(data), 11, lambda free, _: {f: weights[f] for f in free}, True)
    assert_same(rank("relieff", data, 11), expected)


@pytest.mark.parametrize("seed", range(10))
def test_forward_regression_adds_what_least_squares_gains_most_from(seed):
    data = awkward(seed, rows=90)
    codes, Y = codes_of(data), data.Y.astype(float)

    def regressors(f):
        column = codes[:, f]
        values, counts = np.unique(column, return_counts=True)
        base = values[counts.argmax()]
        if data.nominal[f] or base == -1:
            return [column == value for value in values if value != base] or [column]
        return [np.where(column == -1, base, column), column == -1]

    def unexplained(columns):
        A = np.column_stack([np.ones(len(Y)), *columns])
        return ((Y - A @ np.linalg.lstsq(A, Y)[0]) ** 2).sum()

    def step(free, chosen):
        known = [x for s in chosen for x in regressors(s)]
        left = {f: min(unexplained([*known, x]) for x in regressors(f)) for f in free}
        return {f: (unexplained(known) - left[f]) / unexplained([]) for f in free}

    assert_same(rank("forward-regression", data, 11), reference.greedy(codes, 11, step, True))
