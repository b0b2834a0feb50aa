"""Making a study's folder from a manifest."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from voxweigh.arrays import Seconds
from voxweigh.errors import InputError
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.listening import sounds
from voxweigh.listening.material import Material
from voxweigh.listening.plan import Plan
from voxweigh.listening.session import CONSENT
from voxweigh.listening.store import AUDIO, TRIALS, write_store
from voxweigh.listening.verification import Verification
from voxweigh.listening.xab import Xab
from voxweigh.storage import PathLike, check_new_folder, partial_path
from voxweigh.tables import TableLike, write_table

MAX_LISTENERS, MAX_STEPS, MAX_REST_S = 5000, 2_000_000, 3600

# Guesses, for the length of a session.
_ANSWER_S = 2
_OPENING_MINUTES = 2


@dataclass(frozen=True)
class Study:
    """What `create_study` made. `minutes` is about how long one listener takes."""

    folder: str
    design: str
    listeners: int
    trials: int
    trials_per_listener: int
    minutes: int
    notes: list[str]


def create_study(
    manifest: TableLike,
    folder: PathLike,
    *,
    design: Verification | Xab | None = None,
    listeners: int = 16,
    seed: int = 0,
    where: Sequence[str] = (),
    title: str = "Listening test",
    consent: str = CONSENT,
    rest_s: Seconds = 30,
) -> Study:
    """Write a new folder with a test's levelled audio, its design and a table for `score`.

    The same manifest, settings and `seed` give the same test. Only the listeners' links differ.

    Args:
        manifest: A table with `path`, `speaker` and `session`, or a folder of speakers.
        folder: A new or empty folder.
        design: The kind of test and its sizes. By default `Verification()`.
        listeners: How many listeners get a link.
        seed: Fixes the choice and order of the trials.
        where: Filters on the manifest's columns, such as `sex=m`.
        title: Shown to listeners.
        consent: The text of the consent page.
        rest_s: The shortest rest between blocks, in seconds.
    """
    design, folder = design or Verification(), Path(folder)
    check_new_folder(folder)
    if not (1 <= listeners <= MAX_LISTENERS and 0 <= rest_s <= MAX_REST_S and seed >= 0):
        raise InputError(
            f"Choose 1 to {MAX_LISTENERS:,} listeners, a rest of 0 to {MAX_REST_S:,} s and a seed "
            "of 0 or more."
        )
    material = Material(manifest, where)
    plan = design.plan(material, listeners, np.random.default_rng(seed))
    if sum(map(len, plan.sessions)) > MAX_STEPS:
        raise InputError(f"The study has over {MAX_STEPS:,} steps, the limit. Make it smaller.")
    lengths_s = {name: (clip.end - clip.start) / FRAMES_PER_S for clip, name in plan.clips.items()}
    judged = (s for steps in plan.sessions for s in steps if s.kind != "training")
    clip_s = max(lengths_s[name] for step in judged for name in step.clips)
    kind = type(design).__name__.lower()
    settings = {"design": kind, "seed": seed, "title": title, "consent": consent}
    settings |= {"rest_s": rest_s, "clip_s": clip_s, "options": asdict(design)}
    _write(folder, material, plan, settings)
    steps = plan.sessions[0]
    total_s = 0.0
    for step in steps:
        if step.kind in ("trial", "practice"):
            total_s += sounds.onsets(clip_s, 3)[-1] + clip_s + _ANSWER_S
        elif step.kind == "rest":
            total_s += rest_s
        else:
            total_s += sum(lengths_s[name] for name in step.clips)
    return Study(
        folder=str(folder),
        design=kind,
        listeners=listeners,
        trials=len(plan.trials),
        trials_per_listener=sum(step.kind == "trial" for step in steps),
        minutes=round(total_s / 60) + _OPENING_MINUTES,
        notes=plan.notes,
    )


def _write(folder: Path, material: Material, plan: Plan, settings: dict[str, object]) -> None:
    """Write the study's folder, which appears only when it is whole."""
    partial = partial_path(folder.resolve())
    width = len(str(len(plan.sessions)))
    sessions = {f"L{n:0{width}}": steps for n, steps in enumerate(plan.sessions, 1)}
    # Every study numbers its trials from 1, so only this tells whose scores a table holds.
    mark = "s" + hashlib.sha256(ascii([plan.trials, plan.scoring]).encode()).hexdigest()[:8]
    try:
        partial.mkdir(mode=0o700, parents=True)  # it holds the links and the answers
        material.write(plan.clips, partial / AUDIO)
        rows = ([*row.values(), mark] for row in plan.scoring)
        write_table(partial / TRIALS, [*plan.scoring[0], "study"], rows)
        write_store(partial, settings, plan.trials, sessions)
        if folder.exists():
            folder.resolve().rmdir()
        partial.rename(folder.resolve())
    except OSError as error:
        raise InputError(f"{folder}: cannot be written ({error.strerror}).") from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)
