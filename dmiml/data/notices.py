"""Remarks about a file. They are collected while it is parsed, so that the cache can repeat them."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

_collected: ContextVar[list[str]] = ContextVar("notices")


def notice(message: str) -> None:
    if (notices := _collected.get(None)) is None:
        logging.getLogger("dmiml").warning(message)
    else:
        notices.append(message)


@contextmanager
def collecting() -> Iterator[list[str]]:
    token = _collected.set([])
    try:
        yield _collected.get()
    finally:
        _collected.reset(token)


def quoted(text: str) -> str:
    """Text from a file, short enough for a message."""
    return repr(text if len(text) <= 80 else text[:77] + "...")


def listed(names: Sequence[str], most: int = 6) -> str:
    return ", ".join(map(quoted, names[:most])) + (f" and {len(names) - most:,} more" if len(names) > most else "")
