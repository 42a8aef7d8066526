"""Multi-label LIBSVM: `1,4 2:0.5 7:1`. Columns and labels are named after the file's own numbers."""

from collections.abc import Iterator
from typing import IO

from sklearn.datasets import load_svmlight_file

from dmiml.data.labels import indicators
from dmiml.data.limits import check_limit, check_size
from dmiml.data.matrices import canonical, stack
from dmiml.data.options import Reading
from dmiml.data.table import Table, number_text
from dmiml.data.wrappers import File
from dmiml.errors import DmimlError


class _Lines:
    """The file as scikit-learn takes it, with the line numbers that its messages lack."""

    def __init__(self, origin: str, stream: IO[str]) -> None:
        self.origin, self.stream, self.read = origin, stream, stream.read
        self.numbers: list[int] = []

    def __iter__(self) -> Iterator[bytes]:
        for number, line in enumerate(self.stream, 1):
            if line.partition("#")[0].strip():
                self.numbers.append(number)
                check_limit(self.origin, "rows", len(self.numbers))
                yield line.encode()


def read(file: File, reading: Reading) -> Table:
    with file.text() as stream:
        lines = _Lines(file.origin, stream)
        try:
            X, sets = load_svmlight_file(lines, multilabel=True, zero_based=True)
        except (DmimlError, UnicodeError):
            raise
        except (ValueError, OverflowError) as error:
            raise DmimlError(
                f"{file.origin}, line {lines.numbers[-1]}: {str(error).rstrip('.')}. Write a row as its labels, "
                "then index:value pairs in rising order, as in '1,4 2:0.5 7:1'."
            ) from error
    check_size(file.origin, X.shape, X.size)
    first = int(X.indices.all())  # LIBSVM counts from 1, but some writers count from 0
    names = [f"x{index}" for index in range(first, X.shape[1])]
    labels = indicators(file.origin, [[f"y{number_text(label)}" for label in row] for row in sets], lines.numbers)
    if any(not name[1:].removeprefix("-").isdecimal() for name in labels.names):
        raise DmimlError(f"{file.origin} has labels that are not whole numbers. Start each row with label numbers.")
    return Table(
        file.origin,
        names + labels.names,
        stack([canonical(X)[:, first:], labels.values], axis=1),
        lines=lines.numbers,
        labels=range(len(names), len(names) + len(labels.names)),
        open_ended=True,
    )
