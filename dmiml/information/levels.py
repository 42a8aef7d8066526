"""Discrete columns as lists of rows, and as packed bits.

A *level* is one value of one column. Each column's commonest value is its *base* and is not stored: its counts
follow from the margins. So sparse data stays small, and a constant column has no levels at all.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dmiml.binning import Columns, listed_in
from dmiml.errors import DmimlError
from dmiml.kernels import LANES, equal, inner, kernel, lowest_bit, njit, popcount, uint64

MISSING = -1
MAX_PACKED_BYTES = 4 << 30
_FEW_SLOTS = 12  # below this a vector scan per value is fastest; from here on, a counting sort keeps the time linear


class Levels(NamedTuple):
    first: np.ndarray  # column c has the levels first[c]:first[c + 1]
    start: np.ndarray  # level t holds rows[start[t]:start[t + 1]], in rising order
    rows: np.ndarray
    code: np.ndarray  # each level's value
    base: np.ndarray  # each column's base value
    n_rows: int

    @classmethod
    def of(cls, codes: Columns) -> Levels:
        p, listed = len(codes.fill), len(codes.values)
        n_codes = int(np.fmax.reduce(codes.values, initial=codes.fill.max(initial=0))) + 2
        most = min(p * n_codes, listed + p)
        # A column's fill is stored only if its base is more common, so no column stores more than it lists.
        levels = cls(
            np.zeros(p + 1, np.int64),
            np.zeros(most + 1, np.int64),
            np.empty(listed, np.int32),
            np.empty(most, np.int32),
            np.empty(p, np.int32),
            codes.n_rows,
        )
        _list_rows(codes, levels, np.zeros(n_codes, np.int64), np.empty(codes.n_rows + LANES, np.int32))
        count = levels.first[-1]
        return levels._replace(
            start=levels.start[: count + 1], rows=levels.rows[: levels.start[count]].copy(), code=levels.code[:count]
        )

    @classmethod
    def of_labels(cls, Y: np.ndarray) -> Levels:
        """One level per label, for its set rows, however many those are."""
        n, q = Y.shape
        label, rows = np.divmod(np.flatnonzero(Y.T.astype(bool, order="C")), n)
        start = np.searchsorted(label, np.arange(q + 1))
        return cls(np.arange(q + 1), start, rows.astype(np.int32), np.ones(q, np.int32), np.zeros(q, np.int32), n)

    @classmethod
    def joined(cls, parts: Sequence[Levels]) -> Levels:
        def offsets(arrays: list[np.ndarray]) -> np.ndarray:
            return np.cumsum(np.concatenate([[0], *map(np.diff, arrays)]))

        first, start, rows, code, base, n_rows = map(list, zip(*parts))
        return cls(offsets(first), offsets(start), *map(np.concatenate, (rows, code, base)), n_rows[0])  # type: ignore

    @property
    def n_words(self) -> int:
        return -(-self.n_rows // 64)

    def subset(self, keep: np.ndarray) -> Levels:
        """The same levels, some now empty, over the rows where `keep` is true."""
        start, rows = np.empty_like(self.start), np.empty(len(self.rows) + 1, np.int32)
        n_rows = _keep_rows(self, keep, np.empty(self.n_rows, np.int32), start, rows)
        return Levels(self.first, start, rows[: start[-1]], self.code, self.base, n_rows)

    def column(self, c: int) -> np.ndarray:
        """Each row's level in column c: 0 for the base, then 1, 2 and so on."""
        start = self.start[self.first[c] : self.first[c + 1] + 1]
        numbers = np.zeros(self.n_rows, np.int64)
        numbers[self.rows[start[0] : start[-1]]] = np.repeat(np.arange(1, len(start)), start[1:] - start[:-1])
        return numbers

    def masks(self, levels: np.ndarray) -> np.ndarray:
        """These levels as bits, levels × words."""
        masks = masks_for(len(levels), self.n_rows)
        _pack(self, levels, masks)
        return masks


