"""The one form that all data takes after reading."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csc_array

Matrix: TypeAlias = "np.ndarray | csc_array"
Categories: TypeAlias = dict[int, tuple[str, ...]]


def take_columns(X: Matrix, categories: Categories, indices: list[int]) -> tuple[Matrix, Categories]:
    """These columns of `X`, and their categories under the new numbers."""
    chosen = np.array(indices, np.int32)
    taken = X.take(chosen, axis=1) if isinstance(X, np.ndarray) else X[:, chosen]
    return taken, {new: categories[old] for new, old in enumerate(indices) if old in categories}


@dataclass(frozen=True, eq=False)
class Dataset:
    """Multi-label data, with rows in file order.

    Attributes
    ----------
    name : str
    X : ndarray or csc_array of float64, rows × features
        NaN is a missing value. A nominal column holds positions in its `categories`.
    Y : ndarray of uint8, rows × labels
        0 or 1.
    feature_names, label_names : tuple of str
    categories : dict
        The values of each nominal column, by column index.
    test_rows : int
        How many of the last rows came from the data set's own test file; 0 if it has none.
    domain : str or None
        The field that a catalogue or built-in set comes from.
    """

    name: str
    X: Matrix
    Y: np.ndarray
    feature_names: tuple[str, ...]
    label_names: tuple[str, ...]
    categories: Categories = field(default_factory=dict)
    test_rows: int = 0
    domain: str | None = None

    def columns(self, indices: Iterable[int]) -> Dataset:
        """The same rows and labels with only these features, in this order."""
        chosen = [int(index) for index in indices]
        X, categories = take_columns(self.X, self.categories, chosen)
        return replace(self, X=X, categories=categories, feature_names=tuple(self.feature_names[i] for i in chosen))

    @cached_property
    def nominal(self) -> np.ndarray:
        """Which columns are nominal."""
        nominal = np.zeros(self.X.shape[1], bool)
        nominal[list(self.categories)] = True
        return nominal

    @cached_property
    def checksum(self) -> str:
        """A hash of the content, whatever file it came from."""
        digest = hashlib.sha256(json.dumps([self.X.shape, self.feature_names, self.label_names]).encode())
        X = self.X
        for array in (self.nominal, self.Y, *([X] if isinstance(X, np.ndarray) else [X.indptr, X.indices, X.data])):
            for start in range(0, len(array), 4096):  # in pieces, so that no layout needs a whole copy
                digest.update(np.ascontiguousarray(array[start : start + 4096]).data)
        return digest.hexdigest()
