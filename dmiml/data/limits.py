"""How much data dmiml takes. Readers check as they go, so that a refusal comes before memory runs out."""

from dmiml.errors import DmimlError

LIMITS = {
    "rows": 10_000_000,
    "columns": 1_000_000,
    "labels": 20_000,
    "stored values": 500_000_000,  # every cell of dense data, the non-zero ones of sparse data
    "label cells": 1_000_000_000,
    "bytes": 4 * 2**30,  # of one file, unpacked
}


def check_limit(origin: str, what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise DmimlError(
            f"{origin} has {count:,} {what} or more, and the limit is {LIMITS[what]:,}. Use a part of the data."
        )


def check_size(origin: str, shape: tuple[int, ...], stored: int | None = None) -> None:
    """`stored` is for sparse data."""
    rows, columns = shape
    check_limit(origin, "rows", rows)
    check_limit(origin, "columns", columns)
    check_limit(origin, "stored values", rows * columns if stored is None else stored)


def check_labels(origin: str, rows: int, labels: int) -> None:
    check_limit(origin, "labels", labels)
    check_limit(origin, "label cells", rows * labels)
