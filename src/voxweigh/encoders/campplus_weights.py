"""The makers' CAM++ checkpoint, and reading it without PyTorch."""

import io
import pickle
import zipfile
from collections import OrderedDict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxweigh.arrays import Arrays
from voxweigh.encoders.catalogue import read_model


def read_weights() -> Arrays:
    """The installed checkpoint's tensors by name."""
    return read_state_dict(read_model("neural"))


def read_state_dict(content: bytes) -> Arrays:
    """The tensors of a zipped PyTorch state dict. Its pickle can name nothing that runs code."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return dict(_TensorUnpickler(archive).load())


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
