"""Each family's front end is checked against kaldi-native-fbank, set as its makers set theirs."""

from dataclasses import replace

import kaldi_native_fbank as knf
import numpy as np
import onnx
import pytest

import voxweigh
from tests.encoders.networks import expected, write_network
from tests.material import KNOWN, QUESTIONED, samples
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.encoders.front_ends import FAMILIES
from voxweigh.features.item import Item
from voxweigh.trials.batches import examine_each

NEMO = {
    "framework": "nemo",
    "feature_normalize_type": "per_feature",
    "window_type": "hann",
    "window_size_ms": 20,
    "window_stride_ms": 10,
}


@pytest.fixture(scope="module")
def item():
    return Item(read_audio(KNOWN))


def reference_frames(audio, family, bands=80):
    options = knf.FbankOptions()
    frame, mel = options.frame_opts, options.mel_opts
    frame.dither, frame.snip_edges, mel.num_bins, mel.high_freq = 0, True, bands, 0
    if family == "wespeaker":
        frame.window_type, audio = "hamming", audio * 32768
    if family == "nemo":
        frame.window_type, frame.frame_length_ms, frame.remove_dc_offset = "hann", 20, False
        mel.low_freq, mel.is_librosa = 0, True
    bank = knf.OnlineFbank(options)
    bank.accept_waveform(RATE_HZ, audio.tolist())
    return np.array([bank.get_frame(at) for at in range(bank.num_frames_ready)])


@pytest.mark.parametrize(
    ("family", "ports", "bands", "metadata"),
    [
        ("wespeaker", ("feats", "embs"), 80, {}),
        ("wespeaker", ("x", "y"), 80, {"framework": "wespeaker", "normalize_samples": 0}),
        ("3d-speaker", ("feature", "embedding"), 80, {}),
        ("3d-speaker", ("x", "embedding"), 80, {"framework": "3d-speaker", "sample_rate": 16000}),
        ("nemo", ("audio_signal", "embs"), 64, NEMO),
    ],
)
def test_each_family_gets_its_makers_front_end(tmp_path, item, family, ports, bands, metadata):
    path = write_network(tmp_path / "net.onnx", ports, bands=bands, **metadata)
    frames = reference_frames(samples(KNOWN), family, bands)[item.speech_indices]
    frames -= frames.mean(axis=0)
    if family == "nemo":
        frames /= frames.std(axis=0)
    np.testing.assert_allclose(voxweigh.embed(KNOWN, encoder=path)[0], expected(frames), atol=5e-4)


def test_frames_do_not_depend_on_where_blocks_end():
    audio, front_end = samples(KNOWN, 1), FAMILIES["wespeaker"]
    pieces = np.concatenate(list(front_end.frames(np.split(audio, [100, 401, 9000]))))
    np.testing.assert_allclose(pieces, reference_frames(audio, "wespeaker"), atol=0.01)


def test_a_network_of_fixed_length_hears_all_the_speech(tmp_path, item):
    path = write_network(tmp_path / "net.onnx", ("feature", "embedding"), frames=200)
    frames = reference_frames(samples(KNOWN), "3d-speaker")[item.speech_indices]
    parts = np.array_split(frames, np.ceil(len(frames) / 200))
    total = sum(expected(np.resize(part - part.mean(axis=0), (200, 80))) for part in parts)
    assert len(parts) > 1
    assert voxweigh.embed(KNOWN, encoder=path)[0] @ total / np.linalg.norm(total) > 0.99999


def test_a_front_end_is_stated_and_never_guessed(tmp_path, cli):
    path = write_network(tmp_path / "net.onnx", bands=64)
    case = "compare", QUESTIONED, KNOWN, "--encoder", path
    assert "State its front end" in cli(*case, status=2).err
    for text, cause in {
        "kaldi": "Cannot read the front end",
        "window=square": "povey, hamming",
        "wespeaker,bands=80": "cannot be run on 80 bands",
    }.items():
        assert cause in cli(*case, "--front-end", text, status=2).err
    found = voxweigh.load_encoder(path, front_end="WeSpeaker, high_hz=7600").front_end
    assert found == replace(FAMILIES["wespeaker"], bands=64, high_hz=7600)


def test_files_that_cannot_serve_say_why(tmp_path):
    whole = write_network(tmp_path / "whole.onnx", ("feats", "embs"))
    (tmp_path / "cut.onnx").write_bytes(whole.read_bytes()[:5000])
    onnx.save(onnx.load(whole), tmp_path / "split.onnx", save_as_external_data=True, location="w")
    write_network(tmp_path / "narrow.onnx", framework="wespeaker", sample_rate=8000)
    for name, cause in {
        "absent.onnx": "no such encoder",
        "cut.onnx": "is damaged",
        "split.onnx": "weights in another file",
        "narrow.onnx": "sample_rate is 8000",
    }.items():
        with pytest.raises(voxweigh.InputError, match=cause):
            voxweigh.load_encoder(tmp_path / name)


def test_another_network_or_front_end_reuses_no_cached_features(tmp_path):
    first = write_network(tmp_path / "net.onnx", ("feats", "embs"))
    encoders = [voxweigh.load_encoder(first), voxweigh.load_encoder(first, front_end="scale=1")]
    encoders.append(voxweigh.load_encoder(write_network(tmp_path / "b.onnx", **NEMO)))
    moved = tmp_path / "moved.onnx"
    moved.write_bytes(first.read_bytes())
    for encoder in (*encoders, moved):
        systems = voxweigh.load_profile(encoder=encoder).active
        list(examine_each(systems, [voxweigh.Source(KNOWN)], exact=False, resume=tmp_path / "kept"))
    assert len(list((tmp_path / "kept").rglob("*.zip"))) == len(encoders)


def test_silence_has_no_embedding():
    with pytest.raises(voxweigh.UnsuitableError, match="no clear speech"):
        voxweigh.embed([KNOWN, (np.zeros(RATE_HZ * 3), RATE_HZ)])
