import numpy as np
import pytest
from scipy.signal import resample_poly

import voxweigh
from tests.material import KNOWN, QUESTIONED, pdf_text, samples, write_audio
from voxweigh.audio.recording import RATE_HZ


def test_a_faster_replay_raises_f0_and_formants_and_shifts_the_pattern():
    audio = samples(KNOWN, 6)
    quartertone_up = resample_poly(audio, 34, 35)
    series = voxweigh.inspect_series(
        [(each, RATE_HZ) for each in (audio, quartertone_up, audio / 4)]
    )
    first, higher, quieter = series.to_list()
    assert higher["f0"]["median_hz"] / first["f0"]["median_hz"] == pytest.approx(35 / 34, abs=0.01)
    assert sum(higher["formants"]["long_term_hz"]) > sum(first["formants"]["long_term_hz"])
    assert first["to_first"] is None and higher["to_first"]["shift_quartertones"] == -1
    assert quieter["to_previous"]["shift_quartertones"] == 1
    assert quieter["to_first"]["similarity"] > 0.9
    vowels = first["formants"]["vowels"]
    assert vowels["IY"]["median_hz"][1] > vowels["AH"]["median_hz"][1] + 300


def test_a_series_report_survives_silence_and_a_telephone_band(cli, tmp_path):
    silence = write_audio(tmp_path / "silence.wav", np.zeros(4 * RATE_HZ))
    report = tmp_path / "series.pdf"
    found = cli("inspect", KNOWN, silence, QUESTIONED, "--times=0-4", "--json", "--report", report)
    _, silent, telephone = found.data
    assert silent["f0"] is silent["to_first"] is telephone["to_previous"] is None
    assert telephone["pattern"]["upper_db"][-1] is telephone["to_first"]["by_band"][-1] is None
    text = pdf_text(report)
    assert all(part in text for part in ("Change over", "The vowel space", "Similarity by"))


def test_a_report_never_replaces_the_recording(tmp_path):
    disguised = tmp_path / "voice.pdf"
    disguised.write_bytes(KNOWN.read_bytes())
    with pytest.raises(voxweigh.InputError, match="one of the inputs"):
        voxweigh.write_report(voxweigh.inspect(disguised), disguised)
