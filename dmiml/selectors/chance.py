"""The floor that any method should beat."""

import numpy as np

from dmiml.selectors.ranking import Ranking, by_score
from dmiml.selectors.training import Training


def random(training: Training, n_features: int) -> Ranking:
    """A seeded shuffle"""
    return by_score(training, n_features, np.random.default_rng(training.seed).random((training.n_features,)))
