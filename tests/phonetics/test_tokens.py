import numpy as np
import parselmouth
import pytest

import voxweigh
from tests.material import KNOWN, OTHER, corpus, read_rows, write_rows
from voxweigh.audio.labels import read_textgrid, textgrid_text
from voxweigh.audio.recording import read_audio
from voxweigh.features.item import Item
from voxweigh.screening.speech import check_phones


def test_tokens_are_what_praat_measures_at_their_times(cli, tmp_path):
    cli("inspect", KNOWN, "--times", "0-2,3-6", "--tokens", tmp_path / "t.csv")
    rows = read_rows(tmp_path / "t.csv")
    assert len(rows) > 5 and {row["sample"] for row in rows} == {"known"}
    assert not any(2 < float(row["start_s"]) < 3 for row in rows)
    sound = parselmouth.Sound(str(KNOWN)).extract_part(0, 6)
    pitch, formants = sound.to_pitch(), sound.to_formant_burg(maximum_formant=5250)
    middles = [(float(row["start_s"]) + float(row["end_s"])) / 2 for row in rows]
    praat = [(pitch.get_value_at_time(t), formants.get_value_at_time(2, t)) for t in middles]
    ours = [(float(row["f0_hz"]), float(row["f2_hz"])) for row in rows]
    assert (np.nanmedian(np.abs(np.log(np.divide(ours, praat))), axis=0) < 0.04).all()


def test_mvkd_takes_the_tokens_of_a_manifest(tmp_path):
    # Stretches of two voices stand in for speakers: only the tables' fit is tested.
    rows = [
        {"path": path, "speaker": f"{path.stem}{start}", "times": f"{start}-{start + 2}"}
        for path in (KNOWN, OTHER)
        for start in (0, 2, 4)
    ]
    rows.append({"path": tmp_path / "gone.wav", "speaker": "gone", "times": ""})
    tokens = voxweigh.measure_tokens(write_rows(tmp_path / "m.csv", rows), tmp_path / "t.csv")
    assert "gone.wav" in tokens.notes[0]
    found = voxweigh.mvkd(tmp_path / "t.csv", tmp_path / "t.csv", features=["f0_hz", "f2_hz"])
    assert len(found.pairs) == 15 and np.isfinite(found.log10_lr).all()


def test_the_word_tier_holds_the_text_around_its_sounds(tmp_path):
    row = min(
        (row for row in corpus("librispeech", "train") if row["text"]),
        key=lambda row: len(row["text"]),
    )
    words = row["text"].lower().split()
    words[3] = "zzyzxq"  # in no dictionary
    found = voxweigh.find_phones(
        voxweigh.Source(row["path"], text=" ".join(words)), tmp_path / "a.TextGrid"
    )
    tier = read_textgrid(tmp_path / "a.TextGrid")["words"]
    assert " ".join(each.label for each in tier).split() == words
    starts = np.array([each.start_s for each in found.phones])
    assert np.abs(starts - tier[1].start_s).min() == pytest.approx(0, abs=2e-6)


def test_a_textgrid_that_comes_back_uncorrected_is_still_called_automatic(tmp_path):
    path = tmp_path / "a.TextGrid"
    source = voxweigh.Source(KNOWN, times="0-3", phones=path)
    voxweigh.find_phones(voxweigh.Source(KNOWN, times="0-3"), path)
    parselmouth.read(str(path)).save_as_short_text_file(str(path))
    phones = read_textgrid(path)["phones"]

    def notes():
        return " ".join(each.message for each in check_phones(Item(read_audio(source))))

    def correct(count):
        moved = [each.shifted(-0.0004 * (each.start_s > 0.001)) for each in phones[:count]]
        path.write_text(textgrid_text({"phones": moved + phones[count:]}, 3))

    assert "recognised automatically, and no boundary has been corrected" in notes()
    correct(len(phones) // 2)
    assert "have not been moved" in notes()
    correct(len(phones))
    assert not notes()
