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


@pytest.mark.parametrize(
    "titles",
    [("speaker_a", "speaker_b"), ("spk1", "spk2"), ("Known speaker", "Questioned speaker")],
)
def test_columns_that_plainly_name_the_speakers_set_the_bounds(titles, tmp_path, cli):
    speakers = np.tile(np.divmod(np.arange(25), 5), 100)  # 10 pairs of speakers, in 2,500 trials
    same = speakers[0] == speakers[1]
    scores = np.random.default_rng(0).normal(5 * same)
    table = dict(zip(titles, speakers, strict=True)) | {"same_speaker": same, "score": scores}
    found, unnamed = voxweigh.calibrate(table), voxweigh.calibrate(scores, same)
    assert 0 < np.abs(found.log10_lr).max() <= 1 < 2 < unnamed.bounds[1]
    assert found.offset == unnamed.offset and not found.cross_validated
    found.to_frame().to_csv(tmp_path / "s.csv")
    assert "for the table's 5 speakers" in cli("calibrate", tmp_path / "s.csv").out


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
