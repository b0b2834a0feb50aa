import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.stats import norm

import voxweigh
from tests.material import pdf_text, write_rows
from voxweigh.casework.verbal_scale import written

SAME = np.arange(20_000) < 10_000
# Perfectly calibrated ln LRs, N(±2, 2): their EER is 15.9% and their Cllr 0.514 (Morrison 2024).
LOG10_LR = norm.ppf((np.arange(20_000) % 10_000 + 0.5) / 10_000, 4 * SAME - 2, 2) / np.log(10)


def lines(plot, *arguments, **options):
    axes = Figure().add_subplot()
    assert plot(*arguments, ax=axes, **options) is axes
    return {line.get_label(): line.get_data() for line in axes.lines}


def test_the_plots_show_the_known_rates():
    tippett = lines(voxweigh.plot_tippett, LOG10_LR, SAME, case=1.5)
    for name in ("Same speaker", "Different speakers"):
        assert np.interp(0, *tippett[name]) == pytest.approx(norm.cdf(-1), abs=0.002)
    assert tippett["This case"][0][0] == 1.5
    det = lines(voxweigh.plot_det, {"log10_lr": LOG10_LR, "same_speaker": SAME})
    np.testing.assert_allclose(det["Equal error rate 15.9%"], [[-1], [-1]], atol=0.01)
    ece = lines(voxweigh.plot_ece, voxweigh.evaluate(LOG10_LR + 1, SAME), label="shifted")
    assert np.interp(0, *ece["LR always 1"]) == pytest.approx(1)
    assert np.interp(0, *ece["shifted, at best"]) == pytest.approx(0.514, abs=0.003)
    assert np.interp(0, *ece["shifted"]) > 0.7


def test_a_calibration_is_drawn_unbounded_with_its_bounds_marked():
    fitted = voxweigh.calibrate(LOG10_LR[::50], SAME[::50])
    axes = voxweigh.plot_tippett(fitted, ax=Figure().add_subplot())
    below, above = (patch.get_bbox() for patch in axes.patches)
    assert (below.x1, above.x0) == pytest.approx(fitted.bounds)
    assert np.interp(fitted.bounds[1] + 0.1, *axes.lines[1].get_data()) < 0.95


def test_the_report_of_an_applied_calibration_shows_the_case(cli, tmp_path):
    rows = [
        {"score": s, "same_speaker": y} for s, y in zip(LOG10_LR[::20], SAME[::20], strict=True)
    ]
    table = write_rows(tmp_path / "s.csv", rows)
    case = write_rows(tmp_path / "case.csv", [{"exhibit": tmp_path / "Q7.wav", "score": 1.4}])
    options = "calibrate", table, "--apply", case, "--report", tmp_path / "r.pdf"
    expected = written(voxweigh.calibrate(table).apply([1.4])[0])
    assert f"LR {expected};" in cli(*options).out
    text = pdf_text(tmp_path / "r.pdf")
    assert f"about {expected} times as probable if both samples are of one speaker" in text
    assert "Q7.wav" in text and tmp_path.name not in text
    write_rows(case, [{"exhibit": "another case", "score": -1}])
    assert "--overwrite" in cli(*options, status=2).err


def test_the_report_of_mvkd_shows_the_calibrated_ratio_or_none(cli, tmp_path):
    rng = np.random.default_rng(0)
    means = rng.normal([500, 1500], [40, 120], (20, 2)).repeat(8, axis=0)
    rows = [
        {"speaker": n // 8, "session": n % 2, "f1": f1, "f2": f2}
        for n, (f1, f2) in enumerate(rng.normal(means, [20, 60]))
    ]
    background = write_rows(tmp_path / "b.csv", rows)
    own = [{"sample": "<q>", "f1": 540, "f2": 1610}, {"sample": "k", "f1": 532, "f2": 1640}]
    samples = write_rows(tmp_path / "s.csv", own)
    cli("mvkd", samples, "--background", background, "--report", tmp_path / "r.pdf")
    expected = written(voxweigh.mvkd(samples, background).calibrated_log10_lr[0])
    text = pdf_text(tmp_path / "r.pdf")
    assert f"measurements are about {expected} times" in text and "Tippett" in text
    assert tmp_path.name not in text

    uncalibrated = voxweigh.mvkd(samples, write_rows(background, rows[:48]))
    voxweigh.write_report(uncalibrated, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "not calibrated" in page and "times as probable" not in page and "<q>" not in page
