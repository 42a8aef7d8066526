"""Tables as plain text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dmiml.metrics import METRICS

if TYPE_CHECKING:
    from dmiml.experiment.run import Point, Run

SHOWN_METRICS = ("subset_accuracy", "jaccard_accuracy", "hamming_loss")


def aligned(rows: Sequence[Sequence[object]], right: Sequence[int] = ()) -> str:
    """The first row is the header. Columns in `right` are aligned on that side."""
    cells = [["".join(c if c.isprintable() else repr(c)[1:-1] for c in str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "  ".join(
            cell.rjust(w) if at in right else cell.ljust(w) for at, (cell, w) in enumerate(zip(row, widths))
        ).rstrip()
        for row in cells
    )


def mean_and_std(point: Point) -> str:
    if point.mean is None:
        return "n/a"
    return f"{point.mean:.4f}" + ("" if point.std is None else f" ({point.std:.4f})")


def best_methods(points: Sequence[Point]) -> set[str]:
    """Of one data set's points for one metric, the methods whose printed mean is best."""
    means = {p.method: round(p.mean, 4) for p in points if p.mean is not None}
    best = (max if METRICS[points[0].metric].higher_is_better else min)(means.values(), default=None)
    return {method for method, mean in means.items() if mean == best}


def summary_table(run: Run, metrics: Sequence[str], width: int) -> str:
    """A row per metric and data set and a column per method, or turned on its side if that is wider than `width`."""
    from dmiml.experiment.run import BASELINE
    from dmiml.experiment.settings import describe_summary

    points = {point[:3]: point for point in run.summary_points()}
    methods = [*run.methods, BASELINE]
    rows = [["metric", "dataset", *methods]]
    for metric in metrics:
        for dataset in run.datasets:
            best = best_methods([points[dataset, method, metric] for method in run.methods])
            rows.append(
                [metric, dataset, *(mean_and_std(points[dataset, m, metric]) + "*" * (m in best) for m in methods)]
            )
    blocks = [aligned(rows)]
    if max(map(len, blocks[0].splitlines())) > width:
        blocks = [
            aligned(list(zip([dataset, *methods], *([row[0], *row[2:]] for row in rows[1:] if row[1] == dataset))))
            for dataset in run.datasets
        ]
    settings = run.settings
    folds = "the given split" if settings["split"] == "given" else f"{settings['repeats']} × {settings['folds']} folds"
    notes = [f"{settings['classifier']} on {folds}: mean (std) {describe_summary(settings['summary'])}; * is the best."]
    for (dataset, method), outcome in run.outcomes.items():
        if outcome.not_applicable:
            notes.append(f"n/a: {method} on {dataset}: {outcome.not_applicable}.")
        elif outcome.chosen.size:
            sizes = outcome.chosen
            notes.append(f"{method} on {dataset} kept {sizes.mean():.1f} features ({sizes.min()} to {sizes.max()}).")
    return "\n\n".join([*blocks, "\n".join(notes)])
