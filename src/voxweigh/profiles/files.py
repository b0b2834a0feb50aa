"""Saving, reading and choosing profiles. docs/reference/formats.md describes the file."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from voxweigh.arrays import Arrays, Floats
from voxweigh.encoders.choosing import BUILT_IN_ENCODER, EncoderLike, load_in_place_of
from voxweigh.encoders.protocol import describe, identity
from voxweigh.errors import InputError
from voxweigh.features.conditions import Conditions
from voxweigh.profiles.fusion_files import fusion_entry, fusion_from
from voxweigh.profiles.held_out import Design, TrialsOnDemand, stacked_fusion
from voxweigh.profiles.limits import Limits
from voxweigh.profiles.profile import Fusion, PopulationRecord, Profile
from voxweigh.profiles.validation_trials import ValidationTrials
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
HELD_OUT_FORMAT = ("voxweigh held-out trials", 2)
FURTHER_TRIALS = "further systems"  # the group of held-out trials that every system has scored
BUILT_IN = {"neural": ("neural",), "classic": ("gmm",)}  # each one's systems by default

_VERSION_1_NAMES = {
    "sittings": "sessions",
    "member_sittings": "member_sessions",
    "cells": "bins",
    "kinship": "similarities",
}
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
        alone = set(systems or ()) in (set(), {"neural"}, {"gmm"})
        profile = built_in(profile, _built_in_file(further=not alone))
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
        cohort_fusions={},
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
    saved = [(subset, fusion, False) for subset, fusion in profile.fusions.items()]
    saved += [((name,), fusion, True) for name, fusion in profile.cohort_fusions.items()]
    for number, (subset, fusion, with_cohort) in enumerate(saved):
        # Any other trials would multiply the file's size.
        in_use = len(fusion.validations) == 1 and subset == profile.fused(profile.chosen)
        entry, own = fusion_entry(fusion, number, with_trials=in_use)
        header["fusions"].append({"systems": subset, "with_cohort": with_cohort, **entry})
        arrays |= own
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
        fusions, cohort_fusions = {}, {}
        for number, entry in enumerate(header["fusions"]):
            fusion = fusion_from(entry, number, arrays, record)
            if entry.get("with_cohort"):
                cohort_fusions[entry["systems"][0]] = fusion
            else:
                fusions[tuple(entry["systems"])] = fusion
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
            cohort_fusions=cohort_fusions,
        )
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path}: is an incomplete profile. Restore it from a copy.") from error


@cache
def _built_in_file(*, further: bool) -> Profile:
    if not further:
        main = read_profile(BUILT_IN_FILE)
        return replace(
            main,
            fusions={
                subset: _with_trials(fusion, subset[0], subset[0])
                for subset, fusion in main.fusions.items()
            },
            cohort_fusions={
                name: _with_trials(fusion, f"{name} with a cohort", name)
                for name, fusion in main.cohort_fusions.items()
            },
        )
    main, others, digits = _built_in_file(further=False), *map(read_profile, FURTHER_FILES)
    fusions = {
        subset: _with_trials(fusion, FURTHER_TRIALS, subset[0])
        for subset, fusion in others.fusions.items()
    }
    hashes = [main.sha256, others.sha256, digits.sha256, sha256(HELD_OUT_FILE)]
    whole = replace(
        main,
        systems={**digits.systems, **others.systems, **main.systems},
        fusions=digits.fusions | fusions | main.fusions,
        sha256=hashlib.sha256("".join(hashes).encode()).hexdigest(),
    )
    arrays = under(FURTHER_TRIALS, _held_out_arrays())
    design, outcomes = Design(**under("design", arrays)), under("ln_lr", arrays)
    return replace(whole, calibrate=partial(stacked_fusion, design, outcomes, whole))


def _with_trials(fusion: Fusion, group: str, system: str) -> Fusion:
    read = partial(_held_out_trials, group, system, fusion.bounds)
    return replace(fusion, trials=TrialsOnDemand(fusion, read))


def _held_out_trials(group: str, system: str, bounds: Floats, name: str) -> ValidationTrials:
    arrays = under(group, _held_out_arrays())
    ln_lr = arrays[f"ln_lr/{system}"]
    # The further systems' dozens of streams are too large to ship.
    scores = arrays.get(f"scores/{system}", ln_lr[:, None][:, :0])
    return Design(**under("design", arrays)).trials(name, ln_lr, scores, bounds)


@cache
def _held_out_arrays() -> Arrays:
    return read_archive(HELD_OUT_FILE, *HELD_OUT_FORMAT)[1]


def _limits(entry: dict[str, Any]) -> Limits:
    values: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in entry.items()
    }
    return Limits(**values)


def _system(name: str, parameters: Arrays) -> System:
    system, own = make_system(name, parameters), under("adapted", parameters)
    return AdaptedSystem(system, own) if own and is_indexable(system) else system


def _record(entry: dict[str, Any], arrays: Arrays) -> PopulationRecord:
    conditions = [Conditions(**each) for each in entry["conditions"]]
    parts: dict[str, Any] = {**entry, **arrays, "conditions": conditions}
    return PopulationRecord(**{_VERSION_1_NAMES.get(key, key): part for key, part in parts.items()})
