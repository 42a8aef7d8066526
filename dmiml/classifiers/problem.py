"""What a classifier gets to see."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from dmiml.binning import LARGEST, Columns, blocks, discretize
from dmiml.classifiers import neighbours, shortlists, sparse_search
from dmiml.data.dataset import Matrix
from dmiml.errors import DmimlError

if TYPE_CHECKING:
    from scipy.sparse import csc_array


class Predictions(NamedTuple):
    """For some consecutive feature counts: counts × test rows × labels."""

    labels: np.ndarray
    scores: np.ndarray


Curve = Iterator[Predictions]


@dataclass(frozen=True)
class Problem:
    """Predict the `test` rows from the `train` rows, with the first m columns of X for each m in `counts`.

    Only training rows have labels here. `bins=None` scales the values and does not bin them.
    """

    X: Matrix
    nominal: np.ndarray
    train: np.ndarray
    train_labels: np.ndarray
    test: np.ndarray
    counts: np.ndarray
    bins: int | None
    fit_rows: np.ndarray | None
    k: int = 3
    as_given: bool = False  # neither bin nor scale
    shared: dict[str, np.ndarray] | None = None  # one for all the folds that have these very columns and bins

    def columns(self) -> Columns:
        return self._encode(self.X, self.nominal)

    def neighbours(self, queries: np.ndarray) -> np.ndarray:
        """The k nearest training rows of each query, as counts × queries × k positions in `train`."""
        if len(self.train) <= self.k:
            raise DmimlError(f"{len(self.train)} training rows are too few for {self.k} neighbours. Lower -k.")
        if self.shared is None:
            return self._search(self.train, queries, self.k)
        if "shortlists" not in self.shared:
            rows = np.arange(self.X.shape[0])
            length = min(shortlists.length_for(self.k), len(rows) - 1)
            self.shared["shortlists"] = self._search(rows, rows, length, ordered=True)
        near, short = shortlists.among(self.shared["shortlists"], self.train, queries, self.k)
        if len(short):
            near[:, short] = self._search(self.train, queries[short], self.k)
        return near

    def _search(self, train: np.ndarray, queries: np.ndarray, k: int, ordered: bool = False) -> np.ndarray:
        X, (n, p) = self.X, self.X.shape
        # A sparse step costs about as much as 40 dense ones, which go 16 to an instruction.
        if not isinstance(X, np.ndarray) and self.counts[0] == p and 40 * sparse_search.steps(X.indptr) < p * n * n:
            return sparse_search.nearest(*self._sparse_rows(), self.nominal, train, queries, k)
        return neighbours.nearest(self.table(), self.nominal, train, queries, self.counts, k, ordered)

    def _sparse_rows(self) -> tuple[Matrix, np.ndarray]:
        X, codes = cast("csc_array", self.X), self.columns()
        codes.values[:] = neighbours.marked(codes.values, np.float64)
        return type(X)((codes.values, X.indices, X.indptr), shape=X.shape).tocsr(), codes.fill

    def table(self) -> np.ndarray:
        """Columns × rows, as int16 if no distance can be too large for it."""
        widest = np.where(self.nominal, 1, (self.bins - 1) ** 2 if self.bins else np.inf).sum()
        table = np.empty(self.X.shape[::-1], np.int16 if widest < neighbours.NARROW_LIMIT else np.float64)
        for columns, block in blocks(self.X):
            codes = self._encode(block, self.nominal[columns])
            if table.dtype == np.int16 and np.fmax.reduce(codes.values, initial=0) >= neighbours.NARROW_LIMIT:
                table = np.where(table == -1, np.inf, table)  # tens of thousands of categories
            values, fill = (neighbours.marked(part, table.dtype.type) for part in (codes.values, codes.fill))
            table[columns] = codes._replace(values=values, fill=fill).dense().T
        return table

    def _encode(self, X: Matrix, nominal: np.ndarray) -> Columns:
        if not self.as_given:
            return discretize(X, nominal, self.bins, self.fit_rows)
        columns = Columns.of(X)
        return columns._replace(values=columns.values.clip(-LARGEST, LARGEST))
