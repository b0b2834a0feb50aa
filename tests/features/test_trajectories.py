from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d

from voxweigh.features.synthesis.trajectories import MOVEMENTS, trajectories

REPEATS = slice(-12, None)


def measured(frames):
    return trajectories(SimpleNamespace(frames=frames, speech_indices=np.arange(len(frames))))[0]


def wandering(count, seed=0):
    return np.random.default_rng(seed).standard_normal((count, 80))


@given(st.integers(24, 1000), st.sampled_from([0, 1, 20]), st.integers(0, 99))
def test_any_speech_gives_finite_measures_that_ignore_its_level(count, spread, seed):
    frames = spread * wandering(count, seed)
    found = measured(frames)
    assert found.shape == (MOVEMENTS,) and np.isfinite(found).all()
    if spread == 1:
        assert np.allclose(measured(frames - 6), found, atol=0.01)


def test_a_copied_stretch_counts_as_a_repeat_and_gated_pauses_do_not():
    frames = wandering(300)
    copied, gated = frames.copy(), frames.copy()
    copied[200:220] = frames[40:60]
    gated[40:60] = gated[200:220] = -30
    assert measured(copied)[REPEATS].min() < -4 < -3 < measured(frames)[REPEATS].min()
    assert measured(gated)[REPEATS].min() > -3


def test_smoothing_takes_movement_from_the_fastest_rates():
    frames = wandering(300)
    fastest = slice(72, 81)
    assert (measured(gaussian_filter1d(frames, 2, axis=0)) < measured(frames) - 2)[fastest].all()
