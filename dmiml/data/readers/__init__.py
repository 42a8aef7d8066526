"""One module per format. Each has `read(file, reading) -> Table`, and is imported only for a file of its kind."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path

from dmiml.data.names import Names, xml_labels
from dmiml.data.options import Reading
from dmiml.data.table import Table
from dmiml.data.wrappers import File, unwrap
from dmiml.errors import DmimlError

FORMATS = {
    ".arff": "arff",
    ".csv": "delimited",
    ".tsv": "delimited",
    ".xlsx": "excel",
    ".xlsm": "excel",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".mat": "matlab",
    ".svm": "libsvm",
    ".libsvm": "libsvm",
}


def read_table(path: Path, reading: Reading, cleanup: ExitStack) -> Table:
    file, xml = unwrap(path, cleanup)
    reader = FORMATS.get(file.suffix) or _text_format(file)
    table: Table = import_module(f"{__name__}.{reader}").read(file, reading)
    if xml and reader == "arff":  # it wins over the header: Mulan's medical has a -C that is no longer true
        # Naming the labels is the way past a faulty XML.
        with suppress(*[DmimlError] if reading.labels or reading.tags or reading.label_file else []):
            table.labels, names = (), Names(table.origin, table.names)
            table.labels = sorted({names.find(name, xml.origin) for name in xml_labels(xml.path, xml.origin)})
    return table


def _text_format(file: File) -> str:
    """KEEL's .dat, a .txt and LIBSVM's bare names do not tell the format, but the first lines do."""
    with file.path.open("rb") as stream:
        start = stream.read(2**16)
    if re.search(rb"(?im)^\W{0,9}@(relation|attribute)\s", start):
        return "arff"
    if re.match(rb"(\xef\xbb\xbf)?(#.*|[-+\d,.\s])++:[-+.\d]", start):
        return "libsvm"
    if file.suffix in (".txt", ".tab", ".dat", ".data", ""):
        return "delimited"
    raise DmimlError(f"{file.origin}: dmiml does not read {file.suffix} files. Save it as one of {', '.join(FORMATS)}.")


@contextmanager
def library_errors(file: File, kind: str, extra: str = "") -> Iterator[None]:
    """Libraries raise nearly any exception for a damaged file; the user gets one message for them all."""
    try:
        yield
    except (DmimlError, MemoryError):
        raise
    except ImportError as error:
        raise DmimlError(f"reading {file.origin} needs {error.name}: pip install 'dmiml[{extra}]'") from error
    except Exception as error:
        raise DmimlError(f"{file.origin} is damaged or is not {kind} ({error}). Save it again.") from error
