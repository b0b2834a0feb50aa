"""Finding an encoder by its name, its file, or what a profile or case file recorded of it."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from voxweigh.encoders.campplus_encoder import CamPlusPlus, SpeechPreparation
from voxweigh.encoders.front_ends import FrontEnd
from voxweigh.encoders.onnx_encoder import OnnxEncoder, open_onnx
from voxweigh.encoders.protocol import Encoder
from voxweigh.encoders.stored import Dimensions, StoredEncoder
from voxweigh.errors import InputError
from voxweigh.storage import PathLike, sha256

EncoderLike: TypeAlias = Encoder | PathLike

# The one that the built-in profiles and the check for several voices are trained with.
BUILT_IN_ENCODER = CamPlusPlus(SpeechPreparation(depth_nepers=16.0, blanks_above_telephone=False))
# Profiles and galleries of version 1 name no encoder: they were all made with this one.
VERSION_1_ENCODER = CamPlusPlus(SpeechPreparation())


def load_encoder(encoder: EncoderLike = "neural", *, front_end: str | None = None) -> Encoder:
    """Return an encoder, for the `encoder` argument of other functions.

    Args:
        encoder: `neural`, or the ONNX file of a speaker network that takes log-mel frames, such as
            those of WeSpeaker, 3D-Speaker and sherpa-onnx.
        front_end: How the network's input is made, where its file does not say: `wespeaker`,
            `3d-speaker` or `nemo`, or settings such as `bands=64,window=hamming`, or both.

    Raises:
        InputError: The file is no such network, or its front end is unknown.
    """
    if not isinstance(encoder, str | os.PathLike):
        return encoder
    if encoder == BUILT_IN_ENCODER.name:
        if front_end is not None:
            raise InputError(f"The encoder {encoder} has its own front end. State none.")
        return BUILT_IN_ENCODER
    if not Path(encoder).exists():
        raise InputError(
            f"{encoder}: no such encoder. Choose {BUILT_IN_ENCODER.name} or an ONNX file."
        )
    return open_onnx(encoder, front_end)


def load_in_place_of(recorded: Encoder, given: EncoderLike) -> Encoder:
    """Return the `given` encoder. A name or file of the `recorded` network keeps its front end."""
    if given == recorded.name and recorded.path is None:
        return recorded
    if (
        isinstance(recorded, OnnxEncoder)
        and isinstance(given, str | os.PathLike)
        and Path(given).is_file()
        and sha256(given) == recorded.sha256
    ):
        return replace(recorded, path=str(Path(given).absolute()))
    return load_encoder(given)


def recorded_encoder(record: Mapping[str, Any]) -> Encoder:
    """Return the encoder that `describe` recorded, without looking for its network.

    Raises:
        KeyError, TypeError: The record is damaged, or is of an encoder that this release lacks.
    """
    kind, settings = record["kind"], record["front_end"]
    if kind == OnnxEncoder.kind:
        return OnnxEncoder(str(record["path"]), str(record["sha256"]), FrontEnd(**settings))
    if kind == StoredEncoder.kind:
        return StoredEncoder(Dimensions(**settings))
    if kind == CamPlusPlus.kind and record["sha256"] == BUILT_IN_ENCODER.sha256:
        return CamPlusPlus(SpeechPreparation(**settings))
    raise KeyError(kind)
