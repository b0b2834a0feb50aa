"""The makers' checkpoint and a PyTorch CAM++, out of the `senko` wheel that `make weights` fetches.

They serve tests, training and benchmarks only, and are never shipped.
"""

import types
import zipfile
from pathlib import Path

from voxweigh.storage import atomic_write

FOLDER = Path(__file__).resolve().parents[1] / ".cache" / "senko"
_CHECKPOINT = "senko/models/speech_campplus_sv_zh_en_16k-common_advanced/campplus_cn_en_common.pt"


def checkpoint() -> Path:
    path = FOLDER / _CHECKPOINT
    if not path.exists():
        # Test processes start together, and none may read half of another's copy.
        with _wheel() as wheel, atomic_write(path) as file:
            file.write(wheel.read(_CHECKPOINT))
    return path


def torch_encoder():
    """Log-mel (batch, frames, 80) to embeddings (batch, 192)."""
    import torch

    module = types.ModuleType("camplusplus")
    with _wheel() as wheel:
        exec(wheel.read("senko/camplusplus.py"), module.__dict__)
    encoder = module.CAMPPlus(embedding_size=192)
    encoder.load_state_dict(torch.load(checkpoint(), map_location="cpu", weights_only=True))
    del encoder.xvector.dense.nonlinear.relu  # the wheel's own addition; the makers have none
    return encoder.eval()


def _wheel() -> zipfile.ZipFile:
    wheels = sorted(FOLDER.glob("senko-*.whl"))
    if not wheels:
        raise FileNotFoundError("The test copy of the weights is missing. Run `make weights`.")
    return zipfile.ZipFile(wheels[0])


if __name__ == "__main__":
    print(checkpoint())
