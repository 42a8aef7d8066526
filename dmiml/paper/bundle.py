"""Everything that `dmiml paper` writes beside its run folder."""

from __future__ import annotations

from dataclasses import replace

from dmiml.experiment.run import BASELINE, Run
from dmiml.experiment.settings import PAPER_WARNING
from dmiml.paper.cells import Cells
from dmiml.paper.study import COLUMNS, FIGURES
from dmiml.paper.tables import comparison_tables, paper_tables
from dmiml.report.canvas import render
from dmiml.report.figures import score_figure
from dmiml.report.formats import table_files
from dmiml.report.views import only
from dmiml.selectors.registry import METHODS


def paper_files(run: Run, cells: Cells, figure_format: str) -> dict[str, bytes]:
    """Contents by relative path."""
    tables = [*paper_tables(run, cells), *comparison_tables(run, cells)]
    files = table_files([replace(table, notes=[*table.notes, PAPER_WARNING]) for table in tables])
    titles = {method: METHODS[method].title for method in run.methods} | {BASELINE: "All features"}
    for number, (table, metric) in FIGURES.items():
        if methods := [COLUMNS[cell.column] for cell in cells.scores if cell.table == table]:
            figure = score_figure(only(run, methods), metric, titles)
            files[f"figures/figure-{number}.{figure_format}"] = render(figure, figure_format)
    return files
