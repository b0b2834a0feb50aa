"""Pooled recordings and named alternatives, on a Gaussian model whose true LRs are known."""

import numpy as np
import pytest

from voxweigh.errors import UnsuitableError
from voxweigh.profiles.derived_trials import alternative_calibration, pooled_calibration
from voxweigh.profiles.validation_trials import ValidationTrials

DIMENSIONS, NOISE = 12, 1.0


def true_log10_lr(probes, models, count=1):
    """Of the mean of `count` probes against a model of one recording."""
    expected, remaining = models / (1 + NOISE), NOISE / (1 + NOISE) + NOISE / count

    def log_density(offset, variance):
        return -0.5 * (offset**2 / variance + np.log(variance)).sum(axis=-1)

    ln_lr = log_density(probes - expected, remaining) - log_density(probes, 1 + NOISE / count)
    return ln_lr / np.log(10)


def trials_of(speakers=60, sessions=5):
    rng = np.random.default_rng(0)
    owners = np.repeat(np.arange(speakers), sessions)
    voices = rng.normal(size=(speakers, DIMENSIONS))[owners]
    recordings = voices + rng.normal(0, NOISE**0.5, voices.shape)
    pairs = np.argwhere(~np.eye(len(owners), dtype=bool))
    log10_lr = true_log10_lr(recordings[pairs[:, 0]], recordings[pairs[:, 1]])
    return ValidationTrials(
        scores=log10_lr[:, None],
        unbounded=log10_lr,
        bounds=np.broadcast_to([-3.0, 3.0], pairs.shape),
        speakers=owners[pairs],
        folds=owners[pairs] % 7,
        sessions=pairs,
        samples=pairs,
    )


@pytest.fixture(scope="module")
def trials():
    return trials_of()


def cllr(log10_lr, same):
    costs = np.log2(1 + 10.0 ** np.where(same, -log10_lr, log10_lr))
    return (costs[same].mean() + costs[~same].mean()) / 2


def test_a_pool_comes_near_its_true_lr_and_beats_multiplying(trials):
    calibration = pooled_calibration([trials] * 4, (-3, 3))
    rng = np.random.default_rng(1)
    same = np.arange(20_000) % 2 == 0
    known, stranger = rng.normal(size=(2, len(same), DIMENSIONS))
    models = known + rng.normal(size=known.shape)
    probes = np.where(same[:, None], known, stranger) + rng.normal(size=(4, *known.shape))
    singles = true_log10_lr(probes, models)
    pooled = calibration.fuser(singles.mean(axis=0)[:, None]) / np.log(10)
    best = cllr(true_log10_lr(probes.mean(axis=0), models, count=4), same)
    assert best < cllr(pooled, same) < best + 0.05
    assert cllr(pooled, same) < min(cllr(singles[0], same), cllr(singles.sum(axis=0), same)) - 0.05
    assert calibration.validation.cllr == pytest.approx(cllr(pooled, same), abs=0.06)
    assert "pools 4, from 4 of" in calibration.validation.conditions


def test_a_named_alternative_is_symmetric_and_calibrated_for_relatives(trials):
    calibration = alternative_calibration(trials, trials, 3)
    assert calibration.bounds[0] == -calibration.bounds[1] < 0
    assert calibration.unbounded(1.5) == pytest.approx(-calibration.unbounded(-1.5))
    rng = np.random.default_rng(1)
    first_speaks = np.arange(20_000) % 2 == 0
    family, *own = rng.normal(size=(3, len(first_speaks), DIMENSIONS))
    brothers = 0.5**0.5 * (family + np.array(own))  # who share half of their voices' variance
    models = brothers + rng.normal(size=brothers.shape)
    probes = np.where(first_speaks[:, None], *brothers) + rng.normal(size=family.shape)
    ratio = true_log10_lr(probes, models[0]) - true_log10_lr(probes, models[1])
    calibrated = calibration.fuser(ratio[:, None]) / np.log(10)
    assert cllr(calibrated, first_speaks) < cllr(ratio, first_speaks) < 1


def test_too_few_speakers_validate_neither():
    few = trials_of(speakers=6)
    with pytest.raises(UnsuitableError, match="Too few"):
        pooled_calibration([few, few], (-3, 3))
    with pytest.raises(UnsuitableError, match="Too few"):
        alternative_calibration(few, few, 3)
