import numpy as np
import pandas
import pytest

import voxweigh
from tests.material import read_rows, write_rows


@pytest.fixture
def tables(tmp_path):
    """Twenty sources with a row number in front, as R writes them."""
    rng = np.random.default_rng(0)
    means = rng.normal(500, 40, 20).repeat(6)
    rows = [{"X": n, "speaker": f"S{n // 6}", "f1": rng.normal(m, 15)} for n, m in enumerate(means)]
    values = {"a": 480, "copy": 480, "b": 530, "in kHz": 0.5}
    own = [{"X": 1, "sample": name, "speaker": "", "f1": value} for name, value in values.items()]
    own[2]["speaker"] = "s3"
    return write_rows(tmp_path / "s.csv", own), write_rows(tmp_path / "b.csv", rows)


def test_row_numbers_are_no_feature_and_names_ignore_case(tables):
    found = voxweigh.mvkd(*tables)
    assert found.features == ["f1"] and any("own sources" in note for note in found.notes)


def test_a_measurement_that_is_taken_for_a_time_is_named(tables):
    for path in tables:
        write_rows(path, [row | {"f2_onset": row["f1"]} for row in read_rows(path)])
    assert any("'f2_onset' is not used" in note for note in voxweigh.mvkd(*tables).notes)


def test_copies_and_other_units_get_no_calibrated_ratio(tables, tmp_path, cli):
    background = [row | {"session": n % 2} for n, row in enumerate(read_rows(tables[1]))]
    write_rows(tables[1], background)
    shown = cli("mvkd", tables[0], "--background", tables[1], "-o", tmp_path / "o.csv").out
    rows = [row for row in read_rows(tmp_path / "o.csv") if row["calibrated_log10_lr"]]
    assert [(row["sample_a"], row["sample_b"]) for row in rows] == [("a", "b"), ("copy", "b")]
    assert "nan" not in shown


def test_na_is_no_source_and_lost_zeros_hide_none(tables):
    own, background = map(read_rows, tables)
    write_rows(tables[0], [row | {"speaker": "3" if row["speaker"] else "NA"} for row in own])
    write_rows(tables[1], [row | {"speaker": row["speaker"][1:].zfill(3)} for row in background])
    found = voxweigh.mvkd(*tables, tables[0].with_name("o.csv"))
    assert any("own sources" in note for note in found.notes)
    assert {row["same_source"] for row in read_rows(tables[0].with_name("o.csv"))} == {""}


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda rows: rows * 2, "repeat others"),
        (lambda rows: [r | {"source": "phone"} for r in rows], "both a source and a speaker"),
        (lambda rows: [r | {"session": "1" * (n % 6 == 0)} for n, r in enumerate(rows)], "line 3"),
        (lambda rows: [r | {"f1": f"{r['f1']} Hz"} for r in rows], "plain, finite number"),
    ],
)
def test_a_background_that_would_mislead_is_refused(tables, spoil, cause):
    own, background = ([row | {"f2": row["f1"]} for row in read_rows(path)] for path in tables)
    with pytest.raises(voxweigh.InputError, match=cause):
        voxweigh.mvkd(write_rows(tables[0], own), write_rows(tables[1], spoil(background)))


@pytest.mark.parametrize(("separator", "cause"), [(";", "thousands"), ("\t", "one unit")])
def test_formants_with_a_thousands_point_give_no_ratio(tables, separator, cause):
    write_rows(tables[1], [row | {"f1": 4 * float(row["f1"])} for row in read_rows(tables[1])])
    tables[0].write_text("sample;f1\na;2.180\na;2.105\nb;2.140\nb;2.095\n".replace(";", separator))
    with pytest.raises(voxweigh.InputError, match=cause):
        voxweigh.mvkd(*tables)


def test_frames_give_what_files_give(tables):
    own, background = (pandas.read_csv(path) for path in tables)
    pairs = {"sample_a": ["a"], "sample_b": ["b"]}
    found = voxweigh.mvkd(own, background, pairs=pairs).to_frame()
    expected = voxweigh.mvkd(*tables).to_frame().query("sample_a == 'a' and sample_b == 'b'")
    assert found["log10_lr"].tolist() == pytest.approx(expected["log10_lr"].tolist())
