import numpy as np

from tests.material import pdf_text, samples, write_audio
from training.generators import lpc_copy


def test_compare_flags_a_vocoded_recording_and_still_gives_its_lr(cli, man, tmp_path):
    copy = lpc_copy(samples(man[0][0], 6), np.random.default_rng(0))
    files = write_audio(tmp_path / "copy.wav", copy), man[1][0]
    found = cli(
        "compare", *files, "--systems", "gmm", "--json", "--report", tmp_path / "r.pdf"
    ).data
    assert found["questioned"]["spoof"]["flagged"] and not found["known"][0]["spoof"]["flagged"]
    assert found["log10_lr"] is not None
    text = pdf_text(tmp_path / "r.pdf")
    for words in ("resembles converted or synthetic", "genuine was not examined"):
        assert words in text
