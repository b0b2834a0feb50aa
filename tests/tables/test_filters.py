from pathlib import Path

import pytest

from voxweigh.errors import InputError
from voxweigh.population.manifest import read_population
from voxweigh.tables import Table
from voxweigh.tables.filters import filtered

TABLE = Table.of(
    Path("t.csv"),
    ["speaker", "sex", "session", "vowel", "Vokal", "region", "participant"],
    [
        ["Bo", "Male", "1", "i", "i", "NA", "AB"],
        ["bo", "m", "1.0", "I", "I", "North", "CD"],
        ["Ann", "F", "02", "DRESS", "e", "north ", "EF"],
    ],
)


@pytest.mark.parametrize(
    ("condition", "lines"),
    [
        ("Speaker != BO", [3]),
        ("sex=m", [1, 2]),
        ("session=1", [1, 2]),
        ("session=2", [3]),
        ("vowel=i", [1]),
        ("vowel=I, dress", [2, 3]),
        ("region=north", [2, 3]),
        ("region=NA", [1]),
        ("participant!=ab", [2, 3]),
    ],
)
def test_a_filter_ignores_spelling_except_in_phonetic_symbols(condition, lines):
    assert filtered([TABLE], [condition])[0].lines == lines


@pytest.mark.parametrize(
    ("condition", "cause"),
    [("speaker!=Anne", "has no speaker 'Anne'"), ("Vokal=i", "two sounds"), ("age=1", "no column")],
)
def test_a_filter_that_may_not_do_what_was_meant_is_refused(condition, cause):
    with pytest.raises(InputError, match=cause):
        filtered([TABLE], [condition])


def test_one_session_spelled_in_three_ways_is_one_session(tmp_path):
    rows = ["path,speaker,session,sex,times", "a,Bo,1,Male,NA", "b,bo ,1.0,m,NA", "c,BO,01,NA,NA"]
    (tmp_path / "m.csv").write_text("\n".join(rows))
    [session] = read_population(tmp_path / "m.csv")
    assert session.sex == "m" and [source.times for source in session.sources] == [None] * 3


def test_a_coded_sex_is_not_taken_for_unknown(tmp_path):
    (tmp_path / "m.csv").write_text("path,speaker,sex\na,Bo,1\nb,Ann,2\n")
    with pytest.raises(InputError, match="line 2: sex is '1'"):
        read_population(tmp_path / "m.csv")
