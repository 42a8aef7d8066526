"""A table as Markdown, CSV and HTML, and a set of tables as files."""

from __future__ import annotations

import html
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from dmiml.files import replacing, write_csv
from dmiml.report.latex import latex_document, to_latex
from dmiml.report.table import Cell, Number, Table, is_bold, printable

# An underscore inside a word starts no emphasis, so names such as a_b stay readable in the source.
_MARKUP = re.compile(r"[\\`*\[\]<>|$&~#]|(?<![^\W_])_|_(?![^\W_])")


def to_markdown(table: Table) -> str:
    def text(cell: Cell) -> str:
        escaped = _MARKUP.sub(r"\\\g<0>", printable(cell))
        return f"**{escaped}**" if is_bold(cell) else escaped

    rule = ["--:" if numeric else "---" for numeric in table.numeric]
    lines = [f"| {' | '.join(map(text, row))} |" for row in (table.header, rule, *table.rows)]
    return "\n\n".join([text(table.caption), "\n".join(lines), *map(text, table.notes)]) + "\n"


def to_csv(table: Table) -> str:
    """Numbers alone, to six digits. A column with deviations becomes two, and n/a is blank."""
    paired = [any(isinstance(c, Number) and c.std is not None for c in column) for column in zip(*table.rows)]

    def values(row: Sequence[Cell]) -> Iterator[object]:
        for cell, pair in zip(row, paired):
            parts = cell[:2] if isinstance(cell, Number) else (cell, None)
            yield from (float(f"{part:.6g}") if isinstance(part, float) else part for part in parts[: 1 + pair])

    header = [name for title, pair in zip(table.header, paired) for name in (title, f"{title} std")[: 1 + pair]]
    file = io.StringIO()
    write_csv(file, header, (list(values(row)) for row in table.rows))
    return file.getvalue()


def to_html(table: Table) -> str:
    sides = [" class=number" if numeric else "" for numeric in table.numeric]

    def line(row: Sequence[Cell], headings: int) -> str:
        cells = []
        for at, cell in enumerate(row):
            tag, text = "th" if at < headings else "td", html.escape(printable(cell))
            text = f"<span>{text}</span>" if tag == "th" else f"<b>{text}</b>" if is_bold(cell) else text
            cells.append(f"<{tag}{sides[at]}>{text}</{tag}>")
        return f"<tr>{''.join(cells)}</tr>"

    body = "\n".join(line(row, table.keys) for row in table.rows)
    return (
        f'<figure id="{table.name}"><figcaption>{html.escape(table.caption)}</figcaption>'
        f"<div class=scroll tabindex=0><table><thead>{line(table.header, len(sides))}</thead>\n"
        f"<tbody>{body}</tbody></table></div>"
        f"{''.join(f'<p class=note>{html.escape(note)}</p>' for note in table.notes)}</figure>\n"
    )


def table_files(tables: Sequence[Table]) -> dict[str, bytes]:
    """Each table in three formats, and a LaTeX document that includes them all."""
    renderers = {"md": to_markdown, "csv": to_csv, "tex": to_latex}
    texts = {f"{table.name}.{ending}": render(table) for table in tables for ending, render in renderers.items()}
    texts["all.tex"] = latex_document({name: text for name, text in texts.items() if name.endswith(".tex")})
    return {f"tables/{name}": text.encode() for name, text in texts.items()}


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """All are complete before the first is renamed, so a full disk leaves no mixture of old and new."""
    with ExitStack() as staged:
        for name, content in files.items():
            staged.enter_context(replacing(folder / name)).write_bytes(content)
