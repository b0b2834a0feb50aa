"""The mistakes of a first day."""

import os
import shutil
import sys
from dataclasses import replace

import pytest

import voxweigh
from tests.material import KNOWN, OTHER, QUESTIONED, ROOT, samples
from voxweigh.cli import main
from voxweigh.screening.synthetic import load_screen

CLASSIC = "--profile", "classic"
COMPARE = "compare", QUESTIONED, KNOWN, *CLASSIC
SCORE = "score", ROOT / "examples" / "trials.csv", *CLASSIC
DIARIZE = "diarize", KNOWN, *CLASSIC


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        (*COMPARE, "--report", "own.pdf"),
        (*COMPARE, "--report", "own.html"),
        (*COMPARE, "--case-file", "own.json"),
        (*SCORE, "-o", "own.csv"),
        (*DIARIZE, "-o", "own.rttm"),
        (*DIARIZE, "-o", "own.png"),
        (*DIARIZE, "-o", "own.TextGrid"),
        ("phones", KNOWN, "-o", "own.TextGrid"),
        ("train", "people.csv", "-o", "own.wav"),
        ("train-spoof", "clips.csv", "-o", "own.wav"),
        ("calibrate", "scores.csv", "-o", "own.csv"),
        ("mvkd", "a.csv", "--background", "b.csv", "-o", "own.csv"),
        ("identify", "voices.db", KNOWN, "-o", "own.csv"),
        ("gallery", "voices.db", "export", "own.csv"),
        ("listen", "export", "study", "-o", "own.csv"),
    ],
    ids=lambda command: f"{command[0]} {command[-1]}",
)
def test_an_output_never_replaces_the_users_own_file(cli, tmp_path, command):
    (own := tmp_path / command[-1]).write_text("path,speaker\nlog10_lr,refused\n")
    assert "may hold other work" in cli(*command, status=2).err
    assert own.read_text() == "path,speaker\nlog10_lr,refused\n"


@pytest.mark.parametrize(
    "command",
    [
        (*COMPARE, "--report", "r.pdf", "--report", "r.html", "--case-file", "case.json"),
        (*SCORE, "-o", "out.csv"),
        (*DIARIZE, "-o", "out.rttm", "-o", "out.png", "-o", "out.svg"),
    ],
    ids=lambda command: command[0],
)
def test_a_command_may_replace_its_own_earlier_result(cli, command):
    assert cli(*command).out == cli(*command).out != ""


@pytest.mark.parametrize(
    ("command", "content"),
    [
        (SCORE, "questioned,known,log10_lr,refused,my notes\r\n"),
        (("calibrate", "scores.csv"), "trial,log10_lr\r\n1,0.5\r\n"),
        (("listen", "export", "study"), "listener,trial,response,response_ms\r\n"),
        (
            DIARIZE,
            "".join(f"SPEAKER a 1 0 1 <NA> <NA> {n} <NA> <NA>\n" for n in ("speaker_1", "Bo")),
        ),
    ],
    ids=lambda each: each[0],
)
def test_work_that_resembles_a_result_is_kept(cli, tmp_path, command, content):
    (tmp_path / "own.rttm").write_bytes(content.encode())
    assert "may hold other work" in cli(*command, "-o", "own.rttm", status=2).err


def test_a_gallery_is_not_taken_for_the_profile_within_it(cli):
    cli("--json", "enroll", "voices", "Ann", KNOWN, *CLASSIC)
    assert "may hold other work" in cli("train", "people.csv", "-o", "voices", status=2).err


def test_a_table_may_go_to_any_name_and_through_a_link(cli, tmp_path):
    (tmp_path / "scores.csv").write_text("score,same_speaker\n2,1\n0,1\n1,0\n-1,0\n")
    (made := tmp_path / "tmp.Ab12").touch()  # as by mktemp
    (tmp_path / "latest").symlink_to(made)
    for name in ("latest", made):
        cli("calibrate", "scores.csv", "-o", name)
        assert (tmp_path / "latest").is_symlink() and "log10_lr" in made.read_text()


def test_overwrite_replaces_anything_but_an_input(cli, tmp_path):
    (own := tmp_path / "own.TextGrid").write_text("corrected")
    cli(*DIARIZE, "-o", own, "--overwrite")
    assert "IntervalTier" in own.read_text()
    refused = cli(*DIARIZE, "--labels", own, "-o", own, "--overwrite", status=2)
    assert "one of the inputs" in refused.err


def test_an_output_with_the_wrong_ending_is_refused_before_the_work(cli):
    assert "Name a .csv" in cli("score", "unread.csv", "-o", "out.xlsx", status=2).err
    assert "must end in .html" in cli(*COMPARE, "--report", "case.docx", status=2).err


def test_a_swapped_gallery_and_name_make_no_gallery(cli, tmp_path):
    assert "GALLERY NAME FILE" in cli("enroll", "Ann", "voices.db", KNOWN, status=2).err
    assert not list(tmp_path.iterdir())


def test_options_may_stand_between_the_files(cli):
    shutil.copy(OTHER, "b.flac")
    assert cli("enrol", "voices.db", *CLASSIC, "Bo", "--json", "b.flac").data["enrolled"] == 1


def test_a_mistake_points_to_its_own_commands_help(cli):
    assert "`voxweigh serve --help`" in cli("serve", "study", status=2).err
    assert "`voxweigh listen analyse --help`" in cli("listen", "analyze", "a", "b", status=2).err
    assert "who spoke when" in cli(status=2).err
    usage = cli("compare", "--help").out.splitlines()[0]
    assert usage == "usage: voxweigh compare QUESTIONED KNOWN [KNOWN ...] [options]"


def test_known_recordings_may_come_in_any_collection():
    overrule = "synthetic, two_known_voices"  # the examples are synthesised, and these cuts short
    parts = [voxweigh.Source(KNOWN, times=times, overrule=overrule) for times in ("0-4", "4-")]
    for known in (tuple(parts), iter(parts)):
        assert len(voxweigh.compare(QUESTIONED, known, profile="classic").known) == 2
    result = voxweigh.compare(QUESTIONED, (samples(KNOWN), 16_000), profile="classic")
    assert len(result.known) == 1 and len(repr(result)) < 1000
    with pytest.raises(voxweigh.InputError, match="no report on a str"):
        voxweigh.write_report("case.pdf", result)


def test_a_case_may_use_a_screen_of_the_users_own(cli, tmp_path):
    replace(load_screen(), threshold=-50.0, tested_on="It flags all.").save("lab.screen")
    found = cli(*COMPARE, "--screen", "lab.screen", "--report", "r.html", "--json", status=3).data
    assert found["questioned"]["spoof"]["flagged"] and found["known"][0]["spoof"]["flagged"]
    assert "lab.screen, SHA-256" in (tmp_path / "r.html").read_text()


def test_the_files_are_written_though_nobody_reads_the_result(tmp_path, monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)  # as `head` does
    with os.fdopen(writer, "w", buffering=1) as closed, monkeypatch.context() as patched:
        patched.setattr(sys, "stdout", closed)
        assert main([*map(str, COMPARE), "--export", "out", "--case-file", "out/case.json"]) == 0
    assert {"case.json", "questioned.wav"} < {path.name for path in (tmp_path / "out").iterdir()}
