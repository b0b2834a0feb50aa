import numpy as np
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


def test_copies_and_other_units_get_no_calibrated_ratio(tables, tmp_path, cli):
    shown = cli("mvkd", tables[0], "--background", tables[1], "-o", tmp_path / "o.csv").out
    rows = [row for row in read_rows(tmp_path / "o.csv") if row["calibrated_log10_lr"]]
    assert [(row["sample_a"], row["sample_b"]) for row in rows] == [("a", "b"), ("copy", "b")]
    assert "nan" not in shown
