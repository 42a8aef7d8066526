"""What dense and sparse matrices both need. scipy is imported only for sparse ones."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from dmiml.data.dataset import Matrix


def canonical(matrix: Any) -> Matrix:
    """A sparse matrix in the form that `Dataset.X` promises. Arrays are shared where they are right already."""
    from scipy.sparse import csc_array

    X = csc_array(matrix, dtype=np.float64)
    if not (X.has_canonical_format and X.data.all()):
        X = X.copy() if matrix.format == "csc" else X  # the caller's arrays are not ours to change
        X.sum_duplicates()
        X.eliminate_zeros()
    X.indices, X.indptr = X.indices.astype(np.int32, copy=False), X.indptr.astype(np.int32, copy=False)
    return X


def stack(parts: Sequence[Matrix], axis: int) -> Matrix:
    """Join matrices along an axis. The result is sparse if any part is."""
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate(parts, axis)
    from scipy import sparse

    return canonical((sparse.hstack if axis else sparse.vstack)([sparse.csc_array(part) for part in parts], "csc"))


def column(X: Matrix, index: int) -> np.ndarray:
    if isinstance(X, np.ndarray):
        return X[:, index]
    values, stored = np.zeros(X.shape[0]), slice(X.indptr[index], X.indptr[index + 1])
    values[X.indices[stored]] = X.data[stored]
    return values


def with_columns(X: Matrix, indices: list[int], new: Iterable[np.ndarray]) -> Matrix:
    """`X` with some columns replaced, taking one at a time. A dense `X` is changed in place."""
    if isinstance(X, np.ndarray) or not indices:
        for index, values in zip(indices, new):
            X[:, index] = values
        return X
    from scipy.sparse import csc_array

    order = np.arange(X.shape[1])
    order[indices] = X.shape[1] + np.arange(len(indices))
    return stack([X, *(csc_array(values[:, None]) for values in new)], axis=1)[:, order]


def first_infinite(X: Matrix) -> tuple[int, int] | None:
    """The row and column of an infinite value, found without a temporary as large as `X`."""
    if not isinstance(X, np.ndarray):
        found = np.flatnonzero(np.isinf(X.data))
        return (X.indices[found[0]], int(np.searchsorted(X.indptr, found[0], "right")) - 1) if found.size else None
    for start in range(0, len(X), 1024):
        if (infinite := np.isinf(X[start : start + 1024])).any():
            row, index = np.argwhere(infinite)[0]
            return start + row, index
    return None
