"""Delimited text, workbooks, Parquet, MATLAB and LIBSVM."""

import re
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import io, sparse
from sklearn.datasets import dump_svmlight_file

from dmiml.data import load_dataset
from tests.data.helpers import assert_canonical, cells, content, dense, refusal, zipped

CLEAN = "größe,mass,soil,hot,wet\n0.5,2718.25,clay,1,0\n-1.25,,löss,0,1\n3,12,clay,1,1\n"
ROWS = [[0.5, 2718.25, "clay"], [-1.25, None, "löss"], [3, 12, "clay"]]
Y = [[1, 0], [0, 1], [1, 1]]
EXPECTED = ("größe", "mass", "soil"), ("hot", "wet"), ROWS, Y
GRID = [[*EXPECTED[0], *EXPECTED[1]], *(x + y for x, y in zip(ROWS, Y))]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        GERMAN,
        "sep=;\n" + GERMAN.replace("2718", "2.718"),
        GERMAN.replace(";", "\t").replace("2718", "2\xa0718"),
        CLEAN.replace(",", "|"),
        CLEAN.replace("2718.25", '"2,718.25"').replace("-", "−"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", " , ").replace("\n", " \n"),
        CLEAN.replace("\n", ",,\n\n,,,,,,\n"),
        "Field survey, spring\n\nBy: A. N.,,,,\n" + CLEAN,
        CLEAN.replace("ö", "o\u0308"),
        CLEAN.replace(",,", ",N/A,"),
        CLEAN.replace("1,0\n", "TRUE,no\n").replace("0,1\n", "False,Yes\n").replace("1,1\n", "true,yes\n"),
        CLEAN.replace("1,0\n", "+1,0.0\n").replace("0,1\n", "-1,1.0\n"),
        "".join(f"{index},{line}\n" for index, line in zip(["", 0, 1, 2], CLEAN.splitlines())),
    ],
)
def test_tables_as_people_save_them(save, text):
    assert content(load_dataset(save("toy.csv", text), labels=" HOT, Wet")) == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("12", "12 kg"), "line 4: column 'mass' holds numbers, but '12 kg'"),
        (CLEAN.replace("12", "#DIV/0!"), "line 4: column 'mass' holds numbers"),
        (CLEAN.replace("12", "1_2"), "'1_2'"),
        (CLEAN.replace("12", '"1,200"'), "--decimal"),
        (CLEAN.replace("12", "$12").replace("2718", "$2718"), "line 2: column 'mass'"),
        (GERMAN.replace("12", "1.5"), "line 4: column 'mass' holds numbers, but '1.5'"),
        ("u;hot;wet\n1.200;1;0\n7;0;1\n", "line 2: '1.200' may hold"),
        (CLEAN.replace("12", "inf"), "line 4: column 'mass' holds an infinite"),
        (CLEAN.replace("0,1\n", ",1\n"), "line 3: label 'hot' is missing"),
        (CLEAN.replace("0,1\n", "NA,1\n"), "line 3: label 'hot' is missing"),
        (CLEAN.replace("0,1\n", "maybe,1\n"), "line 3: label 'hot' is not binary: it holds 'maybe'"),
        (CLEAN.replace("1,1\n", "-1,1\n"), "line 4: label 'hot' is not binary: it holds '-1'"),
        (CLEAN + "4,5,cl", "line 5: expected 5 values, found 3"),
        (CLEAN + "4,5,5,clay,1,0", "line 5: expected 5 values, found 6"),
        (CLEAN + '4,5,"clay,1,0\n', "line 5: unexpected end of data"),
        (CLEAN.replace("mass", ""), "column 2 holds '2718.25' but has no name"),
        (CLEAN.replace("mass", "soil "), "more than one column named 'soil'"),
        (CLEAN.partition("\n")[2], "--header-row 0"),
        (CLEAN.partition("\n")[0], "no rows"),
        ("\n", "is empty"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_doubtful_tables_are_refused(save, text, cause):
    assert cause in refusal(save("toy.csv", text), labels="last:2")


def test_the_remedies_work(save):
    path = save("toy.csv", "u;hot\n1.200;1\n7;0\n")
    assert cells(load_dataset(path, labels="hot", decimal=",")) == [[1200], [7]]
    assert cells(load_dataset(path, labels="hot", decimal=".")) == [[1.2], [7]]
    path = save("toy.csv", "zip,u,hot\n01,1,1\n1,2,0\n9b,3,0\n")
    assert cells(load_dataset(path, labels="hot", nominal="zip")) == [["01", 1], ["1", 2], ["9b", 3]]
    assert cells(load_dataset(path, labels="hot", ignore="zip")) == [[1], [2], [3]]
    assert content(load_dataset(save("toy.csv", "a,b,c,d,e\n" + CLEAN), labels="hot,wet", header_row=2)) == EXPECTED
    bare = load_dataset(save("toy.txt", " 1.5  2 1\n3 4 0\n"), labels="last:1", header_row=0)
    assert content(bare) == (("column_1", "column_2"), ("column_3",), [[1.5, 2], [3, 4]], [[1], [0]])


def test_a_stray_cell_is_found_far_down(save):
    assert "line 33002:" in refusal(save("toy.csv", "u,hot\n" + "1,0\n" * 33_000 + "x,1\n"), labels="hot")


def test_text_that_may_be_a_slip_gets_a_notice(save, caplog):
    load_dataset(save("toy.csv", "soil,hot\nclay,0\nClay,1\nsand,0\n7,1\n"), labels="hot")
    assert "both 'clay', 'Clay'" in caplog.text
    assert "holds some numbers" in caplog.text


def workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_workbooks(tmp_path):
    path = workbook(
        tmp_path / "toy.xlsx", Notes=[["About"], ["this"]], Data=[["Title"], [], *([None, *r] for r in GRID)]
    )
    assert content(load_dataset(path, labels="last:2")) == EXPECTED
    workbook(path, Old=GRID[:3], New=GRID)
    assert "'Old', 'New'. Choose one with --sheet" in refusal(path, labels="last:2")
    assert content(load_dataset(path, labels="last:2", sheet="new")) == EXPECTED
    workbook(path, Data=[["=SUM(A1)", "hot"], [1.125, True], ["2,5", False]])
    assert content(load_dataset(path, labels="hot", decimal=",")) == (
        ("=SUM(A1)",),
        ("hot",),
        [[1.125], [2.5]],
        [[1], [0]],
    )
    workbook(path, Data=[["u", "hot"], [1, 1], ["=A2", 0]])
    assert "cell A3: the formula has no saved result" in refusal(path, labels="hot")


def test_formulas_give_their_saved_results(tmp_path, save):
    path = workbook(tmp_path / "toy.xlsx", Data=[["u", "hot"], [1, 1], ["=A2*7", 0], [2, 0], ['=""', 1]])
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    sheet = re.sub(rb"7</f><v ?(/>|></v>)", b"7</f><v>7</v>", members["xl/worksheets/sheet1.xml"])
    members["xl/worksheets/sheet1.xml"] = sheet.replace(b'r="A5"', b'r="A5" t="str"')
    assert cells(load_dataset(save("toy.xlsx", zipped(members)), labels="hot")) == [[1], [7], [2], [None]]


def test_parquet(tmp_path):
    frame = pd.DataFrame(GRID[1:], columns=GRID[0]).astype({"hot": bool})
    frame.to_parquet(path := tmp_path / "toy.parquet")
    assert content(load_dataset(path, labels="last:2")) == EXPECTED
    frame.iloc[:, :3].assign(kinds=[["hot"], ["wet"], ["wet", "hot"]]).to_parquet(path)
    assert content(load_dataset(path, tags="kinds")) == EXPECTED
    frame.iloc[:, :3].assign(kinds=[["hot"], [], None]).to_parquet(path)
    assert "row 3: the tags in 'kinds' are missing" in refusal(path, tags="kinds")


@pytest.mark.parametrize(
    ("name", "module", "extra"), [("a.xlsx", "openpyxl", "excel"), ("a.pq", "pyarrow.parquet", "parquet")]
)
def test_a_missing_extra_is_named(tmp_path, monkeypatch, name, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    assert f"dmiml[{extra}]" in refusal(workbook(tmp_path / name, Data=GRID))


@pytest.mark.parametrize("name", ["toy.xlsx", "toy.parquet", "toy.mat", "toy.zip", "toy.csv.gz", "toy.bz2", "toy.xls"])
def test_a_file_that_is_not_what_its_name_says(save, name):
    assert name in refusal(save(name, CLEAN * 9))


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("targets", [False, True])
def test_matlab(tmp_path, form, targets):
    random = np.random.default_rng(0)
    X, Y = random.integers(0, 3, (8, 4)) / 2, random.integers(0, 2, (8, 3))
    if targets:  # the test part is square, so only the convention tells its rows from its labels
        held = {
            "train_data": X[:5],
            "train_target": 2 * Y[:5].T - 1,
            "test_data": X[5:],
            "test_target": 2 * Y[5:].T - 1,
        }
    else:
        held = {"data_train": X[:5], "label_train": Y[:5], "data_test": X[5:], "label_test": Y[5:]}
    io.savemat(path := tmp_path / "toy.mat", {name: form(matrix) for name, matrix in held.items()})
    dataset = load_dataset(path, own_split=True)
    assert (cells(dataset), dataset.Y.tolist(), dataset.test_rows) == (X.tolist(), Y.tolist(), 3)
    assert sparse.issparse(dataset.X) == (form is sparse.csc_array)


@pytest.mark.parametrize(
    ("held", "cause"),
    [
        ({"A": np.eye(2)}, "holds 'A'. Name its matrices train_data"),
        ({"X": np.eye(2), "Y": np.eye(3)}, "X has 2 rows"),
        ({"X": np.eye(2), "Y": "text"}, "Y is not a matrix"),
        ({"X": np.eye(2) * 1j, "Y": np.eye(2)}, "complex"),
        ({"X": np.eye(2), "Y": [[1, 0], [np.nan, 1]]}, "row 2: label 'y1' is missing"),
    ],
)
def test_faulty_matlab(tmp_path, held, cause):
    io.savemat(path := tmp_path / "toy.mat", held)
    assert cause in refusal(path)


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_round_trip(tmp_path, zero_based):
    random = np.random.default_rng(1)
    X, Y = random.integers(-2, 3, (60, 7)) / 4, (random.random((60, 12)) < 0.15).astype(int)
    assert not Y.any(axis=1).all()
    dump_svmlight_file(X, Y, str(path := tmp_path / "toy_train"), multilabel=True, zero_based=zero_based, comment="c")
    dataset = load_dataset(path)
    assert_canonical(dataset.X)
    assert (cells(dataset), dataset.Y.tolist()) == (X.tolist(), Y.tolist())


def test_libsvm_test_file_takes_the_training_columns(save, caplog):
    dataset = load_dataset(save("a.svm", "1,2 1:1 3:2\n2 2:3\n"), test_file=save("b.svm", "2,7 0:9 2:4\n"))
    assert (dataset.feature_names, dataset.label_names) == (("x1", "x2", "x3"), ("y1", "y2"))
    assert (dense(dataset.X)[2].tolist(), dataset.Y[2].tolist()) == ([0, 4, 0], [0, 1])
    assert "'y7'" in caplog.text
    assert "a.svm, line 3:" in refusal(save("a.svm", "1 1:1\n\n2 2:x\n1 1:1\n"))
    assert "whole numbers" in refusal(save("a.svm", "0.5 1:1\n"))
