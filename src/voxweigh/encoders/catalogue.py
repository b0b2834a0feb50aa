"""The pretrained models that voxweigh can use. They are their makers', and are not shipped."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from voxweigh.errors import InputError, MissingModelError
from voxweigh.home import models_folder
from voxweigh.storage import open_input
from voxweigh.tables import Records

HOW_TO_INSTALL = "`voxweigh models download` or `voxweigh models add FILE`"

_HUGGING_FACE = "https://huggingface.co/onnx-community"


@dataclass(frozen=True, kw_only=True)
class Model:
    """A pretrained model, and whether this machine has it.

    Attributes:
        name: What `models download` calls it.
        purpose: What voxweigh uses it for.
        credit: Its makers and licence, for citing.
        licence: An SPDX identifier.
        url: Its file's address on its hub.
        sha256: Of that file. None for an untried model, which is never downloaded.
        size_bytes: Of that file, or None for an untried model.
        default: Whether `compare` uses it, so that `models download` fetches it by default.
        path: Where its file is kept on this machine.
        installed: Whether that file is there.
    """

    name: str
    purpose: str
    credit: str
    licence: str
    url: str
    sha256: str | None
    size_bytes: int | None
    default: bool
    path: str
    installed: bool = False


# Here each `path` is a file's name in the models' folder, which depends on the environment.
_CATALOGUE = (
    Model(
        name="neural",
        purpose="Speaker embeddings for the neural system",
        credit="CAM++ by the 3D-Speaker team, Apache-2.0",
        licence="Apache-2.0",
        url="https://www.modelscope.cn/models/iic/speech_campplus_sv_zh_en_16k-common_advanced/"
        "resolve/v1.0.0/campplus_cn_en_common.pt",
        sha256="92f29b94e6948786a26778c9e302525d185bb08c8b9f5252ed98776902840199",
        size_bytes=28_044_640,
        default=True,
        path="campplus_cn_en_common.pt",
    ),
    Model(
        name="segmentation",
        purpose="Changes of speaker and overlapping speech",
        credit="pyannote segmentation-3.0 by Plaquet and Bredin, MIT",
        licence="MIT",
        url=f"{_HUGGING_FACE}/pyannote-segmentation-3.0/resolve/"
        "733a93b6473d019a773298e08cefa686894b1854/onnx/model.onnx",
        sha256="057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25",
        size_bytes=5_986_908,
        default=True,
        path="pyannote-segmentation-3.0.onnx",
    ),
    Model(
        name="wespeaker-resnet34",
        purpose="Another speaker encoder, for use with a population",
        credit="ResNet34-LM by the WeSpeaker team, trained on VoxCeleb, CC-BY-4.0",
        licence="CC-BY-4.0",
        url=f"{_HUGGING_FACE}/wespeaker-voxceleb-resnet34-LM/resolve/main/onnx/model.onnx",
        sha256=None,
        size_bytes=None,
        default=False,
        path="wespeaker-voxceleb-resnet34-LM.onnx",
    ),
)


def list_models() -> Records[Model]:
    """Return every model of the catalogue, with whether it is installed."""
    return Records[Model](map(_on_this_machine, _CATALOGUE))


def find_model(name: str) -> Model:
    """Return the catalogue's model of this name."""
    for model in _CATALOGUE:
        if model.name == name:
            return _on_this_machine(model)
    names = ", ".join(model.name for model in _CATALOGUE)
    raise InputError(f"There is no model {name!r}. Choose from {names}.")


def _on_this_machine(model: Model) -> Model:
    path = models_folder() / model.path
    return replace(model, path=str(path), installed=path.is_file())


def read_model(name: str) -> bytes:
    """Return the content of an installed model's file, after checking its SHA-256."""
    model = find_model(name)
    if not model.installed:
        raise MissingModelError(f"The {name} weights are not installed.", f"Run {HOW_TO_INSTALL}.")
    with open_input(Path(model.path)) as file:
        content = file.read()
    if hashlib.sha256(content).hexdigest() != model.sha256:
        raise MissingModelError(
            f"{model.path}: is not the {name} model; its SHA-256 differs.",
            f"Install it again with {HOW_TO_INSTALL}.",
        )
    return content
