"""DMIML's unrecognized rows O_u, and each candidate's score on the part of them that it would leave."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dmiml.information.levels import Levels, bit, level_rows, pack
from dmiml.information.measures import Information, refine
from dmiml.information.tables import Packed, Scratch, copy, count, measure, measure_parts, phi, subtract, tally
from dmiml.kernels import inner, kernel, uint64
from dmiml.parallel import spread


class _Cells(NamedTuple):
    """Groups of rows that agree on the features chosen since the last fresh start."""

    of_row: np.ndarray
    start: np.ndarray  # cell c holds rows[start[c]:start[c + 1]]
    rows: np.ndarray
    whole: np.ndarray  # (first row, size, cell) of each label set that lies in one cell: only these can be recognized
    tau: int


class _Split(NamedTuple):
    """Working memory for one candidate's split of the cells."""

    masks: np.ndarray  # the rows of each of its levels
    in_level: np.ndarray  # per cell
    in_base: np.ndarray  # per cell
    gone: np.ndarray  # the mask of the rows that would leave
    off_base: np.ndarray


class Unrecognized:
    """O_u: at first all rows, in one cell. Rows are repacked as they leave, so later steps are cheaper."""

    def __init__(self, information: Information, tau: int, cells: np.ndarray | None = None) -> None:
        self.information, self.tau, self.n_rows = information, tau, information.n_rows
        cells = np.zeros(self.n_rows, np.int64) if cells is None else cells
        start, rows = np.zeros(cells.max(initial=0) + 2, np.int64), np.empty(self.n_rows, np.int32)
        whole = np.empty((self.n_rows, 3), np.int64)
        n_whole = _index_cells(cells, information.label_sets, start, rows, whole)
        self._cells = _Cells(cells, start, rows, whole[:n_whole], tau)
        self._most_levels = int(np.diff(information.features.first).max())

    def after(self, s: int, recognizing: bool = True) -> tuple[Unrecognized, bool]:
        """What is left once s has split the cells, and whether it recognized any row."""
        split, cells = (
            self._new_split(),
            self._cells if recognizing else self._cells._replace(whole=self._cells.whole[:0]),
        )
        recognized = _find_leaving(self.information.features, s, cells, split)
        keep = np.unpackbits(split.gone.view(np.uint8), count=self.n_rows, bitorder="little") == 0
        remaining = self.information if keep.all() else self.information.subset(keep)
        return Unrecognized(remaining, self.tau, refine(cells.of_row[keep], remaining.column(s))), recognized

    def scores(self, candidates: np.ndarray, chosen: Sequence[int]) -> np.ndarray:
        """r(f) − U(f) − Σ_{s in chosen} E(f, s), each candidate on its own remaining rows. Others get 0."""
        features, out = self.information.features, np.zeros(self.information.n_features)
        if self.n_rows == 0:
            return out
        packed = self._pack_pairs(np.array(chosen, np.int64))
        table = count(packed, packed.labels[-1])
        # A recognized cell that is also rare leaves in any case.
        cells = self._cells._replace(whole=self._cells.whole[self._cells.whole[:, 1] > self.tau])

        def work(start: int, stop: int) -> None:
            sums = np.zeros((2, 1))
            _score(
                features, candidates[start:stop], cells, packed, table, self._new_split(), Scratch.of(packed), sums, out
            )

        spread(work, len(candidates), len(candidates) * (6 * table.size + packed.bits.size * 8))
        return out

    def _pack_pairs(self, chosen: np.ndarray) -> Packed:
        """The chosen features and then the labels as columns, with each label paired with the columns before it."""
        features, label_masks = self.information.features, self.information.label_masks
        label_masks = label_masks[label_masks.any(1)]
        q = len(label_masks) - 1
        sizes = features.first[chosen + 1] - features.first[chosen]
        first = np.cumsum(np.concatenate([[0], sizes, np.ones(q, np.int64)]))
        levels = np.repeat(features.first[chosen] - first[: len(chosen)], sizes) + np.arange(first[len(chosen)])
        bits = np.concatenate([features.masks(levels), label_masks[:-1]]).T.copy()
        return Packed(bits, first, label_masks, len(chosen) + np.arange(q + 1), phi(self.n_rows))

    def _new_split(self) -> _Split:
        words, n_cells = self.information.features.n_words, len(self._cells.start) - 1
        return _Split(
            np.empty((self._most_levels, words), np.uint64),
            np.zeros(n_cells, np.int32),
            np.empty(n_cells, np.int32),
            np.empty(words, np.uint64),
            np.empty(words, np.uint64),
        )


