"""How a method is drawn. It depends on the method's name, so it is the same in every figure and on the page."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from dmiml.experiment.run import BASELINE
from dmiml.selectors.registry import ALIASES, METHODS

# Six of Okabe and Ito's colours for colour-blind readers, Paul Tol's indigo, and a grey.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#777777")
DASHES = ((), (4, 1.5), (6, 1.5, 1.2, 1.5), (8, 2), (4, 1.2, 1, 1.2, 1, 1.2))  # in line widths; dots are the baseline's
MARKERS = ("o", "s", "^", "D", "v")


class Style(NamedTuple):
    colour: str
    dashes: tuple[float, ...]
    marker: str = ""
    filled: bool = True


def _built_in() -> Iterator[tuple[str, Style]]:
    """No two share both colour and dashes. A -repro rule has the colour of its printed formula."""
    families = [name for name in METHODS if not name.endswith("-repro")]
    uses: Counter[int] = Counter()
    for name in METHODS:
        colour = families.index(name.removesuffix("-repro")) % len(COLOURS)
        dashes, marker = (colour + uses[colour]) % len(DASHES), (colour - uses[colour]) % len(MARKERS)
        uses[colour] += 1
        yield name, Style(COLOURS[colour], DASHES[dashes], MARKERS[marker])


_FIXED = dict(_built_in()) | {BASELINE: Style("#000000", (1, 2))}
_SPARE = [Style(colour, dashes, marker, False) for marker, dashes, colour in product(MARKERS, DASHES, COLOURS)]


def styles_for(methods: Iterable[str]) -> dict[str, Style]:
    """Other methods have hollow markers, and a style drawn by their name. It moves only if another here has it."""
    styles = {BASELINE: _FIXED[BASELINE]}
    for method in sorted(set(methods) - {BASELINE}, key=lambda method: (method not in _FIXED, method)):
        start = zlib.crc32(method.encode()) % len(_SPARE)
        wishes = [_FIXED.get(ALIASES.get(method, method)), *_SPARE[start:], *_SPARE[:start]]
        styles[method] = next((wish for wish in wishes if wish and wish not in styles.values()), _SPARE[start])
    return styles
