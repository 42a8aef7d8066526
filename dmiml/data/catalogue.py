"""The data sets that dmiml knows by name."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

MULAN_URL = (
    "https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label"
)
KEEL_URL = "https://sci2s.ugr.es/keel/dataset/data/multilabel"
KEEL = ("emotions", "enron", "medical", "scene", "yeast")
BUILT_IN = {"digits": "Handwritten digits", "synthetic": "Generated"}


@cache
def checksums() -> dict[str, str]:
    """The SHA-256 of each of Mulan's files, by its path in the repository."""
    lines = Path(__file__).with_name("mulan.sha256").read_text("ascii").splitlines()
    return {path: digest for digest, path in map(str.split, lines)}


@dataclass(frozen=True)
class Entry:
    name: str
    domain: str
    stem: str = ""  # of its files, where that is not the name
    ending: str = ""

    def _path(self, part: str) -> str:
        return f"{self.name}/{self.stem or self.name}{part}"

    @property
    def xml(self) -> str:
        return self._path(".xml")

    @property
    def split(self) -> list[str]:
        """Its own train and test files, if it has them."""
        paths = [self._path(f"-{part}{self.ending}.arff") for part in ("train", "test")]
        return paths if paths[0] in checksums() else []

    @property
    def whole(self) -> list[str]:
        """The file with all rows, or else the two that hold them."""
        path = self._path(f"{self.ending}.arff")
        return [path] if path in checksums() else self.split


MULAN = {
    entry.name: entry
    for entry in (
        Entry("bibtex", "Text categorization"),
        Entry("birds", "Audio"),
        Entry("cal500", "Music"),
        Entry("corel5k", "Image annotation", "Corel5k", "-sparse"),
        Entry("delicious", "Text categorization"),
        Entry("emotions", "Music"),
        Entry("enron", "Text categorization"),
        Entry("flags", "Images"),
        Entry("foodtruck", "Recommendation"),
        Entry("genbase", "Bioinformatics"),
        Entry("medical", "Healthcare"),
        Entry("scene", "Semantic scene analysis"),
        Entry("tmc2007", "Text categorization", "tmc2007-500"),
        Entry("yeast", "Bioinformatics"),
    )
}
DOMAINS = {name: entry.domain for name, entry in MULAN.items()} | BUILT_IN