@kernel
def _index_cells(cells: np.ndarray, sets: np.ndarray, start: np.ndarray, rows: np.ndarray, whole: np.ndarray) -> int:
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
def _find_leaving(features: Levels, f: int, cells: _Cells, split: _Split) -> bool:
    """Fill `split` for candidate f, and say whether it recognizes any row."""
    in_level, in_base, gone, off_base = split.in_level, split.in_base, split.gone, split.off_base
    for w in range(len(gone)):
        gone[w] = off_base[w] = 0
    for cell in range(len(in_base)):
        in_base[cell] = cells.start[cell + 1] - cells.start[cell]
    recognized = False
    for t in range(features.first[f], features.first[f + 1]):
        rows, mask = level_rows(features, t), split.masks[t - features.first[f]]
        pack(rows, mask)
        for row in rows:
            in_level[uint64(cells.of_row[uint64(row)])] += 1
        any_rare = False
        for cell in range(len(in_base)):
            any_rare |= (in_level[cell] > 0) & (in_level[cell] <= cells.tau)
        if any_rare:
            for row in rows:
                rare = in_level[uint64(cells.of_row[uint64(row)])] <= cells.tau
                gone[uint64(row) >> uint64(6)] |= bit(row) if rare else uint64(0)
        recognized |= _recognize(cells.whole, in_level, mask, True, gone)
        for cell in range(len(in_base)):
            in_base[cell] -= in_level[cell]
            in_level[cell] = 0
        for w in range(len(gone)):
            off_base[w] |= mask[w]
    for cell in range(len(in_base)):
        if (in_base[cell] > 0) & (in_base[cell] <= cells.tau):
            for row in cells.rows[cells.start[cell] : cells.start[cell + 1]]:
                w = uint64(row) >> uint64(6)
                gone[w] |= bit(row) & ~off_base[w]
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
def _score(
    features: Levels,
    candidates: np.ndarray,
    cells: _Cells,
    packed: Packed,
    table: np.ndarray,
    split: _Split,
    scratch: Scratch,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    """T(f;u;v) is I(u;v) − I(u;v|f). So with V(rows) = n·(Σ H(l) − Σ I(u;v)) over the pairs that are packed,
    n times the score is V of the remaining rows less V of each part into which f splits them.
    """
    of_all = np.nan
    for f in candidates:
        off_base = features.start[features.first[f + 1]] - features.start[features.first[f]]
        if off_base == 0:
            continue
        _find_leaving(features, f, cells, split)
        masks = split.masks[: features.first[f + 1] - features.first[f]]
        any_left = any_gone = uint64(0)
        for w in range(len(split.gone)):
            any_left |= split.off_base[w] & ~split.gone[w]
            any_gone |= split.gone[w]
            for m in range(len(masks)):
                masks[m, w] &= ~split.gone[w]
        if any_left == 0:  # f is constant on the remaining rows
            continue
        copy(table, scratch.rest)
        if any_gone:
            tally(packed, split.gone, scratch.part, scratch)
            subtract(packed, scratch.rest, scratch.part)
        n, before = scratch.rest[-1, -1], of_all
        if any_gone or before != before:
            sums[0, 0] = 0
            before = measure(packed, scratch.rest, scratch, sums) - sums[0, 0]
            of_all = of_all if any_gone else before
        sums[0, 0] = 0
        out[f] = (before - (measure_parts(packed, masks, scratch, sums) - sums[0, 0])) / n
