"""The counting kernel: tables of (label, level) counts by AND and popcount, and the information in them.

A table has a row per label and a last row for "any row"; each has a count per level. With c·log₂c written φ(c),
n·I(column; label) is Σ φ(cells) − Σ φ(margins) + φ(n), so no logarithm is taken here.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from dmiml.kernels import inner, kernel, popcount, uint64


class Packed(NamedTuple):
    """Some columns and all labels, as bits."""

    bits: np.ndarray  # words × levels, so that one word of a mask meets many levels in one vector loop
    first: np.ndarray  # column c has the levels first[c]:first[c + 1]
    labels: np.ndarray  # (labels + 1) × words; the last row has every row's bit
    reach: np.ndarray  # row i of a table covers the columns before reach[i]
    phi: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        """Of a table: its last column holds the total of each row."""
        return len(self.labels), self.bits.shape[1] + 1


class Scratch(NamedTuple):
    """One thread's working memory."""

    part: np.ndarray
    rest: np.ndarray
    words: np.ndarray
    lists: np.ndarray
    sums: np.ndarray

    @classmethod
    def of(cls, packed: Packed) -> Scratch:
        longest = max(len(packed.first), packed.shape[1])
        return cls(
            np.empty(packed.shape, np.uint32),
            np.empty(packed.shape, np.uint32),
            np.zeros((2, len(packed.bits) + 1), np.uint64),
            np.zeros((8, longest), np.uint32),
            np.empty((2, len(packed.first))),
        )


@cache
def _phi(size: int) -> np.ndarray:
    counts = np.arange(size, dtype=float)
    return counts * np.log2(np.maximum(counts, 1))


def phi(n: int) -> np.ndarray:
    """c·log₂c for every count up to n at least."""
    return _phi(1 << n.bit_length())


@inner
def tally(packed: Packed, mask: np.ndarray, table: np.ndarray, scratch: Scratch) -> None:
    """Count the rows of `mask`. A table row whose total is 0 is left unwritten, and nothing reads it."""
    bits, words, places = packed.bits, scratch.words[0], scratch.words[1]
    for i in range(len(packed.labels)):
        label, counts = packed.labels[i], table[i]
        used = total = 0
        for w in range(len(mask)):
            word = mask[w] & label[w]
            words[uint64(used)], places[uint64(used)] = word, w
            used += word != 0
            total += popcount(word)
        counts[len(counts) - 1] = total
        if total == 0:
            continue
        width = packed.first[packed.reach[i]]
        a, first = words[0], bits[places[0]]
        for t in range(width):
            counts[t] = popcount(a & first[t])
        words[used] = 0
        for at in range(1, used, 2):
            a, b, first, second = words[at], words[at + 1], bits[places[at]], bits[places[at + 1]]
            for t in range(width):
                counts[t] += popcount(a & first[t]) + popcount(b & second[t])


@inner
def subtract(packed: Packed, table: np.ndarray, part: np.ndarray) -> None:
    last = table.shape[1] - 1
    for i in range(len(table)):
        counts, taken = table[i], part[i]
        if taken[last]:
            counts[last] -= taken[last]
            for t in range(packed.first[packed.reach[i]]):
                counts[t] -= taken[t]


@inner
def copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):
        counts, copied = source[i], target[i]
        for t in range(len(counts)):
            copied[t] = counts[t]


