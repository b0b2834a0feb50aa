import numpy as np
import pytest
from scipy.stats import pearsonr

import voxweigh
from benchmarks.moved_speech import moved
from tests.material import pdf_text, read_rows, real_speech, samples, write_audio, write_rows
from voxweigh.audio.channels import Channel, simulate
from voxweigh.audit.imitation import imitation
from voxweigh.audit.vowels import mel
from voxweigh.report.imitation import imitation_document
from voxweigh.report.render import write_document

F0, FORMANTS = 1.4, 1.14
SHARES = {"natural": 0, "training": 0.5, "evaluation": 0.9}


@pytest.fixture(scope="module")
def study(tmp_path_factory, man):
    """A man's speech, moved by known shares of the way to a moved copy of his other session."""
    folder = tmp_path_factory.mktemp("imitation")
    write_audio(folder / "target.wav", moved(samples(man[1][0], 15), F0, FORMANTS))
    rows = [{"path": "target.wav", "stage": "Target"}]
    for stage, share in SHARES.items():
        for number, part in enumerate(np.array_split(samples(man[0][0], 14), 2)):
            write_audio(folder / f"{stage}{number}.wav", moved(part, F0**share, FORMANTS**share))
            rows.append({"path": f"{stage}{number}.wav", "stage": stage})
    return write_rows(folder / "study.csv", rows)


@pytest.fixture(scope="module")
def result(study):
    return imitation(study, vowels_out=study.parent / "vowels.csv")


@real_speech
def test_known_movements_are_recovered(result):
    _, natural, *attempts = result.stages
    for each in attempts:
        share = SHARES[each.stage]
        assert each.f0_mean_hz / natural.f0_mean_hz == pytest.approx(F0**share, rel=0.05)
        shared = each.vowels_hz.keys() & natural.vowels_hz.keys()
        ratios = [each.vowels_hz[v]["f2"] / natural.vowels_hz[v]["f2"] for v in shared]
        assert np.median(ratios) == pytest.approx(FORMANTS**share, rel=0.05)
    assert natural.shift_mel["f2"] < -50
    assert natural.score < attempts[0].score < attempts[1].score


@real_speech
def test_the_correlation_is_pearsons(result):
    pairs = [(each.deviation_mel["f3"], each.score) for each in result.recordings]
    expected, found = pearsonr(*np.transpose(pairs)), result.correlations["f3"]
    assert found.r == pytest.approx(expected.statistic, abs=1e-3) and found.r < -0.5
    assert found.interval == pytest.approx(tuple(expected.confidence_interval()), abs=2e-3)
    assert list(result.correlations) == ["f1", "f2", "f3", "f4"]
    assert mel(np.array(1000.0)) == pytest.approx(1000, abs=0.1)


def test_corrected_formants_are_read_back(result, study, tmp_path, cli):
    rows = read_rows(study.parent / "vowels.csv")
    same = imitation(study, vowels=study.parent / "vowels.csv", systems="gmm")
    assert [s.vowels_hz for s in same.stages] == [s.vowels_hz for s in result.stages]
    blank = {"vowel": "i", "f1_hz": 300, "f3_hz": "", "f4_hz": ""}
    table = [rows[0] | blank | {"f2_hz": 2300}, rows[-1] | blank | {"f2_hz": 1300}]
    arguments = "imitation", study, "--systems", "gmm", "--vowels", tmp_path / "v.csv"
    write_rows(tmp_path / "v.csv", table)
    found = cli(*arguments, "--json").data
    expected = {"f1": 0, "f2": round(2595 * np.log10(1.5), 2), "f3": None, "f4": None}
    assert found["stages"][-1]["deviation_mel"] == expected
    assert found["correlations"]["f2"] is None
    write_rows(tmp_path / "v.csv", [table[0] | {"f2_hz": 230}])
    assert "line 2: its formants must rise" in cli(*arguments, status=2).err
    write_rows(tmp_path / "v.csv", [table[0] | {"path": "another.wav"}])
    assert "as in the manifest" in cli(*arguments, status=2).err
    assert (
        "corrections" in cli("imitation", study, "--vowels-out", tmp_path / "v.csv", status=2).err
    )


def test_a_telephone_drops_f4_and_unfit_recordings_are_left_out(study, cli):
    call = samples(study.parent / "natural0.wav")
    call = simulate(call, Channel(codec="alaw"), np.random.default_rng(0))
    write_audio(study.parent / "call.wav", call)
    listed = {"target.wav": "target", "call.wav": "natural"}
    rows = [{"path": path, "stage": stage} for path, stage in listed.items()]
    table = write_rows(study.parent / "call.csv", [*rows, {"path": "target.wav", "stage": "x"}])
    text = cli("imitation", table, "--systems", "gmm").text
    assert "F4 is left out" in text and "F4 (mel)" not in text and "the same audio" in text
    assert "'target'" in cli("imitation", write_rows(table, rows[1:]), status=2).err


def test_a_voice_can_be_picked_and_vowels_go_only_to_a_table(study, tmp_path, cli):
    rows = [
        {"path": study.parent / f"{name}.wav", "stage": stage, "voice": voice}
        for name, stage, voice in (("target", "target", ""), ("natural0", "natural", 1))
    ]
    manifest = write_rows(tmp_path / "m.csv", rows)
    assert ".csv" in cli("imitation", manifest, "--vowels-out", tmp_path / "a.wav", status=2).err
    assert imitation(manifest).recordings[0].f0_mean_hz > 50


def test_the_report_has_the_papers_parts(result, tmp_path):
    write_document(imitation_document(result), tmp_path / "r.pdf")
    text = pdf_text(tmp_path / "r.pdf")
    assert all(words in text for words in ("Mean F0", "F1–F2 plane", "F4 deviation against"))


@real_speech
def test_a_gallery_gives_the_closest_and_the_median_target(study, tmp_path, cli):
    voice = samples(study.parent / "target.wav")
    for name, share in {"far": -0.7, "near": 0.9, "middle": 0.4}.items():
        copy = moved(voice, F0**-share, FORMANTS**-share)
        voxweigh.enroll(tmp_path / "g", name, write_audio(tmp_path / f"{name}.wav", copy))
    rows = [{"path": study.parent / "natural0.wav", "stage": "natural"}]
    found = cli(
        "imitation", write_rows(tmp_path / "m.csv", rows), "--gallery", tmp_path / "g", "--json"
    )
    assert [found.data["gallery"][key] for key in ("closest", "median")] == ["near", "middle"]
