"""Data that needs no download."""

import numpy as np

from dmiml.data.dataset import Dataset
from dmiml.errors import SettingError

_SEGMENTS = {
    "top": "02356789",
    "upper_right": "01234789",
    "lower_right": "013456789",
    "bottom": "0235689",
    "lower_left": "0268",
    "upper_left": "045689",
    "middle": "2345689",
}


def make_digits() -> Dataset:
    """scikit-learn's 8 × 8 handwritten digits, labelled with the segments that each lights on a display."""
    from sklearn.datasets import load_digits

    digits = load_digits()
    lit = np.array([[str(digit) in shown for shown in _SEGMENTS.values()] for digit in range(10)], np.uint8)
    X = np.ascontiguousarray(digits.data, np.float64)
    return Dataset("digits", X, lit[digits.target], tuple(digits.feature_names), tuple(_SEGMENTS))


def make_synthetic(rows: int = 1000, seed: int = 0) -> Dataset:
    """Generate 50 features and 8 labels whose names tell their roles.

    - `independent_1` to `independent_3` each follow one feature, `relevant_1` to `relevant_3`.
    - `dependent_1` to `dependent_4` are near copies of one label, which follows `relevant_group_1` and
      `relevant_group_2`. Each of the two tells less than the other relevant features, but a plain sum counts it
      four times.
    - `xor` is set when just one of `interacting_1` and `interacting_2` is positive. Neither says anything alone.
    - `redundant_*` are two noisy copies of each relevant feature, and `noise_*` are unrelated to everything.
    """
    if rows < 1 or seed < 0:
        raise SettingError(f"synthetic data needs at least one row and a seed of 0 or more, not {rows} and {seed}.")
    random = np.random.default_rng(seed)

    def uniform() -> np.ndarray:
        return random.uniform(-1, 1, rows)

    def flipped(label: np.ndarray, share: float) -> np.ndarray:
        return label ^ (random.random(rows) < share)

    relevant = {name: uniform() for name in ("1", "2", "3", "group_1", "group_2")}
    # A gap around 0 leaves the middle of three equal-width bins empty, so the bins keep the signs.
    pair = random.choice([-1, 1], (2, rows)) * random.uniform(0.5, 1, (2, rows))
    features = {f"relevant_{name}": values for name, values in relevant.items()}
    features |= {f"redundant_{name}{copy}": x + 0.4 * uniform() for name, x in relevant.items() for copy in "ab"}
    features |= {"interacting_1": pair[0], "interacting_2": pair[1]}
    features |= {f"noise_{number}": uniform() for number in range(1, 51 - len(features))}

    group = relevant["group_1"] + relevant["group_2"] > 0
    labels = {f"independent_{name}": flipped(relevant[name] > 0, 0.05) for name in "123"}
    labels |= {f"dependent_{number}": flipped(group, 0.02) for number in "1234"}
    labels["xor"] = (pair[0] > 0) ^ (pair[1] > 0)

    names = tuple(random.permutation(list(features)).tolist())
    X, Y = np.column_stack([features[name] for name in names]), np.column_stack(list(labels.values()))
    return Dataset("synthetic", X, Y.astype(np.uint8), names, tuple(labels))
