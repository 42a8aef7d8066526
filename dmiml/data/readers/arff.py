"""ARFF as Mulan, MEKA, Weka and KEEL write it.

liac-arff reads the declared types. Rows go straight into flat arrays, because its lists of Python
objects would take several times the time and memory.
"""

import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from math import nan
from operator import call

import arff
import numpy as np

from dmiml.data.limits import check_limit, check_size
from dmiml.data.matrices import canonical
from dmiml.data.names import Names
from dmiml.data.notices import listed, notice, quoted
from dmiml.data.options import Reading
from dmiml.data.table import Table
from dmiml.data.wrappers import File
from dmiml.errors import DmimlError

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_VALUE = rf"""(?:{_QUOTED}|[^\s,'"{{}}]++)"""
_NOMINAL = re.compile(rf"\{{\s*+{_VALUE}(?:\s*+,\s*+{_VALUE})*+\s*+\}}")
_ATTRIBUTE = re.compile(rf"""({_QUOTED}|[^\s{{'"][^\s{{]*+)\s*+(.+)""")
_UNCOMMENTED = re.compile(rf"(?:{_QUOTED}|[^%\s]++|\s++(?!%)|(?<=[^\s,}}'\"])%)*+")
_FIELD = re.compile(rf"""((?:{_QUOTED}|[^,])*+),""")
_WORD = re.compile(rf"{_QUOTED}|\S+")
_ESCAPE = re.compile(r"\\([0-7]{1,3}|u(?!d[89a-f])[0-9a-f]{4}|.)")

Lines = Iterator[tuple[int, str]]


class _Fault(Exception):
    """Something wrong with the current line."""


class _Codes(dict[str, float]):
    """The number of each spelling in a nominal or string column. A spelling is worked out only once."""

    def __init__(self, declared: Sequence[str], growing: bool) -> None:
        self.codes, self.growing = {value: code for code, value in enumerate(declared)}, growing

    def __missing__(self, spelling: str) -> float:
        if spelling.strip() in ("?", ""):
            return nan
        value = _unquote(spelling.strip())
        self[spelling] = self.codes.setdefault(value, len(self.codes)) if self.growing else self.codes[value]
        return self[spelling]


def read(file: File, reading: Reading) -> Table:
    number = 0

    def content() -> Lines:
        nonlocal number
        for number, line in enumerate(stream, 1):
            if (line := line.strip()) and line[0] != "%":
                yield number, _UNCOMMENTED.match(line)[0] if "%" in line else line  # type: ignore[index]

    with file.text() as stream:
        lines = content()
        try:
            header = _Header(file.origin, lines)
            table = _rows(file.origin, header, lines)
        except _Fault as fault:
            raise DmimlError(f"{file.origin}, line {number}: {fault}") from None
    if header.unused:
        notice(f"Left out {listed([table.names[i] for i in sorted(header.unused)])}: not in @inputs or @outputs.")
        return table.take([index for index in range(len(table.names)) if index not in header.unused])
    return table


def _unquote(text: str) -> str:
    """A backslash escapes only inside quotes."""
    if not text.startswith(("'", '"')):
        return text
    if not re.fullmatch(_QUOTED, text):
        raise _Fault(f"the quotes in {quoted(text)} do not pair up. Close them, and put a backslash before inner ones.")
    return _ESCAPE.sub(_unescape, text[1:-1])


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    return (
        chr(int(code[1:], 16)) if code[1:] else {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}.get(code, code)
    )


def _fields(text: str) -> list[str]:
    return _FIELD.findall(text + ",") if "'" in text or '"' in text else text.split(",")


@lru_cache(maxsize=64)  # thousands of columns are declared {0,1}
def _declared(spelling: str) -> tuple[str, ...] | str:
    """A column's nominal values, or else its type."""
    spelling = re.sub(r"^\[(.*)\]$", r"{\1}", spelling)  # KEEL's manual lists values in square brackets
    # liac-arff's pattern for a list takes exponential time on a malformed one, and on commas inside quotes.
    if _NOMINAL.fullmatch(spelling):
        plain = "{" + re.sub(_QUOTED, lambda match: _octal(_unquote(match[0])), spelling[1:-1].strip()) + "}"
    elif spelling.startswith("{"):
        raise _Fault(f"cannot read the values {quoted(spelling)}. Write them as {{a, b}}, and quote any with blanks.")
    else:  # KEEL adds a range, and a date is no more than text here
        plain = re.sub(r"(?i)^date\b.*", "string", spelling.partition("[")[0].strip())
    try:
        kind = arff.loads(f"@relation r\n@attribute a {plain}\n@data")["attributes"][0][1]
    except (arff.ArffException, ValueError):
        raise _Fault(
            f"{quoted(spelling)} is not a type. Use numeric, string or {{a, b}}, and quote a name that holds blanks."
        ) from None
    return kind if isinstance(kind, str) else tuple(dict.fromkeys(value for value in kind if value is not None))


def _octal(value: str) -> str:
    """The value in quotes, with nothing inside that looks like syntax."""
    return "'" + re.sub(r"""[\x00-\x20,'"\\]""", lambda match: f"\\{ord(match[0]):03o}", value) + "'"


