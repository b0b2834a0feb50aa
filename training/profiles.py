"""Train the built-in profiles: python -m training.profiles CORPORA [--leave-out DIR]

Needs the neural weights, ffmpeg and sox. With --leave-out, it also writes one profile without each
of the corpora that the benchmarks treat as unseen.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from training.calibrating import (
    MIXTURES,
    PHONETIC,
    WITH_ENCODER,
    Recipe,
    Scored,
    Stage,
    fitted,
    held_out_trials,
)
from training.copies import BACKGROUND, CROSS_SESSION_DOMAIN, SMALL, Copies
from training.corpora import corpora_parser
from voxweigh.arrays import Arrays
from voxweigh.audio.recording import read_audio
from voxweigh.features.item import Item
from voxweigh.parallel import map_parallel
from voxweigh.population.manifest import read_population
from voxweigh.profiles.files import (
    FURTHER_FILES,
    FURTHER_TRIALS,
    HELD_OUT_FILE,
    HELD_OUT_FORMAT,
    save_profile,
)
from voxweigh.profiles.held_out import Design
from voxweigh.profiles.limits import Limits
from voxweigh.profiles.profile import Fusion, Profile
from voxweigh.storage import nested, under, write_archive
from voxweigh.systems import FALLBACK_PRIMARY, SYSTEMS, make_system
from voxweigh.systems.built_in import BUILT_IN_FILE, built_in_system
from voxweigh.systems.cohort_normalised import COHORT_LIMITS
from voxweigh.systems.gmm import GmmSystem, gmm_frames
from voxweigh.systems.neural import NeuralSystem
from voxweigh.systems.protocol import Member, Sample, System

LEFT_OUT = ("speechocean", "an4", "emodb", "dspspeech")
RECIPES = {"neural": WITH_ENCODER, "gmm": MIXTURES}
# `hmm` is trained by `training/digits.py`.
FURTHER = [name for name in SYSTEMS if name not in (*RECIPES, "hmm")]

_SHIPPED_SHARE = 0.25  # of the sparse trials; all of them would triple the package's size


def untrained_systems(copies: Copies, *, new_background: bool) -> dict[str, System]:
    """Return the two main systems. The mixtures keep their background model unless it is new."""
    if new_background:
        numbers = [n for n, copy in enumerate(copies.copies) if copy.talk.corpus == BACKGROUND]

        def some_frames(number: int) -> list[np.ndarray]:
            item = copies.item(number)
            return [piece[::4].copy() for piece in gmm_frames(item)] if item else []

        pieces = map_parallel(some_frames, numbers, progress="background")
        gmm = GmmSystem.with_background(np.concatenate([p for group in pieces for p in group]))
    else:
        gmm = GmmSystem(
            nested("background", under("background", built_in_system("gmm").parameters))
        )
    return {"neural": NeuralSystem.untrained(), "gmm": gmm}


def clean_members(corpora: Path, systems: Mapping[str, System]) -> list[Member]:
    """The cross-session corpus's train split, file by file and as it was recorded."""

    def member(pair: tuple) -> Member:
        session, source = pair
        sample = Sample.of(Item(read_audio(source)), systems, exact=False)
        return Member(sample, session.speaker, session.name, session.sex)

    sessions = read_population(corpora / CROSS_SESSION_DOMAIN / "manifest.csv", ["split=train"])
    return map_parallel(member, [(each, source) for each in sessions for source in each.sources])


def train_profile(
    stage: Stage, trials: Mapping[str, Scored], clean: Sequence[Member]
) -> tuple[Profile, Arrays]:
    """Return both built-in profiles in one, and their held-out trials as the file holds them.

    `clean` holds undegraded recordings, two a session, of the cross-session domain.
    """
    systems = fitted(*stage)
    retention = {name: _retention(system, clean) for name, system in systems.items()}
    fusions, cohort_fusions, arrays = {}, {}, {}
    for name, system in list(systems.items()):
        key = f"{name} with a cohort"
        for group, kept in ((name, fusions), (key, cohort_fusions)):
            scored = trials[group].across_days(retention[name])
            kept[name], own = _main_fusion(scored, RECIPES[name], system)
            arrays |= nested(group, own)
        limits = {COHORT_LIMITS: _cohort_limits(trials[key])}
        systems[name] = type(system)(system.parameters | limits)
    speakers = len({each.member.speaker for each in stage[1]})
    profile = Profile(
        name="built-in",
        population=f"{speakers} adults reading aloud, mostly English audiobooks, "
        "heard through simulated rooms, noise and telephone channels",
        systems=systems,
        fusions={(name,): fusion for name, fusion in fusions.items()},
        chosen=("neural",),
        retention=retention,
        cohort_fusions=cohort_fusions,
    )
    return profile, arrays


