"""The one table that every format renders."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

NOT_APPLICABLE = "n/a"


class Number(NamedTuple):
    value: float | None  # None or NaN is n/a
    std: float | None = None
    form: str = ".4f"
    bold: bool = False

    def __str__(self) -> str:
        if self.value is None or self.value != self.value:
            return NOT_APPLICABLE
        return f"{self.value:{self.form}}" + ("" if self.std is None else f" ({self.std:{self.form}})")


Cell = str | int | Number


@dataclass(frozen=True)
class Table:
    """Every string in it is plain text, which the renderers escape."""

    name: str  # the stem of its files
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    keys: int = 1  # how many of the first columns say what a row is about

    @property
    def numeric(self) -> list[bool]:
        """Which columns hold numbers, and so are aligned on the right."""
        return [any(not isinstance(row[at], str) for row in self.rows) for at in range(len(self.header))]


def is_bold(cell: Cell) -> bool:
    return isinstance(cell, Number) and cell.bold


def printable(cell: object) -> str:
    """Line breaks and control characters in a name become visible, and cannot break a layout."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(cell))


def mark_best(numbers: Sequence[Number], highest: bool) -> list[Number]:
    """Bold goes to all that print as the best one does, so that no reader sees equal figures marked differently."""
    shown = [str(number._replace(std=None)) for number in numbers]
    best = (max if highest else min)((text for text in shown if text != NOT_APPLICABLE), key=float, default=None)
    return [number._replace(bold=text == best) for number, text in zip(numbers, shown)]
