"""Rows of text cells, as delimited files and workbooks give them: finding the header and the numeric columns."""

import unicodedata
from array import array
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from dmiml.data.limits import check_size
from dmiml.data.notices import notice, quoted
from dmiml.data.numerals import Notation, is_doubtful, proven_mark
from dmiml.data.options import Reading
from dmiml.data.table import Table
from dmiml.errors import DmimlError
from dmiml.files import plain_text

Row = tuple[int, list[str]]  # a line number and its cells

SAMPLE_ROWS = 200
_CELLS_AT_ONCE = 2**16


def grid_table(
    origin: str, all_rows: Callable[[], Iterator[Row]], reading: Reading, usual_mark: str | None = "."
) -> Table:
    """Make a Table.

    `all_rows` starts from the top each time, so that the cells are never all in memory as text. `usual_mark` is the
    decimal mark to assume if the numbers prove none.
    """

    def filled_rows() -> Iterator[Row]:
        return (row for row in all_rows() if any(map(str.strip, row[1])))

    header_line, header = _header(origin, filled_rows(), reading.header_row)
    named = [index for index, name in enumerate(header) if name]
    unnamed = [index for index, name in enumerate(header) if index and not name]

    def data_rows() -> Iterator[Row]:
        for line, cells in filled_rows():
            if line <= header_line:
                continue
            if len(cells) <= named[-1] or any(map(str.strip, cells[len(header) :])):
                raise DmimlError(
                    f"{origin}, line {line}: expected {len(header)} values, found {len(cells)}. Complete or remove the "
                    "row, and quote any value that holds the delimiter. If the header is elsewhere, use --header-row."
                )
            for index in unnamed:
                if index < len(cells) and cells[index].strip():
                    raise DmimlError(
                        f"{origin}, line {line}: column {index + 1} holds {quoted(cells[index])} but has no name on "
                        f"line {header_line}. Name it, or give the header's line with --header-row."
                    )
            yield line, cells

    def spell(indices: list[int]) -> list[list[str]]:
        rows = [[_text(cells[named[index]]) for index in indices] for _, cells in data_rows()]
        return list(map(list, zip(*rows)))

    sample = list(islice(data_rows(), SAMPLE_ROWS))
    notation = _notation(origin, sample, reading.decimal, usual_mark)
    if not header[0] and any(cells[0].strip() for _, cells in sample):
        notice("Left out the first column: it has no name, like the row index that pandas and R write.")
    values, lines, text = _numbers(origin, data_rows(), named, notation)
    table = Table(origin, [header[index] for index in named], values, lines=lines, spell=spell, notation=notation)
    if reading.header_row is None:
        _check_names(table, header_line, text)
    table.make_nominal(dict.fromkeys(sorted(text), ()))
    return table


def _text(cell: str) -> str:
    return plain_text(unicodedata.normalize("NFC", cell.strip()))


def _notation(origin: str, sample: list[Row], stated: str | None, usual: str | None) -> Notation:
    if mark := stated or proven_mark(islice((cell for _, cells in sample for cell in cells), _CELLS_AT_ONCE)) or usual:
        return Notation(mark, stated=bool(stated))
    for line, cells in sample:
        for cell in filter(is_doubtful, cells):
            raise DmimlError(
                f"{origin}, line {line}: {quoted(cell)} may hold a decimal mark or grouped digits. "
                "Name the decimal mark with --decimal."
            )
    return Notation()


def _header(origin: str, rows: Iterator[Row], wanted: int | None) -> Row:
    """The header's line and names. A title or a remark above it fills no more than half as many cells as a row."""
    sample = list(islice((row for row in rows if row[0] >= (wanted or 0)), SAMPLE_ROWS))
    if wanted and (not sample or sample[0][0] != wanted):
        raise DmimlError(f"{origin}, line {wanted} holds no column names. Check --header-row.")
    if not sample:
        raise DmimlError(f"{origin} is empty. Check that it was saved.")
    filled = [[index for index, cell in enumerate(cells) if cell.strip()] for _, cells in sample]
    if wanted == 0:
        return 0, [f"column_{index + 1}" for index in range(max(indices[-1] for indices in filled) + 1)]
    first = 0 if wanted else next(i for i, indices in enumerate(filled) if 2 * len(indices) > max(map(len, filled)))
    line, cells = sample[first]
    if first:
        notice(f"Took line {line} for the header, and skipped what is above it. --header-row chooses another.")
    names = [_text(cell) for cell in cells]
    if names[0] == "Unnamed: 0" and any(names[1:]):  # an index that pandas has read back and written again
        names[0] = ""
    return line, names


def _numbers(
    origin: str, rows: Iterator[Row], named: list[int], notation: Notation
) -> tuple[np.ndarray, array, set[int]]:
    """The numeric columns' values, the rows' lines, and which columns are not numeric."""
    values, lines, text = array("d"), array("q"), set[int]()
    while chunk := list(islice(rows, max(1, _CELLS_AT_ONCE // len(named)))):
        lines.extend(line for line, _ in chunk)
        check_size(origin, (len(lines), len(named)))
        while True:  # a second time only if this chunk shows more columns to be text
            numeric = [index for index in range(len(named)) if index not in text]
            positions = [named[index] for index in numeric]
            if (parsed := notation.numbers([cells[at] for _, cells in chunk for at in positions])) is not None:
                break
            text.update(i for i in numeric if notation.numbers([cells[named[i]] for _, cells in chunk]) is None)
        block = np.zeros((len(chunk), len(named)))
        block[:, numeric] = parsed.reshape(len(chunk), len(numeric))
        values.frombytes(block.tobytes())
    return np.asarray(values).reshape(-1, len(named)), lines, text


def _check_names(table: Table, line: int, text: set[int]) -> None:
    """Without a header, the first row would be lost as names. Numbers above every column of numbers give it away."""
    above = [name for index, name in enumerate(table.names) if index not in text]
    counting = len(above) > 2 and any(table.names == [str(i + k) for i in range(len(table.names))] for k in (0, 1))
    if above and not counting and table.notation.numbers(above) is not None:
        raise DmimlError(
            f"{table.origin}, line {line} holds numbers where column names are expected. "
            f"Use --header-row 0 if the file has no header, or --header-row {line} if these are the names."
        )