class _Header:
    """The declarations, read up to and including @data."""

    def __init__(self, origin: str, lines: Lines) -> None:
        self.names: list[str] = []
        self.codes: dict[int, _Codes] = {}
        shared: dict[tuple[str, ...], _Codes] = {}
        relation, roles = "", {"@input": list[str](), "@output": list[str]()}
        for _, line in lines:
            keyword, rest = [*line.split(maxsplit=1), ""][:2]
            keyword = keyword.lower()
            if keyword == "@attribute" and (match := _ATTRIBUTE.fullmatch(rest)):
                kind = _declared(match[2])
                if kind == "STRING":
                    self.codes[len(self.names)] = _Codes((), growing=True)
                elif isinstance(kind, tuple):
                    if kind not in shared:
                        shared[kind] = _Codes(kind, growing=False)
                    self.codes[len(self.names)] = shared[kind]
                self.names.append(_unquote(match[1]))
                check_limit(origin, "columns", len(self.names))
            elif keyword == "@relation":
                relation = rest
            elif (role := keyword.removesuffix("s")) in roles:
                roles[role] += [_unquote(name.strip()) for name in _fields(rest) if name.strip()]
            elif keyword == "@data" and self.names and not rest:
                break
            else:
                raise _Fault(
                    f"cannot read {quoted(line)}. An ARFF header has a line '@attribute NAME TYPE' for each column, "
                    "then a line '@data'."
                )
        else:
            raise DmimlError(f"{origin} has no @data line. Check that it is a complete ARFF file.")

        names, width = Names(origin, self.names), len(self.names)
        inputs, outputs = ({names.find(name, f"{role}s") for name in roles[role]} for role in roles)
        self.labels: Sequence[int] = sorted(outputs)
        self.unused = set(range(width)) - inputs - outputs if inputs and outputs else set()
        meka = re.search(r"(?<![^\s:'\"])-[Cc]\s+(-?\d{1,9})\b", relation.split(":", 1)[-1])
        if not outputs and meka and abs(count := int(meka[1])) < width:
            self.labels = range(count) if count > 0 else range(width + count, width)

    def value(self, index: int, spelling: str) -> float:
        """One cell, in any spelling, with a message if it is wrong."""
        spelling = spelling.strip()
        try:
            if index in self.codes:
                return self.codes[index][spelling]
            return nan if spelling in ("?", "", "<null>") else float(_unquote(spelling))
        except KeyError:
            if spelling == "<null>":  # KEEL's other way to write ?
                return nan
            expected = f"one of {listed(list(self.codes[index].codes))}"
        except ValueError:
            expected = "a number"
        name = quoted(self.names[index])
        raise _Fault(
            f"column {name} holds {quoted(spelling)}, which is not {expected}. Mend it, or write ? if missing."
        )


def _rows(origin: str, header: _Header, lines: Lines) -> Table:
    width = len(header.names)
    columns = range(width)
    quick: list[Callable[[str], float]] = [header.codes[i].__getitem__ if i in header.codes else float for i in columns]
    positions = {str(index): index for index in columns}
    values, indices, ends, numbers = array("d"), array("i"), array("i", [0]), array("q")
    strings = [index for index, codes in header.codes.items() if codes.growing]
    sparse = False
    where: Sequence[int]
    converters: Iterable[Callable[[str], float]]
    for number, line in lines:
        if line[0] == "{":
            if not sparse:
                sparse, indices = True, array("i", columns) * len(numbers)
            where, cells = _sparse_cells(line, positions)
            for index in strings:  # Weka would take whichever string it met first, a known fault of the format
                if index not in where:
                    where, cells = [*where, index], [*cells, "?"]
            converters = map(quick.__getitem__, where)
        else:
            where, cells, converters = columns, _dense_cells(line, width), quick
        try:
            values.fromlist(list(map(call, converters, cells)))
        except (KeyError, ValueError):
            values.fromlist(list(map(header.value, where, cells)))
        if sparse:
            indices.fromlist(list(where))
        ends.append(len(values))
        numbers.append(number)
        if not len(numbers) % 64:
            check_size(origin, (len(numbers), width), len(values))

    if sparse:
        from scipy.sparse import csr_array

        arrays = np.asarray(values), np.asarray(indices), np.asarray(ends)
        matrix = canonical(csr_array(arrays, shape=(len(numbers), width)))
    else:
        matrix = np.asarray(values).reshape(-1, width)
    categories = {index: tuple(codes.codes) for index, codes in header.codes.items()}
    return Table(origin, header.names, matrix, categories, numbers, header.labels)


def _dense_cells(line: str, width: int) -> list[str]:
    cells = _fields(line)
    if len(cells) == 1:
        cells = _WORD.findall(line)  # Weka takes blanks for commas
    if line.endswith("}") and re.fullmatch(r"\s*\{[^{]*\}", cells[-1]):
        raise _Fault(f"the row has the weight {quoted(cells[-1])}, and dmiml does not weight rows. Remove the weights.")
    if not cells[-1]:  # a stray comma, or a row that was cut off after one; a missing value is written ?
        cells.pop()
    if len(cells) != width:
        raise _Fault(f"expected {width} values, found {len(cells)}. Complete the row or remove it.")
    return cells


def _sparse_cells(line: str, positions: dict[str, int]) -> tuple[list[int], list[str]]:
    """The columns that a sparse row names, and their values."""
    if line[-1] != "}":
        raise _Fault("the sparse row does not end with }. Complete the row or remove it.")
    inner = line[1:-1].strip().removesuffix(",")
    words = inner.replace(",", " , ").split()
    if "'" in inner or '"' in inner:
        words = [word for field in _fields(inner) for word in (",", *_WORD.findall(field))][1:]
    if words and (len(words) % 3 != 2 or not words[2::3].count(",") == words.count(",") == len(words) // 3):
        raise _Fault("cannot read the sparse row. Write it as {index value, index value}, with no weight after it.")
    try:
        where = list(map(positions.__getitem__, words[::3]))
    except KeyError as error:
        index = quoted(error.args[0])
        raise _Fault(f"{index} is not a column index. Use the numbers 0 to {len(positions) - 1}.") from None
    if len(set(where)) < len(where):
        raise _Fault("the sparse row names a column twice. Keep one of the values.")
    return where, words[1::3]
