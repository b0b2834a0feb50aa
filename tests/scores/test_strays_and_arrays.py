import numpy as np
import pandas
import polars
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxweigh
from tests.material import read_rows, write_rows
from voxweigh.stats.strays import stray_scores

SAME = np.arange(2200) < 200
COSINES = np.random.default_rng(0).normal(0.1 + 0.5 * SAME, 0.11)


def rows_of(scores, same):
    return [{"score": s, "same_speaker": int(label)} for s, label in zip(scores, same, strict=True)]


@pytest.mark.parametrize("sentinel", [-999, 999, -1e30, -10])
@pytest.mark.parametrize("label", [True, False])
def test_a_sentinel_is_named_and_moves_nothing(cli, tmp_path, sentinel, label):
    table = write_rows(tmp_path / "s.csv", rows_of([*COSINES, sentinel], [*SAME, label]))
    found = cli("calibrate", table, "-o", tmp_path / "o.csv", "--json")
    clean = voxweigh.calibrate(COSINES, SAME)
    assert (found.data["cllr"], found.data["refused"]) == (pytest.approx(clean.metrics.cllr), 1)
    assert f"line 2202 ({sentinel:g})" in found.err and "line 2202" in found.data["notes"][0]
    last = read_rows(tmp_path / "o.csv")[-1]
    assert last["log10_lr"] == "" and "far from all the others" in last["refused"]
    assert voxweigh.evaluate(tmp_path / "o.csv").refused == 1


@given(st.integers(0, 999), st.floats(0, 50), st.floats(0.1, 0.9), st.floats(1e-3, 1e3))
def test_sentinels_are_found_however_many_and_whatever_the_scale(seed, apart, share, scale):
    rng = np.random.default_rng(seed)
    same = np.arange(600) < 150
    scores = rng.normal(apart * same) * scale
    assert not stray_scores(scores, same).any()
    failed = rng.random(600) < share
    scores[failed] = rng.choice([-1e3, 1e3, -1e4], failed.sum()) * scale
    np.testing.assert_array_equal(stray_scores(scores, same), failed)


def test_bounded_skewed_and_coarse_scores_have_no_strays():
    rng = np.random.default_rng(1)
    for scores in (
        np.clip(40 * (COSINES - 0.35), -1.47, 2.5),
        np.where(SAME, rng.normal(2, 1, 2200), -rng.exponential(30, 2200)),
        np.clip(np.rint(120 * COSINES + 20), 0, 99),
        np.clip(np.rint(6 * COSINES), 1, 5),
        SAME * 1.0,
    ):
        assert not stray_scores(scores, SAME).any()


def test_evaluate_counts_a_sentinel_as_no_answer_and_keeps_a_wild_ratio():
    llrs = 60 * (COSINES - 0.35)
    found = voxweigh.evaluate([*llrs, -99], [*SAME, True])
    assert found.cllr == voxweigh.evaluate([*llrs, 0], [*SAME, True]).cllr
    assert found.refused == 1 and "row 2200 (-99)" in found.notes[0]
    assert voxweigh.evaluate([*llrs, -300.5], [*SAME, True]).cllr > 2


def test_a_score_far_outside_the_calibration_gets_no_ratio(cli, tmp_path):
    table = write_rows(tmp_path / "s.csv", rows_of(COSINES, SAME))
    new = write_rows(tmp_path / "new.csv", [{"score": 0.95}, {"score": 42}])
    found = cli("calibrate", table, "--apply", new, "-o", tmp_path / "o.csv", "--json")
    written = [row["log10_lr"] for row in read_rows(tmp_path / "o.csv")]
    assert written == [f"{found.data['bounds'][1]:.6f}", ""]
    assert "new.csv, line 3 (42)" in found.err
    cli("calibrate", table, "--apply", write_rows(new, [{"score": 42}]), status=3)
    with pytest.warns(UserWarning, match=r"row 1 \(42\)"):
        applied = voxweigh.calibrate(COSINES, SAME).apply([0.95, 42])
    np.testing.assert_array_equal(applied, [found.data["bounds"][1], np.nan])


def test_arrays_frames_and_files_calibrate_alike(tmp_path):
    first, second = np.divmod(np.arange(21 * 21), 21)
    same, rng = first == second, np.random.default_rng(0)
    table = {"a": first, "b": second, "same_speaker": same}
    table |= {"x": rng.normal(3 * same), "y": rng.normal(2 * same)}
    frame, options = pandas.DataFrame(table), {"score": ["x", "y"], "speakers": ["a", "b"]}
    frame.to_csv(tmp_path / "s.csv")
    frame.to_excel(tmp_path / "s.xlsx")
    expected = voxweigh.calibrate(tmp_path / "s.csv", **options)
    scores = frame[["x", "y"]]
    for found in (
        *(voxweigh.calibrate(t, **options) for t in (table, frame, polars.DataFrame(table))),
        voxweigh.calibrate(tmp_path / "s.xlsx", **options),
        voxweigh.calibrate(scores.to_numpy(), same, speakers=(first, second)),
        voxweigh.calibrate(scores, labels=frame["same_speaker"], speakers=frame[["a", "b"]]),
    ):
        np.testing.assert_allclose(found.log10_lr, expected.log10_lr)
        np.testing.assert_allclose(found.to_frame()["log10_lr"], expected.log10_lr)
        by_hand = found.offset + np.dot([1.5, 1], [*found.weights.values()])
        assert found.apply([[1.5, 1]]) == pytest.approx([by_hand / np.log(10)])
    assert expected.apply({"y": [1], "x": [1.5]}) == pytest.approx(expected.apply([[1.5, 1]]))
    with pytest.raises(voxweigh.InputError, match="takes 2 score"):
        expected.apply([1.5, 1])


@pytest.mark.parametrize(
    ("scores", "labels", "cause"),
    [
        ([1, 2], None, "a label for each score"),
        ([1, 2], [1, 0, 0], "a label for each score"),
        ([1, 2], ["a", "b"], "a label for each score"),
        ([1, np.nan], [1, 0], "row 1: has no finite score"),
        (["x", "y"], [1, 0], "array of numbers"),
        ([], [], "shape"),
    ],
)
@pytest.mark.parametrize("function", [voxweigh.evaluate, voxweigh.calibrate])
def test_arrays_that_do_not_fit_are_refused(function, scores, labels, cause):
    with pytest.raises(voxweigh.InputError, match=cause):
        function(scores, labels)


def test_the_bounded_metrics_are_those_of_the_output():
    same = np.arange(400) < 40
    found = voxweigh.calibrate(np.random.default_rng(0).normal(5 * same), same)
    output = voxweigh.evaluate(found.log10_lr, same)
    assert found.to_dict()["bounded"]["cllr"] == pytest.approx(output.cllr)
    assert found.to_dict()["cllr"] < output.cllr - 0.005


def test_raw_scores_are_said_not_to_be_likelihood_ratios(tmp_path):
    found = voxweigh.evaluate(COSINES, SAME)
    voxweigh.write_report(found, tmp_path / "r.html")
    assert "raw scores such as cosines" in found.notes[0]
    assert "raw scores such as cosines" in (tmp_path / "r.html").read_text("utf-8")


@pytest.mark.parametrize("trials", [2, 20, 200, 2000])
def test_true_likelihood_ratios_are_not_called_raw(trials):
    same = np.arange(trials) % 2 == 0
    ln_lr = np.random.default_rng(0).normal(np.where(same, 2, -2), 2)
    assert not voxweigh.evaluate(ln_lr, same, base="e").notes
