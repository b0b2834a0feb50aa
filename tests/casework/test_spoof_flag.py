import numpy as np
import pytest

import voxweigh
from tests.material import pdf_text, read_rows, real_speech, samples, write_audio, write_rows
from training.generators import lpc_copy


@pytest.fixture
def files(man, tmp_path):
    copy = lpc_copy(samples(man[0][0], 6), np.random.default_rng(0))
    return write_audio(tmp_path / "copy.wav", copy), man[1][0]


@real_speech
def test_a_flag_refuses_the_trial_in_every_command(cli, files, tmp_path):
    refusal = cli("compare", *files, "--systems", "gmm", status=3).err
    assert "synthetic speech" in refusal and "--questioned-overrule synthetic" in refusal
    trials = write_rows(tmp_path / "trials.csv", [{"questioned": files[0], "known": files[1]}])
    cli("score", trials, "-o", tmp_path / "out.csv", "--systems", "gmm")
    assert "synthetic speech" in read_rows(tmp_path / "out.csv")[0]["refused"]
    cli("enroll", tmp_path / "gallery", "A", files[1], "--systems", "gmm")
    assert "synthetic speech" in cli("identify", tmp_path / "gallery", files[0], status=3).err


@real_speech
def test_the_examiner_can_overrule_a_flag_on_record(cli, files, tmp_path):
    report, case_file = tmp_path / "case.pdf", tmp_path / "case.json"
    options = "--questioned-overrule", "synthetic", "--report", report, "--case-file", case_file
    found = cli("compare", *files, "--systems", "gmm", "--json", *options).data
    assert found["questioned"]["spoof"]["flagged"] and found["log10_lr"] is not None
    assert "examiner overruled" in pdf_text(report) and "no flag" not in pdf_text(report).lower()
    assert voxweigh.reproduce(case_file).reproduced


def test_only_some_refusals_can_be_overruled():
    with pytest.raises(voxweigh.InputError, match="'same_audio' cannot be overruled"):
        voxweigh.Source("call.wav", overrule="synthetic, same_audio")
