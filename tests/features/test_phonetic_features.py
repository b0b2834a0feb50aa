import numpy as np
import parselmouth
import pytest
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter

from tests.material import KNOWN, OTHER, corpus, samples
from voxweigh import InputError, Source
from voxweigh.audio.labels import Interval, read_phones, read_textgrid
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.features.annotation import Annotation
from voxweigh.features.item import Item
from voxweigh.features.phonetic.envelopes import band_limiting, lpc_cepstra
from voxweigh.features.phonetic.formants import formant_track
from voxweigh.features.phonetic.pitch import pitch_track
from voxweigh.features.segments.phones import origin_of_phones, phones
from voxweigh.features.segments.sounds import canonical_labels
from voxweigh.features.segments.sphinx import recognise
from voxweigh.features.segments.tokens import tokens


def vowel(f0_hz, formants_hz):
    sound = lfilter([1], [1, -0.97], np.arange(RATE_HZ) % (RATE_HZ // f0_hz) == 0)
    for hz in formants_hz:
        pole = np.exp((-80 * np.pi + 2j * np.pi * hz) / RATE_HZ)
        sound = lfilter([1], np.poly([pole, pole.conjugate()]).real, sound)
    return (0.5 * sound / np.abs(sound).max()).astype(np.float32)


def test_pitch_and_formants_of_a_synthetic_vowel_lie_on_the_right_frames():
    sound = np.concatenate([np.zeros(RATE_HZ), vowel(100, (500, 1500, 2500, 3500, 4500))])
    f0_hz = pitch_track(sound)
    assert np.nanmedian(f0_hz) == pytest.approx(100, abs=0.5)
    assert np.flatnonzero(np.isfinite(f0_hz))[0] == pytest.approx(99, abs=2)
    found = np.median(formant_track(sound)[110:190], axis=0)
    assert found == pytest.approx([500, 1500, 2500, 3500], rel=0.03)


@pytest.mark.parametrize("length", [0, 500, 4000])
def test_silence_and_scraps_have_no_sounds_or_voicing(length):
    silence = np.zeros(length, np.float32)
    assert np.isnan(pitch_track(silence)).all() and np.isnan(formant_track(silence)).all()
    assert recognise(silence) == []


def test_a_constant_offset_changes_neither_envelopes_nor_formants():
    speech = samples(OTHER, 2)
    for measure in (formant_track, lambda audio: lpc_cepstra(audio, (60, 7600), 18)):
        plain, shifted = measure(speech), measure(speech + 0.1)
        assert np.nanmedian(np.abs(shifted / plain - 1)) < 1e-3


def test_lpc_cepstra_are_those_of_the_all_pole_spectrum():
    frame = np.random.default_rng(0).standard_normal(400)
    emphasised = np.convolve(frame * np.hamming(400), [1, -0.97])
    lags = np.correlate(emphasised, emphasised, "full")[400:413]
    inverse = np.fft.rfft(np.r_[1, -solve_toeplitz(lags[:-1], lags[1:])], 4096)
    expected = -2 * np.fft.irfft(np.log(np.abs(inverse)))[1:13]
    assert lpc_cepstra(frame, (0, 8000), 12)[0] == pytest.approx(expected, abs=0.03)


def test_band_limited_cepstra_describe_that_part_of_the_spectrum():
    cepstrum, orders = np.random.default_rng(0).standard_normal(20), np.arange(1, 21)
    angles = np.pi * (np.arange(4000) + 0.5) / 4000
    part = np.cos(np.outer(0.2 * np.pi + 0.45 * angles, orders)) @ cepstrum
    expected = 2 * np.cos(np.outer(orders[:8], angles)) @ part / len(angles)
    assert cepstrum @ band_limiting(0.2, 0.45, 20, 8) == pytest.approx(expected, abs=1e-5)
    assert band_limiting(0, 1, 6, 6) == pytest.approx(np.eye(6))


@pytest.mark.parametrize(
    "labels", ["S SH NG IY1 L", "s sh ng iy l", "s S N i: l", "s ɕ ŋ i\u02d0 ɫ"]
)
def test_each_alphabet_names_the_same_sounds(labels):
    found = canonical_labels([Interval(0, 1, label) for label in labels.split()])
    assert found == ["S", "SH", "NG", "IY", "L"]


def test_tokens_are_the_middles_of_the_users_own_labels_within_the_speech():
    labelled = [Interval(1, 1.2, "ɕ"), Interval(2, 2.2, "ʃ"), Interval(3, 3.01, "ɕ")]
    whole = Item(read_audio(Source(KNOWN, times="0-4")), Annotation(phones=labelled))
    item = whole.only(np.arange(390))
    assert [token.frames for token in tokens(item, "ɕ")] == [slice(102, 116)]
    assert len(tokens(item, "sibilants")) == 2
    assert len(tokens(whole.only(np.arange(150)), "sibilants")) == 1


def test_recognition_does_not_depend_on_earlier_files():
    first = recognise(samples(KNOWN, 2))
    recognise(samples(OTHER, 1))
    assert len(first) > 8 and recognise(samples(KNOWN, 2)) == first
    with pytest.raises(InputError, match="acoustic model"):
        recognise(samples(KNOWN, 1), str(KNOWN.parent))


def test_the_right_text_is_aligned_and_a_wrong_one_is_not():
    row = next(each for each in corpus("an4") if each["text"].upper() == "YES")
    right, wrong = (Item(read_audio(Source(row["path"], text=t))) for t in ("Yes.", "number"))
    assert [each.label for each in phones(right)] == ["Y", "EH", "S"]
    assert (origin_of_phones(right), origin_of_phones(wrong)) == ("aligned", "recognised")


def test_an_exported_textgrid_is_in_file_time_opens_in_praat_and_reads_back(cli, tmp_path):
    first, second, part = tmp_path / "a.TextGrid", tmp_path / "b.TextGrid", ("--times", "1-3,6-8")
    found = cli("phones", KNOWN, *part, "-o", first, "--json").data
    tiers = read_textgrid(first)
    assert len(tiers["sibilants (steady)"]) == found["tokens"]["sibilants"] > 0
    assert all(1 <= e.start_s < e.end_s <= 3 or 6 <= e.start_s < 8 for e in tiers["phones"])
    parselmouth.read(str(first)).save_as_short_text_file(str(first))
    assert "labelled" in cli("phones", KNOWN, *part, "--phones", first, "-o", second).out
    assert read_phones(second) == tiers["phones"]
    cli("phones", KNOWN, "--phones", first, "-o", first, status=2)
