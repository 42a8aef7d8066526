"""Data that is already in memory: arrays, sparse matrices and DataFrames."""

import json
import sys
from typing import Any

import numpy as np

from dmiml.data.assemble import conform, to_dataset
from dmiml.data.dataset import Categories, Dataset
from dmiml.data.limits import check_size
from dmiml.data.matrices import canonical
from dmiml.data.names import check_distinct
from dmiml.data.notices import notice, quoted
from dmiml.data.numerals import looks_numeric
from dmiml.data.table import Table, encode
from dmiml.errors import DmimlError


def from_arrays(X: Any, Y: Any, name: str = "data", *, like: Dataset | None = None) -> Dataset:
    """Check features and labels, and wrap them as a Dataset. A float64 `X` is shared, not copied.

    Parameters
    ----------
    X : array-like, sparse matrix or DataFrame, rows × features
        A DataFrame's text, categorical and boolean columns are nominal. No column is dropped.
    Y : array-like, sparse matrix or DataFrame, rows × labels, or 1-D for one label
        0/1, -1/+1, true/false or yes/no.
    name : str
    like : Dataset, optional
        Training data, whose feature names and category numbers `X` is to have.
    """
    if not hasattr(Y, "shape"):
        Y = _array("Y", Y)
    if Y.ndim == 1:
        Y = Y.to_frame("y0" if Y.name is None else Y.name) if hasattr(Y, "to_frame") else Y.reshape(-1, 1)
    features, labels = to_table("X", X, "x"), to_table("Y", Y, "y")
    for table in (features, labels):
        check_distinct(table.origin, table.names)
    if like is not None:
        if len(features.names) != len(like.feature_names):
            raise DmimlError(f"X has {len(features.names)} features, but {like.name} has {len(like.feature_names)}.")
        features.names = list(like.feature_names)
        if features.categories or like.categories:
            features = conform(features, Table(like.name, features.names, like.X, like.categories))
    return to_dataset(name, features, labels)


def to_table(origin: str, data: Any, prefix: str) -> Table:
    """A matrix or DataFrame as a Table. Columns without names are numbered after `prefix`."""
    # Whoever holds a DataFrame or a sparse matrix has imported its library already.
    if (pandas := sys.modules.get("pandas")) and isinstance(data, pandas.DataFrame):
        return frame_table(origin, data)
    is_sparse = (sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(data)
    data = data if is_sparse else _array(origin, data)
    if data.ndim != 2:
        raise DmimlError(f"{origin} must have rows and columns, but its shape is {data.shape}. Reshape it.")
    check_size(origin, data.shape, data.size)
    if data.dtype.kind == "c":
        raise DmimlError(f"{origin} holds complex numbers. Give real ones.")
    names = [f"{prefix}{index}" for index in range(data.shape[1])]
    try:
        return Table(origin, names, canonical(data) if is_sparse else data.astype(np.float64, copy=False))
    except DmimlError:
        raise
    except (TypeError, ValueError) as error:
        raise DmimlError(f"{origin} is not numeric ({error}). Give columns of text in a DataFrame.") from error


def _array(origin: str, data: Any) -> np.ndarray:
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise DmimlError(f"the rows of {origin} differ in length. Give a value for every column.") from error
    return np.where(data.mask, np.nan, array) if isinstance(data, np.ma.MaskedArray) else array


def frame_table(origin: str, frame: Any) -> Table:
    import pandas as pd

    names = list(map(str, frame.columns))
    if names and all(isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in frame.dtypes):
        return Table(origin, names, canonical(frame.sparse.to_coo()))
    check_size(origin, frame.shape)
    if all(dtype.kind in "iuf" for dtype in frame.dtypes):
        return Table(origin, names, frame.to_numpy(np.float64))
    values = np.full(frame.shape, np.nan)
    categories: Categories = {}
    for index, (_, column) in enumerate(frame.items()):
        present = column.notna().to_numpy(bool)
        cells = column[present]
        kind = pd.api.types.infer_dtype(cells)
        if kind == "complex":
            raise DmimlError(f"{origin}: column {quoted(names[index])} holds complex numbers. Give real ones.")
        if kind == "categorical":
            values[present, index], categories[index] = cells.cat.codes, tuple(map(_text, cells.cat.categories))
        elif kind == "boolean":
            values[present, index], categories[index] = cells, ("False", "True")
        elif kind in ("integer", "floating", "mixed-integer-float", "decimal", "empty"):
            values[present, index] = cells
        else:
            values[present, index], categories[index] = encode(map(_text, cells))
            if any(map(looks_numeric, categories[index])) and kind in ("string", "mixed", "mixed-integer"):
                notice(f"Column {quoted(names[index])} is nominal because it is stored as text, but it holds numbers.")
    return Table(origin, names, values, categories)


def _text(cell: Any) -> str:
    """A list is spelled as `--tags` reads it."""
    if isinstance(cell, list | tuple | np.ndarray):
        return json.dumps(list(map(str, cell)), ensure_ascii=False)
    return str(cell)
