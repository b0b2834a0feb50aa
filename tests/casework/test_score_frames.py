import pandas
import pytest

import voxweigh
from tests.material import KNOWN, OTHER, QUESTIONED, read_rows


def test_a_frame_of_trials_is_scored_with_its_notes(tmp_path):
    trials = pandas.DataFrame(
        {
            "item": ["007", "008", "009"],
            "questioned": [QUESTIONED, OTHER, "missing.wav"],
            "questioned_end": [2.5, None, None],
            "known": KNOWN,
            "same_speaker": [True, False, False],
            "notes": ["mine", "", ""],
        }
    )
    scored = voxweigh.score(trials, tmp_path / "out.csv", exact=True)
    expected = voxweigh.compare(voxweigh.Source(QUESTIONED, times=[(0, 2.5)]), KNOWN)
    frame, written = scored.to_frame(), read_rows(tmp_path / "out.csv")
    assert frame["log10_lr"][0] == pytest.approx(expected.log10_lr)
    assert written[0]["notes"] and frame["notes"][0] == written[0]["notes"]
    assert all(finding.message in written[0]["notes"] for finding in scored.notes[0])
    assert (written[0]["own_notes"], written[2]["log10_lr"]) == ("mine", "")
    assert frame["item"][0] == "007" and frame["same_speaker"].sum() == 1
    assert voxweigh.evaluate(scored).refused == 1

    voxweigh.score(trials, tmp_path / "out.csv", exact=True)
    with pytest.raises(voxweigh.InputError, match="overwrite"):
        voxweigh.score(trials.assign(item="other"), tmp_path / "out.csv")
