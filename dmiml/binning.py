"""Bins and scales, fitted on training rows and applied to any."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dmiml.data.dataset import Dataset, Matrix
from dmiml.kernels import kernel, njit, uint64

LARGEST = 1e100  # values are capped here, where no sum of their squares can overflow
_BLOCK_CELLS = 1 << 17


class Columns(NamedTuple):
    """Dense or sparse data in one form: column c lists `start[c]:start[c + 1]`, and is `fill[c]` in other rows."""

    start: np.ndarray
    rows: np.ndarray  # of each listed value; the columns of dense data share one list
    values: np.ndarray
    fill: np.ndarray
    n_rows: int

    @classmethod
    def of(cls, X: Matrix) -> Columns:
        n, p = X.shape
        if isinstance(X, np.ndarray):
            start, rows = np.arange(p + 1) * n, np.arange(n, dtype=np.int32)
            return cls(start, rows, X.astype(float, order="F").ravel("F"), np.zeros(p), n)
        return cls(X.indptr.astype(np.int64), X.indices.astype(np.int32), X.data.astype(float), np.zeros(p), n)

    def dense(self) -> np.ndarray:
        """As an array of rows × columns, in which each column is contiguous."""
        if len(self.values) == len(self.fill) * self.n_rows:
            return self.values.reshape(len(self.fill), self.n_rows).T
        table = np.repeat(self.fill[:, None], self.n_rows, axis=1)
        table[np.repeat(np.arange(len(self.fill)), np.diff(self.start)), self.rows] = self.values
        return table.T


@njit(inline="always")  # with no reference counts, only an inlined function may return a view
def listed_in(columns: Columns, c: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows and values that column c lists."""
    start, stop = columns.start[c], columns.start[c + 1]
    first = start if len(columns.rows) == len(columns.values) else 0
    return columns.rows[first : first + stop - start], columns.values[start:stop]


def blocks(X: Matrix, rows: np.ndarray | None = None) -> Iterator[tuple[slice, Matrix]]:
    """These rows of X, a few columns at a time, so that dense working copies stay in the processor's cache."""
    if rows is not None and not isinstance(X, np.ndarray):  # sparse rows are picked fastest all at once
        yield slice(None), X.tocsr()[rows].tocsc()
        return
    width = max(_BLOCK_CELLS // X.shape[0], 8)
    for left in range(0, X.shape[1], width):
        columns = slice(left, left + width)
        yield columns, X[:, columns] if rows is None else X[rows, columns]


def discretize(X: Matrix, nominal: np.ndarray, bins: int | None, fit_rows: np.ndarray | None = None) -> Columns:
    """Equal-width bin numbers, or with `bins=None` the values scaled so that the fitted range is 0 to 1.

    Ranges come from `fit_rows` (all by default). Nominal columns and missing values stay as they are.
    """
    columns = Columns.of(X)
    fitted = _mask(columns.n_rows, fit_rows)
    _discretize(columns, np.ascontiguousarray(nominal), fitted, int(fitted.sum()), bins or 0)
    return columns


@kernel
def _discretize(columns: Columns, nominal: np.ndarray, fitted: np.ndarray, n_fitted: int, bins: int) -> None:
    for c in range(len(nominal)):
        if nominal[c]:
            continue
        rows, values = listed_in(columns, c)
        low, high, listed = np.inf, -np.inf, 0
        for e in range(len(values)):
            used = fitted[uint64(rows[e])]
            x = values[e] if used else np.nan
            low, high, listed = x if x < low else low, x if x > high else high, listed + used
        if listed < n_fitted:
            low, high = min(low, 0.0), max(high, 0.0)
        two_valued = not (listed < n_fitted and low < 0 < high)
        for e in range(len(values)):
            if (low < values[e]) & (values[e] < high) & fitted[uint64(rows[e])]:
                two_valued = False
                break
        count = float(min(bins, 2) if two_valued else bins)
        shrink = 0.5 if high - low == np.inf else 1.0  # exact, and keeps a range near 1e308 from overflowing
        origin, span = low * shrink, high * shrink - low * shrink
        for part in (values, columns.fill[c : c + 1]):
            for e in range(len(part)):
                x = part[e]
                unit = (x * shrink - origin) / span if span > 0 else 0.0
                code = min(max(np.floor(unit * count), 0.0), count - 1) if bins else min(max(unit, -LARGEST), LARGEST)
                part[e] = code if x == x else x


def discretize_by_frequency(X: Matrix, nominal: np.ndarray, bins: int, fit_rows: np.ndarray | None = None) -> Columns:
    """Bins that hold about as many fitted rows each. Equal values share a bin, so a column may get fewer."""
    columns = Columns.of(X)
    fitted = _mask(columns.n_rows, fit_rows)
    for c in np.flatnonzero(~nominal):
        rows, listed = listed_in.py_func(columns, c)
        seen = listed[fitted[rows]]
        seen = np.r_[seen[~np.isnan(seen)], np.zeros(fitted.sum() - len(seen))]
        values, counts = np.unique(seen, return_counts=True)
        middle_ranks = np.cumsum(counts) - counts / 2
        numbers = np.arange(len(values)) if len(values) <= bins else np.floor(middle_ranks * bins / len(seen))
        edges = values[1:][np.diff(numbers) > 0]
        for part in (listed, columns.fill[c : c + 1]):
            part[:] = np.where(np.isnan(part), np.nan, np.searchsorted(edges, part, side="right"))
    return columns


def binned_dataset(data: Dataset, bins: int, by_frequency: bool, fit_rows: np.ndarray | None = None) -> Dataset:
    """The data with its bins as categories, which no later binning can merge."""
    codes = (discretize_by_frequency if by_frequency else discretize)(data.X, data.nominal, bins, fit_rows)
    if isinstance(data.X, np.ndarray) or codes.fill.any():
        X = codes.dense()
    else:
        X = type(data.X)((codes.values, codes.rows, codes.start), shape=data.X.shape)
    numbers = tuple(map(str, range(bins)))
    return replace(data, X=X, categories={c: data.categories.get(c, numbers) for c in range(X.shape[1])})


def _mask(n: int, rows: np.ndarray | None) -> np.ndarray:
    mask = np.zeros(n, bool)
    mask[slice(None) if rows is None else rows] = True
    return mask


def regressors(table: np.ndarray, nominal: np.ndarray, fit_rows: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
    """A matrix for linear models, and the column of `table` behind each of its columns.

    A nominal column becomes an indicator per fitted category (one, if it has two). A missing number
    becomes the fitted mean.
    """
    parts = []
    for column, is_nominal in zip(table.T, nominal):
        missing = np.isnan(column)
        if is_nominal:
            column = np.where(missing, -1, column)
            seen = np.unique(column[fit_rows])
            parts.append(column[:, None] == (seen[1:] if len(seen) == 2 else seen))
        else:
            known = column[fit_rows][~missing[fit_rows]]
            parts.append(np.where(missing, known.mean() if len(known) else 0, column)[:, None])
    return np.hstack(parts, dtype=float), np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
