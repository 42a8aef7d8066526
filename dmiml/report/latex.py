"""A table as LaTeX, for the packages booktabs and graphicx."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from itertools import product

from dmiml.report.table import Cell, Number, Table, is_bold, printable

# What a page holds. A larger table goes on in further floats.
MOST_ROWS, MOST_CHARACTERS = 40, 135

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # after a line break, they would be its arguments
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}"}
)


def escape(cell: Cell) -> str:
    if isinstance(cell, Number):
        text = re.sub(r"^-", "$-$", str(cell))
        return rf"\textbf{{{text}}}" if is_bold(cell) else text
    text = unicodedata.normalize("NFC", printable(cell)).translate(_ESCAPES)
    return re.sub(r"([-,'])(?=\1)", r"\1{}", text)  # two in a row would become a dash or a quotation mark


def to_latex(table: Table) -> str:
    height = math.ceil(len(table.rows) / math.ceil(len(table.rows) / MOST_ROWS))
    parts = list(product(_column_groups(table), range(0, len(table.rows), height)))
    numeric, lines = table.numeric, []
    for part, (columns, top) in enumerate(parts):
        rows = (table.header, *table.rows[top : top + height])
        header, *body = (" & ".join(escape(row[at]) for at in columns) + r" \\" for row in rows)
        lines += [
            r"\begin{table}[htbp]\centering\small",
            r"\addtocounter{table}{-1}\caption[]{Continued.}"
            if part
            else rf"\caption{{{escape(table.caption)}}}\label{{tab:{table.name}}}",
            r"\smallskip\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{''.join('r' if numeric[at] else 'l' for at in columns)}}}",
            *(r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}}"),
        ]
        if part == len(parts) - 1 and table.notes:
            lines.append(rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {escape(' '.join(table.notes))}}}")
        lines.append(r"\end{table}")
    return "\n".join(lines) + "\n"


def latex_document(files: Mapping[str, str]) -> str:
    """It inputs these files. A character that pdfLaTeX lacks prints as its code, and does not stop the run."""
    unusual = sorted({character for text in files.values() for character in text if not character.isascii()})
    lines = [
        r"\documentclass{article}",
        r"\usepackage[T1]{fontenc}",
        r"\usepackage[a4paper,margin=2cm]{geometry}",
        r"\usepackage{booktabs,graphicx}",
        r"\newcommand\spare[2]{\ifcsname u8:\detokenize{#1}\endcsname\else\DeclareUnicodeCharacter{#2}{[U+#2]}\fi}",
        r"\ifdefined\DeclareUnicodeCharacter",
        *(rf"\spare{{{character}}}{{{ord(character):04X}}}" for character in unusual),
        r"\fi",
        r"\begin{document}",
        *(rf"\input{{{name}}}\clearpage" for name in files),
        r"\end{document}",
    ]
    return "\n".join(lines) + "\n"


def _column_groups(table: Table) -> Iterator[list[int]]:
    """Groups of about equal size, each with the key columns."""
    widths = [max(len(str(cell)) for cell in column) + 2 for column in zip(table.header, *table.rows)]
    room = max(MOST_CHARACTERS - sum(widths[: table.keys]), MOST_CHARACTERS // 2)
    others = range(table.keys, len(widths))
    size = math.ceil(len(others) / math.ceil(sum(widths[table.keys :]) / room))
    for start in range(0, len(others), size):
        yield [*range(table.keys), *others[start : start + size]]
