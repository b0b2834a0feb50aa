"""Saving, reading and choosing profiles. docs/reference/formats.md describes the file."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, astuple, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from voxweigh.arrays import Arrays
from voxweigh.encoders.choosing import BUILT_IN_ENCODER, EncoderLike, load_in_place_of
from voxweigh.encoders.protocol import describe, identity
from voxweigh.errors import InputError
from voxweigh.features.conditions import Conditions
from voxweigh.profiles.held_out import Design, stacked_fusion
from voxweigh.profiles.limits import Limits
from voxweigh.profiles.profile import Fusion, PopulationRecord, Profile
from voxweigh.profiles.validation import Validation
from voxweigh.profiles.validation_trials import ValidationTrials
from voxweigh.stats.calibration import Calibration, StackedCalibration
from voxweigh.stats.fusion import PopulationCalibration
from voxweigh.storage import (
    DATA_FOLDER,
    PathLike,
    archive_bytes,
    atomic_write,
    nested,
    read_archive,
    sha256,
    under,
)
from voxweigh.systems import SYSTEMS, make_system
from voxweigh.systems.adapted import AdaptedSystem
from voxweigh.systems.built_in import BUILT_IN_FILE, PROFILE_FORMAT
from voxweigh.systems.neural import PlainNeuralSystem, encoder_parameters
from voxweigh.systems.protocol import System, is_indexable

# The other systems and their held-out trials are read only when one of them is asked for.
FURTHER_FILES = (DATA_FOLDER / "further-systems.profile", DATA_FOLDER / "digits.profile")
HELD_OUT_FILE = DATA_FOLDER / "held-out-trials.zip"
HELD_OUT_FORMAT = ("voxweigh held-out trials", 1)
BUILT_IN = {"neural": ("neural",), "classic": ("gmm",)}  # each one's systems by default

_VERSION_1_NAMES = {"sittings": "sessions", "member_sittings": "member_sessions", "cells": "bins"}
_HALF_PRECISION_ABOVE = 100_000  # values in an array


def load_profile(
    profile: Profile | PathLike | None = None,
    systems: str | Sequence[str] | None = None,
    encoder: EncoderLike | None = None,
) -> Profile:
    """Return a built-in profile by name, or read a profile file.

    Args:
        profile: By default `neural` where its weights are installed, and otherwise `classic`.
        systems: Those to use, as a list or with commas between them.
        encoder: An ONNX file, or what `load_encoder` returns. In a built-in profile it takes the
            place of the built-in encoder, and then needs a population. For a trained profile it
            says where that profile's own encoder now lies.
    """
    if isinstance(systems, str):
        systems = [name.strip().lower() for name in systems.split(",")]
        systems = [name for name in SYSTEMS if name != "hmm"] if systems == ["all"] else systems
    if unknown := set(systems or ()) - set(SYSTEMS):
        raise InputError(f"There is no system {min(unknown)!r}. Choose from {', '.join(SYSTEMS)}.")
    if profile is None:
        profile = _default_profile(systems, encoder)
    if isinstance(profile, str) and profile in BUILT_IN:
        profile = built_in(profile, _built_in_file(bool(set(systems or ()) - {"neural", "gmm"})))
        if set(systems or ()) == {"hmm"}:
            profile = replace(profile, population=read_profile(FURTHER_FILES[1]).population)
    elif not isinstance(profile, Profile):
        if not Path(profile).exists():
            raise InputError(
                f"{profile}: no such profile. Choose neural, classic or a profile file."
            )
        profile = read_profile(profile)
    profile = profile.using(systems) if systems else profile
    if encoder is not None:
        profile = _with_encoder(profile, encoder)
    if profile.encoder:
        profile.encoder.check()
    return profile


def _default_profile(systems: Sequence[str] | None, encoder: EncoderLike | None) -> str:
    if systems:
        return "neural" if "neural" in systems else "classic"
    return "neural" if encoder is not None or BUILT_IN_ENCODER.installed else "classic"


def _with_encoder(profile: Profile, given: EncoderLike) -> Profile:
    name, own = PlainNeuralSystem.name, profile.encoder
    if own is None:
        raise InputError(
            f"An encoder is run only by the system {name}, and {', '.join(profile.chosen)} of "
            f"the profile {profile.name} was chosen. Leave out one of the two."
        )
    encoder = load_in_place_of(own, given)
    if identity(encoder) == identity(own):
        moved = _system(name, profile.systems[name].parameters | encoder_parameters(encoder))
        return replace(profile, systems={**profile.systems, name: moved})
    if profile.record or profile.path:
        raise InputError(
            f"The profile or gallery was made with {own.name}, and cannot be used with "
            f"{encoder.name}: the network or its front end differs. Use the same encoder, or train "
            "or enrol anew."
        )
    # Nothing that was measured with the built-in encoder holds for this one.
    return replace(
        profile,
        systems={**profile.systems, name: PlainNeuralSystem.untrained(encoder)},
        fusions={},
        calibrate=None,
        retention={key: value for key, value in profile.retention.items() if key != name},
    )


def built_in(name: str, whole: Profile) -> Profile:
    """One built-in profile, from the profile that holds the systems of both."""
    systems = {k: v for k, v in whole.systems.items() if name == "neural" or k != "neural"}
    return replace(whole, name=name, systems=systems, chosen=BUILT_IN[name], path=None)


def save_profile(profile: Profile, path: PathLike) -> None:
    with atomic_write(path, private=True) as file:  # it holds features of its population's voices
        file.write(profile_bytes(profile))


def profile_bytes(profile: Profile) -> bytes:
    arrays: Arrays = {}
    for name, system in profile.systems.items():
        arrays |= nested(f"systems/{name}", system.parameters)
    header: dict[str, Any] = {
        **{key: getattr(profile, key) for key in ("name", "population", "chosen", "retention")},
        "encoder": profile.encoder and describe(profile.encoder),  # for people who read the file
        "limits": asdict(profile.limits),
        "fusions": [],
        "match": None,
    }
    for number, (subset, fusion) in enumerate(profile.fusions.items()):
        arrays |= nested(f"calibrations/{number}", _calibration_arrays(fusion.calibration))
        arrays[f"scores/{number}"] = np.stack([fusion.scores[name] for name in fusion.validations])
        if subset == profile.fused(profile.chosen):  # the others' would multiply the file's size
            for place, trials in enumerate(fusion.trials.values()):
                arrays |= nested(f"trials/{number}/{place}", vars(trials))
        validations = [asdict(validation) for validation in fusion.validations.values()]
        header["fusions"].append(
            {"systems": subset, "bounds": fusion.bounds.tolist(), "validations": validations}
        )
    if profile.record:
        parts = asdict(profile.record)
        arrays |= nested("match", {k: v for k, v in parts.items() if isinstance(v, np.ndarray)})
        header["match"] = {k: v for k, v in parts.items() if not isinstance(v, np.ndarray)}
    large = [
        k for k, v in arrays.items() if v.dtype == np.float32 and v.size > _HALF_PRECISION_ABOVE
    ]
    arrays |= {name: arrays[name].astype("f2") for name in large}
    return archive_bytes(*PROFILE_FORMAT, header, arrays)


def read_profile(path: PathLike, content: bytes | None = None) -> Profile:
    """Read a profile's file, or else `content`, which `path` then only names."""
    header, stored = read_archive(path, *PROFILE_FORMAT, content)
    arrays = {k: v.astype(np.float32) if v.dtype == np.float16 else v for k, v in stored.items()}
    try:
        record = header["match"] and _record(header["match"], under("match", arrays))
        fusions = {
            tuple(entry["systems"]): _fusion(entry, number, arrays)
            for number, entry in enumerate(header["fusions"])
        }
        names = [name for name in SYSTEMS if under(f"systems/{name}", arrays)]
        if not header["chosen"] or not set(header["chosen"]) <= set(names):
            raise KeyError("systems")
        return Profile(
            name=str(header["name"]),
            population=str(header["population"]),
            systems={name: _system(name, under(f"systems/{name}", arrays)) for name in names},
            fusions=fusions,
            chosen=tuple(header["chosen"]),
            retention={k: [*map(float, v)] for k, v in header["retention"].items()},
            record=record,
            sha256=sha256(path) if content is None else hashlib.sha256(content).hexdigest(),
            path=str(path),
            limits=_limits(header.get("limits", {})),
        )
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path}: is an incomplete profile. Restore it from a copy.") from error