@inner
def measure(packed: Packed, table: np.ndarray, scratch: Scratch, out: np.ndarray) -> float:
    """For the n rows counted in `table`, add to `out` and return n·Σ H(label).

    The last row of `out` gets n·H(column). If it has a row per label, each gets n·I(column; label); else the
    first gets their sum. Likewise, if it has one column, that gets the sum over columns.
    """
    phi, first, lists, sums, entropies = packed.phi, packed.first, scratch.lists, scratch.sums[0], scratch.sums[1]
    q, last = len(table) - 1, table.shape[1] - 1
    sizes = table[q]
    n = uint64(sizes[last])
    if n == 0:
        return 0.0

    # List the columns that vary here. A column's last level shares a loop with its base; any others come before.
    column, level, size, base_size, taken = lists[0], lists[1], lists[2], lists[3], lists[4]
    other_level, other_size, other_owner = lists[5], lists[6], lists[7]
    n_columns = n_others = uint64(0)
    one = uint64(1)
    for c in range(len(first) - 1):
        left, entropy, held = n, phi[n], n_others
        for t in range(uint64(first[c]), uint64(first[c + 1])):
            other_level[held], other_size[held], other_owner[held] = t, sizes[t], n_columns
            held += uint64(sizes[t] > 0)
            left -= sizes[t]
            entropy -= phi[sizes[t]]
        if held > n_others:
            n_others, e = held - one, n_columns
            column[e], level[e], size[e], base_size[e] = c, other_level[n_others], other_size[n_others], left
            entropies[e] = entropy - phi[left]
            out[len(out) - 1, min(c, out.shape[1] - 1)] += entropies[e]
            n_columns += one

    label_entropy, labels_done = 0.0, 0
    columns_in = others_in = uint64(0)
    for i in range(q):
        counts = table[i]
        ones = uint64(counts[last])
        if ones == 0 or ones == n:
            continue
        margin = phi[ones] + phi[n - ones]
        label_entropy += phi[n] - margin
        # Each label owes each column in its reach that column's entropy. It is paid once, for all labels.
        while columns_in < n_columns and column[columns_in] < packed.reach[i]:
            sums[columns_in] = -labels_done * entropies[columns_in]
            columns_in += one
        while others_in < n_others and other_owner[others_in] < columns_in:
            others_in += one
        if others_in:
            for at in range(others_in):
                k, e = counts[other_level[at]], other_owner[at]
                taken[e] += k
                sums[e] += phi[k] + phi[other_size[at] - k]
            for e in range(columns_in):
                k = counts[level[e]]
                sums[e] += _four_cells(phi, k, size[e], ones - k - taken[e], base_size[e]) - margin
                taken[e] = 0
        else:  # binary columns
            for e in range(columns_in):
                k = counts[level[e]]
                sums[e] += _four_cells(phi, k, size[e], ones - k, n - size[e]) - margin
        labels_done += 1
        if len(out) > 2:
            _pay(column, sums, entropies, columns_in, labels_done, out[i])
            labels_done = 0
    _pay(column, sums, entropies, columns_in, labels_done, out[0])
    return label_entropy


@inner
def _four_cells(phi: np.ndarray, k: int, size: int, in_base: int, base_size: int) -> float:
    return (phi[k] + phi[size - k]) + (phi[in_base] + phi[base_size - in_base])


@inner
def _pay(column: np.ndarray, sums: np.ndarray, entropies: np.ndarray, count: int, labels: int, out: np.ndarray) -> None:
    for e in range(count):
        out[min(column[e], len(out) - 1)] += sums[e] + labels * entropies[e]
        sums[e] = 0.0


@inner
def measure_parts(packed: Packed, masks: np.ndarray, scratch: Scratch, out: np.ndarray) -> float:
    """`measure` summed over the rows of each mask, and over what they leave of the table `scratch.rest`."""
    label_entropy = 0.0
    for m in range(len(masks)):
        tally(packed, masks[m], scratch.part, scratch)
        label_entropy += measure(packed, scratch.part, scratch, out)
        subtract(packed, scratch.rest, scratch.part)
    return label_entropy + measure(packed, scratch.rest, scratch, out)


@kernel
def _count(packed: Packed, mask: np.ndarray, table: np.ndarray, scratch: Scratch) -> None:
    tally(packed, mask, table, scratch)


def count(packed: Packed, mask: np.ndarray) -> np.ndarray:
    """The table of the rows in `mask`."""
    table = np.zeros(packed.shape, np.uint32)
    _count(packed, mask, table, Scratch.of(packed))
    return table


@kernel
def measure_given(packed: Packed, table: np.ndarray, masks: np.ndarray, scratch: Scratch, out: np.ndarray) -> None:
    """`measure`, given a variable whose values other than its base have these masks."""
    copy(table, scratch.rest)
    measure_parts(packed, masks, scratch, out)
