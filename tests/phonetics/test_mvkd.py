import numpy as np
import pytest

import voxweigh
from tests.material import read_rows, reference, write_rows
from voxweigh.phonetics.mvkd import mvkd

CASES = ("glass-1d", "glass-3d", "glass-7d", "h95-indefinite", "pb52-i", "quakebox-dress")


def tables(case):
    return reference("mvkd", case, "samples.csv"), reference("mvkd", case, "background.csv")


def measurements(speakers, seed=0, day=0.7, sessions=2, tokens=6):
    """Voices with a shift for each day, in F1 and F2."""
    rng, rows = np.random.default_rng(seed), []
    for speaker in speakers:
        voice = 2 * rng.standard_normal(2)
        for session in range(sessions):
            names = {"sample": f"{speaker}-{session}", "speaker": speaker, "session": session}
            centre = voice + day * rng.standard_normal(2)
            values = (centre + rng.standard_normal((tokens, 2))) * (30, 90) + (400, 2000)
            rows += [names | {"f1": f1, "f2": f2} for f1, f2 in values.tolist()]
    return rows


def without(rows, *columns):
    return [{k: v for k, v in row.items() if k not in columns} for row in rows]


@pytest.fixture
def files(tmp_path):
    def write(samples=None, background=None):
        samples = samples or without(measurements(["suspect"], 1), "speaker")
        background = background or measurements([f"b{n}" for n in range(40)])
        return write_rows(tmp_path / "s.csv", samples), write_rows(tmp_path / "b.csv", background)

    return write


@pytest.mark.parametrize("case", CASES)
def test_raw_ratios_match_morrisons_program_and_stay_finite_where_it_underflows(case, tmp_path):
    pairs = reference("mvkd", case, "expected_log10lr.csv")
    mvkd(*tables(case), tmp_path / "out.csv", pairs=pairs)
    for row, expected in zip(read_rows(tmp_path / "out.csv"), read_rows(pairs), strict=True):
        column = "morrison" if float(expected["morrison"]) > -290 else "lir_al_bandwidth"
        assert float(row["log10_lr"]) == pytest.approx(float(expected[column]), abs=1e-8)
        assert row["same_source"] == expected["same_source"]


def test_an_indefinite_covariance_is_named_and_can_be_zeroed_or_refused(cli, tmp_path):
    samples, background = tables("h95-indefinite")
    command = "mvkd", samples, "--background", background, "-o", tmp_path / "out.csv"
    found = cli(*command, "--json")
    assert found.data["indefinite"] and "invalid model" in found.err
    assert "indefinite" in read_rows(tmp_path / "out.csv")[0]["note"]
    cli(*command, "--indefinite", "zero")
    assert "set to 0" in read_rows(tmp_path / "out.csv")[0]["note"]
    assert "indefinite" in cli(*command, "--indefinite", "refuse", status=3).err


def test_many_tokens_under_an_indefinite_covariance_get_a_valid_model(files):
    samples, background = tables("h95-indefinite")
    many = files([row | {"token": n} for n, row in enumerate(read_rows(samples)[:48] * 30)])[0]
    kept, zeroed = (mvkd(many, background, indefinite=way).log10_lr for way in ("keep", "zero"))
    assert np.isfinite(kept).all() and kept == pytest.approx(zeroed)


def test_calibration_mends_ratios_that_ignore_the_day(files):
    found = mvkd(*files(measurements([f"s{n}" for n in range(40)], 1, day=1, tokens=30)))
    checked = found.validation
    assert checked.calibrated_on == "samples" and checked.within_session is False
    assert checked.metrics.cllr < 0.8 < 1 < checked.raw_cllr
    given = voxweigh.evaluate(np.clip(checked.log10_lr, *checked.bounds), checked.same)
    assert checked.bounded.cllr == pytest.approx(given.cllr)
    assert found.calibrated_log10_lr.max() <= checked.bounds[1] < 2


def test_a_case_is_calibrated_on_the_backgrounds_sessions_or_says_that_it_has_none(files):
    found = mvkd(*files())
    assert found.validation.calibrated_on == "background" and not found.notes
    unsessioned = without(measurements([f"b{n}" for n in range(40)]), "session", "sample")
    assert mvkd(*files(background=unsessioned)).calibrated_log10_lr is None
    found = mvkd(*files(background=unsessioned), within_session=True)
    assert found.validation.within_session and "overstates" in found.notes[0]
    found = mvkd(*files(background=measurements("abcdef")))
    assert found.calibrated_log10_lr is None and "Not calibrated" in found.notes[-1]


def test_a_pairs_own_speakers_leave_its_background(files):
    everyone = measurements([f"b{n}" for n in range(20)])
    pair = [row for row in everyone if row["sample"] in ("b3-0", "b7-1")]
    others = [row for row in everyone if row["speaker"] not in ("b3", "b7")]
    assert mvkd(*files(pair, everyone)).log10_lr == pytest.approx(
        mvkd(*files(pair, others)).log10_lr
    )


def test_filters_and_praats_undefined_values(files):
    samples = [row | {"vowel": "i"} for row in measurements(["x"], 1)]
    background = [row | {"vowel": "i"} for row in measurements("abcdefgh")]
    expected = mvkd(*files(samples, background)).log10_lr
    samples += [samples[0] | {"vowel": "I", "f1": 9}, samples[0] | {"f2": "--undefined--"}]
    assert "pooled" in mvkd(*files(samples, background)).notes[0]
    found = mvkd(*files(samples, background), where=["vowel=i"])
    assert found.log10_lr == pytest.approx(expected) and "1 incomplete" in found.notes[0]


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        (lambda row: row | {"f2": 2 * row["f1"] + 1}, 3, "follows from"),
        (lambda row: row | {"f2": 0.1}, 3, "does not vary"),
        (lambda row: row | {"speaker": row["f1"]}, 3, "too few"),
        (lambda row: row | {"f1": "4OO" if row["sample"] == "a-0" else row["f1"]}, 2, "line 2"),
        (lambda row: {"speaker": row["speaker"], "f3": 1}, 2, "no column of numbers"),
        (lambda row: {"f1": row["f1"]}, 2, "speaker"),
    ],
)
def test_a_background_that_cannot_serve_is_refused(cli, files, change, status, words):
    samples, background = files(background=[change(row) for row in measurements("abcdefgh")])
    assert words in cli("mvkd", samples, "--background", background, status=status).err


def test_the_output_never_replaces_an_input(cli, files):
    samples, background = files()
    before = samples.read_bytes()
    cli("mvkd", samples, "--background", background, "-o", samples, status=2)
    assert samples.read_bytes() == before
