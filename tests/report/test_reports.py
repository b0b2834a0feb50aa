import re
import shutil

import pytest

import voxweigh
from tests.material import KNOWN, QUESTIONED, pdf_text, reference
from voxweigh.casework import verbal_scale

NAME = '<b>#panic("x") $1 *é* Дело 录音.m4a'


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    questioned = shutil.copy(QUESTIONED, tmp_path_factory.mktemp("names") / NAME)
    case = voxweigh.Case(identifier="<script>27/1</script>", same="the caller is Ms A")
    return voxweigh.compare(questioned, KNOWN, case=case)


def test_the_pdf_holds_the_result_and_users_text_as_text(result, tmp_path):
    voxweigh.write_report(result, tmp_path / "case.pdf")
    text = pdf_text(tmp_path / "case.pdf")
    for expected in (
        f"about {verbal_scale.written(result.log10_lr)} times",
        "The caller is Ms A.",
        '<b>#panic("x") $1 *é* Дело',
        "Tippett plot",
        "Assumptions and limits",
    ):
        assert expected in text
    assert result.questioned.recording.sha256 in re.sub(r"\W", "", text)
    assert "录音" in text or "[U+5F55][U+97F3]" in text  # by the fonts installed; never a box


def test_the_html_is_self_contained_and_escaped(result, tmp_path):
    voxweigh.write_report(result, tmp_path / "case.html")
    page = (tmp_path / "case.html").read_text()
    assert "<script>" not in page and "<b>" not in page and "录音" in page
    assert set(re.findall(r'(?:src|href)="(\w*:?)', page)) == {"data:"}


def test_a_refusal_gets_a_report(cli, tmp_path):
    cli("compare", KNOWN, KNOWN, "--report", tmp_path / "no.pdf", status=3)
    assert "None given" in pdf_text(tmp_path / "no.pdf")


def test_anyones_scores_get_a_report(cli, tmp_path):
    scores = reference("scores", "evalita2009-ru", "scores.csv")
    cli("evaluate", scores, "--score", "score", "--base", "e", "--report", tmp_path / "s.pdf")
    assert "7.74%" in pdf_text(tmp_path / "s.pdf")
