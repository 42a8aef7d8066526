"""Entropies and informations of every feature at once, in bits."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from dmiml.binning import Columns
from dmiml.information import classes
from dmiml.information.blocks import Block, measure_given
from dmiml.information.levels import Levels
from dmiml.information.tables import Packed, count, phi
from dmiml.lazy import lazy
from dmiml.parallel import spread

_BLOCK_COUNTS = 1 << 16  # counts in one block's table, so that it stays in the processor's cache


def number_label_sets(Y: np.ndarray) -> np.ndarray:
    """P: a number per row, equal for equal label sets. Sorting by it brings together the rows of common labels."""
    packed = np.packbits(Y[:, np.argsort(-Y.sum(0, dtype=int), kind="stable")], axis=1)
    return np.unique(np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]


def entropy(numbers: np.ndarray) -> float:
    """The entropy of one variable whose values are numbered from 0."""
    table = phi(len(numbers))
    return float(table[len(numbers)] - table[np.bincount(numbers)].sum()) / len(numbers)


def refine(cells: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Number the pairs of two variables that are numbered from 0."""
    return np.unique(cells * (values.max(initial=0) + 1) + values, return_inverse=True)[1]


def with_every_row(label_masks: np.ndarray, n: int) -> np.ndarray:
    """Label masks, followed by the mask of all n rows."""
    every = np.full((1, label_masks.shape[1]), np.iinfo(np.uint64).max, np.uint64)
    every[0, -1] >>= np.uint64(-n % 64)
    return np.concatenate([label_masks, every])


class Information:
    """The informations between all features f and the labels l. Each result has one entry per feature.

    Rows are held sorted by label set, which puts each label's bits into few words. `label_sets`, `column` and the
    arguments that have an entry per row are all in that order. One thread at a time may use an instance.
    """

    def __init__(self, features: Levels, labels: Levels, label_sets: np.ndarray) -> None:
        self.features, self.labels, self.label_sets = features, labels, label_sets
        self.n_rows, self.n_features, self.n_labels = features.n_rows, len(features.base), len(labels.base)

    @classmethod
    def of(cls, codes: Iterable[Columns], Y: np.ndarray, label_sets: np.ndarray) -> Information:
        """From blocks of binned columns, with rows already sorted by label set."""
        return cls(Levels.joined([Levels.of(block) for block in codes]), Levels.of_labels(Y), label_sets)

    def subset(self, keep: np.ndarray) -> Information:
        """The same measures over the rows where `keep` is true."""
        return Information(self.features.subset(keep), self.labels.subset(keep), self.label_sets[keep])

    def column(self, s: int) -> np.ndarray:
        """Feature s, with its values numbered from 0."""
        return self.features.column(s)

    @lazy
    def entropy(self) -> np.ndarray:
        """H(f)"""
        return self._by_label[-1]

    @lazy
    def label_relevance(self) -> np.ndarray:
        """I(f; l_i), labels × features"""
        return self._by_label[: self.n_labels]

    @lazy
    def relevance(self) -> np.ndarray:
        """r(f) = Σ_i I(f; l_i)"""
        return self.label_relevance.sum(0)

    @lazy
    def label_interaction(self) -> np.ndarray:
        """U(f) = Σ_{i<j} T(f; l_i; l_j)"""
        given_each = sum(self.relevance_given_label(j) for j in range(self.n_labels))
        return ((self.n_labels - 1) * self.relevance - given_each) / 2

    def relevance_given(self, s: int, per_label: bool = False) -> np.ndarray:
        """Σ_i I(f; l_i | s), or its terms as labels × features"""
        return self._relevance(self._masks(s), per_label)

    def relevance_given_label(self, j: int, per_label: bool = False) -> np.ndarray:
        """Σ_i I(f; l_i | l_j), or its terms as labels × features"""
        return self._relevance(self.label_masks[j : j + 1], per_label)

    def interaction(self, s: int) -> np.ndarray:
        """E(f, s) = Σ_i T(f; s; l_i)"""
        return self.relevance - self.relevance_given(s)

    def redundancy(self, s: int) -> np.ndarray:
        """I(f; s)"""
        return self.entropy - self._measure(self._unlabelled, self._masks(s), 1)[-1]

    def class_information(self, numbers: np.ndarray) -> np.ndarray:
        """I(f; z), for any variable z numbered from 0, such as `label_sets`"""
        return classes.mutual_information(self.features, numbers)

    def chi_square(self, rows: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """Pearson's statistic of f against (row, class) pairs. A row in c classes adds 1/c to each."""
        order = np.argsort(rows, kind="stable")
        return classes.chi_square(self.features, rows[order], numbers[order])

    @lazy
    def label_counts(self) -> np.ndarray:
        """How many rows each level shares with each label, and in a last row its size: (labels + 1) × levels."""
        return np.hstack([block.table[:, :-1] for block in self._blocks])

    def level_counts(self, t: int) -> np.ndarray:
        """How many rows each level shares with level t."""
        mask = self.features.masks(np.array([t]))[0]
        return np.concatenate([count(block.packed, mask)[0, :-1] for block in self._unlabelled])

    @lazy
    def label_masks(self) -> np.ndarray:
        return with_every_row(self.labels.masks(np.arange(self.n_labels)), self.n_rows)

    @lazy
    def _blocks(self) -> list[Block]:
        first = self.features.first
        masks = self.features.masks(np.arange(first[-1]))
        width = max(_BLOCK_COUNTS // max(self.n_labels, self.features.n_words // 2), 128)
        edges = np.unique(np.r_[0, np.searchsorted(first, np.arange(width, first[-1], width)), self.n_features])
        blocks = []
        for a, b in pairwise(edges.tolist()):
            bits, reach = masks[first[a] : first[b]].T.copy(), np.full(self.n_labels + 1, first[b] - first[a])
            blocks.append(
                Block.of(a, first[a : b + 1] - first[a], Packed(bits, self.label_masks, reach, phi(self.n_rows)))
            )
        return blocks

    @lazy
    def _unlabelled(self) -> list[Block]:
        return [block.unlabelled() for block in self._blocks]

    @lazy
    def _by_label(self) -> np.ndarray:
        return self._measure(self._blocks, self.label_masks[:0], self.n_labels)

    def _masks(self, s: int) -> np.ndarray:
        return self.features.masks(np.arange(self.features.first[s], self.features.first[s + 1]))

    def _relevance(self, masks: np.ndarray, per_label: bool) -> np.ndarray:
        out = self._measure(self._blocks, masks, self.n_labels if per_label else 1)
        return out[:-1] if per_label else out[0]

    def _measure(self, blocks: list[Block], masks: np.ndarray, label_rows: int) -> np.ndarray:
        out = np.empty((label_rows + 1, self.n_features))

        def work(start: int, stop: int) -> None:
            for block in blocks[start:stop]:
                measure_given(block, masks, out)

        per_level = 8 * len(blocks[0].table) + 4 * self.features.n_words
        spread(work, len(blocks), len(self.features.code) * per_level * (len(masks) + 1) / 2)
        return out
