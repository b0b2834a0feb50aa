"""A result replaces only an unaltered result of the same inputs, and is private."""

import ntpath
import os
import shutil
import tempfile

import numpy as np
import pytest

import voxweigh
from tests.material import KNOWN, OTHER, QUESTIONED, ROOT
from voxweigh import InputError
from voxweigh.storage import atomic_write, claim_output, relative_path

COMPARE = "compare", QUESTIONED, KNOWN, "--profile", "classic"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, inputs, content=b"result", **terms):
    with atomic_write(claim_output(path, inputs, **terms)) as file:
        file.write(content)


def test_inputs_are_known_by_their_content(tmp_path):
    write("out", [KNOWN, np.zeros(3)])
    write("out", [shutil.copy(KNOWN, "renamed"), np.zeros(3)], b"newer")
    for others in ([OTHER, np.zeros(3)], [KNOWN, np.ones(3)], [KNOWN]):
        with pytest.raises(InputError, match="overwrite=True"):
            write("out", others)
    assert (tmp_path / "out").read_bytes() == b"newer"
    write("out", [OTHER], overwrite=True)
    assert (tmp_path / "out").read_bytes() == b"result"


def test_a_file_that_is_corrected_during_the_work_is_kept(tmp_path):
    write("out", [KNOWN])
    output = claim_output("out", [KNOWN])
    (tmp_path / "out").write_text("corrected")
    with pytest.raises(InputError, match="other work"), atomic_write(output) as file:
        file.write(b"result")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["corrected"]


def test_another_case_or_a_signature_keeps_the_files(cli, tmp_path):
    files = "--report", "case.html", "--case-file", "case.json"
    cli(*COMPARE, "--case-id", "2027/014", *files)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert {path.stat().st_mode & 0o077 for path in before} == {0}
    cli(*COMPARE, "--case-id", "2027/099", *files, status=2)
    cli("compare", OTHER, KNOWN, "--case-id", "2027/014", *files, status=2)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before

    case = voxweigh.Case(identifier="2027/014")
    result = voxweigh.compare(QUESTIONED, KNOWN, profile="classic", case=case)
    voxweigh.save_case(result, "case.json")  # the command line's result is Python's too
    with (tmp_path / "case.html").open("a") as report:
        report.write("signed")
    with pytest.raises(InputError, match="other work"):
        voxweigh.write_report(result, "case.html")
    cli(*COMPARE, "--case-id", "2027/014", *files, status=2)


def test_a_case_is_known_by_its_recordings_and_its_settings_file(cli, tmp_path):
    table = f"path,role,speaker\ncall,questioned,\n{KNOWN},known,Ann\n"
    (tmp_path / "case.csv").write_text(table)
    shutil.copy(QUESTIONED, "call")
    command = "case", "case.csv", "--profile", "classic", "--case-file", "case.json"
    cli(*command)
    cli(*command)
    (tmp_path / "case.toml").write_text('identifier = "2027/099"')
    assert "other work" in cli(*command, "--settings", "case.toml", status=2).err
    shutil.copy(OTHER, "call")
    assert "other work" in cli(*command, status=2).err


def test_python_keeps_a_recording_and_a_corrected_textgrid(tmp_path):
    shutil.copy(OTHER, "exhibit.wav")
    with pytest.raises(InputError, match="other work"):
        voxweigh.score(ROOT / "examples" / "trials.csv", "exhibit.wav", profile="classic")
    found = voxweigh.diarize(KNOWN, grid := tmp_path / "a.TextGrid", profile="classic")
    found.write(grid)
    grid.write_text(grid.read_text().replace("speaker_1", "Ann"))
    with pytest.raises(InputError, match="other work"):
        found.write(grid)
    found.write(grid, overwrite=True)
    assert "Ann" not in grid.read_text()


def test_voiceprints_are_private_and_never_in_the_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    voxweigh.enroll("voices.db", "Ann", KNOWN, profile="classic")
    voxweigh.identify("voices.db", QUESTIONED, resume="kept")
    with voxweigh.Gallery("voices.db") as gallery:
        gallery.export("voices.npz")
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(files) >= 3 and {path.stat().st_mode & 0o077 for path in files} == {0}


def test_a_file_on_another_drive_keeps_its_whole_path(tmp_path, monkeypatch):
    assert relative_path(tmp_path / "a" / "b.wav", tmp_path / "c") == "../a/b.wav"
    monkeypatch.setattr(os.path, "relpath", lambda *_: ntpath.relpath("E:/b.wav", "C:/cases"))
    assert relative_path(tmp_path / "b.wav", tmp_path) == (tmp_path / "b.wav").as_posix()
