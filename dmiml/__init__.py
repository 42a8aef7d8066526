"""Rank the features of multi-label data, and benchmark the ranking methods."""

__version__ = "0.1.0"
