"""Multi-label data: loading it from files, downloads or memory, describing it and writing it."""

from dmiml.data.arrays import from_arrays
from dmiml.data.builtin import make_synthetic
from dmiml.data.dataset import Dataset
from dmiml.data.describe import describe
from dmiml.data.load import load_dataset
from dmiml.data.write import check_output, write_dataset

__all__ = ["Dataset", "check_output", "describe", "from_arrays", "load_dataset", "make_synthetic", "write_dataset"]
