"""Forward selection by orthogonal least squares (Chen, Billings and Luo, 1989), for all labels at once."""

import numpy as np

from dmiml.information import Information
from dmiml.information.levels import MISSING
from dmiml.selectors.ranking import Ranking, greedy
from dmiml.selectors.training import Training

_COLLINEAR = 1e-9  # the share of its variance below which a regressor has nothing of its own left


def forward_regression(training: Training, n_features: int) -> Ranking:
    """The share of the labels' variance that f explains beyond the chosen features, on bin numbers"""
    fit = LeastSquares(training.information, training.nominal)
    return greedy(training, n_features, lambda S: fit.follow(S).gains())


class LeastSquares:
    """The labels regressed on a growing set of features, from counts alone.

    A numeric feature is one regressor, its bin number. Each other category, and being missing, is a regressor
    of its own: such a feature scores as its best regressor, and all of them enter with it.
    """

    def __init__(self, info: Information, nominal: np.ndarray) -> None:
        self.info, levels, n = info, info.features, info.n_rows
        feature = np.repeat(np.arange(info.n_features), np.diff(levels.first))
        self.sizes = info.label_counts[-1].astype(float)

        # A regressor is a weighted sum of level indicators, and any constant drops out with the mean. Where the
        # base is "missing", separate indicators span the same space as bin number and missingness need.
        base = levels.base[feature]
        alone = nominal[feature] | (levels.code == MISSING) | (base == MISSING)
        self.weight = np.where(alone, 1.0, levels.code - base)
        keys, self.regressor = np.unique(
            feature * (len(feature) + 1) + np.where(alone, np.arange(len(feature)) + 1, 0), return_inverse=True
        )
        self.owner = keys // (len(feature) + 1)

        self.sums = self._per_regressor(self.sizes)
        self.variance = self._per_regressor(self.sizes * self.weight) - self.sums**2 / n
        self.floor = _COLLINEAR * self.variance
        ones = np.diff(info.labels.start).astype(float)
        self.label_variance = ones - ones**2 / n
        self.covariance = np.stack([self._per_regressor(row) for row in info.label_counts[:-1]])
        self.covariance -= np.outer(ones, self.sums / n)
        self.directions = np.empty((0, len(self.owner)))  # every regressor's projection on each orthonormal direction
        self.n_entered = 0

    def gains(self) -> np.ndarray:
        """The share of all the labels' variance that each feature would newly explain."""
        explained = np.einsum("lr,lr->r", self.covariance, self.covariance)
        explained /= np.where(self.variance > self.floor, self.variance, np.inf)
        gains = np.zeros(self.info.n_features)
        np.maximum.at(gains, self.owner, explained)
        return gains / (self.label_variance.sum() or 1)

    def follow(self, chosen: list[int]) -> "LeastSquares":
        for s in chosen[self.n_entered :]:
            self.enter(s)
        return self

    def enter(self, s: int) -> np.ndarray:
        """Add feature s, and return the variance of each label that it explains."""
        self.n_entered += 1
        explained = np.zeros(self.info.n_labels)
        for r in np.flatnonzero(self.owner == s):
            if self.variance[r] > self.floor[r]:
                levels = np.flatnonzero(self.regressor == r).tolist()
                shared = self.weight[levels] @ [self.info.level_counts(t) for t in levels]
                products = self._per_regressor(shared) - self.sums * self.sums[r] / self.info.n_rows
                length = np.sqrt(self.variance[r])
                direction = (products - self.directions[:, r] @ self.directions) / length
                along = self.covariance[:, r] / length
                self.covariance -= np.outer(along, direction)
                self.variance -= direction**2
                self.directions = np.vstack([self.directions, direction])
                explained += along**2
        return explained

    def _per_regressor(self, per_level: np.ndarray) -> np.ndarray:
        return np.bincount(self.regressor, per_level * self.weight, len(self.owner)).astype(float)
