"""MATLAB files with features and labels as matrices, under the names that the field's toolboxes use."""

from typing import Any

from scipy import io, sparse

from dmiml.data.arrays import to_table
from dmiml.data.dataset import Matrix
from dmiml.data.limits import check_size
from dmiml.data.matrices import stack
from dmiml.data.notices import listed
from dmiml.data.options import Reading
from dmiml.data.readers import library_errors
from dmiml.data.table import Table
from dmiml.data.wrappers import File
from dmiml.errors import DmimlError

# The features and labels of the training rows, then of the test rows. A `target` is labels × rows.
_LAYOUTS = (
    ("train_data", "train_target", "test_data", "test_target"),
    ("data_train", "label_train", "data_test", "label_test"),
    ("data", "target"),
    ("X", "Y"),
)


def read(file: File, reading: Reading) -> Table:
    with library_errors(file, "a MATLAB file"), file.path.open("rb") as stream:
        if io.matlab.matfile_version(stream)[0] == 2:
            raise DmimlError(f"{file.origin} is in MATLAB's format 7.3. Save it again with save(..., '-v7').")
        held = {name: (shape, kind) for name, shape, kind in io.whosmat(stream)}
        names = _layout(file, list(held))
        for name in names:
            shape, kind = held[name]
            if len(shape) != 2 or kind in ("cell", "struct", "char", "object", "function", "opaque"):
                raise DmimlError(f"{file.origin}: {name} is not a matrix of numbers. Save it as one.")
            check_size(file.origin, (max(shape), min(shape)), 0 if kind in ("sparse", "logical") else None)
        variables = io.loadmat(stream, variable_names=names)
        parts = [_part(file, variables, *pair) for pair in zip(names[::2], names[1::2])]

    if len({(X.shape[1], Y.shape[1]) for X, Y in parts}) > 1:
        raise DmimlError(f"{file.origin}: the train and test matrices differ in their columns. Save matching ones.")
    features, labels = (matrix.shape[1] for matrix in parts[0])
    return Table(
        file.origin,
        [f"x{number + 1}" for number in range(features)] + [f"y{number + 1}" for number in range(labels)],
        stack([stack(part, axis=1) for part in parts], axis=0),
        labels=range(features, features + labels),
        test_rows=sum(X.shape[0] for X, _ in parts[1:]),
    )


def _layout(file: File, held: list[str]) -> list[str]:
    for layout in _LAYOUTS:
        names = [name for name in layout if name in held]
        if names and tuple(names) in (layout, layout[:2], layout[2:]):  # train and test may be separate files
            return names
    expected = "; or ".join(", ".join(layout) for layout in _LAYOUTS)
    raise DmimlError(f"{file.origin} holds {listed(held) or 'nothing'}. Name its matrices {expected}.")


def _part(file: File, variables: dict[str, Any], features: str, labels: str) -> tuple[Matrix, Matrix]:
    X, Y = variables[features], variables[labels]
    for matrix in filter(sparse.issparse, (X, Y)):
        matrix.check_format()  # loadmat trusts the indices, and wrong ones would crash the process
    rows = X.shape[0]
    if rows not in Y.shape:
        raise DmimlError(f"{file.origin}: {features} has {rows} rows but {labels} is {Y.shape}. Save matching ones.")
    if Y.shape[0] != rows or (Y.shape[1] == rows and "target" in labels):
        Y = Y.T
    if sparse.issparse(Y) and not sparse.issparse(X):
        Y = Y.toarray()
    return to_table(f"{file.origin} ({features})", X, "x").values, to_table(f"{file.origin} ({labels})", Y, "y").values
