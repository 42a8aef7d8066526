"""Groups of rows that agree on some features, and the rows that one more feature recognizes or leaves rare."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dmiml.information.levels import Levels, bit, level_rows, pack
from dmiml.kernels import inner, kernel, uint64


class Cells(NamedTuple):
    of_row: np.ndarray
    start: np.ndarray  # cell c holds rows[start[c]:start[c + 1]]
    rows: np.ndarray
    whole: np.ndarray  # (first row, size, cell) of each label set that lies in one cell: only these can be recognized
    tau: int

    @classmethod
    def of(cls, numbers: np.ndarray, count: int, label_sets: np.ndarray, tau: int) -> Cells:
        """From each row's cell number, with rows sorted by label set."""
        n = len(numbers)
        start, rows, whole = np.empty(count + 1, np.int32), np.empty(n, np.int32), np.empty((n, 3), np.int32)
        return cls(numbers, start, rows, whole[: _index(numbers, label_sets, start, rows, whole)], tau)


class Split(NamedTuple):
    """Working memory for one feature's split of the cells."""

    masks: np.ndarray  # the rows of each of its levels
    gone: np.ndarray  # the mask of the rows that would leave
    off_base: np.ndarray
    in_level: np.ndarray  # per cell
    in_base: np.ndarray  # per cell
    early: np.ndarray

    @classmethod
    def of(cls, cells: Cells, levels: int) -> Split:
        n = len(cells.rows)
        masks, counts = np.empty((levels + 2, -(-n // 64)), np.uint64), np.empty((2, len(cells.start) - 1), np.int32)
        return cls(masks[2:], masks[0], masks[1], counts[0], counts[1], np.empty(n + 1, np.int32))


@kernel
def _index(cells: np.ndarray, sets: np.ndarray, start: np.ndarray, rows: np.ndarray, whole: np.ndarray) -> int:
    start[:] = 0
    for cell in cells:
        start[cell] += 1
    for cell in range(1, len(start)):
        start[cell] += start[cell - 1]
    for row in range(len(cells) - 1, -1, -1):
        start[cells[row]] -= 1
        rows[start[cells[row]]] = row
    found, first, together = 0, 0, True
    for row in range(len(cells)):
        together &= cells[row] == cells[first]
        if row + 1 == len(cells) or sets[row + 1] != sets[row]:
            whole[found, 0], whole[found, 1], whole[found, 2] = first, row + 1 - first, cells[first]
            found, first, together = found + together, row + 1, True
    return found


@kernel
def find_leaving(features: Levels, f: int, cells: Cells, split: Split) -> bool:
    """Fill `split` for feature f, and say whether it recognizes any row."""
    _, gone, off_base, in_level, in_base, early = split
    for w in range(len(gone)):
        gone[w] = off_base[w] = 0
    for cell in range(len(in_base)):
        in_level[cell], in_base[cell] = 0, cells.start[cell + 1] - cells.start[cell]
    recognized = False
    for t in range(features.first[f], features.first[f + 1]):
        rows, mask = level_rows(features, t), split.masks[t - features.first[f]]
        pack(rows, mask)
        n_early = uint64(0)  # only the first tau rows of a cell can turn out to be rare
        for e in range(len(rows)):
            cell = uint64(cells.of_row[uint64(rows[e])])
            early[n_early] = rows[e]
            n_early += uint64(in_level[cell] < cells.tau)
            in_level[cell] += 1
        for e in range(n_early):
            row = uint64(early[e])
            gone[row >> uint64(6)] |= bit(row) if in_level[uint64(cells.of_row[row])] <= cells.tau else uint64(0)
        recognized |= _recognize(cells.whole, in_level, mask, True, gone)
        for cell in range(len(in_base)):
            in_base[cell] -= in_level[cell]
            in_level[cell] = 0
        for w in range(len(gone)):
            off_base[w] |= mask[w]
    for cell in range(len(in_base)):
        if (in_base[cell] > 0) & (in_base[cell] <= cells.tau):
            for e in range(uint64(cells.start[cell]), uint64(cells.start[cell + 1])):
                w = uint64(cells.rows[e]) >> uint64(6)
                gone[w] |= bit(cells.rows[e]) & ~off_base[w]
    return recognized | _recognize(cells.whole, in_base, off_base, False, gone)


@inner
def _recognize(whole: np.ndarray, sizes: np.ndarray, mask: np.ndarray, inside: bool, gone: np.ndarray) -> bool:
    """Mark each label set that is all of its cell's rows inside (or outside) `mask`."""
    recognized = False
    for at in range(len(whole)):
        first, size = whole[at, 0], whole[at, 1]
        if sizes[uint64(whole[at, 2])] == size:
            for row in range(first, first + size):
                if (mask[row >> 6] & bit(row) != 0) != inside:
                    break
            else:
                recognized = True
                for row in range(first, first + size):
                    gone[row >> 6] |= bit(row)
    return recognized


@kernel
def divide(features: Levels, f: int, cells: Cells, split: Split, keep: np.ndarray, numbers: np.ndarray) -> int:
    """After `find_leaving`: which rows stay, the number of each one's new cell, and how many cells there are."""
    for row in range(len(keep)):
        keep[row], numbers[row] = split.gone[row >> 6] & bit(row) == 0, -1
    count, number_of = 0, split.in_level  # a cell's number within the level at hand, plus one
    for t in range(features.first[f], features.first[f + 1] + 1):
        before = count
        for row in level_rows(features, t) if t < features.first[f + 1] else cells.rows:  # the base has the rest
            if keep[row] and numbers[row] < 0:
                cell = cells.of_row[row]
                if number_of[cell] <= before:
                    count += 1
                    number_of[cell] = count
                numbers[row] = number_of[cell] - 1
    return count
