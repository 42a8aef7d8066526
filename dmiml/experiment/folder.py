"""The run folder: writing it without losing another study, and reading it. docs/run-folder.md has the format."""

from __future__ import annotations

import csv
import json
import logging
import tempfile
import zipfile
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from dmiml.errors import DmimlError
from dmiml.experiment.run import BASELINE, Outcome, Pick, Point, Run, Stability, Timing
from dmiml.experiment.settings import Settings
from dmiml.files import plain_text, replacing, write_csv

FORMAT = 1
_TABLES = {
    "curves.csv": Point._fields,
    "summary.csv": Point._fields,
    "rankings.csv": Pick._fields,
    "stability.csv": Stability._fields,
    "timings.csv": Timing._fields,
}
_ARRAYS = [field.name for field in fields(Outcome) if field.name != "not_applicable"]


def check_folder(folder: Path, record: dict[str, Any], overwrite: bool) -> None:
    """Refuse, before any work, a folder that cannot be written or whose results this study would lose."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise DmimlError(f"cannot write to {folder}: {error.strerror}. Choose another --out.") from error
    if not overwrite and (reason := _what_would_be_lost(folder, record)):
        raise DmimlError(f"{folder} holds {reason}. Choose another --out, or replace it with --overwrite.")


def _what_would_be_lost(folder: Path, new: dict[str, Any]) -> str | None:
    if not (folder / "run.json").exists():
        return next(
            (f"a {name} of unknown origin" for name in (*_TABLES, "folds.npz") if (folder / name).exists()), None
        )
    try:
        old = _read_record(folder)
    except DmimlError:
        return "a run.json that this version cannot read"
    for name in (field.name for field in fields(Settings)):
        if old["settings"].get(name) != new["settings"][name]:
            return f"a study with {name.replace('_', '-')} = {old['settings'].get(name)}"
    for name, facts in old["datasets"].items():
        if name not in new["datasets"]:
            return f"results for {name}, which this study leaves out"
        if any(facts[fact] != new["datasets"][name][fact] for fact in ("checksum", "test_rows")):
            return f"results for other data called {name}"
    return next(
        (f"results for {m}, which this study leaves out" for m in old["methods"] if m not in new["methods"]), None
    )


def write_run(run: Run, folder: Path, overwrite: bool = False) -> None:
    from filelock import FileLock

    skipped = [{"dataset": d, "method": m, "reason": o.not_applicable} for (d, m), o in run.outcomes.items()]
    record = run.record | {"not_applicable": [entry for entry in skipped if entry["reason"]]}
    rows = (run.curve_points(), run.summary_points(), run.picks(), run.stabilities(), run.job_timings)
    arrays = {
        f"{prefix}/{name}": getattr(run.outcomes[key], name)
        for key, prefix in _prefixes(record).items()
        for name in _ARRAYS
        if getattr(run.outcomes[key], name).size
    }
    check_folder(folder, record, overwrite=True)
    # Every file is complete before the first is renamed, so a full disk leaves the old run whole.
    with FileLock(folder / ".lock"), ExitStack() as staged:
        check_folder(folder, record, overwrite)  # another process may have finished first
        if not overwrite and (folder / "run.json").exists():
            for method, version in _read_record(folder)["methods"].items():
                if version != record["methods"][method]:
                    logging.getLogger("dmiml").warning("%s has changed, so its results in %s are new.", method, folder)
        for (name, header), table in zip(_TABLES.items(), rows):
            with staged.enter_context(replacing(folder / name)).open("w", encoding="utf-8", newline="") as file:
                write_csv(file, header, table)
        np.savez(staged.enter_context(replacing(folder / "folds.npz")), allow_pickle=False, **arrays)
        # Staged last and so renamed first: after a kill between two renames, the same command still owns the folder.
        text = json.dumps(record, indent=1, ensure_ascii=False)
        staged.enter_context(replacing(folder / "run.json")).write_text(text + "\n", encoding="utf-8")


def read_run(folder: str | Path) -> Run:
    """Open the folder that `evaluate` wrote."""
    folder = Path(folder)
    record = _read_record(folder)
    try:
        reasons = {(entry["dataset"], entry["method"]): entry["reason"] for entry in record.pop("not_applicable")}
        outcomes = {}
        with np.load(folder / "folds.npz") as arrays:
            for key, prefix in _prefixes(record).items():
                names = [
                    name
                    for name in _ARRAYS
                    if f"{prefix}/{name}" in arrays or (name == "scores" and key not in reasons)
                ]
                outcomes[key] = Outcome(**{n: arrays[f"{prefix}/{n}"] for n in names}, not_applicable=reasons.get(key))
        with (folder / "timings.csv").open(encoding="utf-8", newline="") as file:
            timings = [
                Timing(plain_text(d), plain_text(m), job, int(r) if r else None, int(f) if f else None, float(seconds))
                for d, m, job, r, f, seconds in list(csv.reader(file))[1:]
            ]
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise DmimlError(f"the run in {folder} is damaged ({error}). Run its evaluate command again.") from error
    return Run(record, outcomes, timings)


def _read_record(folder: Path) -> dict[str, Any]:
    path = folder / "run.json"
    if not path.is_file():
        raise DmimlError(f"{folder} has no run.json. Name a folder that `dmiml evaluate` wrote.")
    try:
        record = json.loads(path.read_text(encoding="utf-8"))
        newer = record["format"] > FORMAT
        if not newer and not record.keys() >= {"settings", "datasets", "methods", "metrics"}:
            raise ValueError("a part is missing")
    except (ValueError, KeyError, TypeError) as error:
        raise DmimlError(f"{path} is damaged ({error}). Run its evaluate command again, with --overwrite.") from error
    if newer:
        raise DmimlError(f"{path} has format {record['format']}, and this dmiml reads up to {FORMAT}. Upgrade it.")
    return record


def _prefixes(record: dict[str, Any]) -> dict[tuple[str, str], str]:
    """Arrays are named by position, because names of data sets and methods may hold any character."""
    methods = [*record["methods"], BASELINE]
    return {(d, m): f"{i}/{j}" for i, d in enumerate(record["datasets"]) for j, m in enumerate(methods)}
