"""One selection as plain text."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from dmiml.report.console import aligned

if TYPE_CHECKING:
    from dmiml.data import Dataset
    from dmiml.experiment.selection import Selection, Validation

_BAR_WIDTH = 40


def selection_table(data: Dataset, method: str, chosen: Selection) -> str:
    ranking, size = chosen.ranking, len(chosen.kept)
    notes = ranking.notes[:size]
    columns: dict[str, list[Any]] = {
        "rank": list(range(1, size + 1)),
        "index": chosen.kept,
        "name": [data.feature_names[index] for index in chosen.kept],
        "score": ["" if math.isnan(score) else f"{round(score, 6) + 0:.6f}" for score in ranking.scores[:size]],
        "rows left": [note.get("rows_left", "") for note in notes],
        "helps": [
            ", ".join(f"{data.label_names[i]} {gain:.1%}" for i, gain in note.get("helps", ())) for note in notes
        ],
        "note": [_remarks(note, data) for note in notes],
    }
    columns = {name: cells for name, cells in columns.items() if any(cell != "" for cell in cells)}
    right = [at for at, name in enumerate(columns) if name in ("rank", "index", "score", "rows left")]
    lines = [f"{method} on {data.name}: {size} of {len(data.feature_names)} features", ""]
    lines.append(aligned([list(columns), *zip(*columns.values())], right))
    if "helps" in columns:
        lines += ["", "helps: the share of a label's variance that MLkNN newly predicts, in leave-one-out tests."]
    if chosen.validation:
        lines += ["", validation_table(chosen.validation)]
    return "\n".join(lines)


def _remarks(note: dict[str, Any], data: Dataset) -> str:
    remarks = [
        f"tie with {note['tied']} more" if "tied" in note else "",
        "constant" if "constant" in note else "",
        "started again from all rows" if "restarted" in note else "",
        f"works with {data.feature_names[note['partner']]}" if "partner" in note else "",
    ]
    return "; ".join(filter(None, remarks))


def validation_table(validation: Validation) -> str:
    """The curve behind `--n-features auto`: about twenty of its points, with the chosen and the best."""
    counts, means = validation.counts, validation.mean
    shown = {*counts[:10], *counts[9 :: max(len(counts) // 12, 1)], counts[-1], validation.best, validation.chosen}
    rows: list[list[Any]] = [["features", validation.metric, "std. error", "", ""]]
    for count, mean, error in zip(counts, means, validation.error):
        if count in shown:
            marks = [word for word, at in (("chosen", validation.chosen), ("best", validation.best)) if at == count]
            bar = "#" * round(_BAR_WIDTH * mean / (means.max() or 1))
            rows.append([count, f"{mean:.4f}", f"{error:.4f}", bar, ", ".join(marks)])
    verdict = f"{validation.chosen} is the smallest count within one standard error of the best in cross-validation."
    return f"{aligned(rows, right=(0, 1, 2))}\n\n{verdict}"
