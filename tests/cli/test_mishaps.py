"""Full disks, interruptions and damaged files: a clear message, and nothing lost."""

import os
import resource
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest

import voxweigh
from tests.material import KNOWN, OTHER, QUESTIONED, ROOT, write_rows
from voxweigh.profiles.files import BUILT_IN_FILE

COMMAND = [sys.executable, "-B", "-m", "voxweigh"]  # a size limit would cut bytecode files short


def test_a_full_disk_keeps_the_earlier_result(tmp_path):
    output = tmp_path / "scores.csv"
    output.write_bytes(earlier := b"questioned,known,log10_lr,refused\r\n")
    arguments = "score", ROOT / "examples" / "trials.csv", "-o", output, "--overwrite"
    found = subprocess.run(
        [*COMMAND, *arguments, "--profile", "classic"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)),
        capture_output=True,
        text=True,
    )
    assert found.returncode == 2 and found.stderr.count("\n") == 1
    assert "scores.csv: cannot be written" in found.stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [earlier]


def test_a_read_only_folder_is_refused_before_the_work(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # the tests may run as root
    found = cli("compare", "never-read.wav", KNOWN, "--report", tmp_path / "r.pdf", status=2)
    assert "cannot be written" in found.err


def test_ctrl_c_stops_without_a_traceback_or_a_partial_file(tmp_path):
    rows = [
        {"questioned": QUESTIONED, "known": KNOWN, "known_times": f"0.{n}-"} for n in range(999)
    ]
    program = (
        "from voxweigh.casework import score; from voxweigh import cli; work = score.examine_all\n"
        "score.examine_all = lambda *a, **k: print(flush=True) or work(*a, **k)\n"
        "cli.run()"
    )
    arguments = ["score", write_rows(tmp_path / "t.csv", rows), "-o", tmp_path / "out.csv"]
    with subprocess.Popen(
        [sys.executable, "-c", program, *arguments],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.stderr.read() == "Interrupted.\n" and process.wait() == 130
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def stopped_while_exporting(folder, number):
    """Run `compare --export`, which sends itself a signal with a file half written."""
    program = (
        "import os, signal; from voxweigh import cli; sync = os.fsync\n"
        f"os.fsync = lambda file: (signal.raise_signal({int(number)}), sync(file))\n"
        "cli.run()"
    )
    arguments = ["compare", QUESTIONED, KNOWN, "--profile", "classic", "--export", folder]
    return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True)


def test_sigterm_leaves_no_partial_file(tmp_path):
    found = stopped_while_exporting(tmp_path, signal.SIGTERM)
    assert found.returncode == 143 and found.stderr.endswith(b"Interrupted.\n")
    assert not list(tmp_path.iterdir())


def test_what_a_kill_leaves_is_private_and_does_not_stop_the_next_run(cli, tmp_path):
    assert stopped_while_exporting(tmp_path, signal.SIGKILL).returncode == -signal.SIGKILL
    assert [path.stat().st_mode & 0o077 for path in tmp_path.iterdir()] == [0]
    cli("compare", QUESTIONED, KNOWN, "--profile", "classic", "--export", tmp_path)
    assert not list(tmp_path.glob(".*"))
    assert {path.stat().st_mode & 0o077 for path in tmp_path.iterdir()} == {0}


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("std::bad_alloc")], ids=repr)
def test_running_out_of_memory_is_not_a_difference(cli, monkeypatch, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(voxweigh, "reproduce", fail)
    assert cli("reproduce", "case.json", status=2).err.startswith("Memory ran out.")


@pytest.mark.parametrize("place", [0.0001, 0.5, 0.9999])
def test_a_damaged_profile_is_refused_by_name(cli, tmp_path, place):
    content = bytearray(BUILT_IN_FILE.read_bytes())
    start = int(place * len(content))
    content[start : start + 64] = bytes(range(64))
    (tmp_path / "lab.profile").write_bytes(content)
    found = cli("compare", QUESTIONED, KNOWN, "--profile", tmp_path / "lab.profile", status=2)
    assert "lab.profile: is damaged" in found.err


def test_equal_names_in_different_folders_are_different_recordings(tmp_path):
    for folder, source in (("a", KNOWN), ("b", OTHER)):
        (tmp_path / folder).mkdir()
        shutil.copy(source, tmp_path / folder / "interview.wav")
    rows = [{"questioned": QUESTIONED, "known": f"{folder}/interview.wav"} for folder in "ab"]
    scored = voxweigh.score(write_rows(tmp_path / "t.csv", rows))
    assert np.sign(scored.log10_lr).tolist() == [1, -1]


def test_a_recording_past_the_limit_is_refused_under_a_memory_cap(tmp_path):
    path = tmp_path / "endless.wav"
    path.write_bytes(KNOWN.read_bytes()[:4096])
    header = bytearray(path.read_bytes())
    size = 13 * 3600 * 16_000 * 2
    start = header.index(b"data") + 4
    header[4:8], header[start : start + 4] = (n.to_bytes(4, "little") for n in (size + start, size))
    path.write_bytes(header)
    os.truncate(path, size + start + 4)  # sparse: it takes no room
    found = subprocess.run(
        [*COMMAND, "inspect", path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30)),
        capture_output=True,
        text=True,
    )
    assert found.returncode == 2 and "limit of 12 hours" in found.stderr
