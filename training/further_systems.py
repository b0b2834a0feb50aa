"""The built-in profiles' further systems, and the held-out trials that fuse any of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from training.calibrating import HeldOut, fitted, held_out_trials
from voxweigh.profiles.files import (
    FURTHER_FILES,
    HELD_OUT_FILE,
    HELD_OUT_FORMAT,
    save_profile,
)
from voxweigh.profiles.profile import Profile
from voxweigh.storage import nested, write_archive
from voxweigh.systems import SYSTEMS
from voxweigh.systems.protocol import Member, System

# The first two are trained on the full set of copies, and `hmm` by `training/digits.py`.
FURTHER = [name for name in SYSTEMS if name not in ("neural", "gmm", "hmm")]

Stage = tuple[Mapping[str, System], Sequence[Member]]


def save_further_systems(main: Stage, further: Stage, background: set[str]) -> None:
    """A stage is untrained systems and their members. The second's have every feature."""
    save_held_out(*held_out_trials([main, further], background), fitted(*further))


def save_held_out(large: HeldOut, small: HeldOut, systems: Mapping[str, System]) -> None:
    fusions = {(name,): small.fusion(systems, (name,)) for name in systems}
    profile = Profile("further systems", "", systems, fusions, tuple(systems), {})
    save_profile(profile, FURTHER_FILES[0])
    outcomes = {
        name: small.outcome((name,), small if name in systems else large).astype(np.float16)
        for name in small.trials.scores
    }
    kinds = {
        "speakers": "i4",
        "sessions": "i4",
        "clearness": "f4",
        "weights": "f4",
        "classes": "u1",
    }
    design = replace(
        small.design, **{name: getattr(small.design, name).astype(k) for name, k in kinds.items()}
    )
    arrays = nested("design", vars(design)) | nested("outcomes", outcomes)
    write_archive(HELD_OUT_FILE, *HELD_OUT_FORMAT, {}, arrays)