def train_further(
    stage: Stage, trials: Mapping[str, Scored], main: Profile, teachers: Mapping[str, Scored]
) -> tuple[Profile, Arrays]:
    """Return the further systems, and every system's ln LRs on the trials that all have scored."""
    systems, fusions, arrays = fitted(*stage), {}, {}
    first = trials[FALLBACK_PRIMARY]
    rows = _shipped(first, np.ones(len(first.strata), bool))
    weights = first.weights(PHONETIC) / np.where(first.strata == "dense", 1, _SHIPPED_SHARE)
    design = replace(first.design, weights=weights).of(rows)
    for name, scored in trials.items():
        retention = main.retention.get(name, main.retention[FALLBACK_PRIMARY])
        lowered = scored.across_days(retention)
        if name in RECIPES:
            ln_lr = lowered.cross_validated(RECIPES[name], teachers[name].across_days(retention))
        else:
            ln_lr = lowered.cross_validated(PHONETIC)
        arrays[f"ln_lr/{name}"] = ln_lr = ln_lr[rows].astype(np.float16)
        if name in systems:
            bounds = design.bounds(ln_lr.astype(float), Limits().built_in_caps([systems[name]]))
            fusions[name,] = design.fusion(
                lowered.calibration(PHONETIC), ln_lr, scored.scores[rows], bounds
            )
    profile = Profile("further systems", "", systems, fusions, tuple(systems), {})
    return profile, nested(FURTHER_TRIALS, arrays | _design_arrays(design))


def _main_fusion(scored: Scored, recipe: Recipe, system: System) -> tuple[Fusion, Arrays]:
    """All trials set the bounds. Those that are shipped are validated, so it can be checked."""
    ln_lr = scored.cross_validated(recipe)
    bounds = scored.design.bounds(ln_lr, Limits().built_in_caps([system]))
    rows = _shipped(scored, np.isfinite(ln_lr))
    design = replace(scored.design.of(rows), weights=np.ones(len(rows), np.uint8))
    ln_lr, scores = ln_lr[rows].astype(np.float16), scored.scores[rows].astype(np.float16)
    arrays = _design_arrays(design) | {
        f"ln_lr/{system.name}": ln_lr,
        f"scores/{system.name}": scores,
    }
    return design.fusion(scored.calibration(recipe), ln_lr, scores, bounds), arrays


def _shipped(scored: Scored, usable: np.ndarray) -> np.ndarray:
    """Return the rows of the trials that go into the package, in an order that compresses well."""
    drawn = np.random.default_rng(0).random(len(usable)) < _SHIPPED_SHARE
    rows = np.flatnonzero((drawn | (scored.strata == "dense")) & usable)
    return rows[np.lexsort(scored.design.samples[rows].T)]


def _design_arrays(design: Design) -> Arrays:
    if design.weights.dtype == float:
        design = replace(design, weights=design.weights.astype(np.float32))
    return nested("design", vars(design))


def _cohort_limits(scored: Scored) -> np.ndarray:
    """The deviation of strangers' cosines about their cohort's level, and the highest level."""
    cosines, _, levels = scored.scores[~scored.design.same & (scored.strata == "shared")].T
    return np.array([np.nanstd(cosines - levels), np.nanquantile(scored.scores[:, 2], 0.999)])


def _retention(system: System, clean: Sequence[Member]) -> list[float]:
    """Quantiles of the cosine between a speaker's sessions, over the cosine within them."""
    by_speaker = defaultdict(lambda: defaultdict(list))
    for member in clean:
        by_speaker[member.speaker][member.session].append(system.probe(member.sample)["vector"])
    ratios = [
        2 * np.mean(np.inner(first, second)) / (first[0] @ first[1] + second[0] @ second[1])
        for sessions in by_speaker.values()
        for first, second in combinations([v for v in sessions.values() if len(v) == 2], 2)
    ]
    return np.minimum(np.quantile(ratios, (np.arange(20) + 0.5) / 20), 1).round(3).tolist()


def main() -> None:
    parser = corpora_parser(__doc__)
    parser.add_argument("--leave-out", type=Path, metavar="DIR")
    parser.add_argument(
        "--new-background", action="store_true", help="also train the mixtures' background model"
    )
    args = parser.parse_args()
    copies = Copies(args.corpora)
    systems = untrained_systems(copies, new_background=args.new_background)
    large = systems, copies.all_recorded(systems)
    further = {name: make_system(name, {}) for name in FURTHER}
    small = further, Copies(args.corpora, SMALL).all_recorded(systems | further)
    clean = clean_members(args.corpora, systems)
    large_trials, small_trials = held_out_trials([large, small], copies.background_speakers)
    profile, arrays = train_profile(large, large_trials, clean)
    others, more_arrays = train_further(small, small_trials, profile, large_trials)
    save_profile(profile, BUILT_IN_FILE)
    save_profile(others, FURTHER_FILES[0])
    write_archive(HELD_OUT_FILE, *HELD_OUT_FORMAT, {}, arrays | more_arrays)
    for domain in LEFT_OUT if args.leave_out else ():
        stage = systems, [each for each in large[1] if each.member.domain != domain]
        (trials,) = held_out_trials([stage], copies.background_speakers)
        profile = train_profile(stage, trials, clean)[0]
        save_profile(profile, args.leave_out / f"without-{domain}.profile")


if __name__ == "__main__":
    main()