@cache
def _built_in_file(further: bool) -> Profile:
    if not further:
        return read_profile(BUILT_IN_FILE)
    parts = [_built_in_file(False), *(read_profile(path) for path in FURTHER_FILES)]
    fusions = {subset: fusion for part in parts[::-1] for subset, fusion in part.fusions.items()}
    arrays = read_archive(HELD_OUT_FILE, *HELD_OUT_FORMAT)[1]
    design, outcomes = Design(**under("design", arrays)), under("outcomes", arrays)
    hashes = [*(part.sha256 for part in parts), sha256(HELD_OUT_FILE)]
    whole = replace(
        parts[0],
        systems={name: system for part in parts[::-1] for name, system in part.systems.items()},
        fusions=fusions,
        sha256=hashlib.sha256("".join(hashes).encode()).hexdigest(),
    )
    return replace(whole, calibrate=partial(stacked_fusion, design, outcomes, whole))


def _limits(entry: dict[str, Any]) -> Limits:
    values: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in entry.items()
    }
    return Limits(**values)


def _system(name: str, parameters: Arrays) -> System:
    system, own = make_system(name, parameters), under("adapted", parameters)
    return AdaptedSystem(system, own) if own and is_indexable(system) else system


def _fusion(entry: dict[str, Any], number: int, arrays: Arrays) -> Fusion:
    validations = {
        each["conditions"]: Validation(**each | {"cllr_interval": tuple(each["cllr_interval"])})
        for each in entry["validations"]
    }
    scores = dict(zip(validations, arrays[f"scores/{number}"], strict=True))
    calibration = _calibration(under(f"calibrations/{number}", arrays))
    bounds = np.array(entry["bounds"], float)
    numbers = [bounds, *under(f"calibrations/{number}", arrays).values()]
    numbers += [np.hstack(astuple(each)[1:], dtype=float) for each in validations.values()]
    if bounds.shape[1] != 3 or not all(np.isfinite(each).all() for each in numbers):
        raise ValueError("a calibration is not finite")
    trials = {
        conditions: ValidationTrials(**columns)
        for place, conditions in enumerate(validations)
        if (columns := under(f"trials/{number}/{place}", arrays))
    }
    return Fusion(calibration, bounds, validations, scores, trials)


def _calibration_arrays(
    calibration: Calibration | StackedCalibration | PopulationCalibration,
) -> Arrays:
    if not isinstance(calibration, StackedCalibration):
        return vars(calibration)
    arrays: Arrays = {"weights": calibration.weights}
    for number, part in enumerate(calibration.parts):
        arrays |= nested(str(number), vars(part))
    return arrays


def _calibration(arrays: Arrays) -> Calibration | StackedCalibration | PopulationCalibration:
    if "weights" in arrays:
        parts = [Calibration(**under(str(at), arrays)) for at in range(len(arrays["weights"]))]
        return StackedCalibration(parts, arrays["weights"])
    return PopulationCalibration(**arrays) if "knots" in arrays else Calibration(**arrays)


def _record(entry: dict[str, Any], arrays: Arrays) -> PopulationRecord:
    conditions = [Conditions(**each) for each in entry["conditions"]]
    parts: dict[str, Any] = {**entry, **arrays, "conditions": conditions}
    return PopulationRecord(**{_VERSION_1_NAMES.get(key, key): part for key, part in parts.items()})
