import numpy as np
import pytest
import soundfile

from tests.material import KNOWN, OTHER, corpus, real_speech, samples, write_audio, write_rows
from training.generators import flite, griffin_lim_copy, lpc_copy
from voxweigh.audio.channels import Channel, simulate
from voxweigh.audio.codecs import transcode
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.audio.source import Source
from voxweigh.casework.spoof import spoof
from voxweigh.features.item import Item
from voxweigh.features.synthesis import fine_structure
from voxweigh.screening.synthetic import SCREEN_FORMAT, load_screen
from voxweigh.screening.training_clips import treated
from voxweigh.stats.metrics import convex_hull
from voxweigh.storage import write_archive

RNG = np.random.default_rng(0)


@pytest.fixture(scope="module")
def natural(voices):
    """Four seconds of each of 20 test speakers."""
    return [samples(sessions[0][0], 5)[RATE_HZ:] for sessions in list(voices.values())[:20]]


@pytest.fixture(scope="module")
def copies(natural):
    return [lpc_copy(clip, RNG) for clip in natural]


def scores(clips):
    return np.array([each.score for each in spoof([(clip, RATE_HZ) for clip in clips])])


@real_speech
def test_vocoded_copies_are_flagged_and_their_originals_are_not(natural, copies):
    assert (scores(natural) > 0).sum() <= 1
    assert (scores(copies) > 0).sum() >= 18
    assert (scores([griffin_lim_copy(clip, RNG) for clip in natural[:6]]) > 0).sum() >= 5


def test_a_corpus_that_training_never_heard_is_rarely_flagged():
    found = spoof([row["path"] for row in corpus("an4")[::12]])
    assert sum(bool(each.flagged) for each in found) <= 2 < 40 < sum(not f.refused for f in found)


@pytest.mark.parametrize(
    "change",
    [
        lambda clip: np.pad(clip, 2 * RATE_HZ),
        lambda clip: clip * 0.03,
        lambda clip: np.tile(clip[: len(clip) // 320 * 320], 3),
        lambda clip: clip[: 3 * RATE_HZ],
        lambda clip: transcode(clip, "mp3"),
        lambda clip: simulate(clip, Channel(low_hz=300, high_hz=3400, codec="alaw"), RNG),
    ],
    ids=["silence", "level", "longer", "shorter", "mp3", "telephone"],
)
def test_silence_level_duration_and_codec_do_not_decide(natural, copies, change):
    real, fake = (scores([change(clip) for clip in clips[:8]]) for clips in (natural, copies))
    assert (real > 0).sum() <= 1 and (fake > 0).sum() >= 6


def test_after_the_treatment_no_shortcut_tells_the_classes_apart(natural, copies):
    """The fakes start out louder, longer and between digital silences."""

    def shortcuts(clip):
        item = Item(read_audio((treated(clip, RNG), RATE_HZ)))
        level = np.log(item.audio.std())
        return [len(item.frames), level, item.speech.argmax(), item.conditions.bandwidth_hz]

    real = np.array([shortcuts(0.05 * clip) for clip in natural * 3])
    fake = np.array([shortcuts(np.pad(clip, RATE_HZ)) for clip in copies * 3])
    for one, other in zip(real.T, fake.T, strict=True):
        assert min(convex_hull(np.sort(s * one), np.sort(s * other)).eer for s in (1, -1)) > 0.33


@real_speech
def test_the_command_never_calls_a_file_genuine_and_spares_the_batch(cli, tmp_path, natural):
    said = flite("Please ring me back before six, and do not mention it to anyone.", RNG)
    clips = {"real": natural[0], "said": said, "silent": np.zeros(32_000)}
    paths = [write_audio(tmp_path / f"{name}.wav", clip) for name, clip in clips.items()]
    found = cli("spoof", *paths, tmp_path / "missing.wav", "--json").data
    assert [each["flagged"] for each in found] == [False, True, None, None]
    assert found[0]["score"] < 0 < found[1]["score"] and "no clear speech" in found[2]["refused"]
    text = cli("spoof", paths[0]).text
    assert "no flag" not in text.lower() and "authenticity not examined" in text
    assert load_screen().tested_on in text
    cli("spoof", paths[2], status=3)
    cli("spoof", tmp_path / "missing.wav", status=2)


def test_a_refusal_in_a_batch_names_the_option_that_mends_it(cli, tmp_path):
    stereo = write_audio(tmp_path / "two.wav", np.stack([samples(KNOWN, 5), samples(OTHER, 5)], 1))
    assert "--channel" in cli("spoof", KNOWN, stereo).err


def test_a_long_recording_is_screened_in_part_and_says_so():
    long = np.tile(samples(OTHER), 8)
    item = Item(read_audio((long, RATE_HZ)))
    frames = fine_structure.fine_structure(item)
    assert 90 < len(frames) <= 120 and np.isfinite(frames).all()
    (found,) = spoof((long, RATE_HZ))
    assert 60 < found.until_s < 90 and "screened up to 1:" in found.verdict


def test_a_voice_is_picked_as_on_the_command_line(cli, tmp_path):
    path = write_audio(tmp_path / "two.wav", np.concatenate([samples(KNOWN, 7), samples(OTHER, 7)]))
    first, second = spoof([Source(path, voice=1), Source(path, voice=2)])
    assert (
        first.score != second.score == cli("spoof", path, "--voice", 2, "--json").data[0]["score"]
    )


@real_speech
def test_users_can_train_their_own_screen(cli, tmp_path, natural, copies, monkeypatch):
    monkeypatch.setattr("voxweigh.screening.screen_training._MOST_COPIES", 2)
    monkeypatch.setattr("voxweigh.screening.screen_training._STEPS", 60)
    rows = []
    for label, clips in (("bonafide", natural), ("spoof", copies)):
        for number, clip in enumerate(clips):
            soundfile.write(tmp_path / f"{label}{number}.wav", clip, RATE_HZ)
            rows.append({"path": f"{label}{number}.wav", "speaker": number, "label": label})
    table, screen = write_rows(tmp_path / "own.csv", rows), tmp_path / "own.screen"
    assert "20 natural recordings" in cli("train-spoof", table, "-o", screen).text
    unheard = samples(corpus("emodb", "test")[0]["path"])
    real, fake = spoof([(c, RATE_HZ) for c in (unheard, lpc_copy(unheard, RNG))], screen=screen)
    assert fake.score > real.score and real.screen == "own.screen"
    assert "never changed" in cli("train-spoof", table, "-o", table, status=2).err
    other = tmp_path / "other.screen"
    assert (
        "at least 20" in cli("train-spoof", write_rows(table, rows[5:]), "-o", other, status=3).err
    )
    write_rows(table, [rows[0] | {"label": "maybe"}])
    assert "line 2" in cli("train-spoof", table, "-o", other, status=2).err


def test_a_damaged_screen_is_refused(cli, tmp_path):
    header, network = {"threshold": 0, "tested_on": ""}, load_screen().network
    for arrays in ({}, network | {"movement/w3": network["movement/w3"] * np.nan}):
        write_archive(tmp_path / "s", *SCREEN_FORMAT, header, arrays)
        assert "damaged" in cli("spoof", KNOWN, "--screen", tmp_path / "s", status=2).err
