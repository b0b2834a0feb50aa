import numpy as np
import pytest

from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.features.item import Item
from voxweigh.features.phonetic.excitation import COLUMNS, cycle_measures
from voxweigh.features.phonetic.prosody import MEASURES, prosodic_measures
from voxweigh.features.phonetic.quartertones import CENTRES_HZ, quartertone_spectra

TIME_S = np.arange(4 * RATE_HZ) / RATE_HZ


def pulses(periods, heights):
    """A ringing that dies within each cycle, so that every cycle is known exactly."""
    starts = np.cumsum(np.resize(periods, 400))
    cycle = np.searchsorted(starts, np.arange(RATE_HZ), "right") - 1
    since_s = np.abs(np.arange(RATE_HZ) - starts[cycle]) / RATE_HZ
    ringing = np.sin(2 * np.pi * 600 * since_s) * np.exp(-700 * since_s)
    return (ringing * np.resize(heights, 400)[cycle]).astype(np.float32)


def measured(signal):
    found = cycle_measures(signal, np.arange(10, 90), np.full(80, 125.0))
    return dict(zip(COLUMNS, np.median(found, axis=0), strict=True))


def test_jitter_shimmer_and_harmonicity_are_what_was_synthesised():
    steady = pulses([128], [1])
    assert measured(steady)["jitter"] < 1e-3 and measured(steady)["shimmer_db"] < 0.01
    assert measured(pulses([126.4, 129.6], [1]))["jitter"] == pytest.approx(0.025, rel=0.15)
    assert measured(pulses([128], [1, 10**0.1]))["shimmer_db"] == pytest.approx(2, rel=0.1)
    noise = np.random.default_rng(0).normal(0, steady.std() / 10**0.75, RATE_HZ)
    assert measured(steady + noise)["harmonicity_db"] == pytest.approx(15, abs=1)


def test_harmonic_differences_are_in_decibels():
    signal = sum(np.sin(2 * np.pi * 125 * n * TIME_S) / n for n in range(1, 6))
    found = measured(signal)
    assert [found["h1_h2_db"], found["h2_h4_db"]] == pytest.approx([6.02, 6.02], abs=0.1)


def test_rate_and_f0_of_a_known_melody():
    phase = 2 * np.pi * np.cumsum(200 * 2 ** (np.sin(2 * np.pi * TIME_S) / 4)) / RATE_HZ
    syllables = 0.55 - 0.45 * np.cos(2 * np.pi * 5 * TIME_S)
    voice = 0.1 * syllables * sum(np.sin(n * phase) / n for n in range(1, 12))
    found = prosodic_measures(Item(read_audio((voice, RATE_HZ))).only(np.arange(398)))
    assert set(found) == {name for names in MEASURES.values() for name in names}
    assert found["median_st"] == pytest.approx(12, abs=0.2)
    assert found["baseline_st"] == pytest.approx(9, abs=0.2)
    assert found["syllables_per_s"] == pytest.approx(5, abs=0.3)
    assert found["pauses_per_s"] == found["root_creak"] == 0


@pytest.mark.parametrize("epoch_s", [0.25, 1])
def test_tones_fall_in_their_quartertones_at_their_levels(epoch_s):
    tones = np.sin(2 * np.pi * np.outer(TIME_S, CENTRES_HZ[[100, 150]])) @ [0.5, 0.05]
    spectra = quartertone_spectra(tones, epoch_s)
    assert spectra.shape == (4 / epoch_s, 168)
    assert spectra[1, [100, 150]] == pytest.approx([0, -20], abs=0.05)
    assert np.delete(spectra[1], [100, 150]).max() < -40
