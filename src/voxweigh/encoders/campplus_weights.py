"""The makers' CAM++ checkpoint, and reading it without PyTorch."""

import hashlib
import io
import pickle
import zipfile
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxweigh.arrays import Arrays
from voxweigh.errors import InputError
from voxweigh.home import models_folder
from voxweigh.storage import open_input

URL = (
    "https://www.modelscope.cn/models/iic/speech_campplus_sv_zh_en_16k-common_advanced/"
    "resolve/v1.0.0/campplus_cn_en_common.pt"
)
SHA256 = "92f29b94e6948786a26778c9e302525d185bb08c8b9f5252ed98776902840199"
SIZE_BYTES = 28_044_640
HOW_TO_INSTALL = "`voxweigh models download` or `voxweigh models add FILE`"


def weights_path() -> Path:
    return models_folder() / "campplus_cn_en_common.pt"


def weights_installed() -> bool:
    return weights_path().is_file()


def read_weights() -> Arrays:
    """The installed checkpoint's tensors by name."""
    if not weights_installed():
        raise InputError(f"The neural weights are not installed. Run {HOW_TO_INSTALL}.")
    with open_input(weights_path()) as file:
        content = verified(
            file.read, str(weights_path()), f"Install it again with {HOW_TO_INSTALL}."
        )
    return read_state_dict(content)


def read_state_dict(content: bytes) -> Arrays:
    """The tensors of a zipped PyTorch state dict. Its pickle can name nothing that runs code."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return dict(_TensorUnpickler(archive).load())


def verified(read: Callable[[int], bytes], name: str, remedy: str) -> bytes:
    content = b"".join(read(2**20) for _ in range(SIZE_BYTES // 2**20 + 1))
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise InputError(f"{name}: is not the CAM++ checkpoint; its SHA-256 differs. {remedy}")
    return content


class _TensorUnpickler(pickle.Unpickler):
    def __init__(self, archive: zipfile.ZipFile) -> None:
        super().__init__(archive.open("archive/data.pkl"))
        self._archive = archive

    def find_class(self, module: str, name: str) -> Any:
        allowed = {
            "collections.OrderedDict": OrderedDict,
            "torch._utils._rebuild_tensor_v2": _tensor,
            "torch.FloatStorage": "<f4",
            "torch.LongStorage": "<i8",
        }
        if f"{module}.{name}" not in allowed:
            raise pickle.UnpicklingError(f"{module}.{name} is not part of a plain state dict")
        return allowed[f"{module}.{name}"]

    def persistent_load(self, pid: Any) -> NDArray[Any]:
        _, dtype, key, *_ = pid
        return np.frombuffer(self._archive.read(f"archive/data/{key}"), dtype)


def _tensor(storage: NDArray[Any], offset: int, shape: tuple[int, ...], *_: object) -> NDArray[Any]:
    # The checkpoint with this hash holds contiguous tensors only, so strides are not needed.
    return storage[offset : offset + int(np.prod(shape))].reshape(shape)
