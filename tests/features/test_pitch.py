import numpy as np
import pytest

import voxweigh
from tests.material import KNOWN, corpus, samples
from voxweigh.audio.channels import Channel, simulate
from voxweigh.audio.recording import RATE_HZ
from voxweigh.features.phonetic.pitch import WIDE_RANGE_HZ, speaker_range


def test_the_range_follows_the_mode_whatever_lies_above_and_below():
    rng = np.random.default_rng(0)
    modal, creak, errors = (
        rng.normal(200, 15, 450),
        rng.normal(90, 8, 280),
        rng.uniform(420, 600, 270),
    )
    floor, ceiling = speaker_range(np.concatenate([modal, creak, errors, [np.nan] * 500]))
    assert (floor, ceiling) == pytest.approx((120, 400), rel=0.02)
    assert speaker_range(np.full(5, 100.0)) == WIDE_RANGE_HZ


def test_a_man_has_the_same_f0_on_the_telephone():
    """One pass from 60 to 600 Hz gives this call a 90th percentile of over 400 Hz."""
    path = next(row["path"] for row in corpus("librispeech") if row["speaker"] == "ls1701")
    clean = samples(path, 12)
    line = Channel(low_hz=300, high_hz=3400, codec="alaw", snr_db=30)
    call = simulate(clean, line, np.random.default_rng(0))
    wide, narrow = (voxweigh.inspect((each, RATE_HZ)).acoustics.f0 for each in (clean, call))
    assert narrow["p90_hz"] == pytest.approx(wide["p90_hz"], rel=0.15)
    assert narrow["mean_hz"] == pytest.approx(wide["mean_hz"], rel=0.08)


def test_the_user_sets_the_pitch_range_and_the_formant_ceiling(cli):
    part = "inspect", KNOWN, "--times", "0-3"
    own = cli(*part, "--json").data
    given = cli(*part, "--pitch-range", "75-200", "--formant-ceiling", "4500", "--json").data
    assert given["f0"]["p90_hz"] <= given["f0"]["ceiling_hz"] == 200 < own["f0"]["p90_hz"]
    assert given["formants"]["ceiling_hz"] == 4500
    assert given["formants"]["long_term_hz"][2] < own["formants"]["long_term_hz"][2]
    for option in ("--pitch-range=300-75", "--pitch-range=wide", "--formant-ceiling=nan"):
        cli(*part, option, status=2)
