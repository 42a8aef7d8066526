"""Tables as plain text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dmiml.report.table import Cell, Table, is_bold, printable

if TYPE_CHECKING:
    from dmiml.experiment.run import Run

SHOWN_METRICS = ("subset_accuracy", "jaccard_accuracy", "hamming_loss")


def aligned(rows: Sequence[Sequence[object]], right: Sequence[int] = ()) -> str:
    """The first row is the header. Columns in `right` are aligned on that side."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "  ".join(
            cell.rjust(w) if at in right else cell.ljust(w) for at, (cell, w) in enumerate(zip(row, widths))
        ).rstrip()
        for row in cells
    )


def to_text(table: Table) -> str:
    right = [at for at, numeric in enumerate(table.numeric) if numeric]
    body = aligned([table.header, *([_starred(cell) for cell in row] for row in table.rows)], right)
    return "\n".join([printable(table.caption), "", body, *[""] * bool(table.notes), *map(printable, table.notes)])


def summary_table(run: Run, metrics: Sequence[str], width: int) -> str:
    """A row per metric and data set and a column per method, or turned on its side if that is wider than `width`."""
    from dmiml.experiment.run import BASELINE
    from dmiml.report.summaries import describe_cells, not_applicable_notes, score_cells

    methods = [*run.methods, BASELINE]
    rows = [["metric", "dataset", *methods]]
    for metric in metrics:
        rows += [[metric, dataset, *map(_starred, score_cells(run, dataset, metric))] for dataset in run.datasets]
    blocks = [aligned(rows)]
    if max(map(len, blocks[0].splitlines())) > width:
        blocks = [
            aligned(list(zip([dataset, *methods], *([row[0], *row[2:]] for row in rows[1:] if row[1] == dataset))))
            for dataset in run.datasets
        ]
    notes = [f"{describe_cells(run)}; * is the best.", *not_applicable_notes(run)]
    for (dataset, method), outcome in run.outcomes.items():
        if (sizes := outcome.chosen).size:
            notes.append(f"{method} on {dataset} kept {sizes.mean():.1f} features ({sizes.min()} to {sizes.max()}).")
    return "\n\n".join([*blocks, "\n".join(notes)])


def _starred(cell: Cell) -> str:
    return f"{cell}{'*' * is_bold(cell)}"
