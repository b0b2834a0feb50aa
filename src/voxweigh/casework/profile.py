"""A Profile: trained systems with their calibration and validation record, in one file."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from voxweigh.arrays import Arrays, Floats
from voxweigh.casework.evidence import Trials
from voxweigh.casework.validation import Validation, class_pair, condition_class
from voxweigh.errors import InputError
from voxweigh.features.conditions import Conditions
from voxweigh.stats.calibration import Calibration
from voxweigh.stats.metrics import LN10
from voxweigh.storage import DATA_FOLDER, PathLike, nested, read_archive, under, write_archive
from voxweigh.systems import SYSTEMS
from voxweigh.systems.neural.weights import HOW_TO_INSTALL, weights_installed
from voxweigh.systems.protocol import System

PROFILE_FORMAT = ("voxweigh profile", 1)
BUILT_IN_FILE = DATA_FOLDER / "built-in.profile"
# Each built-in profile's systems by default, and all that it allows. They share one file.
BUILT_IN = {"neural": (("neural",), ("neural", "gmm")), "classic": (("gmm",), ("gmm",))}

_HALF_PRECISION_ABOVE = 100_000  # values in an array


@dataclass(frozen=True)
class Fusion:
    """One subset of a profile's systems: its calibration, log10 bounds and validation."""

    calibration: Calibration
    bounds: tuple[float, float]
    validations: Mapping[str, Validation]


@dataclass(frozen=True)
class Profile:
    """`chosen` names the systems in use, and `fusions` holds every subset that is calibrated."""

    name: str
    population: str
    systems: Mapping[str, System]
    fusions: Mapping[tuple[str, ...], Fusion]
    chosen: tuple[str, ...]

    @property
    def active(self) -> dict[str, System]:
        return {name: self.systems[name] for name in self.chosen}

    def using(self, systems: Sequence[str]) -> "Profile":
        """This profile with another subset of its systems in use."""
        for subset in self.fusions:
            if set(subset) == set(systems):
                return replace(self, chosen=subset)
        raise InputError(
            f"The profile {self.name} has no calibration for the systems {','.join(systems)!r}. "
            f"Choose from: {'; '.join(','.join(subset) for subset in self.fusions)}."
        )

    def weigh(self, trials: Trials) -> tuple[Floats, Floats]:
        """Each trial's bounded log10 LR (trials,), and its bounds (trials, 2)."""
        fusion, evidence = self.fusions[self.chosen], trials.evidence(self.chosen)
        trust = fusion.calibration.trust(evidence)
        log10_lr = np.clip(fusion.calibration.ln_lr(evidence) / LN10, *fusion.bounds)
        return trust * log10_lr, np.outer(trust, fusion.bounds)

    def validation(self, questioned: Conditions, known: Conditions) -> Validation:
        like = class_pair(condition_class(questioned), condition_class(known))
        return self.fusions[self.chosen].validations[like]

    def save(self, path: PathLike) -> None:
        arrays: Arrays = {}
        for name, system in self.systems.items():
            arrays |= nested(f"systems/{name}", {k: _packed(v) for k, v in system.parameters.items()})
        fusions = []
        for number, (subset, fusion) in enumerate(self.fusions.items()):
            arrays |= nested(f"fusions/{number}", vars(fusion.calibration))
            validations = [asdict(validation) for validation in fusion.validations.values()]
            fusions.append({"systems": subset, "bounds": fusion.bounds, "validations": validations})
        header = {"name": self.name, "population": self.population, "chosen": self.chosen}
        write_archive(path, *PROFILE_FORMAT, {**header, "fusions": fusions}, arrays)


def read_profile(path: PathLike) -> Profile:
    header, arrays = read_archive(path, *PROFILE_FORMAT)
    try:
        fusions = {
            tuple(entry["systems"]): Fusion(
                Calibration(**under(f"fusions/{number}", arrays)),
                tuple(entry["bounds"]),
                {each["conditions"]: Validation(**each) for each in entry["validations"]},
            )
            for number, entry in enumerate(header["fusions"])
        }
        systems = {
            name: SYSTEMS[name]({k: _unpacked(v) for k, v in under(f"systems/{name}", arrays).items()})
            for name in dict.fromkeys(name for subset in fusions for name in subset)
        }
        return Profile(header["name"], header["population"], systems, fusions, tuple(header["chosen"]))
    except (KeyError, TypeError) as error:
        raise InputError(f"{path}: is an incomplete profile. Restore it from a copy.") from error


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
        profile = "neural" if wants_neural else "classic"
    if isinstance(profile, str) and profile in BUILT_IN:
        profile = built_in(profile, _built_in_file())
    elif not isinstance(profile, Profile):
        if not Path(profile).exists():
            raise InputError(f"{profile}: no such profile. Choose neural, classic or a profile file.")
        profile = read_profile(profile)
    profile = profile.using(systems) if systems else profile
    if "neural" in profile.chosen and not weights_installed():
        raise InputError(f"The neural system needs its weights. Run {HOW_TO_INSTALL}.")
    return profile


def built_in(name: str, whole: Profile) -> Profile:
    """One built-in profile, from the profile that holds the systems of both."""
    default, allowed = BUILT_IN[name]
    fusions = {subset: each for subset, each in whole.fusions.items() if set(subset) <= set(allowed)}
    return Profile(name, whole.population, {k: whole.systems[k] for k in allowed}, fusions, default)


@cache
def _built_in_file() -> Profile:
    return read_profile(BUILT_IN_FILE)


def _packed(array: Floats) -> Floats:
    return array.astype(np.float16) if array.size > _HALF_PRECISION_ABOVE else array


def _unpacked(array: Floats) -> Floats:
    return array.astype(np.float32) if array.dtype == np.float16 else array
