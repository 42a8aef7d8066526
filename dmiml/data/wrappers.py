"""Files as readers see them: out of their .gz, .bz2 or .zip, and with the XML that belongs to them."""

import bz2
import gzip
import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from typing import IO

from dmiml.data.limits import check_limit
from dmiml.data.notices import listed
from dmiml.errors import DmimlError

_WRAPPERS = re.compile(r"(\.(gz|bz2|zip))+\Z", re.IGNORECASE)
_DAMAGED = (EOFError, OSError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
_DEEPEST = 3  # an archive can hold itself


@dataclass(frozen=True)
class File:
    path: Path  # where the bytes are
    origin: str  # what messages call it
    name: str  # its own name, which tells the format

    @classmethod
    def at(cls, path: Path) -> "File":
        return cls(path, str(path), path.name)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        try:
            with self.path.open(encoding="utf-8-sig") as stream:
                yield stream
        except UnicodeDecodeError as error:
            raise DmimlError(f"{self.origin} is not UTF-8 text. Save it again with the encoding UTF-8.") from error


def stem(name: str) -> str:
    return PurePosixPath(_WRAPPERS.sub("", name)).stem


def xml_names(name: str) -> list[str]:
    """What the XML of an ARFF file may be called. Mulan's train and test files share the whole set's."""
    own = stem(name)
    whole = re.sub(r"([-_](train|test|sparse))+\Z", "", own, flags=re.IGNORECASE)
    return [f"{base}.{suffix}" for base in (own, whole) for suffix in ("xml", "XML")]


def xml_beside(path: Path) -> Path | None:
    return next((xml for name in xml_names(path.name) if (xml := path.with_name(name)).is_file()), None)


def unwrap(path: Path, cleanup: ExitStack) -> tuple[File, File | None]:
    """The data file and its XML. What is unpacked lasts as long as `cleanup`."""
    file, beside = File.at(path), xml_beside(path)
    xml = File.at(beside) if beside else None
    for _ in range(_DEEPEST):
        if not _WRAPPERS.fullmatch(file.suffix):
            break
        # Nothing in an archive has a say in where it goes: these two are the only paths written.
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="dmiml-")))
        try:
            if file.suffix == ".zip":
                file, inner_xml = _unzip(file, folder)
                xml = inner_xml or xml
            else:
                with gzip.GzipFile(file.path) if file.suffix == ".gz" else bz2.BZ2File(file.path) as stream:
                    file = _copy(stream, File(folder / "data", file.origin, PurePosixPath(file.name).stem))
        except DmimlError:
            raise
        except _DAMAGED as error:
            raise DmimlError(f"cannot unpack {file.origin}: {error}. Get a fresh copy, or unpack it first.") from error
    return file, xml


def _unzip(file: File, folder: Path) -> tuple[File, File | None]:
    with zipfile.ZipFile(file.path) as archive:

        def extract(member: PurePosixPath, target: str) -> File:
            check_limit(file.origin, "bytes", members[member].file_size)
            with archive.open(members[member]) as stream:
                return _copy(stream, File(folder / target, f"{file.origin} ({member})", member.name))

        members = {PurePosixPath(info.filename): info for info in archive.infolist() if not info.filename.endswith("/")}
        data = [m for m in members if not re.match(r"\.|readme|licen[cs]e|.*\.(xml|md|pdf|names)\Z", m.name.lower())]
        named = [member for member in data if stem(member.name).lower() == stem(file.name).lower()]
        if len(data) != 1 and len(named) != 1:
            held = listed([str(member) for member in data]) or "no data file"
            raise DmimlError(f"{file.origin} holds {held}. Unpack it and name the file to read.")
        chosen = (named or data)[0]
        xml = next((xml for name in xml_names(chosen.name) if (xml := chosen.parent / name) in members), None)
        return extract(chosen, "data"), extract(xml, "xml") if xml else None


def _copy(stream: IO[bytes] | BufferedIOBase, file: File) -> File:
    with file.path.open("wb") as target:
        while block := stream.read(2**20):
            check_limit(file.origin, "bytes", target.tell() + len(block))
            target.write(block)
    return file
