"""Tests of whether methods differ, across data sets and within one.

`at` is as `--summary`. The all-features baseline takes no part. A test that the run is too small for raises
`NotApplicable`, whose message stands in place of a p-value. Demšar (2006) describes the tests across data sets.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from dmiml.errors import NotApplicable, SettingError
from dmiml.experiment.run import Run
from dmiml.metrics import METRICS
from dmiml.report.summaries import score
from dmiml.report.views import NOT_RUN, find_methods

ALPHA = 0.05
FEWEST_FOR_FRIEDMAN = 5  # its p-value, and Nemenyi's, are approximations for many data sets
FEWEST_FOR_WILCOXON = 6  # with fewer, the exact two-sided p-value cannot fall under 0.05
_DIGITS = 12  # sums taken in another order must still tie

At = int | str | None


class Friedman(NamedTuple):
    statistic: float
    p: float


def gains(run: Run, metric: str, at: At = None) -> pd.DataFrame:
    """Data sets × methods: the table's means, negated for a loss so that higher is better. NaN is n/a."""
    means = [[score(run, d, m, metric, at).value for m in run.methods] for d in run.datasets]
    return (pd.DataFrame(means, run.datasets, run.methods, dtype=float) * _sign(metric)).round(_DIGITS)


def ranks(run: Run, metric: str, at: At = None) -> pd.DataFrame:
    """Data sets × methods, with 1 the best. Ties share the mean of their ranks.

    A method that does not apply comes last. A data set is left out if merged runs did not try every method on it.
    """
    whole = [d for d in run.datasets if all(run.outcomes[d, m].not_applicable != NOT_RUN for m in run.methods)]
    return gains(run, metric, at).loc[whole].rank(axis=1, ascending=False, na_option="bottom")


def mean_ranks(run: Run, metric: str, at: At = None) -> pd.Series:
    """Best first."""
    return ranks(run, metric, at).mean().sort_values(kind="stable")


def friedman(run: Run, metric: str, at: At = None) -> Friedman:
    """The chi-square form, corrected for ties."""
    table = _enough_ranks(run, metric, at)
    if (table.nunique(axis=1) == 1).all():
        return Friedman(0.0, 1.0)  # the correction would divide by zero
    return Friedman(*map(float, stats.friedmanchisquare(*table.to_numpy().T)))


def nemenyi(run: Run, metric: str, at: At = None) -> pd.DataFrame:
    """Methods × methods: p-values that allow for testing every pair."""
    table = _enough_ranks(run, metric, at)
    import scikit_posthocs  # slow to import, and small studies never get here

    return pd.DataFrame(scikit_posthocs.posthoc_nemenyi_friedman(table.to_numpy()).to_numpy(), run.methods, run.methods)


def critical_difference(run: Run, metric: str, at: At = None, alpha: float = ALPHA) -> float:
    """The least difference of mean ranks that Nemenyi's test finds significant."""
    n, k = _enough_ranks(run, metric, at).shape
    return float(stats.studentized_range.isf(alpha, k, np.inf) * np.sqrt(k * (k + 1) / (12 * n)))


def wilcoxon_holm(run: Run, metric: str, at: At = None) -> pd.DataFrame:
    """Methods × methods: two-sided signed-rank p-values, with Holm's adjustment over every pair."""
    pairs = list(combinations(run.methods, 2))
    matrix = pd.DataFrame(1.0, run.methods, run.methods)
    for (a, b), p in zip(pairs, _signed_ranks(gains(run, metric, at), pairs)):
        matrix.loc[a, b] = matrix.loc[b, a] = p
    return matrix


def wilcoxon_control(run: Run, metric: str, control: str, others: Sequence[str] = (), at: At = None) -> pd.Series:
    """The same for `control` against each of `others` (by default all), adjusted over those comparisons alone."""
    control, others = opponents(run, control, others)
    return pd.Series(_signed_ranks(gains(run, metric, at), [(control, other) for other in others]), others)


