import csv
import html
import io
import re
import subprocess

import pytest

from dmiml.errors import DmimlError
from dmiml.files import plain_text
from dmiml.report import summaries
from dmiml.report.console import summary_table
from dmiml.report.formats import table_files, to_csv, to_html, to_markdown, write_files
from dmiml.report.latex import to_latex
from dmiml.report.table import Number, Table, mark_best
from dmiml.report.views import summarized
from tests.report.helpers import AWKWARD, compile_latex, made_up, named, program

SMALL = Table("t", "Caption.", ["Name", "x"], [["a", Number(0.12345678, 0.01, bold=True)], ["b", Number(None)]], ["N."])
NAMES = Table("names", AWKWARD[2], ["Name", "x"], [[name, Number(-1.0)] for name in AWKWARD], [AWKWARD[3]])


def test_one_table_in_every_format():
    assert to_markdown(SMALL) == (
        "Caption.\n\n| Name | x |\n| --- | --: |\n| a | **0.1235 (0.0100)** |\n| b | n/a |\n\nN.\n"
    )
    assert to_csv(SMALL) == "Name,x,x std\na,0.123457,0.01\nb,,\n"
    assert "\\midrule\na & \\textbf{0.1235 (0.0100)} \\\\\nb & n/a \\\\\n\\bottomrule" in to_latex(SMALL)
    assert "<b>0.1235 (0.0100)</b>" in to_html(SMALL)


def test_all_that_print_as_the_best_are_bold():
    numbers = [Number(0.50001), Number(None), Number(0.49999), Number(0.2), Number(float("nan"))]
    assert [n.bold for n in mark_best(numbers, highest=True)] == [True, False, True, False, False]
    assert [n.bold for n in mark_best(numbers, highest=False)] == [False, False, False, True, False]
    assert not mark_best([Number(None)], highest=True)[0].bold


def test_names_stay_text_in_csv_html_and_markdown():
    cells = [row[0] for row in csv.reader(io.StringIO(to_csv(NAMES)))][1:]
    assert cells[0] == "'=SUM(A1)"
    assert list(map(plain_text, cells)) == AWKWARD
    assert list(map(html.unescape, re.findall(r"<tr><th><span>([^<]*)</span></th><td", to_html(NAMES)))) == AWKWARD
    for escaped in (r"\<b\>", r"a_b \& 5%", r"\$x\$", r"\_hidden", r"\[x\]\|\*y\*\\"):
        assert f"| {escaped} |" in to_markdown(NAMES)


def test_latex_compiles_with_any_name_and_size(tmp_path):
    foreign = Table("foreign", "Other scripts.", ["Name", "x"], [["数据 Жук\nλ ~^#{}", 1]])
    large = summaries.scores_table(made_up(named(14), named(45, "path/to/my_method.py:rank")), "hamming_loss")
    write_files(tmp_path, table_files([NAMES, foreign, large]))
    compile_latex(tmp_path / "tables")
    text = subprocess.check_output([program("pdftotext"), "all.pdf", "-"], cwd=tmp_path / "tables", text=True)
    for shown in ("=SUM(A1)", "<b>", "& 5%", "$x$", "</script>", "--x", "[U+6570]"):
        assert shown in text
    assert to_latex(large).count("all-features") > 1
    assert len(re.findall(r"\d\.\d{4} \(", to_latex(large))) == 14 * 46


def test_scores_follow_the_summary_and_the_direction():
    run = made_up(["d"], ["a", "b", "c"], skipped=[("d", "c")])
    for at in ("full", "mean", 3):
        for metric, pick in (("subset_accuracy", max), ("hamming_loss", min)):
            table = summaries.scores_table(summarized(run, at), metric)
            cells, expected = dict(table.rows), run.summarize(at).query("metric == @metric").set_index("method")
            assert cells["a"][:2] == pytest.approx(tuple(expected.loc["a", ["mean", "std"]]))
            assert [m for m in cells if cells[m].bold] == [pick("ab", key=expected["mean"].get)]
            assert (str(cells["c"]), table.notes) == ("n/a", ["n/a: c on d: no reason."])


def test_most_chosen_features_go_by_folds_and_then_by_place():
    run = made_up(["d"], ["a"], n_features=2, folds=2)
    run.outcomes["d", "a"].rankings[:] = [[12, 9], [10, 9], [11, 9], [10, 12]]
    assert summaries.features_table(run, "d").rows == [["a", "f0 (75%), f1 (50%), f3 (50%), f2 (25%)"]]


def test_with_auto_only_the_kept_features_count():
    run = made_up(["d"], ["a"], n_features="auto:2", folds=2, repeats=1)
    run.outcomes["d", "a"].rankings[:], run.outcomes["d", "a"].chosen[:] = [[9, 10], [9, 11]], [[1, 2]]
    assert summaries.features_table(run, "d").rows == [["a", "f0 (100%), f2 (50%)"]]


def test_the_console_table_turns_when_it_is_too_wide():
    run = made_up(["d"], ["a", "b"], means=[[0.25, 0.5]], repeats=1)
    wide, narrow = (summary_table(run, ["hamming_loss"], width).splitlines() for width in (200, 30))
    assert wide[2].split()[:4] == ["hamming_loss", "d", "0.2500*", "0.5000"]
    assert [line.split() for line in narrow[2:4]] == [["a", "0.2500*"], ["b", "0.5000"]]


def test_a_failed_write_changes_nothing(tmp_path):
    (tmp_path / "old").write_text("old")
    (tmp_path / "blocked").touch()
    with pytest.raises(DmimlError, match="cannot write"):
        write_files(tmp_path, {"old": b"new", "blocked/file": b""})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "old", "blocked": ""}
