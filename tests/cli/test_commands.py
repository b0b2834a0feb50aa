import io
import sys

import pytest

import voxweigh
from tests.material import KNOWN, QUESTIONED
from voxweigh.cli import show


def test_compare_says_what_the_number_means_and_what_stands_behind_it(cli):
    text = cli("compare", QUESTIONED, KNOWN).text
    for words in ("times as probable", "unrelated adult of the same sex", "Misleads in", "own"):
        assert words in text


def test_compare_has_the_documented_keys(cli):
    data = cli("compare", QUESTIONED, KNOWN, "--systems", "gmm,neural", "--json").data
    assert data["bounds"][0] <= data["log10_lr"] <= data["bounds"][1]
    assert data["profile"] == "neural" and set(data["systems"]) == {"neural", "gmm"}
    assert {"cllr", "eer"} <= set(data["validation"])
    assert {"sha256", "speech_s", "conditions"} <= set(data["questioned"]) & set(data["known"][0])


def test_without_weights_it_uses_classic_and_says_how_to_do_better(cli, bare_home):
    found = cli("compare", QUESTIONED, KNOWN, "--json")
    assert found.data["profile"] == "classic"
    assert found.err.count("\n") == 1 and "models download" in found.err
    assert "weights" in cli("compare", QUESTIONED, KNOWN, "--profile", "neural", status=2).err


@pytest.mark.parametrize("answer", ["y", ""])
def test_only_a_yes_downloads(tmp_path, monkeypatch, answer):
    calls = []
    monkeypatch.setattr(voxweigh, "download_model", lambda: calls.append(1), raising=False)
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"{answer}\n"))
    show.offer_download("address", tmp_path / "declined")
    assert bool(calls) == bool(answer) != (tmp_path / "declined").exists()


def test_a_choice_is_spelled_as_an_option(cli, variants):
    call = variants / "stereo_call.wav"
    assert "--known-channel 1" in cli("compare", KNOWN, call, status=2).err
    cli("compare", KNOWN, call, "--known-channel", "1")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["compare", "gone.wav", KNOWN], "gone.wav: cannot be opened"),
        (["compare", KNOWN], "required"),
        (["compare", QUESTIONED, KNOWN, "--report", "r.docx"], ".html or .pdf"),
        (["compare", QUESTIONED, KNOWN, "--case-file", KNOWN], "never changed"),
        (["compare", QUESTIONED, KNOWN, "--where", "sex=m"], "needs --population"),
        (["compare", QUESTIONED, KNOWN, "--profile", KNOWN], "not a voxweigh profile"),
        (["compare", QUESTIONED, KNOWN, "--systems", "magic"], "Choose from"),
        (["evaluate", KNOWN], "not plain text"),
        (["reproduce", __file__], "not a case file"),
    ],
)
def test_bad_input_is_one_line_and_status_2(cli, arguments, cause):
    found = cli(*arguments, status=2)
    assert cause in found.err and found.err.count("\n") == 1 and not found.out


def test_inspect_shows_the_conditions(cli):
    data = cli("inspect", QUESTIONED, "--json").data
    assert data["format"]["codec"] == "aac" and data["conditions"]["bandwidth_hz"] <= 4000
    assert "Reverberation" in cli("inspect", KNOWN).out