def corrected_t_test(
    run: Run, dataset: str, metric: str, control: str, others: Sequence[str] = (), at: At = None
) -> pd.DataFrame:
    """Nadeau and Bengio's test of `control` against each of `others`, on the folds of one data set.

    Columns: `advantage` (positive if the control is better), `t`, the two-sided `p`, and `p_holm`. NaN is n/a.
    """
    if run.settings["split"] == "given":
        raise NotApplicable("The t-test needs cross-validation, and this run has one split.")
    control, others = opponents(run, control, others)
    rows = np.full((len(others), 3), np.nan)
    for row, other in zip(rows, others):
        if not any(run.outcomes[dataset, method].not_applicable for method in (control, other)):
            ours, theirs = (run.fold_values(dataset, method, metric, at)[1] for method in (control, other))
            d = _sign(metric) * (ours - theirs).ravel()
            # Folds share training rows. The second term, test rows over training rows, allows for that.
            error = np.sqrt(d.var(ddof=1) * (1 / len(d) + 1 / (run.settings["folds"] - 1)))
            mean = d.mean().round(_DIGITS) + 0.0
            t = mean and (mean / error if error else np.copysign(np.inf, mean))
            row[:] = mean, t, 2 * stats.t.sf(abs(t), len(d) - 1)
    return pd.DataFrame(rows, others, ["advantage", "t", "p"]).assign(p_holm=holm(rows[:, 2]))


def win_tie_loss(
    run: Run, metric: str, control: str, others: Sequence[str] = (), at: At = None, alpha: float | None = ALPHA
) -> pd.DataFrame:
    """On how many data sets `control` wins, ties and loses against each of `others`. One with n/a counts as none.

    A win or loss needs the corrected t-test's `p_holm` under `alpha`. With None, the means alone decide.
    """
    control, others = opponents(run, control, others)
    if alpha is None:
        table = gains(run, metric, at)
        signs = np.sign(table[[control]].to_numpy() - table[others].to_numpy())
    else:
        tests = [corrected_t_test(run, dataset, metric, control, others, at) for dataset in run.datasets]
        signs = np.array([np.sign(test["advantage"]) * (test["p_holm"] < alpha) for test in tests])
    return pd.DataFrame({name: (signs == s).sum(0) for name, s in (("win", 1), ("tie", 0), ("loss", -1))}, others)


def holm(p: Sequence[float] | np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment. NaN is a test that was not made."""
    adjusted = np.array(p, float)
    order = np.argsort(adjusted)[: np.count_nonzero(~np.isnan(adjusted))]
    adjusted[order] = np.minimum(np.maximum.accumulate(adjusted[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def opponents(run: Run, control: str, others: Sequence[str] = ()) -> tuple[str, list[str]]:
    """The run's labels for a control and for what it is tested against."""
    [control] = find_methods(run, [control])
    rest = [method for method in find_methods(run, others) or run.methods if method != control]
    if others and not rest:
        raise SettingError(f"{control} cannot be tested against itself. Name another method.")
    return control, rest


def _sign(metric: str) -> int:
    return 1 if METRICS[metric].higher_is_better else -1


def _enough_ranks(run: Run, metric: str, at: At) -> pd.DataFrame:
    table = ranks(run, metric, at)
    for what, needed, found in (("data sets", FEWEST_FOR_FRIEDMAN, len(table)), ("methods", 3, len(table.columns))):
        if found < needed:
            raise NotApplicable(f"Too few {what} for the Friedman and Nemenyi tests: {found}, and they need {needed}.")
    return table


def _signed_ranks(table: pd.DataFrame, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
    """A pair is tested on the data sets where both apply, and is NaN if those are too few. Equal means drop out."""
    differences = [(table[a] - table[b]).dropna().round(_DIGITS).to_numpy() for a, b in pairs]
    if (most := max(map(len, differences), default=len(table))) < FEWEST_FOR_WILCOXON:
        raise NotApplicable(f"Too few data sets for the Wilcoxon test: {most}, and it needs {FEWEST_FOR_WILCOXON}.")
    return holm(
        [
            np.nan if len(d) < FEWEST_FOR_WILCOXON else stats.wilcoxon(d[d != 0]).pvalue if d.any() else 1.0
            for d in differences
        ]
    )
