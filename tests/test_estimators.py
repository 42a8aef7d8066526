import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import dmiml
from dmiml import FeatureSelector, MLkNN
from dmiml.experiment.folds import cross_validation
from tests import reference


@parametrize_with_checks([FeatureSelector(n_features=2), FeatureSelector("dmiml-d3", 2), MLkNN()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def data():
    return dmiml.load_dataset("synthetic")


def test_arrays_sparse_matrices_and_frames_agree(data):
    frame = pd.DataFrame(data.X, columns=data.feature_names)
    forms = [(data.X, data.Y), (sparse.csr_matrix(data.X), sparse.csr_matrix(data.Y)), (frame, pd.DataFrame(data.Y))]
    fitted = [FeatureSelector("lrfs", "10%").fit(X, Y) for X, Y in forms]
    assert len({tuple(selector.ranking_) for selector in fitted}) == 1
    kept = np.sort(fitted[0].ranking_)
    assert len(kept) == len(fitted[0].scores_) == 5
    assert (fitted[0].transform(data.X) == data.X[:, kept]).all()
    assert sparse.issparse(fitted[1].transform(forms[1][0]))
    assert fitted[2].get_feature_names_out().tolist() == [data.feature_names[index] for index in kept]


def test_a_pipeline_equals_evaluate(data):
    folds = [(fold.train, fold.test) for fold in cross_validation(data.Y, 3, 1, seed=0)]
    pipeline = make_pipeline(FeatureSelector("mimf-d3"), MLkNN(bins=3))
    search = GridSearchCV(pipeline, {"featureselector__n_features": [2, 6]}, cv=folds).fit(data.X, data.Y)
    curves = dmiml.evaluate(data, "mimf-d3", n_features=[2, 6], folds=3, repeats=1).curves
    expected = curves.query("method == 'mimf-d3' and metric == 'subset_accuracy'")["mean"]
    assert search.cv_results_["mean_test_score"] == pytest.approx(expected.tolist())


def test_text_columns_pass_through_a_pipeline():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"soil": random.choice(["clay", "loam", "sand"], 90), "noise": random.random(90)})
    Y = np.column_stack([frame.soil == "loam", frame.soil != "sand"])
    pipeline = make_pipeline(FeatureSelector(n_features=1).set_output(transform="pandas"), MLkNN()).fit(frame, Y)
    new = pd.DataFrame({"soil": ["sand", "loam"], "noise": [0.1, 0.2]})
    assert pipeline.predict(new).tolist() == [[0, 0], [1, 1]]


def test_mlknn_measures_the_values_as_given():
    random = np.random.default_rng(0)
    X, Y = random.normal(size=(70, 3)) * [1, 30, 0.1], random.integers(0, 2, (70, 4))
    expected = reference.mlknn(X, np.zeros(3, bool), Y, np.arange(50), np.arange(50, 70), 5)
    assert (MLkNN(5).fit(X[:50], Y[:50]).predict_proba(X[50:]) == expected.astype(float)).all()


def test_the_selector_chooses_its_size(data):
    selector = FeatureSelector("forward-regression", "auto:20").fit(data.X, data.Y)
    curve = selector.validation_.set_index("n_features")
    best = curve.loc[curve["mean"].idxmin()]
    assert selector.get_support().sum() == curve.index[curve["mean"] <= best["mean"] + best["error"]].min() < 20
