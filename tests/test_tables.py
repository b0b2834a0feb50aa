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
        ("name,score\na,nan\n", "line 2: score is 'nan'"),
        ("name,points\na,1\n", "needs a column named score"),
        ("name,score,Score\na,1,2\n", "2 columns named"),
        ("name,score\n", "no rows"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / "t.csv", ["name", "score"]).numbers("score")


def test_formulas_are_written_as_text(tmp_path):
    write_table(tmp_path / "t.csv", ["a", "b"], [["=cmd()", "-1.5"]])
    assert (tmp_path / "t.csv").read_text().splitlines()[1] == "'=cmd(),-1.5"


CELL = st.text('abÉ声=+@-,;"\n 1', min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.lists(CELL, min_size=2, max_size=2), min_size=1, max_size=5))
def test_what_is_written_reads_back(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    write_table(path, ["one", "two"], rows)
    assert read_table(path, ["one", "two"]).rows == rows


@given(st.binary(max_size=60))
def test_any_bytes_give_a_table_or_a_message(tmp_path_factory, tail):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.write_bytes(b"one,two\n" + tail)
    try:
        assert all(len(row) == 2 for row in read_table(path, ["one", "two"]).rows)
    except InputError as error:
        assert "fuzz.csv" in str(error)


def test_one_name_spelled_several_ways_is_one_name(tmp_path):
    (tmp_path / "t.csv").write_text("who,n\nZo\u00eb B,1\nzoe\u0308\u00a0b.,2\nZoe B,3\n", "utf-8")
    assert read_table(tmp_path / "t.csv", ["who"]).names("who") == ["Zoë B", "Zoë B", "Zoe B"]
