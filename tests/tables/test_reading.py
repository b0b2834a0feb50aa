import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxweigh.errors import InputError
from voxweigh.tables import read_table, write_table

SAVED_AS = {
    "plain": "name,score\nZoë,1.5\nBo,-2\n".encode(),
    "semicolons and decimal commas": "name;score\nZoë;1,5\nBo;-2\n".encode(),
    "tabs in UTF-16": "name\tscore\r\nZoë\t1.5\r\nBo\t-2\r\n".encode("utf-16"),
    "Windows-1252": "name,score\r\nZoë,1.5\r\nBo,-2\r\n".encode("cp1252"),
    "a title, capitals and empty rows": "Results\n\n Name , SCORE\n,\nZoë,1.5\n\nBo,−2\n".encode(),
    "a title that names the columns": "# name and score\nname,score\nZoë,1.5\nBo,-2\n".encode(),
    "R's row names": '"","name","score"\n"1","Zoë",1.5\n"2","Bo",-2\n'.encode(),
    "aligned with spaces": "name  score \nZoë   1.5\nBo    -2 \n".encode(),
    "two files joined": "name,score\nZoë,1.5\n\ufeffName,Score\nBo,-2\n".encode("utf-8-sig"),
    "a comment, and cells kept as text": 'name,score\n# a, b\n="Zoë",1.5\nBo,-2\n'.encode(),
    "a byte-order mark and quotes": '"name","score"\n"Zoë","1,5"\n"Bo","-2"'.encode("utf-8-sig"),
}


@pytest.mark.parametrize("kind", SAVED_AS)
def test_tables_read_alike_however_they_were_saved(tmp_path, kind):
    (tmp_path / "t.csv").write_bytes(SAVED_AS[kind])
    table = read_table(tmp_path / "t.csv", ["name", "score"])
    assert table.column("name") == ["Zoë", "Bo"]
    np.testing.assert_array_equal(table.numbers("score"), [1.5, -2])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name;score\na;1,234\n", "decimals or thousands"),
        ("name,score\na,1,5\n", "line 2: has more cells"),
        ("name,score\na,inf\n", "line 2: score is too large"),
        ("name,points\na,1\n", "needs a column named score"),
        ("name,score,Score\na,1,2\n", "2 columns named"),
        ("name,score\n", "no rows"),
        ("", "is empty"),
        ("name,score\na,1e999\n", "finite"),
        ("name,score\na,1_0\n", "plain"),
        ("name;score\na;987\nb;1.534\n", "line 3: .* decimals or thousands"),
        ("name;score\na;0\nb;987\nc;1.534\n", "line 4: .* decimals or thousands"),
        ("name;score;s\na;1.534;0,2\n", "decimals or thousands"),
        ("name,score\na,1\nMean,1\n", "line 3: 'Mean' looks like a row of totals"),
        ("name,score\na,1\nscore,name\n2,b\n", "line 3: repeats the header in another order"),
        ('score,name\n1,"a\n2,b\n3,c\n', "stray quotation mark"),
        ('score\tname\n1\t"a\n2\tb"\n', "line 3: a quoted cell holds other rows"),
        ("name f0 score\na 100 1\nb 2\n", "line 3: has fewer cells"),
        ("name,score\n007,1\n7,2\n", "'7' may or may not be '007'"),
        ("name,score\n#a,1\na,2\n", "may or may not"),
        ("name,score\n1.23457E+11,1\n", "has rounded"),
        ("name,score\n\x81,1\n", "not plain text"),
        ("PK\3\4\0\0", "workbook as CSV"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text, "latin-1")
    with pytest.raises(InputError, match=cause):
        table = read_table(tmp_path / "t.csv", ["name", "score"])
        table.numbers("score"), table.names("name")


@pytest.mark.parametrize("cells", ["98.765 120.456 0", "1.534 12.345", "-12.345 150.25 100"])
def test_three_decimals_are_no_thousands(tmp_path, cells):
    (tmp_path / "t.csv").write_text("f0\n" + cells.replace(" ", "\n"))
    found = read_table(tmp_path / "t.csv", ["f0"]).numbers("f0")
    assert found.tolist() == [*map(float, cells.split())]


def test_missing_values_as_r_excel_and_praat_write_them(tmp_path):
    (tmp_path / "t.csv").write_text("who;f2\nNA;--undefined--\nNan;1 534,5\n#N/A;-\n?;NaN\n")
    table = read_table(tmp_path / "t.csv", ["who"])
    assert table.column("who") == ["", "Nan", "", ""] and table.written("who")[0] == "NA"
    np.testing.assert_array_equal(table.numbers("f2"), [np.nan, 1534.5, np.nan, np.nan])


def test_rows_keep_their_order_and_lines_up_to_the_limit(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\r\n" + "".join(f"{n},x\r\n\r\n" for n in range(30_000)))
    table = read_table(tmp_path / "t.csv", ["a"], 30_000)
    assert table.numbers("a").tolist() == [*range(30_000)] and table.lines[-1] == 60_000
    with pytest.raises(InputError, match="over 29,999 rows"):
        read_table(tmp_path / "t.csv", ["a"], 29_999)


def test_formulas_are_written_as_text(tmp_path):
    write_table(tmp_path / "t.csv", ["a", "b"], [["=cmd()", "-1.5"]])
    assert (tmp_path / "t.csv").read_text().splitlines()[1] == "'=cmd(),-1.5"


CELL = st.text('abÉ声=+@-,;"\n 1', min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.lists(CELL, min_size=2, max_size=2), min_size=1, max_size=5))
def test_what_is_written_reads_back(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    write_table(path, ["one", "two"], rows)
    assert read_table(path, ["one", "two"]).rows == rows


def test_one_name_spelled_several_ways_is_one_name(tmp_path):
    (tmp_path / "t.csv").write_text("who,n\nZo\u00eb B,1\nzoe\u0308\u00a0b.,2\nZoe B,3\n", "utf-8")
    assert read_table(tmp_path / "t.csv", ["who"]).names("who") == ["Zoë B", "Zoë B", "Zoe B"]


@pytest.mark.parametrize(
    ("text", "times", "cause"),
    [("\n", 20_000_001, "lines"), ("1,", 1_100_000, "a line of over"), ("1\r", 130_000, "cells")],
)
def test_a_table_past_a_limit_is_refused_before_it_is_split(tmp_path, text, times, cause):
    (tmp_path / "t.csv").write_text("a" + ",b" * 999 + "\r" + text * times)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / "t.csv", ["a"])


@pytest.mark.parametrize("separator", ",\t")
def test_points_are_decimal_unless_semicolons_part_the_cells(tmp_path, separator):
    text = "who;f2\na;2.180\nb;1.975\n"
    (tmp_path / "t.csv").write_text(text.replace(";", separator))
    assert read_table(tmp_path / "t.csv", ["f2"]).numbers("f2").tolist() == [2.18, 1.975]
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=r"line 2: the mark in '2\.180' could be for"):
        read_table(tmp_path / "t.csv", ["f2"]).numbers("f2")
    (tmp_path / "t.csv").write_text("s;f2\n0.25;2.180\n0.5;1.975\n")
    assert read_table(tmp_path / "t.csv", ["f2"]).numbers("f2").tolist() == [2.18, 1.975]
