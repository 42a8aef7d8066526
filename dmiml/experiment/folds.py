"""Which rows train and which test. Every method gets the same folds."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dmiml.errors import DmimlError


class Fold(NamedTuple):
    """One fold of a repeat. Its rows are listed on demand, so that thousands of folds need little memory."""

    repeat: int
    number: int
    fold_of_row: np.ndarray

    @property
    def train(self) -> np.ndarray:
        """In file order, which decides between equally near neighbours."""
        return np.flatnonzero(self.fold_of_row != self.number)

    @property
    def test(self) -> np.ndarray:
        return np.flatnonzero(self.fold_of_row == self.number)


def cross_validation(Y: np.ndarray, folds: int, repeats: int, seed: int, stratified: bool = False) -> list[Fold]:
    if len(Y) < folds:
        raise DmimlError(f"{len(Y)} rows are too few for {folds} folds. Lower --folds.")
    result = []
    for repeat in range(1, repeats + 1):
        random = np.random.default_rng([seed, repeat])
        order, fold_of_row = random.permutation(len(Y)), np.empty(len(Y), np.int32)
        fold_of_row[order] = _stratify(Y[order], folds, random) if stratified else np.arange(len(Y)) % folds + 1
        result += [Fold(repeat, number, fold_of_row) for number in range(1, folds + 1)]
    return result


def given(n_rows: int, test_rows: int) -> list[Fold]:
    """The last rows are the test set."""
    return [Fold(1, 1, (np.arange(n_rows) >= n_rows - test_rows).astype(np.int32))]


def _stratify(Y: np.ndarray, folds: int, random: np.random.Generator) -> np.ndarray:
    from skmultilearn.model_selection import IterativeStratification

    splitter = IterativeStratification(folds, random_state=int(random.integers(2**32)))
    # Once seeded it shuffles the rows, but returns their places in the shuffled order, which undoes stratifying.
    splitter.need_shuffle = False
    fold_of_row = np.empty(len(Y), np.int32)
    for number, (_, test) in enumerate(splitter.split(Y, Y), 1):
        if len(test) == 0:
            raise DmimlError(f"stratifying {len(Y)} rows left a fold empty. Lower --folds, or use --split random.")
        fold_of_row[test] = number
    return fold_of_row
