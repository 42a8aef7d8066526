"""The statistics as tables. Where a test cannot be made, a note says why."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from dmiml.errors import NotApplicable
from dmiml.experiment.run import Run
from dmiml.metrics import METRICS
from dmiml.report import statistics
from dmiml.report.statistics import ALPHA
from dmiml.report.table import Cell, Number, Table, mark_best


def verdict(run: Run, metric: str) -> str:
    """The Friedman test and the critical difference, in words."""
    try:
        test = statistics.friedman(run, metric)
    except NotApplicable as error:
        return str(error)
    return (
        f"Friedman test: chi-square = {test.statistic:.2f}, p = {test.p:.2g}"
        f"{'' if test.p < ALPHA else ', so the ranks do not differ significantly'}."
        f" Nemenyi's critical difference at {ALPHA} is {statistics.critical_difference(run, metric):.2f}."
    )


def ranks_table(run: Run, metric: str) -> Table:
    ranks, means = statistics.ranks(run, metric), statistics.mean_ranks(run, metric)
    cells = mark_best([Number(mean, form=".2f") for mean in means], highest=False)
    notes = [verdict(run, metric)]
    if left_out := [dataset for dataset in run.datasets if dataset not in ranks.index]:
        notes.append(f"Left out, because not every method was run on them: {', '.join(left_out)}.")
    if any(outcome.not_applicable for (dataset, _), outcome in run.outcomes.items() if dataset in ranks.index):
        notes.append("A method ranks last where it is n/a.")
    return Table(
        f"ranks-{metric}",
        f"{METRICS[metric].title}: ranks over {len(ranks)} data set{'s' * (len(ranks) != 1)}, with 1 the best.",
        ["Method", "Mean rank", *ranks.index],
        [[m, cell, *(Number(rank, form="g") for rank in ranks[m])] for m, cell in zip(means.index, cells)],
        notes,
    )


def pairs_table(run: Run, metric: str) -> Table | None:
    """Both tests are symmetric, so one square holds the two."""
    notes: list[str] = []
    above, below = (_attempt(notes, test, run, metric) for test in (statistics.nemenyi, statistics.wilcoxon_holm))
    if above is None:
        return None
    order = list(statistics.mean_ranks(run, metric).index)

    def cell(i: int, j: int) -> Cell:
        half = above if i < j else below
        return "" if i == j else _p_value(None if half is None else half.loc[order[i], order[j]])

    return Table(
        f"pairs-{metric}",
        f"{METRICS[metric].title}: p-values of every pair, by Nemenyi's test above the diagonal and by Wilcoxon's with"
        f" Holm's adjustment below it. Those under {ALPHA} are in bold.",
        ["Method", *(f"({j + 1})" for j in range(len(order)))],
        [[f"({i + 1}) {method}", *(cell(i, j) for j in range(len(order)))] for i, method in enumerate(order)],
        notes,
    )


def control_table(run: Run, metric: str, control: str, others: Sequence[str]) -> Table:
    notes: list[str] = []
    columns: dict[str, Sequence[Cell]] = {"Against": others}
    for title, alpha in (("W/T/L by means", None), ("W/T/L by t-test", ALPHA)):
        counts = _attempt(notes, statistics.win_tie_loss, run, metric, control, others, alpha=alpha)
        # A spreadsheet would take 3/1/8 for a date.
        texts = ["n/a"] * len(others) if counts is None else [f"{w}W {t}T {n}L" for w, t, n in counts.to_numpy()]
        columns[title] = texts
    p = _attempt(notes, statistics.wilcoxon_control, run, metric, control, others)
    columns["Wilcoxon-Holm p"] = ["too few data sets" if p is None or pd.isna(p[m]) else _p_value(p[m]) for m in others]
    return Table(
        f"control-{metric}",
        f"{METRICS[metric].title}: the data sets on which {control} wins, ties and loses, and the signed-rank test"
        " across data sets.",
        list(columns),
        list(zip(*columns.values())),
        notes,
    )


def t_tests_table(run: Run, metric: str, control: str, others: Sequence[str]) -> Table | None:
    tests = [_attempt([], statistics.corrected_t_test, run, d, metric, control, others) for d in run.datasets]
    if tests[0] is None:
        return None  # the control table gives the reason
    rows: list[list[Cell]] = []
    for other in others:
        found = [test.loc[other] for test in tests]
        rows.append([other, "advantage", *(Number(t.advantage, form="+.4f", bold=t.p_holm < ALPHA) for t in found)])
        rows.append([other, "p", *(_p_value(t.p_holm) for t in found)])
    return Table(
        f"t-tests-{metric}",
        f"{METRICS[metric].title}: by how much {control} is better, and the p-value of the corrected resampled t-test"
        f" with Holm's adjustment within each data set. Those under {ALPHA} are in bold.",
        ["Against", "Value", *run.datasets],
        rows,
        keys=2,
    )


def _p_value(p: float | None) -> Number:
    return Number(p, form=".2g", bold=p is not None and bool(p < ALPHA))


def _attempt(notes: list[str], test: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """The test's result, or None with the reason added to the notes."""
    try:
        return test(*arguments, **options)
    except NotApplicable as error:
        notes.append(str(error))
        return None
