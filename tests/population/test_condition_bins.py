"""Which measured conditions are simulated, and which a population is left to bring itself."""

from dataclasses import replace

import pytest

from voxweigh.features.conditions import Conditions
from voxweigh.population.condition_bins import ConditionBin, measured_bin, stated_bin

STUDIO = Conditions(
    speech_s=10,
    low_hz=60,
    bandwidth_hz=8000,
    tilt_db=0,
    snr_db=38,
    babble=0,
    noise_slope_db=-5,
    clarity_db=28,
    rt60_s=0,
    gsm=0,
    celp=0,
    clipped=0,
)


@pytest.mark.parametrize(
    ("speech_s", "binned_s"), [(1, 1.25), (8, 10), (15, 20), (39, 20), (40, 40), (900, 80)]
)
def test_long_speech_is_rounded_down(speech_s, binned_s):
    assert measured_bin(replace(STUDIO, speech_s=speech_s)).speech_s == binned_s


@pytest.mark.parametrize("own", [{"tilt_db": -6}, {"tilt_db": 7}, {"snr_db": 24}])
def test_ordinary_variation_is_neither_simulated_nor_taken_out(own):
    conditions = replace(STUDIO, **own)
    assert measured_bin(conditions) == ConditionBin(10)
    assert not any(ConditionBin(10).channel(conditions).response_db)


def test_a_muffled_and_noisy_recording_is_simulated():
    found = measured_bin(replace(STUDIO, tilt_db=-7, snr_db=23))
    assert found == ConditionBin(10, tilt_db=-8, noise="rumble", snr_db=19)


def test_faint_noise_is_simulated_where_it_is_stated():
    assert stated_bin(ConditionBin(10), "snr=25") == ConditionBin(10, noise="rumble", snr_db=25)
