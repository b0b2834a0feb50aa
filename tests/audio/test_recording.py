import re

import numpy as np
import pytest
from scipy.signal import correlate

from tests.material import KNOWN, samples, write_audio
from voxweigh import InputError, Source
from voxweigh.audio.recording import RATE_HZ, read_audio

CHOICES = {
    "stereo_call.wav": {"channel": 1},
    "two_tracks.mp4": {"track": 1},
    "headerless.gsm": {"rate": 8000},
    "headerless.ul": {"rate": 8000},
}


def loudness(audio):
    return np.sqrt((audio[: len(audio) // 160 * 160].reshape(-1, 160) ** 2).mean(axis=1))


def test_every_kind_of_file_gives_the_source_audio(variants):
    source = loudness(samples(variants.parent / "source.wav"))
    good = [path for path in variants.iterdir() if not path.name.startswith("bad_")]
    assert len(good) == 50
    for path in good:
        heard = loudness(samples(Source(path, **CHOICES.get(path.name, {}))))
        if not path.name.startswith("truncated"):
            assert abs(len(heard) - len(source)) < 25, path.name
        least = 0.7 if path.name == "rate_change.mp3" else 0.85  # its joint adds a gap
        original = source[: len(heard)]
        alike = correlate(heard - heard.mean(), original - original.mean()).max()
        assert alike / (len(original) * heard.std() * original.std()) > least, path.name


def test_every_bad_file_is_refused_by_name(variants):
    bad = list(variants.glob("bad_*"))
    assert len(bad) == 5
    for path in bad:
        with pytest.raises(InputError, match=re.escape(path.name)):
            read_audio(path)


@pytest.mark.parametrize("name", CHOICES)
def test_a_file_that_needs_a_choice_shows_how_to_make_it(variants, name):
    with pytest.raises(InputError, match=f"{next(iter(CHOICES[name]))}="):
        read_audio(variants / name)


def test_damage_is_noticed_and_only_where_there_is_some(variants):
    for name in ("truncated.wav", "truncated.flac", "truncated.opus"):
        assert read_audio(variants / name).format.truncated, name
    for name in ("length_zero.wav", "length_ffffffff.wav", "amr_nb.amr", "cover_art.mp3"):
        found = read_audio(variants / name).format
        assert not (found.truncated or found.damaged_packets), name


def test_moments_of_the_chosen_audio_are_found_in_the_file():
    recording = read_audio(Source(KNOWN, times=[(1, 2), (3, 3.5), (5, 6)]))
    moments = np.array([0, 0.5, 1, 1.75, 2.5, 9])
    assert recording.file_times(moments).tolist() == [1, 1.5, 3, 5.25, 6, 6]
    assert recording.file_spans(0.5, 1.75) == [(1.5, 2), (3, 3.5), (5, 5.25)]
    assert recording.file_spans(1, 1.5) == [(3, 3.5)]
    assert recording.file_spans(-1, 0.25) == [(1, 1.25)]
    assert recording.file_spans(3, 4) == []


def test_time_ranges_give_exactly_those_samples():
    whole = samples(KNOWN)
    chosen = read_audio(Source(KNOWN, times="0:03-4.5, 1-2"))
    np.testing.assert_array_equal(
        chosen.samples(), np.r_[whole[16_000:32_000], whole[48_000:72_000]]
    )
    assert chosen.file_time(1.25) == 3.25


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"times": "5-2"}, "start before"),
        ({"times": "100-110"}, "ends at"),
        ({"times": "1-1.000001"}, "holds no audio"),
        ({"times": "1,5-2"}, "decimal point"),
        ({"channel": 2}, "no channel 2"),
        ({"track": 0}, "no track 0"),
        ({"tier": "words"}, "needs a label file"),
    ],
)
def test_an_impossible_selection_is_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        read_audio(Source(KNOWN, **settings))


def test_the_second_channel_can_be_chosen(tmp_path):
    first = samples(KNOWN, 2)
    path = write_audio(tmp_path / "two.wav", np.column_stack([first, first[::-1]]))
    np.testing.assert_allclose(samples(Source(path, channel=2)), first[::-1], atol=1e-4)


def test_integer_arrays_are_scaled_and_others_checked():
    assert samples((np.full(100, 16_384, np.int16), RATE_HZ))[0] == 0.5
    with pytest.raises(InputError, match="not finite"):
        read_audio((np.full(100, np.nan), RATE_HZ))
    with pytest.raises(InputError, match="limits"):
        read_audio((np.zeros((2, 16_000)), RATE_HZ))
