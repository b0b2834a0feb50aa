import io
import pickle
import zipfile

import numpy as np
import pytest
import torch

from tests.material import KNOWN, OTHER, QUESTIONED, samples
from training.reference_encoder import torch_encoder
from voxweigh.arrays import unit_length
from voxweigh.encoders.campplus import WINDOW_FRAMES, encode, plan_windows
from voxweigh.encoders.campplus_weights import read_state_dict
from voxweigh.encoders.choosing import VERSION_1_ENCODER
from voxweigh.features.filterbank import log_mel
from voxweigh.systems import make_system
from voxweigh.systems.built_in import built_in_system
from voxweigh.systems.neural import NeuralSystem
from voxweigh.trials.caching import front_end_digest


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


def test_a_profile_of_version_1_keeps_its_front_end():
    stored = {k: v for k, v in built_in_system("neural").parameters.items() if "encoder" not in k}
    old, new = make_system("neural", stored), NeuralSystem.untrained()
    assert old.encoder == VERSION_1_ENCODER != new.encoder
    assert front_end_digest(old.parameters) != front_end_digest(new.parameters)
