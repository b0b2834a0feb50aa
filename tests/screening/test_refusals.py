import subprocess
from itertools import combinations

import numpy as np
import pytest

import voxweigh
from tests.material import KNOWN, corpus, samples, write_audio
from voxweigh import RefusedError, Source
from voxweigh.audio.recording import RATE_HZ
from voxweigh.trials.exhibit import check_pair

TIME_S = np.arange(5 * RATE_HZ) / RATE_HZ
SOUNDS = {
    "silence": 0 * TIME_S,
    "noise": np.random.default_rng(0).normal(0, 0.1, len(TIME_S)),
    "tone": 0.3 * np.sin(2 * np.pi * 440 * TIME_S),
    "one sample": np.ones(1) / 2,
}


@pytest.mark.parametrize("name", SOUNDS)
def test_no_speech_gives_no_ratio(tmp_path, cli, name):
    path = write_audio(tmp_path / "sound.wav", SOUNDS[name])
    found = cli("compare", path, KNOWN, "--json", status=3)
    assert found.data["log10_lr"] is None and "sound.wav: holds no clear speech" in found.err


def test_under_a_second_of_speech_is_refused(man):
    with pytest.raises(RefusedError, match=r"at least 1 s"):
        voxweigh.compare(Source(KNOWN, times="0.5-1.3"), man[0][0])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("renamed.wav", []),
        ("cut.mp3", ["-ss", "3.217", "-t", "6"]),
        ("phone.wav", ["-ss", "2", "-ar", "8000", "-c:a", "libgsm_ms"]),
    ],
)
def test_a_copy_is_the_same_audio(tmp_path, man, name, options):
    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", man[0][0], *options, tmp_path / name], check=True
    )
    with pytest.raises(RefusedError, match="same audio"):
        voxweigh.compare(tmp_path / name, man[0][0], profile="classic")


def test_a_repeated_phrase_is_not_the_same_audio():
    rows = [row for row in corpus("emodb") if row["speaker"] == corpus("emodb")[0]["speaker"]]
    usable = [(row["text"], e) for row in rows if (e := voxweigh.inspect(row["path"])).usable]
    repeats = [(a, b) for (said, a), (again, b) in combinations(usable, 2) if said == again]
    assert len(repeats) > 10 and not any(check_pair(*pair) for pair in repeats)


def test_separate_parts_of_one_file_are_flagged(man):
    parts = (Source(man[0][0], times=times) for times in ("0-8", "10-18"))
    assert "parts of one recording" in voxweigh.compare(*parts, profile="classic").notes[0]


def test_speech_drowned_in_noise_is_refused(man):
    speech = samples(man[0][0], 10)
    drowned = speech + np.random.default_rng(0).normal(0, 2.5 * speech.std(), len(speech))
    with pytest.raises(RefusedError):
        voxweigh.compare((drowned, RATE_HZ), man[1][0], profile="classic")
