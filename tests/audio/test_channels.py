import numpy as np
import pytest
from scipy.signal import correlate

from tests.material import KNOWN, samples
from voxweigh.audio.channels import room_response
from voxweigh.audio.codecs import CODECS, transcode
from voxweigh.audio.recording import RATE_HZ


@pytest.mark.parametrize("codec", CODECS)
def test_a_codec_keeps_length_and_timing(codec):
    speech = samples(KNOWN, 3)
    coded = transcode(speech, codec)
    assert len(coded) == len(speech) and not np.array_equal(coded, speech)
    assert abs(correlate(coded, speech).argmax() - (len(speech) - 1)) <= 16


def test_a_room_decays_at_its_stated_rate():
    tail = room_response(0.6, 0, np.random.default_rng(0))[1:]
    decay_db = 10 * np.log10(np.cumsum(tail[::-1] ** 2.0)[::-1] / np.sum(tail**2.0) + 1e-20)
    fall_s = (np.argmax(decay_db < -35) - np.argmax(decay_db < -15)) / RATE_HZ
    assert 3 * fall_s == pytest.approx(0.6, rel=0.2)
