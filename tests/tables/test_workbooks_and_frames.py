from datetime import time
from pathlib import Path

import numpy as np
import openpyxl
import pandas
import polars
import pytest

from voxweigh.errors import InputError
from voxweigh.tables import Tabular, read_table
from voxweigh.trials.selections import read_sources


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_the_sheet_with_the_columns_is_read_as_it_is_shown(tmp_path):
    rows = [["Formants"], [], [None, "Name", "score"], [None, "Zoë", 1.5], [None, 7.0, "x\ny"]]
    path = workbook(
        tmp_path / "t.xlsx", about=[["Read me"]], empty=[], data=rows, hidden=[["name", "score"]]
    )
    table = read_table(path, ["name", "score"])
    assert table.column("name") == ["Zoë", "7"] and table.column("score")[0] == "1.5"
    with pytest.raises(InputError, match="row 5: score is 'x y'"):
        table.numbers("score")


def test_times_that_a_spreadsheet_took_for_hours_are_refused(tmp_path):
    def spans(start, end):
        path = workbook(tmp_path / "t.xlsx", a=[["path", "start", "end"], ["a.wav", start, end]])
        return read_sources(read_table(path, ["path"]))[0][0].spans()

    assert spans(time(0, 1, 5), time(0, 2, 0)) == spans(65, "1.2E+02") == [(65, 120)]
    with pytest.raises(InputError, match="row 2: the time 00:30:00 may have been typed as minutes"):
        spans(time(0, 5), time(0, 30))
    with pytest.raises(InputError, match="the start is '#REF!'"):
        spans("#REF!", 30)


def test_a_workbook_that_leaves_a_doubt_is_refused(tmp_path):
    rows = [["name"], [12345678901234567890]]
    with pytest.raises(InputError, match="the sheets 'a', 'b' all have"):
        read_table(workbook(tmp_path / "t.xlsx", a=rows, b=rows), ["name"])
    path = workbook(tmp_path / "t.xlsx", a=rows)
    with pytest.raises(InputError, match="needs a column named score"):
        read_table(path, ["score"])
    with pytest.raises(InputError, match="has rounded the name"):
        read_table(path, ["name"]).names("name")
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        read_table(path, ["name"])


@pytest.mark.parametrize("kind", [dict, pandas.DataFrame, polars.DataFrame])
def test_a_frame_reads_as_its_file_would(kind):
    cells = {"Name": ["Zoë", None, "Bo"], "f2": [1.534, 987.0, None], "n": np.array([1, 2, 3]) / 7}
    cells["known"] = [["a.wav", "b.wav"], ["c.wav"], []]
    table = read_table(kind(cells), ["name"])
    assert table.column("name") == ["Zoë", "", "Bo"]
    np.testing.assert_array_equal(table.numbers("f2"), [1.534, 987, np.nan])
    np.testing.assert_array_equal(table.numbers("n"), cells["n"])
    assert table.resolve_many(table.column("known")[0]) == [Path("a.wav"), Path("b.wav")]
    with pytest.raises(InputError, match="<table>, row 0: name is 'Zoë'"):
        table.numbers("name")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"a": [1], "b": [1, 2]}, "columns of 1 and of 2 rows"),
        ({"a": "x.wav"}, "'a' must be a list"),
        ({"a": []}, "no rows"),
        ({"b": [1]}, "needs a column named a"),
        ([1, 2], "dict of columns, not list"),
    ],
)
def test_what_is_no_table_is_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        read_table(given, ["a"])


def test_a_result_becomes_either_kind_of_frame_and_shows_names_as_text():
    class Result(Tabular):
        def columns(self):
            return {"name": ["<b>"] * 30, "log10_lr": np.arange(30) / 4}

    assert Result().to_frame()["log10_lr"].tolist()[3] == 0.75
    assert Result().to_frame("polars").shape == (30, 2)
    shown = Result()._repr_html_()
    assert shown.count("&lt;b&gt;") == 20 and "<b>" not in shown and "of 30 rows" in shown
