import numpy as np
import pytest

import voxweigh
from tests.material import read_rows, write_rows

TRIALS = [
    ("a", "x", 2.0, True),
    ("a", "y", -1.0, False),
    ("b", "x", 0.5, False),
    ("b", "y", 0, True),
]
LAYOUTS = {
    "Kaldi": ("", "{0} {1} {2}", "", "{0} {1} {word}"),
    "NIST": (
        "modelid\tsegmentid\tside\tLLR\n",
        "{0}\t{1}\ta\t{2}",
        "modelid\tsegmentid\tside\ttargettype\tgender\n",
        "{0}\t{1}\ta\t{word}\tmale",
    ),
    "VoxCeleb": ("", "{0} {1} {2}", "", "{3:d} {0} {1}"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_score_and_key_files_are_joined_by_trial(tmp_path, layout):
    score_header, score_line, key_header, key_line = LAYOUTS[layout]
    keys = [key_line.format(*t, word="target" if t[3] else "nontarget") for t in TRIALS[::-1]]
    (tmp_path / "s").write_text(score_header + "\n".join(score_line.format(*t) for t in TRIALS))
    (tmp_path / "k").write_text(key_header + "\n".join(keys))
    expected = voxweigh.evaluate([t[2] for t in TRIALS], [t[3] for t in TRIALS])
    found = voxweigh.evaluate(tmp_path / "s", key=tmp_path / "k")
    assert found.to_dict() == expected.to_dict()
    assert (
        len(voxweigh.calibrate(tmp_path / "s", key=tmp_path / "k", apply=tmp_path / "s").log10_lr)
        == 4
    )


def test_a_refused_trial_counts_as_no_evidence(tmp_path):
    (tmp_path / "s.csv").write_text("same_speaker,log10_lr,refused\n1,,too short\n0,,silent\n")
    found = voxweigh.evaluate(tmp_path / "s.csv")
    assert (found.cllr, found.refused) == (1, 2)
    with pytest.raises(voxweigh.InputError, match="both score and label"):
        voxweigh.evaluate(tmp_path / "s.csv", score="Same speaker")


def test_calibrate_cross_validates_by_speaker_and_applies(tmp_path, cli):
    rng = np.random.default_rng(0)
    rows = [
        {"a": a, "b": b, "same_speaker": int(a == b), "s": rng.normal(3 * (a == b))}
        for a in range(21)
        for b in range(21)
    ]
    scores = write_rows(tmp_path / "s.csv", rows)
    new = write_rows(tmp_path / "new.csv", [{"s": -4}, {"s": 6}])
    options = ["--speakers", "a", "b", "--apply", new, "-o", tmp_path / "o.csv", "--json"]
    found = cli("calibrate", scores, "--score", "s", *options).data
    assert found["cllr"] > voxweigh.calibrate(scores, score="s").metrics.cllr
    assert [float(row["log10_lr"]) for row in read_rows(tmp_path / "o.csv")] == found["bounds"]


def test_scores_that_went_through_r_are_not_all_refused(tmp_path):
    rows = ["TRUE,2,NA", "FALSE,-1,NA", "TRUE,0,FALSE", "FALSE,0.5,NA", 'TRUE,NA,"silent"']
    (tmp_path / "s.csv").write_text("\n".join(['"same.speaker","score","refused"', *rows]))
    found = voxweigh.calibrate(tmp_path / "s.csv").log10_lr
    assert np.isnan(found).tolist() == [False] * 4 + [True]


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        ("a x 1\na y 0\na x 1", "k, line 3: repeats a trial"),
        ("a x 1\na y 0\nb x -1", "k, line 3: the label '-1'"),
        ("a x 1\nc c 0", "no score for it"),
    ],
)
def test_a_key_that_would_miscount_is_refused(tmp_path, key, cause):
    (tmp_path / "s").write_text("\n".join("{} {} {}".format(*t) for t in TRIALS))
    (tmp_path / "k").write_text(key)
    with pytest.raises(voxweigh.InputError, match=cause):
        voxweigh.evaluate(tmp_path / "s", key=tmp_path / "k")