def masks_for(levels: int, n_rows: int) -> np.ndarray:
    """Room for so many levels as bits."""
    if levels * n_rows > 8 * MAX_PACKED_BYTES:
        raise DmimlError(
            f"{levels:,} distinct values over {n_rows:,} rows need more than {MAX_PACKED_BYTES >> 30} GB."
            " Use fewer --bins, or --ignore the columns with thousands of categories."
        )
    return np.empty((levels, -(-n_rows // 64)), np.uint64)


@kernel
def _list_rows(codes: Columns, levels: Levels, sizes: np.ndarray, slots: np.ndarray) -> None:
    """Group each column's rows by slot: the value plus one, which leaves slot 0 for missing."""
    n, t = codes.n_rows, 0
    for c in range(len(codes.fill)):
        rows, values = listed_in(codes, c)
        listed, fill = len(values), int(codes.fill[c]) + 1
        top = fill
        for e in range(listed):
            slots[e] = int(values[e]) + 1 if values[e] == values[e] else 0
            top = max(top, slots[e])
        slots[listed : listed + LANES] = -1
        few = top < _FEW_SLOTS
        for slot in range(top + 1):
            size = n - listed if slot == fill else 0
            for start in range(0, listed if few else 0, LANES):
                size += popcount(equal(slots, start, slot))
            sizes[slot] = size
        for e in range(0 if few else listed):
            sizes[slots[e]] += 1
        base = 0
        for slot in range(top + 1):
            base = slot if sizes[slot] > sizes[base] else base
        if listed < n and base != fill:  # the unlisted rows are a level, so list every row
            e = listed - 1
            for row in range(n - 1, -1, -1):
                here = e >= 0 and rows[e] == row
                slots[row], e = slots[e] if here else fill, e - here
            slots[n : n + LANES], listed = -1, n
        for slot in range(top + 1):
            if sizes[slot] and slot != base:
                at = uint64(levels.start[t])
                levels.code[t], levels.start[t + 1] = slot - 1, levels.start[t] + sizes[slot]
                sizes[slot], t = at, t + 1  # from here on, where its next row goes
                for start in range(0, listed if few else 0, LANES):
                    hits = equal(slots, start, slot)
                    while hits:
                        e = start + lowest_bit(hits)
                        levels.rows[at] = e if listed == n else rows[uint64(e)]
                        hits, at = hits & (hits - uint64(1)), at + uint64(1)
        for e in range(0 if few else listed):
            if slots[e] != base:
                levels.rows[sizes[slots[e]]] = e if listed == n else rows[e]
                sizes[slots[e]] += 1
        levels.base[c], levels.first[c + 1] = base - 1, t


@kernel
def _keep_rows(levels: Levels, keep: np.ndarray, position: np.ndarray, start: np.ndarray, rows: np.ndarray) -> int:
    n_rows = kept = start[0] = 0
    for row in range(len(keep)):
        position[row] = n_rows if keep[row] else -1
        n_rows += keep[row]
    for t in range(len(start) - 1):
        for row in level_rows(levels, t):
            moved = position[uint64(row)]
            rows[uint64(kept)] = moved
            kept += moved >= 0
        start[t + 1] = kept
    return n_rows


@kernel
def _pack(levels: Levels, chosen: np.ndarray, masks: np.ndarray) -> None:
    for at in range(len(chosen)):
        pack(level_rows(levels, chosen[at]), masks[at])


@njit(inline="always")  # with no reference counts, only an inlined function may return a view
def level_rows(levels: Levels, t: int) -> np.ndarray:
    return levels.rows[levels.start[t] : levels.start[t + 1]]


@inner
def pack(rows: np.ndarray, mask: np.ndarray) -> None:
    """Rising rows as bits. The word being filled stays in a register, so no store waits for the last."""
    for w in range(len(mask)):
        mask[w] = 0
    word, previous = uint64(0), uint64(0)
    for e in range(len(rows)):
        at = uint64(rows[e]) >> uint64(6)
        word = (word if at == previous else uint64(0)) | bit(rows[e])
        mask[at], previous = word, at


@inner
def bit(row: int) -> np.uint64:
    return uint64(1) << (uint64(row) & uint64(63))
