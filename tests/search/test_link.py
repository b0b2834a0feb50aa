import shutil
from itertools import combinations

import numpy as np
import pytest

import voxweigh
from benchmarks.linking import pair_errors, synthetic_parties
from tests.material import pdf_text, read_rows, real_speech, samples, write_audio
from voxweigh.audio.labels import read_rttm
from voxweigh.search.link import link_parties


@pytest.fixture(scope="module")
def pile(cast, tmp_path_factory):
    """The first of the cast speaks in two calls, and one greeting opens two messages."""
    folder, people = tmp_path_factory.mktemp("pile"), list(cast.values())

    def said(person, session, start_s, end_s):
        audio = samples(people[person][session][0], end_s)[start_s * 16_000 :]
        return 0.05 * audio / audio.std()

    recordings = {
        "a": [said(0, 1, 0, 7), said(4, 0, 0, 6)],
        "b": [said(5, 0, 0, 6), said(0, 0, 13, 20)],
        "c": [said(2, 1, 0, 4), said(1, 1, 0, 5)],
        "d": [said(2, 1, 0, 4), said(3, 1, 0, 5)],
    }
    for name, turns in recordings.items():
        write_audio(folder / f"{name}.wav", np.concatenate(turns))
    (folder / "e.wav").write_text("not audio")
    shutil.copy(folder / "a.wav", folder / "f.wav")
    return folder


@real_speech
def test_a_pile_is_linked_and_written_out(cli, pile, enrolled, cast, tmp_path):
    table, turns, manifest, pdf = (tmp_path / n for n in ("t.csv", "t.rttm", "m.csv", "r.pdf"))
    files = "-o", table, "-o", turns, "--manifest", manifest, "--report", pdf
    resume, name = ("--resume", tmp_path / "kept"), next(iter(cast))
    found = cli("link", pile, "--gallery", enrolled, *files, *resume, "--json").data
    voices = {(each["path"][-5], each["voice"]): each for each in found["voices"]}
    together = [
        (one, other)
        for one, other in combinations(voices, 2)
        if voices[one]["group"] == voices[other]["group"]
    ]
    assert together == [(("a", 1), ("b", 2))] and voices["a", 1]["group"] == name
    assert found["groups"][0]["weakest_log10_lr"] > 1 and voices["b", 2]["spans_s"][0][0] > 5
    assert all("recorded message" in voices[call, 1]["left_out"] for call in "cd")
    assert "copy of" in voices["f", 1]["left_out"] and "e.wav" in found["refused"][0]["refused"]

    assert len(read_rows(table)) == 11 and name in {each.label for each in read_rttm(turns)["b"]}
    assert all(
        words in pdf_text(pdf) for words in ("A link is a lead", "Who spoke with whom", name)
    )
    options = "--manifest", manifest, "--where", "recurs=yes", "--json"
    assert cli("enroll", tmp_path / "g.db", *options).data["enrolled"] == 2

    again = cli("link", pile, "--gallery", enrolled, *resume, "--json").data
    assert again == found


def test_a_pile_with_nobody_to_link_is_no_error(cli, tmp_path):
    silent = write_audio(tmp_path / "silent.wav", np.zeros(16_000))
    (voice,) = voxweigh.link(silent, profile="classic").voices
    assert "speech" in voice.left_out
    assert "missing.wav" in cli("link", tmp_path / "missing.wav", status=2).err


def test_people_are_found_among_many_synthetic_voices(tmp_path):
    profile = voxweigh.load_profile("neural")
    parties, people = synthetic_parties(profile, 200)
    links = link_parties(parties, profile)
    wrong, missed = pair_errors(people, [each.group for each in links.voices])
    assert wrong < 0.03 and missed < 0.3
    voxweigh.write_report(links, tmp_path / "r.html")
    assert "Only the 40 largest groups are drawn" in (tmp_path / "r.html").read_text()
