"""What `evaluate` computes, through the Python API."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dmiml
from dmiml.errors import DmimlError, SettingError
from dmiml.experiment import folds, forks
from dmiml.experiment.selection import select_features, training_of
from dmiml.experiment.settings import FeatureCounts, Settings
from dmiml.selectors.method import Method
from dmiml.selectors.registry import METHODS
from tests import reference
from tests.awkward import awkward, dense


def plain_accuracy(data, codes, columns, fold):
    values = np.where(codes == -1, np.nan, codes)[:, columns]
    posteriors = reference.mlknn(values, data.nominal[columns], data.Y, fold.train, fold.test, 3)
    return ((posteriors * 2 >= 1) == data.Y[fold.test]).all(1).mean()


@pytest.mark.parametrize("protocol", ["standard", "paper"])
def test_a_whole_study_equals_the_plain_one(protocol):
    data = awkward(3, rows=50)
    run = dmiml.evaluate(data, "mimf-d2f", n_features=4, folds=3, repeats=2, seed=7, protocol=protocol)
    values = []
    for fold in folds.cross_validation(data.Y, 3, 2, seed=7):
        rows = fold.train if protocol == "standard" else np.arange(50)
        codes = reference.bins(dense(data.X), data.nominal, 3, rows)
        ranked = reference.rank(reference.SCORES["mimf-d2f"], codes[rows], data.Y[rows], 4, protocol == "standard")[0]
        values.append([plain_accuracy(data, codes, c, fold) for c in (*(ranked[:m] for m in (1, 2, 3, 4)), range(11))])
    repeats = np.reshape(values, (2, 3, 5)).mean(1)

    curves = run.curves.query("metric == 'subset_accuracy'")
    assert curves.method.tolist() == ["mimf-d2f"] * 4 + ["all-features"]
    assert curves.n_features.tolist() == [1, 2, 3, 4, 11]
    assert curves["mean"].tolist() == pytest.approx(repeats.mean(0))
    assert curves["std"].tolist() == pytest.approx(repeats.std(0, ddof=1))
    cells = {"full": repeats[:, 3], 2: repeats[:, 1], "mean": repeats[:, :4].mean(1)}
    cells["best"] = repeats[:, repeats.mean(0)[:4].argmax()]
    for at, expected in (cells | {None: cells["full" if protocol == "standard" else "best"]}).items():
        cell = run.summarize(at).iloc[0]
        assert (cell["mean"], cell["std"]) == pytest.approx((expected.mean(), expected.std(ddof=1)))


def with_other_test_rows(data, rows):
    X, Y = data.X.copy(), data.Y.copy()
    X[rows] = np.where(data.nominal, 14, 1e6 * np.random.default_rng(0).normal(size=X[rows].shape))
    Y[rows] ^= 1
    return replace(data, X=X, Y=Y)


def test_no_ranking_or_chosen_count_depends_on_test_rows():
    data = awkward(2, rows=80, sparse=False)
    changed = with_other_test_rows(data, folds.cross_validation(data.Y, 2, 1, seed=0)[0].test)
    a, b = (dmiml.evaluate(d, list(METHODS), n_features="auto:6", folds=2, repeats=1) for d in (data, changed))
    pd.testing.assert_frame_equal(a.rankings.query("fold == 1"), b.rankings.query("fold == 1"))
    assert not a.rankings.query("fold == 2").equals(b.rankings.query("fold == 2"))
    assert all(a.outcomes["awkward", m].chosen[0, 0] == b.outcomes["awkward", m].chosen[0, 0] for m in METHODS)


@pytest.mark.parametrize("options", [{}, {"classify_on": "raw"}, {"classifier": "br-logistic"}, {"protocol": "paper"}])
def test_no_prediction_depends_on_other_test_rows(options):
    """Hamming loss is a mean over rows, so two sets of test rows add up unless one affects the other's predictions."""
    data = awkward(2, rows=100, sparse=False)
    changed = with_other_test_rows(data, np.arange(80, 100))

    def loss(rows):
        part = replace(changed, X=changed.X[rows], Y=changed.Y[rows], test_rows=len(rows) - 60)
        curves = dmiml.evaluate(part, "lrfs", split="given", jobs=1, step=4, **options).curves
        return curves.query("metric == 'hamming_loss'")["mean"].to_numpy()

    adds_up = np.allclose(2 * loss(np.r_[:100]), loss(np.r_[:80]) + loss(np.r_[:60, 80:100]))
    assert adds_up == ("protocol" not in options)


def test_auto_counts_are_scored_by_nested_validation():
    data, settings = dmiml.load_dataset("synthetic"), Settings("auto:12", folds=2, repeats=1)
    run = dmiml.evaluate(data, "ami", n_features="auto:12", folds=2, repeats=1)
    sizes = [
        len(select_features(training_of(data, settings, fold), Method.parse("ami"), settings).kept)
        for fold in folds.cross_validation(data.Y, 2, 1, seed=0)
    ]
    table = run.folds.query("method == 'ami'").set_index(["fold", "n_features"]).hamming_loss
    cell = run.summary.set_index(["method", "metric"]).loc["ami", "hamming_loss"]
    assert max(sizes) < 12
    assert cell["mean"] == pytest.approx((table[1, sizes[0]] + table[2, sizes[1]]) / 2)
    assert np.isnan(cell["std"])


