"""Expected values are worked out by hand, or are Demšar's (2006) critical values."""

import numpy as np
import pytest
from scipy import stats

from dmiml.errors import NotApplicable, SettingError
from dmiml.report import comparisons, statistics
from dmiml.report.views import merge
from tests.report.helpers import made_up, named

GAIN, LOSS = "subset_accuracy", "hamming_loss"


def ordered(sets):
    """a > b > c on every data set, by margins that never tie."""
    return made_up(named(sets), list("abc"), means=[[0.5 + 0.01 * n, 0.4, 0.3 - 0.01 * n] for n in range(sets)])


def test_ranks_respect_direction_share_ties_and_put_na_last():
    run = made_up(["x", "y"], list("abc"), means=[[0.3, 0.1 + 0.2, 0.1], [0, 0.2, 0.4]], skipped=[("y", "a")])
    assert statistics.ranks(run, GAIN).to_numpy().tolist() == [[1.5, 1.5, 3], [3, 2, 1]]
    assert statistics.ranks(run, LOSS).to_numpy().tolist() == [[2.5, 2.5, 1], [3, 1, 2]]
    assert list(statistics.mean_ranks(run, LOSS).items()) == [("c", 1.5), ("b", 1.75), ("a", 2.75)]


def test_a_method_is_not_ranked_last_for_not_being_run():
    run = merge({"1": made_up(["x", "y"], ["a"]), "2": made_up(["y"], ["b"])})
    assert list(statistics.ranks(run, GAIN).index) == ["y"]
    assert "not every method was run on them: x" in " ".join(comparisons.ranks_table(run, GAIN).notes)


def test_friedman_and_nemenyi():
    run = ordered(6)
    assert statistics.friedman(run, GAIN) == pytest.approx((12, np.exp(-6)))  # N (k - 1), on 2 degrees of freedom
    assert statistics.critical_difference(run, GAIN) == pytest.approx(2.343 * np.sqrt(3 * 4 / 36), abs=1e-3)
    p = statistics.nemenyi(run, GAIN)
    assert p.loc["a", "c"] < 0.05 < p.loc["a", "b"]
    assert statistics.critical_difference(run, GAIN, alpha=p.loc["a", "c"]) == pytest.approx(2, abs=1e-4)


def test_equal_methods_do_not_differ():
    run = made_up(named(6), list("abc"), means=np.full((6, 3), 0.5))
    assert statistics.friedman(run, GAIN).p == 1
    assert (statistics.wilcoxon_holm(run, GAIN).to_numpy() == 1).all()
    assert statistics.corrected_t_test(run, "set1", GAIN, "a")["p_holm"].tolist() == [1, 1]


def test_wilcoxon_is_adjusted_over_the_comparisons_that_were_asked_for():
    run, exact = ordered(8), 2 / 2**8
    assert statistics.wilcoxon_holm(run, GAIN).loc["c", "a"] == pytest.approx(3 * exact)
    assert statistics.wilcoxon_control(run, GAIN, "a").to_dict() == pytest.approx({"b": 2 * exact, "c": 2 * exact})
    assert statistics.wilcoxon_control(run, GAIN, "a", ["c"]).to_dict() == pytest.approx({"c": exact})


def test_wilcoxon_leaves_out_data_sets_with_na():
    means = [[0.5 + 0.01 * n, 0.4, 0.3] for n in range(7)]
    run = made_up(named(7), list("abc"), means, skipped=[("set1", "b"), ("set1", "c"), ("set2", "c")])
    assert statistics.wilcoxon_control(run, GAIN, "a").tolist() == pytest.approx([2 / 2**6, np.nan], nan_ok=True)


def test_holm():
    assert statistics.holm([0.04, np.nan, 0.01, 0.03, 0.6]) == pytest.approx(
        [0.09, np.nan, 0.04, 0.09, 0.6], nan_ok=True
    )


def test_the_t_test_widens_the_plain_one_by_the_overlap_of_folds():
    run = made_up(["x"], list("abc"), repeats=3, folds=4, skipped=[("x", "c")])
    a, b = (run.fold_values("x", method, LOSS, 5)[1].ravel() for method in "ab")
    t = stats.ttest_rel(b, a).statistic / np.sqrt(1 + 12 / 3)
    found = statistics.corrected_t_test(run, "x", LOSS, "a", at=5)
    p = 2 * stats.t.sf(abs(t), 11)
    assert found.loc["b"].tolist() == pytest.approx([(b - a).mean(), t, p, p], rel=1e-6, abs=0)
    assert found.loc["c"].isna().all()


def test_a_win_by_the_t_test_needs_more_than_a_better_mean():
    run = made_up(named(5), ["a", "b"], [[0.6, 0.5], [0.5, 0.5], [0.4, 0.5], [0.5, 0.5], [1, 0]], [("set5", "b")])
    run.outcomes["set2", "a"].scores[0, 0] += 0.01
    assert statistics.win_tie_loss(run, GAIN, "a", alpha=None).loc["b"].tolist() == [2, 1, 1]
    assert statistics.win_tie_loss(run, LOSS, "a", alpha=None).loc["b"].tolist() == [1, 1, 2]
    assert statistics.win_tie_loss(run, GAIN, "a").loc["b"].tolist() == [1, 2, 1]


def test_too_little_gives_words():
    with pytest.raises(NotApplicable, match="Too few methods"):
        statistics.friedman(made_up(named(6), ["a", "b"]), GAIN)
    run = made_up(named(4), list("abc"), split="given")
    assert comparisons.verdict(run, GAIN).startswith("Too few data sets")
    table = comparisons.control_table(run, GAIN, "a", ["b"])
    assert table.rows[0][2:] == ("n/a", "too few data sets")
    assert "needs cross-validation" in table.notes[0]


def test_the_control_must_be_in_the_run():
    run = made_up(["x"], ["pmu", "lrfs"])
    assert statistics.opponents(run, "MIMF-D3") == ("pmu", ["lrfs"])
    with pytest.raises(SettingError, match="not among the methods: pmu, lrfs"):
        statistics.opponents(run, "lrfs", ["other"])
    with pytest.raises(SettingError, match="itself"):
        statistics.opponents(run, "lrfs", ["lrfs"])
