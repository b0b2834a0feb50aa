import numpy as np
import pytest

from tests.material import real_speech, samples
from voxweigh.audio.channels import Channel, simulate
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.features.f0_sketch import median_f0
from voxweigh.features.item import Item
from voxweigh.features.phonetic.pitch import pitch_track


@real_speech
def test_f0_agrees_with_praat_even_in_a_telephone_band(voices):
    rng = np.random.default_rng(0)
    for sessions in list(voices.values())[::8]:
        audio = samples(sessions[0][0], 8)
        copies = audio, simulate(audio, Channel(low_hz=300, high_hz=3400), rng)
        found = [median_f0(Item(read_audio((each, RATE_HZ)))) for each in copies]
        assert found == pytest.approx([np.nanmedian(pitch_track(audio))] * 2, rel=0.12)
