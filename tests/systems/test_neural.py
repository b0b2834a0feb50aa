import io
import pickle
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
import torch

import voxweigh
from tests.material import KNOWN, OTHER, QUESTIONED, samples
from training.reference_encoder import checkpoint, torch_encoder
from voxweigh.arrays import unit_length
from voxweigh.encoders.campplus import WINDOW_FRAMES, encode, plan_windows
from voxweigh.encoders.campplus_weights import read_state_dict
from voxweigh.features.filterbank import log_mel


def test_embeddings_are_pytorchs():
    reference = torch_encoder()
    for path, count in zip((KNOWN, QUESTIONED, OTHER), (*WINDOW_FRAMES, 500), strict=True):
        frames = log_mel(samples(path))[:count]
        frames -= frames.mean(axis=0)
        with torch.no_grad():
            expected = unit_length(reference(torch.from_numpy(frames[None]))[0].numpy())
        assert unit_length(encode([frames], exact=True)[0]) @ expected >= 0.9999
        assert unit_length(encode([frames], exact=False)[0]) @ expected >= 0.999


@pytest.mark.parametrize("count", [100, 300, 301, 499, 501, 1234, 9000])
def test_windows_use_all_the_speech(count):
    windows = plan_windows(count)
    assert {len(window) for window in windows} <= set(WINDOW_FRAMES)
    assert np.unique(np.concatenate(windows)).tolist() == list(range(count))


def test_a_checkpoint_cannot_name_code():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps(print))
    with pytest.raises(pickle.UnpicklingError, match="plain state dict"):
        read_state_dict(content.getvalue())


def test_download_checks_the_hash(bare_home, cli):
    handler = partial(SimpleHTTPRequestHandler, directory=checkpoint().parent)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        base = f"http://127.0.0.1:{server.server_port}"
        try:
            assert "SHA-256 differs" in cli("models", "download", "--url", base, status=2).err
            assert "404" in cli("models", "download", "--url", f"{base}/none", status=2).err
            assert not voxweigh.list_models()[0].installed
            cli("models", "download", "--url", f"{base}/{checkpoint().name}")
        finally:
            server.shutdown()
    assert cli("models", "list", "--json").data[0]["installed"]


def test_another_file_is_not_installed(bare_home, cli):
    assert "SHA-256 differs" in cli("models", "add", KNOWN, status=2).err
    assert not bare_home.exists()
