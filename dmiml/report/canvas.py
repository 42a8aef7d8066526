"""What all figures share: their look, their text and how they become files."""

from __future__ import annotations

import io
import logging
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from dmiml.report.table import printable

WIDTH = 7.0  # inches: the text of a two-column journal
LETTER = 0.066  # inches: a little more than the mean width of a letter
_NOTE_LINE = 0.125

_LOOK: dict[Any, Any] = {
    # STIX comes with matplotlib, and embeds in half the time of its default font.
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "savefig.dpi": 200,
    "text.parse_math": False,  # a name such as $x$ is text
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.hashsalt": "dmiml",  # or identifiers are random, and equal figures are different files
}
_NO_DATE: dict[str, dict[str, None]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


@contextmanager
def styled() -> Iterator[None]:
    """Matplotlib reads its settings both while a figure is built and while it is saved. The user's do not count."""
    with matplotlib.style.context(["default", _LOOK]):
        yield


@styled()
def render(figure: Figure, file_format: str) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph")
        figure.savefig(file, format=file_format, metadata=_NO_DATE[file_format])
        if file_format == "svg" and _lacks_letters(caught):
            file = io.BytesIO()
            with matplotlib.rc_context({"svg.fonttype": "none"}):  # text, which the viewer draws in its own fonts
                figure.savefig(file, format="svg", metadata=_NO_DATE["svg"])
        elif _lacks_letters(caught):
            logging.getLogger("dmiml").warning("A figure's font lacks some letters of a name. SVG keeps them.")
    return file.getvalue()


def _lacks_letters(caught: Sequence[warnings.WarningMessage]) -> bool:
    return any("Glyph" in str(warning.message) for warning in caught)


def shortened(name: str, most: int) -> str:
    """Cut the middle, because long names such as paths tend to differ at their ends."""
    name, head = printable(name), most // 3
    return name if len(name) <= most else f"{name[:head]}…{name[head + 1 - most :]}"


def size_with_notes(figure: Figure, width: float, height: float, notes: Sequence[str]) -> float:
    """Write notes at the foot of a figure, and leave `height` inches above them. Returns the inches that they take."""
    lines = textwrap.wrap(printable(" ".join(notes)), int((width - 0.2) / 0.046))
    taken = _NOTE_LINE * len(lines) + 0.12
    figure.set_size_inches(width, height + taken)
    figure.text(0.1, 0.06, "\n".join(lines), size=7.5, color="#444444", va="bottom", transform=figure.dpi_scale_trans)
    return taken
