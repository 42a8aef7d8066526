"""What a selector gets to see."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dmiml.binning import blocks, discretize
from dmiml.data.dataset import Matrix
from dmiml.errors import NotApplicable
from dmiml.information import Information, number_label_sets
from dmiml.lazy import lazy

MAX_DENSE_CELLS = 200_000_000


class Training:
    """Training rows, and nothing else. What is derived from them is computed once, for all methods.

    Attributes
    ----------
    X : ndarray or csc_array, rows × features
        The original values. NaN is missing, and nominal columns hold category numbers.
    Y : ndarray of 0 and 1, rows × labels
    nominal : ndarray of bool
    bins : int
    seed : int
        For methods that draw random numbers.
    """

    def __init__(
        self, X: Matrix, Y: np.ndarray, nominal: np.ndarray, bins: int = 3, seed: int = 0, constants_last: bool = True
    ) -> None:
        self.X, self.Y, self.nominal, self.bins, self.seed = X, Y, nominal, bins, seed
        self.constants_last = constants_last
        (self.n_rows, self.n_features), self.n_labels = X.shape, Y.shape[1]

    def subset(self, rows: np.ndarray) -> Training:
        return Training(self.X[rows], self.Y[rows], self.nominal.copy(), self.bins, self.seed, self.constants_last)

    @lazy
    def information(self) -> Information:
        """Fast entropies and informations of the binned features."""
        label_sets = number_label_sets(self.Y)
        order = np.argsort(label_sets, kind="stable")
        codes = (discretize(block, self.nominal[columns], self.bins) for columns, block in blocks(self.X, order))
        return Information.of(codes, self.Y[order], label_sets[order])

    @lazy
    def codes(self) -> np.ndarray:
        """Bin and category numbers as a dense array, with -1 for missing."""
        return np.nan_to_num(self._dense(self.bins), nan=-1).astype(np.int32)

    @lazy
    def scaled(self) -> np.ndarray:
        """The values as a dense array, with numeric columns scaled to run from 0 to 1."""
        return self._dense(None)

    @lazy
    def varying(self) -> np.ndarray:
        """Which features are not constant."""
        return np.diff(self.information.features.first) > 0

    def candidates(self, chosen: Sequence[int] = ()) -> np.ndarray:
        """The features that may be picked next. Under the standard protocol, constant ones wait until last."""
        free = self.varying.copy() if self.constants_last else np.ones(self.n_features, bool)
        free[list(chosen)] = False
        return np.flatnonzero(free)

    def _dense(self, bins: int | None) -> np.ndarray:
        if self.n_rows * self.n_features > MAX_DENSE_CELLS:
            raise NotApplicable(f"it needs a dense table, and the limit for one is {MAX_DENSE_CELLS:,} cells")
        return discretize(self.X, self.nominal, bins).dense()