@pytest.mark.parametrize("stratified", [False, True])
def test_folds_are_seeded_partitions(stratified):
    Y = awkward(0, rows=103).Y
    first, again, other = (folds.cross_validation(Y, 5, 2, seed, stratified) for seed in (1, 1, 2))
    assert [f.test.tolist() for f in first] == [f.test.tolist() for f in again] != [f.test.tolist() for f in other]
    assert first[0].test.tolist() != first[5].test.tolist()
    assert sorted(np.concatenate([fold.test for fold in first[:5]])) == list(range(103))
    assert all(sorted([*fold.train, *fold.test]) == list(range(103)) for fold in first)


def test_stratified_folds_share_out_rare_labels():
    Y = np.eye(11, dtype=np.uint8)[np.r_[np.repeat(range(10), 5), [10] * 150]]
    for fold in folds.cross_validation(Y, 5, 2, seed=0, stratified=True):
        assert Y[fold.test].sum(0).tolist() == [1] * 10 + [30]


def test_stability_is_kunchevas_index():
    run = dmiml.evaluate("synthetic", ["random", "ami"], n_features=5, folds=3, repeats=2)
    for method, stability in zip(run.stability.method, run.stability.stability, strict=True):
        sets = [set(row) for row in run.outcomes["synthetic", method].rankings]
        pairs = [(len(a & b) * 50 - 25) / (5 * 45) for i, a in enumerate(sets) for b in sets[:i]]
        assert stability == pytest.approx(np.mean(pairs))
    assert run.stability.stability[0] < 0.2 < 0.8 < run.stability.stability[1]


@pytest.mark.parametrize(
    ("written", "step", "counts"),
    [(3, 1, [1, 2, 3]), (99, 20, [20, 40, 50]), ("7%", 1, [1, 2, 3, 4]), ("14%", 9, [7]), ("9, 2,80", 1, [2, 9, 50])],
)
def test_feature_counts(written, step, counts):
    assert FeatureCounts.parse(written).within(50, step) == counts


@pytest.mark.parametrize(
    "options",
    [
        *({"n_features": bad} for bad in (0, "-1", "101%", "ten", "", 2.5, "auto:x")),
        {"folds": 1},
        {"bins": 2.5},
        {"seed": -1},
        {"classifier": "tree"},
        {"summary": "chosen"},
        {"summary": 4, "n_features": "3,9"},
        {"n_features": "auto", "protocol": "paper"},
        {"fold": 3},
        {"folds": 1000, "repeats": 1000},
    ],
)
def test_wrong_settings_are_refused(options):
    with pytest.raises(SettingError):
        dmiml.evaluate("synthetic", **options)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (4, {}, "too few for 5 folds"),
        (6, {"k": 4}, "too few for 4 neighbours"),
        (9, {"split": "given"}, "no test rows"),
    ],
)
def test_too_little_data_is_refused(rows, options, message):
    with pytest.raises(DmimlError, match=message):
        dmiml.evaluate(awkward(0, rows=rows), **options)


def test_constant_columns_and_unique_label_sets():
    Y = np.arange(32)[:, None] >> np.arange(5) & 1
    run = dmiml.evaluate(dmiml.from_arrays(np.ones((32, 3)), Y), repeats=1)
    loss = run.summary.query("metric == 'hamming_loss'").set_index("method")["mean"]
    assert np.isnan(loss["ppt-chi"]) and "label sets" in run.outcomes["data", "ppt-chi"].not_applicable
    assert loss.drop("ppt-chi").nunique() == 1 and loss.count() == 8


def test_a_run_folder_reads_back_whole(tmp_path):
    Y = np.arange(64)[:, None] >> np.arange(6) & 1
    data = dmiml.from_arrays(np.random.default_rng(0).random((64, 5)), Y, name="=odd/name")
    run = dmiml.evaluate(data, ["ppt-mi", "grro:a=1,b=2"], n_features="auto:3", repeats=2, out=tmp_path)
    again = dmiml.read_run(tmp_path)
    assert again.record == run.record
    for table in ("summary", "curves", "folds", "rankings", "stability", "timings"):
        pd.testing.assert_frame_equal(getattr(again, table), getattr(run, table))
    assert pd.read_csv(tmp_path / "curves.csv")["mean"].tolist() == pytest.approx(run.curves["mean"].tolist())


def test_a_live_function_is_never_taken_from_the_store():
    def mine(training, n_features):
        return order

    firsts = []
    for order in ([0, 1], [2, 3]):  # noqa: B007
        firsts.append(dmiml.evaluate("synthetic", mine, n_features=2, repeats=1).rankings["index"][0])
    assert firsts == [0, 2]


@pytest.mark.parametrize("classifier", ["mlknn", "br-logistic"])
def test_where_no_process_can_fork_the_results_are_the_same(classifier, monkeypatch):
    study = {"n_features": 3, "folds": 3, "repeats": 1, "classifier": classifier, "recompute": True}
    alone = dmiml.evaluate("synthetic", ["lrfs", "dmiml-m"], jobs=1, **study)
    monkeypatch.setattr(forks, "can_fork", lambda: False)
    assert dmiml.evaluate("synthetic", ["lrfs", "dmiml-m"], jobs=2, **study).folds.equals(alone.folds)
