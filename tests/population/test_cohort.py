"""The generated voices share one synthesiser, as strangers in casework share a line."""

import shutil

import numpy as np
import pytest

import voxweigh
from tests.material import write_audio, write_rows
from tests.voices import record, speak
from voxweigh import Cohort, InputError, RefusedError

PEOPLE = [f"m{number}" for number in (20, 22, 23, 24)]


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    for number in range(11):
        record(folder, f"m{number}", 0)
    return folder


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sides")
    return [[record(folder, who, session) for who in PEOPLE] for session in (0, 1)]


def test_a_cohort_takes_out_what_strangers_share(cohort, sides):
    questioned, known = sides
    trials = {"questioned": np.repeat(questioned, 4), "known": np.tile(known, 4)}
    trials = {name: [str(path) for path in paths] for name, paths in trials.items()}
    same = np.eye(4, dtype=bool).ravel()
    plain, adapted = (voxweigh.score(trials, cohort=c).log10_lr for c in (None, cohort))
    assert adapted[~same].mean() < min(0, plain[~same].mean() - 0.3)
    assert adapted[same].min() > max(0, adapted[~same].max())
    alone = voxweigh.compare(questioned[0], known[1], cohort=cohort)
    assert alone.log10_lr == pytest.approx(adapted[1], abs=0.1)


def test_a_case_with_a_cohort_is_reported_and_reproduced(cohort, sides, tmp_path):
    own = shutil.copytree(cohort, tmp_path / "calls")
    found = voxweigh.compare(sides[0][0], sides[1][0], cohort=own)
    voxweigh.write_report(found, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "Measured on the cohort" in page and "Borrowed from" in page
    assert tmp_path.name not in page
    voxweigh.save_case(found, tmp_path / "case.json")
    assert voxweigh.reproduce(tmp_path / "case.json").reproduced
    min(own.iterdir()).unlink()
    assert "cohort's SHA-256" in voxweigh.reproduce(tmp_path / "case.json").differences[0]


def test_the_result_says_what_was_measured_and_what_was_borrowed(cli, cohort, sides):
    found = cli("compare", sides[0][0], sides[1][0], "--cohort", cohort, "--json").data
    assert found["basis"] == "cohort" and found["cohort"]["recordings"] == 11
    notes = " ".join(found["notes"])
    assert "Measured on the cohort" in notes and "Borrowed from the built-in population" in notes


def test_repeats_and_the_cases_own_speaker_do_not_count_as_strangers(cohort, sides, tmp_path):
    expected = voxweigh.compare(sides[0][0], sides[1][0], cohort=cohort)
    listed = sorted(cohort.iterdir())
    copies = [shutil.copy(listed[0], tmp_path / f"copy-{n}.wav") for n in range(3)]
    found = voxweigh.compare(sides[0][0], sides[1][0], cohort=[*listed, *copies, sides[1][0]])
    assert found.profile.cohort.repeats >= expected.profile.cohort.repeats + 3
    assert "in_cohort" in [finding.code for finding in found.findings]
    assert found.unbounded == pytest.approx(expected.unbounded, abs=0.35)


def test_a_table_with_a_filter_gives_what_the_folder_gives(cohort, sides, tmp_path):
    rows = [{"path": path, "line": "a"} for path in sorted(cohort.iterdir(), reverse=True)]
    table = write_rows(tmp_path / "cohort.csv", [*rows, {"path": sides[1][1], "line": "b"}])
    given = cohort, Cohort(table, where="line=a")
    first, second = (voxweigh.compare(sides[0][0], sides[1][1], cohort=each) for each in given)
    assert first.unbounded == pytest.approx(second.unbounded, abs=1e-5)


def test_a_cohort_of_one_person_is_refused(sides, tmp_path):
    for take in range(10):
        write_audio(tmp_path / f"{take}.wav", speak("m3", take=take, seconds=4))
    with pytest.raises(RefusedError, match=r"different people|other people"):
        voxweigh.compare(sides[0][0], sides[1][0], cohort=tmp_path)


def test_what_cannot_take_a_cohort_says_why(cohort, sides):
    pair = sides[0][0], sides[1][0]
    with pytest.raises(InputError, match="has 9 recordings"):
        voxweigh.compare(*pair, cohort=sorted(cohort.iterdir())[:9])
    with pytest.raises(InputError, match="not both"):
        voxweigh.compare(*pair, cohort=cohort, population=cohort)
    with pytest.raises(InputError, match="neural and gmm"):
        voxweigh.compare(*pair, cohort=cohort, systems="pattern")


def test_stereo_calls_give_each_voice_and_a_broken_file_is_named(cohort, sides, tmp_path):
    call = [speak(who, seconds=5) for who in ("m12", "m13")]
    length = min(map(len, call))
    write_audio(tmp_path / "call.wav", np.column_stack([each[:length] for each in call]))
    (tmp_path / "broken.wav").write_bytes(b"RIFF")
    listed = [*sorted(cohort.iterdir()), *tmp_path.iterdir()]
    found = voxweigh.compare(sides[0][0], sides[1][0], cohort=listed).profile.cohort
    assert (found.recordings, found.voices + found.repeats) == (13, 13)
    assert "The first: broken.wav" in found.notes[0]
