"""Saving, reading and choosing profiles. docs/formats.md describes the file."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from voxweigh.arrays import Arrays
from voxweigh.casework.profile import Fusion, Match, Profile
from voxweigh.casework.validation import Validation
from voxweigh.errors import InputError
from voxweigh.features.conditions import Conditions
from voxweigh.stats.calibration import Calibration
from voxweigh.stats.fusion import PopulationCalibration
from voxweigh.storage import (
    DATA_FOLDER,
    PathLike,
    nested,
    read_archive,
    sha256,
    under,
    write_archive,
)
from voxweigh.systems import SYSTEMS
from voxweigh.systems.adapted import AdaptedSystem
from voxweigh.systems.neural.weights import HOW_TO_INSTALL, weights_installed
from voxweigh.systems.protocol import System

PROFILE_FORMAT = ("voxweigh profile", 1)
BUILT_IN_FILE = DATA_FOLDER / "built-in.profile"
# Each built-in profile's systems by default, and all that it allows. They share one file.
BUILT_IN = {"neural": (("neural",), ("neural", "gmm")), "classic": (("gmm",), ("gmm",))}

_HALF_PRECISION_ABOVE = 100_000  # values in an array


def load_profile(
    profile: Profile | PathLike | None = None, systems: str | Sequence[str] | None = None
) -> Profile:
    """A built-in profile by name, or a profile file, with `systems` in use.

    By default that is `neural` where its weights are installed, and `classic` otherwise.
    """
    if isinstance(systems, str):
        systems = [name.strip().lower() for name in systems.split(",")]
    if profile is None:
        wants_neural = "neural" in systems if systems else weights_installed()
        profile = "neural" if wants_neural or set(systems or ()) - {"gmm"} else "classic"
    if isinstance(profile, str) and profile in BUILT_IN:
        profile = built_in(profile, _built_in_file())
    elif not isinstance(profile, Profile):
        if not Path(profile).exists():
            raise InputError(
                f"{profile}: no such profile. Choose neural, classic or a profile file."
            )
        profile = read_profile(profile)
    profile = profile.using(systems) if systems else profile
    if "neural" in profile.chosen and not weights_installed():
        raise InputError(f"The neural system needs its weights. Run {HOW_TO_INSTALL}.")
    return profile


def built_in(name: str, whole: Profile) -> Profile:
    """One built-in profile, from the profile that holds the systems of both."""
    default, allowed = BUILT_IN[name]
    fusions = {
        subset: each for subset, each in whole.fusions.items() if set(subset) <= set(allowed)
    }
    systems = {system: whole.systems[system] for system in allowed}
    return Profile(
        name, whole.population, systems, fusions, default, whole.retention, None, whole.sha256
    )


def save_profile(profile: Profile, path: PathLike) -> None:
    arrays: Arrays = {}
    for name, system in profile.systems.items():
        arrays |= nested(f"systems/{name}", system.parameters)
    header: dict[str, Any] = {
        **{key: getattr(profile, key) for key in ("name", "population", "chosen", "retention")},
        "fusions": [],
        "match": None,
    }
    for number, (subset, fusion) in enumerate(profile.fusions.items()):
        arrays |= nested(f"calibrations/{number}", vars(fusion.calibration))
        arrays[f"scores/{number}"] = np.stack([fusion.scores[name] for name in fusion.validations])
        validations = [asdict(validation) for validation in fusion.validations.values()]
        header["fusions"].append(
            {"systems": subset, "bounds": fusion.bounds.tolist(), "validations": validations}
        )
    if profile.match:
        parts = asdict(profile.match)
        arrays |= nested("match", {k: v for k, v in parts.items() if isinstance(v, np.ndarray)})
        header["match"] = {k: v for k, v in parts.items() if not isinstance(v, np.ndarray)}
    large = [
        k for k, v in arrays.items() if v.dtype == np.float32 and v.size > _HALF_PRECISION_ABOVE
    ]
    write_archive(
        path, *PROFILE_FORMAT, header, arrays | {k: arrays[k].astype("f2") for k in large}
    )


def read_profile(path: PathLike) -> Profile:
    header, stored = read_archive(path, *PROFILE_FORMAT)
    arrays = {k: v.astype(np.float32) if v.dtype == np.float16 else v for k, v in stored.items()}
    try:
        match = header["match"] and _match(header["match"], under("match", arrays))
        fusions = {
            tuple(entry["systems"]): _fusion(entry, number, arrays, matched=bool(match))
            for number, entry in enumerate(header["fusions"])
        }
        names = dict.fromkeys(name for subset in fusions for name in subset)
        return Profile(
            name=header["name"],
            population=header["population"],
            systems={name: _system(name, under(f"systems/{name}", arrays)) for name in names},
            fusions=fusions,
            chosen=tuple(header["chosen"]),
            retention=header["retention"],
            match=match,
            sha256=sha256(path),
            path=str(path),
        )
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: is an incomplete profile. Restore it from a copy.") from error


@cache
def _built_in_file() -> Profile:
    return read_profile(BUILT_IN_FILE)


def _system(name: str, parameters: Arrays) -> System:
    system, own = SYSTEMS[name](parameters), under("adapted", parameters)
    return AdaptedSystem(system, own) if own else system


def _fusion(entry: dict[str, Any], number: int, arrays: Arrays, *, matched: bool) -> Fusion:
    kind = PopulationCalibration if matched else Calibration
    validations = {
        each["conditions"]: Validation(**each | {"cllr_interval": tuple(each["cllr_interval"])})
        for each in entry["validations"]
    }
    scores = dict(zip(validations, arrays[f"scores/{number}"], strict=True))
    calibration = kind(**under(f"calibrations/{number}", arrays))
    return Fusion(calibration, np.array(entry["bounds"]), validations, scores)


def _match(entry: dict[str, Any], arrays: Arrays) -> Match:
    conditions = [Conditions(**each) for each in entry["conditions"]]
    parts: dict[str, Any] = {**entry, **arrays, "conditions": conditions}
    return Match(**parts)
