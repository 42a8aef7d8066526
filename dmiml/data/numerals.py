"""Numbers as people type them into tables that declare no types."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

_MISSING = frozenset(("", "?", "na", "n/a", "#n/a", "nan", "<na>", "null", "none"))
_COMMA_AS_POINT = str.maketrans(",.", ".,")
_DECORATED = re.compile(r"[-+−–(<>~'$€£¥\s]*[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?[-%$€£¥)\s]*(\s[^\W\d]{1,3})?")


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in _MISSING


def looks_numeric(cell: str) -> bool:
    """Whether a person would call it a number, even one with a unit, a currency or grouped digits."""
    return len(cell) < 64 and _DECORATED.fullmatch(cell) is not None


def numbers(cells: Sequence[str], decimal: str) -> np.ndarray | None:
    """The cells as numbers, or None unless each is a number or missing."""
    joined = "".join(cells)
    if "_" in joined:  # Python would read the code 1_2 as 12
        return None
    if "−" in joined:
        cells = [cell.replace("−", "-") for cell in cells]
    if decimal == ",":
        cells = [cell.translate(_COMMA_AS_POINT) for cell in cells]
    try:
        return np.array(cells, float)
    except ValueError:
        try:
            return np.array([np.nan if is_missing(cell) else float(cell) for cell in cells])
        except ValueError:
            return None


def decimal_mark(cells: Iterable[str]) -> str:
    """A comma if more of these cells prove it than prove a point. 1,234 proves nothing: it may be a thousand."""
    marks = [
        match[1]
        for cell in cells
        if (match := re.fullmatch(r"[-+−]?\d*([.,])\d+([eE][-+]?\d+)?", cell.strip()))
        and not re.fullmatch(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}", match[0])
    ]
    return "," if marks.count(",") > marks.count(".") else "."
