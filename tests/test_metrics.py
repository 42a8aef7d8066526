import numpy as np
import pytest
from sklearn import metrics

from dmiml.metrics import METRICS
from dmiml.metrics.scoring import score


def scored(Y, scores):
    Y, scores = np.array(Y, np.uint8), np.array(scores, float)
    return dict(zip(METRICS, score(Y, scores[None] >= 0.5, scores[None])[0]))


@pytest.mark.parametrize("seed", range(10))
def test_metrics_equal_scikit_learns(seed):
    random = np.random.default_rng(seed)
    Y = random.random((50, 2 + 4 * seed)) < random.choice([0.05, 0.3, 0.8])
    Y[0], Y[1], Y[2:, 0] = False, True, False
    scores = np.round(Y * 0.3 + random.random(Y.shape) * 0.6, 1 + seed % 2)  # rounding makes ties
    said, labelled = scores >= 0.5, Y.any(1)
    top_is_wrong = [not y[s == s.max()].all() for y, s in zip(Y[labelled], scores[labelled])]
    assert scored(Y, scores) == pytest.approx(
        {
            "subset_accuracy": metrics.accuracy_score(Y, said),
            "jaccard_accuracy": metrics.jaccard_score(Y, said, average="samples", zero_division=1),
            "hamming_loss": metrics.hamming_loss(Y, said),
            "zero_one_loss": metrics.zero_one_loss(Y, said),
            "example_f1": metrics.f1_score(Y, said, average="samples", zero_division=1),
            "micro_f1": metrics.f1_score(Y, said, average="micro", zero_division=0),
            "macro_f1": metrics.f1_score(Y, said, average="macro", zero_division=0),
            "ranking_loss": metrics.label_ranking_loss(Y, scores),
            "coverage": metrics.coverage_error(Y, scores) - labelled.mean(),
            "one_error": sum(top_is_wrong) / len(Y),
            "average_precision": metrics.label_ranking_average_precision_score(Y, scores),
        }
    )


def test_one_row_worked_out_on_paper():
    expected = [0, 1 / 3, 1 / 2, 1, 1 / 2, 1 / 2, 1 / 4, 1 / 4, 2, 0, 5 / 6]
    assert list(scored([[1, 0, 1, 0]], [[0.9, 0.6, 0.4, 0.1]]).values()) == pytest.approx(expected)
