"""Metrics, calibration, fusion and bounds against llreval, lir and scikit-learn."""

import json

import pytest

import voxweigh
from tests.material import reference

SPOOF_SET = {"label": "key", "same": "target", "different": "nontarget"}
SYSTEMS = [
    ("voxceleb1-o", "same_vs_different", "score", {}),
    ("evalita2009-ru", "same_vs_different", "score", {}),
    ("asvspoof2019-dev", "target_vs_nontarget", "xvector", SPOOF_SET),
    ("asvspoof2019-dev", "target_vs_nontarget", "ecapa", SPOOF_SET),
]


def load(name, task):
    expected = json.loads(reference("scores", name, "expected.json").read_text())
    return reference("scores", name, "scores.csv"), expected["tasks"][task]


@pytest.mark.parametrize(("name", "task", "column", "layout"), SYSTEMS)
def test_metrics(name, task, column, layout):
    path, expected = load(name, task)
    oracle = expected["systems"][column]["llreval"]
    found = voxweigh.evaluate(path, score=column, base="e", prior=0.05, **layout)
    assert (found.eer, found.cllr, found.cllr_min, found.min_dcf) == pytest.approx(
        (oracle["eer_rocch"], oracle["cllr_raw"], oracle["min_cllr"], oracle["min_dcf"]["0.05"]),
        abs=1e-6,
    )


@pytest.mark.parametrize(("name", "task", "column", "layout"), SYSTEMS)
def test_calibration_and_bounds(name, task, column, layout):
    path, expected = load(name, task)
    oracle = expected["systems"][column]["logistic_unpenalised"]
    found = voxweigh.calibrate(path, score=column, **layout)
    assert found.offset == pytest.approx(oracle["offset"], rel=1e-5)
    assert found.weights[column] == pytest.approx(oracle["slope"], rel=1e-5)
    assert found.metrics.cllr == pytest.approx(oracle["cllr"], abs=1e-6)
    assert found.metrics.act_dcf == pytest.approx(oracle["act_dcf"]["0.01"], abs=1e-6)
    # The oracle counts trials, so the scores go in again without any columns of speakers.
    rows = found.rows.labelled
    unnamed = voxweigh.calibrate(found.rows.scores[rows], found.rows.same[rows])
    assert list(unnamed.bounds) == oracle["elub_log10"]


def test_fusion():
    path, expected = load("asvspoof2019-dev", "target_vs_nontarget")
    oracle = expected["fusion_unpenalised"]
    found = voxweigh.calibrate(path, score=["xvector", "ecapa"], **SPOOF_SET)
    assert found.weights == pytest.approx(oracle["weights"], rel=1e-5)
    assert found.metrics.cllr == pytest.approx(oracle["cllr"], abs=1e-6)
    assert list(found.bounds) == oracle["elub_log10"]
