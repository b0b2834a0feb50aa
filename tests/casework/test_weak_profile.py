"""A result says so where it rests on the classic profile."""

import voxweigh
from tests.material import KNOWN, QUESTIONED


def test_a_comparison_and_its_report_say_that_classic_was_used(tmp_path):
    found = voxweigh.compare(QUESTIONED, KNOWN, profile="classic")
    assert "weak classic profile" in " ".join(found.to_dict()["notes"])
    voxweigh.write_report(found, tmp_path / "r.html")
    assert "two methods was used" in (tmp_path / "r.html").read_text("utf-8")
    assert "classic" not in " ".join(voxweigh.compare(QUESTIONED, KNOWN, profile="neural").notes)


def test_a_search_with_classic_says_how_to_get_a_name(tmp_path):
    voxweigh.enroll(tmp_path / "g.db", "A", KNOWN, profile="classic")
    (found,) = voxweigh.identify(tmp_path / "g.db", QUESTIONED)
    assert found.speaker is None and "give a cohort or a population" in " ".join(found.notes)
