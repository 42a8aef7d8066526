"""The options that say how to read a file. `load_dataset` documents them."""

from dataclasses import dataclass, fields
from os import PathLike, fspath
from typing import Any

from dmiml.errors import SettingError


@dataclass
class Reading:
    labels: tuple[str, ...] = ()
    label_file: str | None = None
    tags: str | None = None
    tag_separator: str | None = None
    ignore: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    keep_identifiers: bool = False
    test_file: str | None = None
    test_label_file: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        # Values also come from config files and from Python, where nothing has checked them yet.
        for option in fields(self):
            value = getattr(self, option.name)
            setattr(self, option.name, option.default if value is None else _checked(option.name, value))
        if self.label_file and self.label_file.lower().endswith(".xml"):
            self.labels, self.label_file = (*self.labels, self.label_file), None
        if self.labels and self.tags:
            raise SettingError("--labels and --tags both say where the labels are. Give one of them.")
        if bool(self.test_label_file) != bool(self.label_file and self.test_file):
            raise SettingError(
                "--test-label-file is needed when, and only when, --label-file and --test-file are given."
            )


def _checked(name: str, value: Any) -> Any:
    if name in ("labels", "ignore", "nominal"):
        value = tuple(map(_path_as_text, value if isinstance(value, list | tuple) else [value]))
        valid, expected = all(isinstance(item, str) for item in value), "a name, a pattern or a list of them"
    elif name == "keep_identifiers":
        valid, expected = isinstance(value, bool), "true or false"
    elif name == "header_row":
        valid, expected = type(value) is int and value >= 0, "a line number, or 0 for no header"
    elif name == "decimal":
        valid, expected = value in (".", ","), "'.' or ','"
    else:
        value = _path_as_text(value)
        valid, expected = isinstance(value, str) and value != "", "text that is not empty"
    if not valid:
        raise SettingError(f"--{name.replace('_', '-')} must be {expected}, not {value!r}.")
    return value


def _path_as_text(value: Any) -> Any:
    return fspath(value) if isinstance(value, PathLike) else value
