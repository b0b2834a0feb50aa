from pathlib import Path

import numpy as np
import pytest

import voxweigh
from tests.material import real_speech, samples
from training import nonspeech
from voxweigh.audio.channels import Channel, simulate
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.features.item import Item


@pytest.fixture(scope="module")
def heard(man):
    speech = samples(man[0][0], 15)

    def through(**settings):
        audio = simulate(speech, Channel(**settings), np.random.default_rng(0))
        return voxweigh.inspect((audio, RATE_HZ)).conditions

    return through


def test_a_telephone_band_is_found_inside_a_wide_file(heard):
    telephone = heard(low_hz=300, high_hz=3400, codec="gsm")
    assert telephone.narrowband and telephone.low_hz > 150 and telephone.gsm > 0.5
    assert heard().bandwidth_hz > 7000


@real_speech
@pytest.mark.parametrize("snr_db", [10, 20])
def test_noise_is_measured(heard, snr_db):
    assert heard(snr_db=snr_db).snr_db == pytest.approx(snr_db, abs=3)


def test_reverberation_and_clipping_are_measured(heard):
    assert heard(rt60_s=0.8, direct_db=0).rt60_s == pytest.approx(0.8, abs=0.25)
    assert heard(overdrive_db=18).clipped > 0.02 > 0.001 > heard().clipped


@pytest.mark.parametrize("maker", [nonspeech.noise, nonspeech.tones, nonspeech.dtmf])
def test_sounds_are_not_speech(maker):
    rng = np.random.default_rng(2**41)
    sounds = [simulate(maker(4 * RATE_HZ, rng), Channel(), rng) for _ in range(8)]
    assert np.mean([Item(read_audio((sound, RATE_HZ))).speech for sound in sounds]) < 0.02


def test_hold_music_is_refused():
    tracks = sorted(Path("/usr/share/asterisk/moh").glob("*.wav"))
    if not tracks:
        pytest.skip("needs Debian's asterisk-moh-opsound-wav")
    for track in tracks:
        found = voxweigh.inspect(track)
        assert not found.usable and found.speech_s < 0.02 * found.recording.format.duration_s
