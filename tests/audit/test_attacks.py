import numpy as np
import pytest
from scipy.signal import lfilter, welch

from tests.material import samples
from voxweigh.audio.recording import RATE_HZ
from voxweigh.audit import vocoder
from voxweigh.audit.conversion import pitch_range, train_conversion
from voxweigh.audit.synthesis import Utterance, parametric, transcribed, unit_selection
from voxweigh.features.phonetic.pitch import pitch_track
from voxweigh.features.segments.sphinx import recognise

RNG = np.random.default_rng(0)


@pytest.fixture(scope="module")
def target(other_man):
    return transcribed(samples(other_man[0][0], 20))


@pytest.fixture(scope="module")
def script(man):
    return transcribed(samples(man[0][0], 6))


def test_the_vocoder_keeps_the_pitch_and_resonances_of_a_known_vowel():
    wave = np.zeros(RATE_HZ)
    wave[::128] = 1
    for hertz in (625, 1750):
        wave = lfilter(
            [1], np.poly(0.98 * np.exp([2j, -2j] * np.array(np.pi * hertz / RATE_HZ))), wave
        )
    copy = vocoder.synthesise(vocoder.analyse(0.5 * wave.real / abs(wave).max()), RNG)
    hertz, power = welch(copy, RATE_HZ, nperseg=1024)
    assert len(copy) == RATE_HZ
    assert np.nanmedian(pitch_track(copy)) == pytest.approx(125, abs=1)
    assert hertz[power.argmax()] == pytest.approx(625, abs=20)
    assert hertz[hertz > 1200][power[hertz > 1200].argmax()] == pytest.approx(1750, abs=20)


def test_the_vocoder_survives_digital_silence():
    assert np.isfinite(vocoder.synthesise(vocoder.analyse(np.zeros(4000, np.float32)), RNG)).all()


def test_conversion_learns_a_known_map_from_other_words(target):
    def warped(speech):
        return vocoder.Speech(0.8 * speech.cepstra + 0.3, speech.f0_hz * 1.5)

    cepstra, f0_hz = target.speech.cepstra, target.speech.f0_hz
    first, second = (vocoder.Speech(cepstra[k], f0_hz[k]) for k in (slice(1000), slice(1000, None)))
    converted, wanted = train_conversion(first, warped(second))(first), warped(first)
    before, after = (np.mean((s.cepstra - wanted.cepstra) ** 2) for s in (first, converted))
    assert after < 0.3 * before
    assert pitch_range(converted)[0] == pytest.approx(pitch_range(warped(second))[0], abs=0.01)


def test_both_synthesisers_say_the_script_at_the_targets_pitch(target, script):
    from difflib import SequenceMatcher

    wanted = [label for label in script.labels if label]
    for made in (parametric(target, script, RNG), unit_selection(target, script)):
        heard = [each.label for each in recognise(made)]
        forwards, backwards = (
            SequenceMatcher(None, wanted, s).ratio() for s in (heard, heard[::-1])
        )
        assert forwards > max(0.3, backwards)
        centre = np.log(np.nanmedian(pitch_track(made)))
        assert centre == pytest.approx(pitch_range(target.speech)[0], abs=0.12)


def test_unit_selection_finds_a_stretch_that_the_target_really_said(target):
    script = Utterance(target.samples, target.speech, target.labels[40:60], target.spans[40:60])
    made = unit_selection(target, script)
    middle = target.samples[160 * target.spans[48, 0] :][:800]
    assert middle.tobytes() in made.tobytes()
