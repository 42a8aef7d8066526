"""The report as one HTML file that needs no network. Tables are plain HTML, and page.js draws the curves."""

from __future__ import annotations

import base64
import json
import shlex
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple

import numpy as np

from dmiml.experiment.run import BASELINE, Run
from dmiml.metrics import METRICS
from dmiml.report import summaries
from dmiml.report.curves import Panel, score_panels
from dmiml.report.formats import to_html
from dmiml.report.styles import styles_for
from dmiml.report.table import Table

_COMMAND_WIDTH = 100
_FOLDED = {"t-tests": "Within each data set", "pairs": "Every pair of methods"}  # large tables, and their headings


class MetricPart(NamedTuple):
    metric: str
    scores: list[Table]
    tests: list[Table]
    diagram: bytes | None  # SVG


def page(run: Run, sources: Sequence[Run], parts: Sequence[MetricPart], general: Sequence[Table]) -> str:
    def per_metric(contents: Iterable[str]) -> str:
        return "".join(
            f'<div data-metric="{part.metric}"{" hidden" * (part is not parts[0])}>{content}</div>'
            for part, content in zip(parts, contents)
        )

    def asset(name: str) -> str:
        return files("dmiml.report").joinpath(name).read_text(encoding="utf-8")

    styles = styles_for(run.methods)
    data = {
        "styles": [[method, styles[method]._asdict()] for method in [*run.methods, BASELINE]],
        "baseline": BASELINE,
        "panels": {part.metric: list(map(_plain, score_panels(run, part.metric))) for part in parts},
    }
    datasets, methods = (
        names[0] if len(names) == 1 else f"{len(names)} {plural}"
        for names, plural in ((run.datasets, "data sets"), (run.methods, "methods"))
    )
    return Template(asset("page.html")).substitute(
        title=escape(f"{methods} on {datasets}"),
        study=escape(f"{summaries.describe_study(run)}, under the {run.settings['protocol']} protocol."),
        caveats="".join(f"<p class=caveat>{escape(text)}</p>" for text in summaries.caveats(run)),
        metrics="".join(f'<option value="{part.metric}">{METRICS[part.metric].title}</option>' for part in parts),
        scores=per_metric("".join(map(to_html, part.scores)) for part in parts),
        statistics=per_metric(map(_statistics, parts)),
        features="".join(
            _folded(dataset, to_html(summaries.features_table(run, dataset)), len(run.datasets) == 1)
            for dataset in run.datasets
        ),
        general="".join(map(to_html, general)),
        settings="".join(map(_provenance, sources)),
        # With no "<" in it, no name can end the script element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        style=asset("page.css"),
        script=asset("page.js"),
    )


def evaluate_command(run: Run) -> str:
    """The command that repeats a run, for a POSIX shell."""
    lines = ["dmiml evaluate"]
    for name, value in run.settings.items():
        option = "-k" if name == "k" else f"--{name.replace('_', '-')}"
        for item in value if isinstance(value, list) else [value]:
            words = shlex.join([option] if item is True else [option, str(item)])
            if len(lines[-1]) + len(words) > _COMMAND_WIDTH:
                lines.append(" ")
            lines[-1] += f" {words}"
    return " \\\n".join(lines)


def _statistics(part: MetricPart) -> str:
    if not part.tests:
        return "<p>There is one method, and so nothing to compare.</p>"
    blocks = []
    if part.diagram:
        source = f"data:image/svg+xml;base64,{base64.b64encode(part.diagram).decode()}"
        blocks.append(f'<div class=scroll><img alt="Critical-difference diagram" src="{source}"></div>')
    for table in part.tests:
        heading = _FOLDED.get(table.name.removesuffix(f"-{part.metric}"))
        blocks.append(_folded(heading, to_html(table), False) if heading else to_html(table))
    return "".join(blocks)


def _folded(title: str, content: str, is_open: bool) -> str:
    return f"<details{' open' * is_open}><summary>{escape(title)}</summary>{content}</details>"


def _provenance(run: Run) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in run.record.get("versions", {}).items())
    checksums = ", ".join(f"{name} {facts['checksum'][:12]}" for name, facts in run.record["datasets"].items())
    return (
        f"<pre><code>{escape(evaluate_command(run))}</code></pre>"
        f"<p class=note>Versions: {escape(versions)}.</p><p class=note>Data checksums: {escape(checksums)}.</p>"
    )


def _plain(panel: Panel) -> dict[str, Any]:
    def short(values: np.ndarray | None) -> list[float] | None:
        return None if values is None else [round(value, 4) for value in values.tolist()]

    lines = [{"method": line.method, "mean": short(line.mean), "std": short(line.std)} for line in panel.lines]
    counts = panel.lines[0].counts if lines else []
    return {"title": panel.title, "counts": counts, "lines": lines, "baseline": panel.baseline}
