"""Classifiers by name. Each turns a `Problem` into predictions for every feature count."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dmiml.classifiers.problem import Curve, Problem

CLASSIFIERS = ("mlknn", "br-knn", "br-svm", "br-logistic", "cc-svm", "cc-logistic", "lp-svm", "lp-logistic")


def classify(name: str, problem: Problem) -> Curve:
    if name.endswith("knn"):
        from dmiml.classifiers import mlknn

        return mlknn.mlknn(problem) if name == "mlknn" else mlknn.binary_relevance_knn(problem)
    from dmiml.classifiers import linear

    transformation, model = name.split("-")
    return linear.curve(problem, transformation, model)
