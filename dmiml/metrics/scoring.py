"""All metrics in one pass over the predictions. docs/evaluation.md has the rules for ties and empty sets."""

import numpy as np

from dmiml.kernels import kernel, uint64
from dmiml.metrics import METRICS


def score(Y: np.ndarray, predicted: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """counts × `METRICS`, for predictions and scores of counts × rows × labels."""
    n, q = Y.shape
    rows, labels = np.divmod(np.flatnonzero(Y != 0), q)
    sums, hits, calls = np.zeros((len(scores), 7)), *np.zeros((2, len(scores), q), np.int32)
    start = np.searchsorted(rows, np.arange(n + 1))
    _add_rows(
        start, labels, np.ascontiguousarray(predicted), np.ascontiguousarray(scores), np.empty(q), sums, hits, calls
    )
    exact, jaccard, f1, misranked, depth, top_wrong, precision = sums.T / n
    either = calls + np.bincount(labels, minlength=q)
    values = {
        "subset_accuracy": exact,
        "jaccard_accuracy": jaccard,
        "hamming_loss": (either - 2 * hits).sum(1) / (n * q),
        "zero_one_loss": 1 - exact,
        "example_f1": f1,
        "micro_f1": 2 * hits.sum(1) / np.maximum(either.sum(1), 1),
        "macro_f1": (2 * hits / np.maximum(either, 1)).mean(1),
        "ranking_loss": misranked,
        "coverage": depth,
        "one_error": top_wrong,
        "average_precision": precision,
    }
    return np.column_stack([values[name] for name in METRICS])


@kernel
def _add_rows(
    start: np.ndarray,
    labels: np.ndarray,
    predicted: np.ndarray,
    scores: np.ndarray,
    true_scores: np.ndarray,
    sums: np.ndarray,
    hits: np.ndarray,
    calls: np.ndarray,
) -> None:
    q = scores.shape[2]
    for row in range(scores.shape[1]):  # rows outside, so that the short loops keep their lengths and are predicted
        true = labels[start[row] : start[row + 1]]
        size = len(true)
        for step in range(len(scores)):
            said, row_scores, step_calls, total = predicted[step, row], scores[step, row], calls[step], sums[step]
            n_said = n_hit = 0
            for label in range(q):
                step_calls[label] += said[label]
                n_said += said[label]
            for at in range(size):
                label = uint64(true[at])
                hits[step, label] += said[label]
                n_hit += said[label]
                true_scores[at] = row_scores[label]
            misranked, deepest, precision, top_right = 0, 1, 0.0, size == 0
            for at in range(size):
                rank = true_rank = 0  # tied labels all take the worst of their ranks
                for label in range(q):
                    rank += row_scores[label] >= true_scores[at]
                for other in range(size):
                    true_rank += true_scores[other] >= true_scores[at]
                misranked += rank - true_rank
                deepest = max(deepest, rank)
                precision += true_rank / rank
                top_right |= rank == true_rank
            both = n_said + size
            total[0] += both == 2 * n_hit
            total[1] += n_hit / (both - n_hit) if both else 1.0
            total[2] += 2 * n_hit / both if both else 1.0
            total[3] += misranked / (size * (q - size)) if misranked else 0.0
            total[4] += deepest - 1
            total[5] += not top_right
            total[6] += precision / size if size else 1.0
