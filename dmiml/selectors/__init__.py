"""Ranking methods. Each is `rank(training, n_features, **parameters) -> Ranking`, listed in `registry`."""
