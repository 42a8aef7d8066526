"""The critical-difference diagram."""

from __future__ import annotations

from matplotlib.figure import Figure

from dmiml.experiment.run import Run
from dmiml.experiment.settings import describe_summary
from dmiml.metrics import METRICS
from dmiml.report import statistics
from dmiml.report.canvas import LETTER, WIDTH, shortened, size_with_notes, styled
from dmiml.report.comparisons import verdict
from dmiml.report.styles import styles_for
from dmiml.report.summaries import caveats
from dmiml.report.table import printable

_LINE, _HEAD = 0.15, 0.6  # inches


@styled()
def critical_difference_diagram(run: Run, metric: str) -> Figure:
    """Mean ranks, with a bar through each group that Nemenyi's test cannot tell apart. It may raise `NotApplicable`."""
    p, distance = statistics.nemenyi(run, metric), statistics.critical_difference(run, metric)
    import scikit_posthocs

    ranks, styles, k = statistics.mean_ranks(run, metric), styles_for(run.methods), len(run.methods)
    names = {method: shortened(method, 36) for method in run.methods}
    if len(set(names.values())) < k:
        names = {method: printable(method) for method in run.methods}
    figure = Figure()
    axes = figure.add_axes((0, 0, 1, 1))
    parts = scikit_posthocs.critical_difference_diagram(
        ranks.rename(names),
        p.rename(index=names, columns=names),
        ax=axes,
        color_palette={names[method]: styles[method].colour for method in run.methods},
        label_fmt_left="{label} ({rank:.2f}) ",
        label_fmt_right=" ({rank:.2f}) {label}",
        text_h_margin=0.02 * k,
        elbow_props={"lw": 0.8, "clip_on": False},
        marker_props={"s": 10, "clip_on": False},
        crossbar_props={"linewidth": 2, "solid_capstyle": "round", "clip_on": False},
    )
    for label in parts["labels"]:
        label.set_color("black")  # the paler colours are hard to read as text
    lines = 0.8 - min(label.get_position()[1] for label in parts["labels"])
    left, right = (
        LETTER * max(len(label.get_text()) for label in parts["labels"] if label.get_ha() == anchor) + 0.1
        for anchor in ("right", "left")
    )
    width = max(WIDTH, left + right + 3)
    summary = f"{METRICS[metric].title} {describe_summary(run.settings['summary'])}"
    notes = [
        f"{summary}: mean ranks over {len(statistics.ranks(run, metric))} data sets, with 1 the best.",
        "A bar joins methods that do not differ significantly.",
        verdict(run, metric),
        *caveats(run),
    ]
    foot = size_with_notes(figure, width, lines * _LINE + _HEAD, notes)
    height = figure.get_figheight()
    axes.set_position((left / width, foot / height, 1 - (left + right) / width, lines * _LINE / height))
    axes.set(xlim=(1, k), ylim=(-lines, 0), xticks=[1, *range(5, k + 1, 5)] if k > 15 else range(1, k + 1))
    axes.set_xticks(range(1, k + 1), minor=True)
    axes.spines["top"].set_visible(True)
    above = 0.36 / _LINE
    axes.plot([1, 1 + distance], [above, above], color="black", lw=1, marker="|", clip_on=False)
    axes.text(1 + distance / 2, above + 0.3, f"CD = {distance:.2f}", ha="center", va="bottom")
    return figure
