import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxweigh
from tests.material import KNOWN, OTHER, QUESTIONED, read_rows, samples, write_rows
from voxweigh import Source
from voxweigh.casework import verbal_scale


@pytest.mark.parametrize("profile", ["neural", "classic"])
def test_the_ratio_points_the_right_way_within_its_bounds(man, other_man, profile):
    same = voxweigh.compare(man[0][0], man[1][0], profile=profile)
    different = voxweigh.compare(other_man[0][0], man[1][0], profile=profile)
    assert -3 <= different.bounds[0] <= different.log10_lr < -0.5
    assert 0.5 < same.log10_lr <= same.bounds[1] <= 3
    assert "same-speaker" in same.verbal and "different-speaker" in different.verbal


def test_arrays_paths_and_levels_agree():
    expected = voxweigh.compare(QUESTIONED, KNOWN).log10_lr
    quiet = (samples(QUESTIONED) / 30, 16_000)
    assert voxweigh.compare(quiet, KNOWN).log10_lr == pytest.approx(expected, abs=0.01)


def test_several_known_recordings_make_one_voice(man, other_man):
    questioned = Source(man[0][0], times="0-3")
    assert len(voxweigh.compare(questioned, man[1]).known) == 2
    with pytest.raises(voxweigh.RefusedError, match="to be one voice") as raised:
        voxweigh.compare(questioned, [*man[1], other_man[0][0]])
    assert str(other_man[0][0]) in str(raised.value)
    vouched = Source(other_man[0][0], overrule="two_known_voices")
    assert "examiner overruled" in voxweigh.compare(questioned, [*man[1], vouched]).notes[0]
    with pytest.raises(voxweigh.RefusedError, match="to be one voice"):
        voxweigh.compare(questioned, [*man[1], *other_man[0]])
    with pytest.raises(voxweigh.RefusedError, match="same audio"):
        voxweigh.compare(questioned, man[1][0], man[1][0])


def test_score_gives_what_compare_gives_whatever_else_is_listed(tmp_path):
    pairs = [(QUESTIONED, KNOWN), ("missing.wav", KNOWN), (QUESTIONED, OTHER), (KNOWN, KNOWN)]
    rows = [{"id": n, "questioned": q, "known": k} for n, (q, k) in enumerate(pairs)]
    trials = write_rows(tmp_path / "trials.csv", rows)
    voxweigh.score(trials, tmp_path / "out.csv", exact=True)
    written = read_rows(tmp_path / "out.csv")
    assert list(written[0]) == ["id", "questioned", "known", "log10_lr", "refused", "notes"]
    assert "missing.wav" in written[1]["refused"] and "same audio" in written[3]["refused"]
    expected = [voxweigh.compare(*pairs[row]).log10_lr for row in (0, 2)]
    assert [float(written[row]["log10_lr"]) for row in (0, 2)] == pytest.approx(expected, abs=1e-4)
    np.testing.assert_allclose(voxweigh.score(trials).log10_lr[[0, 2]], expected, atol=0.1)


def test_a_comparison_opens_no_socket_and_leaves_nothing(tmp_path, home):
    program = (
        "import sys, voxweigh\n"
        "sys.addaudithook(lambda e, _: e.startswith(('socket.', 'subprocess.')) and print(e))\n"
        "print(voxweigh.compare(*sys.argv[1:]).profile.name, 'torch' in sys.modules)"
    )
    before = {path: path.stat().st_mtime_ns for path in home.rglob("*")}
    places = dict.fromkeys(("HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_DATA_HOME"), str(tmp_path))
    # The hook sees Python's sockets; strace would be needed for those of native code.
    found = subprocess.run(
        [sys.executable, "-c", program, QUESTIONED, KNOWN],
        env=os.environ | places,
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (found.stdout, found.stderr) == ("neural False\n", "")
    assert not list(tmp_path.iterdir())
    assert {path: path.stat().st_mtime_ns for path in home.rglob("*")} == before


@given(st.floats(0, 9))
def test_the_wording_is_symmetric_and_never_rounds_up(log10_lr):
    assert 0.9 * 10**log10_lr <= verbal_scale.times(log10_lr) <= 10**log10_lr * 1.00001
    assert verbal_scale.verbal(-log10_lr) == verbal_scale.verbal(log10_lr).replace(
        "same", "different"
    )


def test_the_verbal_scale_can_be_the_laboratorys_own():
    scale = verbal_scale.parse_scale("3=no,30=some,much")
    assert [verbal_scale.verbal(x, scale).split()[0] for x in (0.4, 1, 2)] == ["no", "some", "much"]
    with pytest.raises(voxweigh.InputError, match="rising"):
        verbal_scale.parse_scale("30=no,3=some,much")
