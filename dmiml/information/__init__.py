"""Counts and entropies. Only this package knows about packed bits."""

from dmiml.information.dynamic import Unrecognized
from dmiml.information.measures import Information, entropy, number_label_sets, refine

__all__ = ["Information", "Unrecognized", "entropy", "number_label_sets", "refine"]
