import pytest

import voxweigh
from tests.material import read_rows, samples, write_audio
from voxweigh import Source
from voxweigh.casework import profile_files


def test_the_enrolled_are_named_and_strangers_are_not(cli, enrolled, cast, tmp_path):
    files = [sessions[1][0] for sessions in cast.values()]
    options = "--times", "0-10", "--top", 3, "-o", tmp_path / "out.csv", "--json"
    found = cli("identify", enrolled, *files, tmp_path / "missing.wav", *options)
    assert [each["speaker"] for each in found.data] == [*list(cast)[:4], None, None, None]
    assert [len(each["candidates"]) for each in found.data] == [3] * 6 + [0]
    assert "missing.wav" in found.data[-1]["refused"] and "missing.wav" in found.err
    assert len(read_rows(tmp_path / "out.csv")) == 19
    cli("identify", enrolled, files[0], "--times", "0-0.3", status=3)


@pytest.mark.parametrize("systems", [None, "gmm", "neural,pattern"])
def test_each_lr_is_what_compare_gives(enrolled, cast, systems):
    probe = Source(next(iter(cast.values()))[1][0], times="0-5")
    (found,) = voxweigh.identify(enrolled, probe, systems=systems, exact=True)
    for candidate in found.candidates[:2]:
        known = Source(cast[candidate.speaker][0][0], times="0-12")
        expected = voxweigh.compare(probe, known, profile="neural", systems=systems)
        assert candidate.log10_lr == pytest.approx(expected.log10_lr, abs=1e-4)


def test_a_copy_of_an_enrolled_recording_gets_its_name_but_no_lr(enrolled, cast, tmp_path):
    name, sessions = next(iter(cast.items()))
    copy = write_audio(tmp_path / "copy.wav", samples(sessions[0][0], 8)[16_000:])
    (found,) = voxweigh.identify(enrolled, copy)
    assert found.speaker == name and found.candidates[0].log10_lr is None
    assert "same audio" in found.candidates[0].refused


def test_a_gallery_needs_neither_its_files_nor_the_built_in_profile(cast, tmp_path, monkeypatch):
    sessions = next(iter(cast.values()))
    known = write_audio(tmp_path / "known.wav", samples(sessions[0][0], 10))
    voxweigh.enroll(tmp_path / "g.db", "A", known)
    known.unlink()
    probe = Source(sessions[1][0], times="0-6")
    with pytest.raises(voxweigh.InputError, match="gone or changed"):
        voxweigh.identify(tmp_path / "g.db", probe, systems="gmm")
    monkeypatch.setattr(profile_files, "_built_in_file", None)
    assert voxweigh.identify(tmp_path / "g.db", probe)[0].speaker == "A"
