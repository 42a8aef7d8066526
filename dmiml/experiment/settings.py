"""What defines a study. The field names are the options of `dmiml evaluate`, and the keys of its config file."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral
from typing import Any, NamedTuple

from dmiml.classifiers import CLASSIFIERS
from dmiml.errors import SettingError
from dmiml.metrics import METRICS

PROTOCOLS = ("standard", "paper")
CHOICES = {
    "protocol": PROTOCOLS,
    "split": ("random", "stratified", "given"),
    "classifier": CLASSIFIERS,
    "classify_on": ("bins", "raw"),
    "choose_by": tuple(METRICS),
}
RANGES = {
    "step": (1, 10**6),
    "folds": (2, 10**5),
    "repeats": (1, 1000),
    "seed": (0, 2**32 - 1),
    "bins": (2, 10_000),
    "k": (1, 1000),
}
SUMMARIES = {
    "full": "at the full feature count",
    "best": "at the best point of the mean curve",
    "mean": "averaged over the curve",
    "chosen": "at the count that inner validation chose in each fold",
}
DEFAULT_COUNT = 70
PAPER_WARNING = (
    "The paper protocol fits bins and rankings on all rows and reports each curve's best point, so test rows"
    " influence its results. It is for reproduction only."
)


class FeatureCounts(NamedTuple):
    """`--n-features`: N, P%, a list of either, `auto`, or `auto:` and the most to consider."""

    sizes: tuple[int | Fraction, ...]
    auto: bool

    @classmethod
    def parse(cls, written: Any) -> FeatureCounts:
        text = ",".join(map(str, written)) if isinstance(written, list | tuple | range) else str(written)
        first, _, rest = text.strip().lower().partition(":")
        auto = first == "auto"
        parts = [part.strip() for part in ((rest or str(DEFAULT_COUNT)) if auto else text).split(",")]
        if all(re.fullmatch(r"[0-9]{1,9}|[0-9]{1,3}(\.[0-9]{1,9})?%", part) for part in parts):
            sizes = tuple(Fraction(part[:-1]) / 100 if "%" in part else int(part) for part in parts)
            if all(size > 0 and (isinstance(size, int) or size <= 1) for size in sizes):
                return cls(sizes, auto)
        raise SettingError(
            f"--n-features takes a count (70), a percentage (20%), a list (10,20,50) or auto, not {text!r}"
        )

    def within(self, available: int, step: int = 1) -> list[int]:
        """The points of a curve: those listed, or every `step`th up to the one given."""
        counts = {min(size if isinstance(size, int) else math.ceil(size * available), available) for size in self.sizes}
        return sorted(counts if len(self.sizes) > 1 else counts.union(range(step, max(counts), step)))


@dataclass(frozen=True)
class Settings:
    n_features: int | str = DEFAULT_COUNT
    step: int = 1
    folds: int = 5
    repeats: int = 10
    seed: int = 0
    bins: int = 3
    k: int = 3
    protocol: str = "standard"
    split: str = "random"
    classifier: str = "mlknn"
    classify_on: str = "bins"
    choose_by: str = "hamming_loss"
    summary: int | str | None = None

    def __post_init__(self) -> None:
        def settle(name: str, value: Any) -> None:
            object.__setattr__(self, name, int(value) if str(value).isdecimal() else value)

        for name, (low, high) in RANGES.items():
            value = getattr(self, name)
            if not isinstance(value, Integral) or isinstance(value, bool) or not low <= int(value) <= high:
                raise SettingError(f"{_option(name)} must be a whole number from {low} to {high}, not {value!r}")
            settle(name, value)
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise SettingError(f"{_option(name)} must be one of {', '.join(choices)}, not {getattr(self, name)!r}")
        auto = self.counts.auto
        if auto and self.protocol == "paper":
            raise SettingError("--n-features auto validates within each fold, so it needs --protocol standard")
        listed = isinstance(self.n_features, list | tuple | range)
        settle("n_features", ",".join(map(str, self.n_features)) if listed else self.n_features)  # type: ignore[arg-type]
        default = "chosen" if auto else "best" if self.protocol == "paper" else "full"
        settle("summary", parse_summary(default if self.summary is None else self.summary))
        if self.summary == "chosen" and not auto:
            raise SettingError("--summary chosen needs --n-features auto")

    @property
    def counts(self) -> FeatureCounts:
        return FeatureCounts.parse(self.n_features)


def parse_summary(written: int | str) -> int | str:
    if str(written).isdecimal() and int(written) > 0:
        return int(written)
    if written not in SUMMARIES:
        raise SettingError(f"--summary takes {', '.join(SUMMARIES)} or a feature count, not {written!r}")
    return written


def describe_summary(summary: int | str) -> str:
    return SUMMARIES.get(str(summary), f"at {summary} features")


def _option(name: str) -> str:
    return "-k" if name == "k" else f"--{name.replace('_', '-')}"
