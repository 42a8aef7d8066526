"""Everything that `dmiml report` writes."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from dmiml.errors import NotApplicable
from dmiml.experiment.run import Run
from dmiml.report import comparisons, summaries
from dmiml.report.canvas import render
from dmiml.report.diagram import critical_difference_diagram
from dmiml.report.figures import score_figure
from dmiml.report.formats import table_files
from dmiml.report.page import MetricPart, page
from dmiml.report.statistics import opponents
from dmiml.report.table import Table


def report_files(
    run: Run,
    sources: Sequence[Run],
    metrics: Sequence[str],
    control: str | None = None,
    against: Sequence[str] = (),
    with_page: bool = True,
) -> dict[str, bytes]:
    """Contents by relative path. `sources` are the runs as they were evaluated, of which `run` is a view.

    Only the page and the table of timings differ between equal runs, so the two are left out together.
    """
    control, others = opponents(run, control or run.methods[0], against)
    parts, files = [], {}
    for metric in metrics:
        scores, tests = [summaries.scores_table(run, metric)], []
        if run.settings["summary"] in ("best", "chosen"):
            scores.append(summaries.counts_table(run, metric))
        if others:
            tests = _present(
                comparisons.ranks_table(run, metric),
                comparisons.control_table(run, metric, control, others),
                comparisons.t_tests_table(run, metric, control, others),
                comparisons.pairs_table(run, metric),
            )
        files[f"figures/curves-{metric}.pdf"] = render(score_figure(run, metric), "pdf")
        stem = f"figures/critical-difference-{metric}"
        with suppress(NotApplicable):  # the table of ranks gives the reason
            diagram = critical_difference_diagram(run, metric)
            files |= {f"{stem}.{ending}": render(diagram, ending) for ending in ("pdf", "svg")}
        parts.append(MetricPart(metric, scores, tests, files.get(f"{stem}.svg")))
    general = _present(summaries.stability_table(run), summaries.timings_table(run) if with_page else None)
    general.append(summaries.datasets_table(run))
    if with_page:
        files["index.html"] = page(run, sources, parts, general).encode()
    tables = [*(table for part in parts for table in (*part.scores, *part.tests)), *general]
    # A table's file may be copied without the others, so each carries the caveats.
    return files | table_files([replace(table, notes=[*table.notes, *summaries.caveats(run)]) for table in tables])


def _present(*tables: Table | None) -> list[Table]:
    return [table for table in tables if table]
