"""CSV, TSV and their like, whichever delimiter they were saved with."""

import csv
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from dmiml.data.names import folded
from dmiml.data.options import Reading
from dmiml.data.readers.grid import SAMPLE_ROWS, Row, grid_table
from dmiml.data.table import Table
from dmiml.data.wrappers import File
from dmiml.errors import DmimlError


def read(file: File, reading: Reading) -> Table:
    delimiter = _delimiter(file, reading)
    # Semicolons come from places where 1.234 is above a thousand.
    return grid_table(file.origin, lambda: _rows(file, delimiter), reading, None if delimiter == ";" else ".")


def _rows(file: File, delimiter: str) -> Iterator[Row]:
    with file.text() as stream:
        # Unlike pandas, the csv module shows a row that was cut short, and knows its line.
        reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=True)
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise DmimlError(
                f"{file.origin}, line {line}: {error}. Check that its quotes are closed, and inner ones doubled."
            ) from error


def _delimiter(file: File, reading: Reading) -> str:
    """The mark that splits the most rows into the same number of cells. csv.Sniffer takes a decimal comma for it."""
    with file.text() as stream:
        if reading.tags and folded(stream.readline()).strip('"') == folded(reading.tags):
            return "\t"  # one column, so any marks below belong to the tags

    def evenness(delimiter: str) -> tuple[int, int]:
        widths = Counter[int]()
        with suppress(DmimlError):  # quotes make no sense under a wrong delimiter
            rows = (cells for line, cells in _rows(file, delimiter) if cells and line >= (reading.header_row or 0))
            for cells in islice(rows, SAMPLE_ROWS):
                widths[len(cells)] += 1
        # Decimal commas split rows evenly too, so in a tie the cells that commas make count half.
        return max(
            ((count, width // 2 if delimiter == "," else width) for width, count in widths.items() if width > 1),
            default=(0, 0),
        )

    best = max("\t;|,", key=evenness)
    return best if evenness(best)[0] or file.suffix in (".csv", ".tsv") else " "
