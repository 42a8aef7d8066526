"""Getting files: Mulan's at a pinned commit, KEEL's, and any URL. What is on disk and intact is used as it is."""

import atexit
import hashlib
import logging
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from dmiml.data import catalogue
from dmiml.data.cache import sha256
from dmiml.data.limits import check_limit
from dmiml.data.wrappers import xml_names
from dmiml.errors import DmimlError
from dmiml.files import data_home, replacing

log = logging.getLogger("dmiml")
_TIMEOUT = 30


class _Absent(DmimlError):
    """The source answered, and has no such file."""


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def downloads() -> Path:
    return data_home() / "downloads"


def fetch(source: str, splits: bool = False) -> list[Path]:
    """The files of a catalogue name, `keel:NAME` or a URL."""
    name = source.lower()
    if is_url(source):
        return [_fetch_url(source)]
    if name.startswith("keel:"):
        return [_fetch_keel(name.removeprefix("keel:"))]
    if entry := catalogue.MULAN.get(name):
        return fetch_mulan(list(dict.fromkeys([entry.xml, *entry.whole, *(entry.split if splits else [])])))
    raise DmimlError(f"the catalogue has no {source!r}. Give a URL or one of {', '.join(catalogue.MULAN)}.")


def on_disk(name: str) -> bool:
    if entry := catalogue.MULAN.get(name):
        return _has_mulan(downloads() / "mulan", [entry.xml, *entry.whole])
    return _intact(downloads() / "keel" / f"{name.removeprefix('keel:')}.zip")


def _has_mulan(folder: Path, paths: list[str]) -> bool:
    return all(_intact(folder / path, catalogue.checksums()[path]) for path in paths)


def fetch_mulan(paths: list[str]) -> list[Path]:
    """These files of Mulan's repository, in one folder."""
    base = os.environ.get("DMIML_MIRROR") or catalogue.MULAN_URL
    remedy = "Set DMIML_MIRROR to a folder or URL that holds Mulan's files, or give --dataset the path of a local file."
    folder = _folder(["mulan"], lambda home: _has_mulan(home, paths))
    return [_fetch(f"{base.rstrip('/')}/{p}", folder / p, remedy, catalogue.checksums()[p]) for p in paths]


def _fetch_keel(name: str) -> Path:
    if name not in catalogue.KEEL:
        raise DmimlError(f"KEEL's data sets are {', '.join(catalogue.KEEL)}, and not {name!r}.")
    base = os.environ.get("DMIML_KEEL_MIRROR") or catalogue.KEEL_URL
    remedy = f"Set DMIML_KEEL_MIRROR to a folder or URL that holds {name}.zip, or give --dataset a local file."
    folder = _folder(["keel"], lambda home: _intact(home / f"{name}.zip"))
    return _fetch(f"{base.rstrip('/')}/{name}.zip", folder / f"{name}.zip", remedy)


def _fetch_url(url: str) -> Path:
    """The file at a URL. An ARFF file comes with the XML beside it, if the server has one."""
    base, _, last = re.split(r"[?#]", url)[0].rstrip("/").rpartition("/")
    name = re.sub(r'[\x00-\x1f/\\:*?"<>|#%]', "_", unquote(last)).lstrip(".")[-100:] or "data"
    remedy = "Check the address, or download the file yourself and give --dataset its path."
    folder = _folder(["url", hashlib.sha256(url.encode()).hexdigest()[:16]], lambda home: _intact(home / name))
    if re.search(r"(?i)\.arff(\.gz|\.bz2)?\Z", name):
        complete = _intact(folder / name)  # the XML comes first, so that an ARFF on disk is never short of it
        for xml in dict.fromkeys(xml for xml in xml_names(name) if xml.endswith(".xml")):
            if not complete or _record(folder / xml).exists():
                with suppress(_Absent):
                    _fetch(f"{base}/{xml}", folder / xml, remedy)
                    break
    return _fetch(url, folder / name, remedy)


def _record(path: Path) -> Path:
    """Where the checksum is kept of a file that has no published one."""
    return path.with_name(f"{path.name}.sha256")


def _intact(path: Path, checksum: str | None = None) -> bool:
    try:
        return sha256(path).encode() == (checksum.encode() if checksum else _record(path).read_bytes())
    except OSError:
        return False


def _folder(parts: list[str], complete: Callable[[Path], bool]) -> Path:
    """The usual folder if it can be written or lacks nothing; else one that lasts as long as this process."""
    folder = downloads().joinpath(*parts)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        if not complete(folder):
            return _temporary_home(data_home()).joinpath(*parts)
    return folder


@cache
def _temporary_home(home: Path) -> Path:
    log.warning("Cannot write to %s, so downloads are not kept. Set DMIML_DATA to a writable folder.", home)
    folder = tempfile.mkdtemp(prefix="dmiml-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _fetch(source: str, path: Path, remedy: str, checksum: str | None = None) -> Path:
    if _intact(path, checksum):
        return path
    log.info("Fetching %s", source)
    with replacing(path) as temporary:
        try:
            _transfer(source, temporary)
        except DmimlError:
            raise
        except (OSError, ValueError) as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            reason = f"the server answered {status}" if status else getattr(error, "strerror", None) or _cause(error)
            raise (_Absent if status in (400, 401, 403, 404, 410) else DmimlError)(
                f"cannot fetch {source}: {reason}. {remedy}"
            ) from error
        digest = sha256(temporary)
        if checksum and digest != checksum:
            raise DmimlError(f"{source} is damaged or has changed: its SHA-256 is not the known one. {remedy}")
        with temporary.open("rb") as stream:
            if re.match(rb"(?i)\s*<(!doctype html|html)", stream.read(256)):
                raise _Absent(f"{source} is a web page, not a data file. {remedy}")
        if path.suffix == ".zip" and not zipfile.is_zipfile(temporary):
            raise DmimlError(f"{source} is not a complete zip file. {remedy}")
        if not checksum:
            with replacing(_record(path)) as record:
                record.write_text(digest)
    return path


def _cause(error: BaseException) -> str:
    """The innermost reason, without the layers that the HTTP libraries wrap around it."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(error)


def _transfer(source: str, target: Path) -> None:
    if not is_url(source):
        shutil.copyfile(Path(source.removeprefix("file://")).expanduser(), target)
        return
    import pooch
    from tqdm import tqdm

    class Progress(tqdm):
        """pooch reports the announced size and each block here, which is the place to stop an endless download."""

        def update(self, n: Any = 1) -> None:
            check_limit(source, "bytes", max(self.total or 0, target.stat().st_size))
            super().update(n)

        def __bool__(self) -> bool:
            return True

    with Progress(total=0, unit="B", unit_scale=True, leave=False, disable=not sys.stderr.isatty()) as bar:
        pooch.HTTPDownloader(progressbar=bar, chunk_size=2**16, timeout=_TIMEOUT)(source, str(target), None)
