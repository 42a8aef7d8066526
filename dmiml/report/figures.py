"""Figures of curves: a grid of panels over one legend."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from dmiml.experiment.run import BASELINE, Run
from dmiml.experiment.settings import PAPER_WARNING
from dmiml.metrics import METRICS
from dmiml.report import entropies
from dmiml.report.canvas import LETTER, WIDTH, shortened, size_with_notes, styled
from dmiml.report.curves import Panel, score_panels
from dmiml.report.styles import Style, styles_for
from dmiml.report.summaries import describe_study, has_spread

# In inches. Fixed margins save the extra drawing that an automatic layout takes.
_LEFT, _RIGHT, _ABOVE, _BELOW, _LEGEND_LINE, _LEGEND_KEY = 0.62, 0.12, 0.26, 0.42, 0.19, 0.74
_MARKERS_PER_LINE = 6


def score_figure(run: Run, metric: str, names: Mapping[str, str] | None = None) -> Figure:
    """`names` replaces the methods' labels in the legend."""
    notes = [f"Mean of {describe_study(run)}."]
    notes += ["The spread shown is ± one standard deviation of the repeats' means."] * has_spread(run)
    missing = [f"{m} on {d}" for (d, m), outcome in run.outcomes.items() if outcome.not_applicable]
    notes += [f"n/a: {', '.join(missing)}."] * bool(missing)
    notes += [PAPER_WARNING] * (run.settings["protocol"] == "paper")
    legend = {method: (names or {}).get(method, method) for method in [*run.methods, BASELINE]}
    return _curves_figure(score_panels(run, metric), METRICS[metric].title, legend, notes)


def entropy_figure(dataset: str, labels: Sequence[str], curves: entropies.Entropies, notes: Sequence[str]) -> Figure:
    about = f"Each label's entropy given the first features of a ranking, over all rows of {dataset}."
    legend = {method: method for method in curves}
    return _curves_figure(entropies.panels(labels, curves), "Remaining entropy (bits)", legend, [about, *notes])


@styled()
def _curves_figure(panels: Sequence[Panel], quantity: str, legend: Mapping[str, str], notes: Sequence[str]) -> Figure:
    columns = len(panels) if len(panels) < 3 else 2 if len(panels) == 4 else 3
    rows, width = math.ceil(len(panels) / columns), WIDTH if columns > 1 else 5.2
    cell_width, cell_height = (width - _RIGHT) / columns, {1: 3.4, 2: 2.5, 3: 1.95}[columns]
    labels = [shortened(name, 56) for name in legend.values()]
    legend_lines = next((n for n in range(1, len(labels)) if _legend_width(labels, n) < width), len(labels))
    legend_height = legend_lines * _LEGEND_LINE + 0.12
    figure = Figure()
    foot = size_with_notes(figure, width, rows * cell_height + legend_height, notes)
    height, styles = figure.get_figheight(), styles_for(legend)
    for place, panel in enumerate(panels):
        row, column = divmod(place, columns)
        left, bottom = column * cell_width + _LEFT, height - (row + 1) * cell_height + _BELOW
        size = ((cell_width - _LEFT) / width, (cell_height - _ABOVE - _BELOW) / height)
        axes = figure.add_axes((left / width, bottom / height, *size))
        _draw(axes, panel, styles)
        axes.set_title(shortened(panel.title, int(cell_width / LETTER * 0.75)), y=1)
        axes.set(xlabel="Number of features" * (place + columns >= len(panels)), ylabel=quantity * (column == 0))
        axes.yaxis.set_label_coords(-(_LEFT - 0.17) / (cell_width - _LEFT), 0.5)
    key = figure.legend(
        handles=[Line2D([], [], label="name", **_line(styles[method])) for method in legend],
        ncols=math.ceil(len(labels) / legend_lines),
        loc="center",
        bbox_to_anchor=(0.5, (foot + legend_height / 2) / height),
        handlelength=3.8,
        columnspacing=1.3,
    )
    for text, label in zip(key.get_texts(), labels):
        text.set_text(label)  # given at first, a label that starts with an underscore might be left out
    return figure


def _legend_width(labels: Sequence[str], lines: int) -> float:
    """Matplotlib fills the columns as `array_split` does."""
    columns = np.array_split([len(label) for label in labels], math.ceil(len(labels) / lines))
    return sum(column.max() * LETTER + _LEGEND_KEY for column in columns)


def _draw(axes: Axes, panel: Panel, styles: Mapping[str, Style]) -> None:
    crowded = len(panel.lines) > 10
    for place, (method, counts, mean, std) in enumerate(panel.lines):
        style, gap = styles[method], max(len(counts) // _MARKERS_PER_LINE, 1)
        if std is not None and len(counts) > 1:
            axes.fill_between(counts, mean - std, mean + std, color=style.colour, alpha=0.06 if crowded else 0.16, lw=0)
        x: list[float] = list(counts)
        if len(counts) == 1:  # lone points stand side by side, with bars for bands
            x = [counts[0] + 0.8 * ((place + 0.5) / len(panel.lines) - 0.5)]
            axes.errorbar(x, mean, std, fmt="none", color=style.colour, lw=0.8)
            axes.set_xlim(counts[0] - 0.5, counts[0] + 0.5)
        # Each line's markers start elsewhere, so that lines which coincide can both be seen.
        marked = (place * gap // len(panel.lines), gap)
        axes.plot(x, mean, markevery=marked, **_line(style, 0.7 if crowded else 1))
    if panel.baseline is not None:
        axes.axhline(panel.baseline, **_line(styles[BASELINE]))
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")
    axes.set_axisbelow(True)


def _line(style: Style, size: float = 1) -> dict[str, Any]:
    return {
        "color": style.colour,
        "linestyle": (0, style.dashes) if style.dashes else "-",
        "lw": 1.1 * size,
        "marker": style.marker,
        "markersize": 3.4 * size,
        "markeredgewidth": 0.7,
        "markerfacecolor": style.colour if style.filled else "white",
    }
