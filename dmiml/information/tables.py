"""The counting kernel: tables of (label, level) counts by AND and popcount, and the information in them.

A table has a row per label and a last row for "any row"; each has a count per level. With c·log₂c written φ(c),
n·I(column; label) is Σ φ(cells) − Σ φ(margins) + φ(n), so no logarithm is taken here.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np
from numba import uint64

from dmiml.kernels import inner, kernel, popcount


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
    places: np.ndarray
    ends: np.ndarray
    others: np.ndarray
    sums: np.ndarray

    @classmethod
    def of(cls, packed: Packed) -> Scratch:
        (words, levels), columns = packed.bits.shape, len(packed.first)
        return cls(
            np.empty(packed.shape, np.uint32),
            np.empty(packed.shape, np.uint32),
            np.empty(words + 4, np.uint64),
            np.zeros(words + 4, np.uint32),
            np.zeros((columns, 5), np.uint32),
            np.empty((levels + 1, 3), np.uint32),
            np.empty((columns, 2)),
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
    bits, words, places = packed.bits, scratch.words, scratch.places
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
    first gets their sum.
    """
    phi, first, ends, others, sums = packed.phi, packed.first, scratch.ends, scratch.others, scratch.sums
    q, last = len(table) - 1, table.shape[1] - 1
    sizes = table[q]
    n = uint64(sizes[last])
    if n == 0:
        return 0.0

    # List the columns that vary here. A column's last level shares a loop with its base; others come before.
    n_ends = n_others = uint64(0)
    one = uint64(1)
    for c in range(len(first) - 1):
        left, entropy, held = n, phi[n], n_others
        for t in range(first[c], first[c + 1]):
            size = sizes[uint64(t)]
            others[held, 0], others[held, 1], others[held, 2] = t, size, n_ends
            held += uint64(size > 0)
            left -= size
            entropy -= phi[size]
        if held > n_others:
            n_others = held - one
            entropy -= phi[left]
            ends[n_ends, 0], ends[n_ends, 1] = others[n_others, 0], others[n_others, 1]
            ends[n_ends, 2], ends[n_ends, 3] = left, c
            sums[n_ends, 0], sums[n_ends, 1] = 0.0, entropy
            out[len(out) - 1, c] += entropy
            n_ends += one

    label_entropy = 0.0
    ends_in = others_in = uint64(0)
    for i in range(q):
        counts = table[i]
        ones = uint64(counts[last])
        if ones == 0 or ones == n:
            continue
        margin = phi[ones] + phi[n - ones]
        label_entropy += phi[n] - margin
        while ends_in < n_ends and ends[ends_in, 3] < packed.reach[i]:
            ends_in += one
        while others_in < n_others and others[others_in, 2] < ends_in:
            others_in += one
        for at in range(others_in):
            k, e = counts[others[at, 0]], others[at, 2]
            ends[e, 4] += k
            sums[e, 0] += phi[k] + phi[others[at, 1] - k]
        for e in range(ends_in):
            k = counts[ends[e, 0]]
            in_base = ones - k - ends[e, 4]
            ends[e, 4] = 0
            cells = (phi[k] + phi[ends[e, 1] - k]) + (phi[in_base] + phi[ends[e, 2] - in_base])
            sums[e, 0] += cells + (sums[e, 1] - margin)
        if len(out) > 2:
            _flush(ends, sums, ends_in, out[i])
    _flush(ends, sums, ends_in, out[0])
    return label_entropy


@inner
def _flush(ends: np.ndarray, sums: np.ndarray, count: int, out: np.ndarray) -> None:
    for e in range(count):
        out[ends[e, 3]] += sums[e, 0]
        sums[e, 0] = 0.0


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
