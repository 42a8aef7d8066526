"""Finished jobs on disk, a file per key. Any number of processes may share the folder."""

from __future__ import annotations

import hashlib
import json
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from dmiml.experiment.jobs import Result
from dmiml.files import data_home, replacing
from dmiml.metrics import METRICS
from dmiml.selectors.ranking import Ranking


class Store:
    """A file holds a checksum, a line of JSON and then the scores' bytes. A damaged one counts as absent."""

    def __init__(self, spare: Path | None = None) -> None:
        """`spare` takes the results if the cache folder cannot be written."""
        self.folders = [data_home() / "jobs", *([spare] if spare else [])]
        self.target: Path | None = None

    def open_for_writing(self) -> None:
        for folder in self.folders:
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                with tempfile.TemporaryFile(dir=folder):
                    self.target = folder
                    return

    def get(self, key: str) -> Result | None:
        for folder in self.folders:
            with suppress(OSError):
                content = (folder / key[:2] / key).read_bytes()
                if content[:32] == _checksum(key, content[32:]):
                    header, _, scores = content[32:].partition(b"\n")
                    fields = json.loads(header)
                    fields["ranking"] = fields["ranking"] and Ranking(**fields["ranking"])
                    return Result(**fields, scores=np.frombuffer(scores).reshape(-1, len(METRICS)) if scores else None)
        return None

    def put(self, key: str, result: Result) -> None:
        if self.target and not result.failure:
            fields = vars(result) | {"ranking": result.ranking and vars(result.ranking)}
            scores = result.scores
            del fields["scores"]
            body = json.dumps(fields, default=str).encode() + b"\n" + (b"" if scores is None else scores.tobytes())
            with replacing(self.target / key[:2] / key) as temporary:
                temporary.write_bytes(_checksum(key, body) + body)


def _checksum(key: str, body: bytes) -> bytes:
    return hashlib.sha256(key.encode() + body).digest()
