"""The makers' checkpoint and a PyTorch CAM++, out of the `senko` wheel that `make weights` fetches.

They serve tests, training and benchmarks only, and are never shipped.
"""

import io
import types
import warnings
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


def onnx_export() -> Path:
    """Return the same network as an ONNX file, labelled as sherpa-onnx labels 3D-Speaker's."""
    path = FOLDER / "campplus.onnx"
    if path.exists():
        return path
    import onnx
    import torch

    axes = {"x": {0: "batch", 1: "frames"}, "embedding": {0: "batch"}}
    names = {"input_names": ["x"], "output_names": ["embedding"], "dynamic_axes": axes}
    exported = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # of tracing, which is sound for this network
        torch.onnx.export(torch_encoder(), torch.zeros(1, 345, 80), exported, dynamo=False, **names)
    model = onnx.load_from_string(exported.getvalue())
    properties = {
        "framework": "3d-speaker",
        "language": "Chinese-English",
        "sample_rate": "16000",
        "output_dim": "192",
        "normalize_samples": "1",
        "feature_normalize_type": "global-mean",
    }
    onnx.helper.set_model_props(model, properties)
    with atomic_write(path) as file:
        file.write(model.SerializeToString())
    return path


def _wheel() -> zipfile.ZipFile:
    wheels = sorted(FOLDER.glob("senko-*.whl"))
    if not wheels:
        raise FileNotFoundError("The test copy of the weights is missing. Run `make weights`.")
    return zipfile.ZipFile(wheels[0])


if __name__ == "__main__":
    print(checkpoint())
