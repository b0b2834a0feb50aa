"""Train the built-in profiles: python -m training.profiles CORPORA [--leave-out DIR]

Needs the neural weights. With --leave-out, it also writes one profile without each of the
corpora that the benchmarks treat as unseen.
"""

from pathlib import Path

import numpy as np

from training.calibrating import CROSS_SESSION_DOMAIN, train_profile
from training.copies import BACKGROUND, SMALL, Copies
from training.corpora import corpora_parser
from training.further_systems import FURTHER, save_further_systems
from voxweigh.audio.recording import read_audio
from voxweigh.features.item import Item
from voxweigh.parallel import map_parallel
from voxweigh.population.manifest import read_population
from voxweigh.profiles.files import save_profile
from voxweigh.systems import make_system
from voxweigh.systems.built_in import BUILT_IN_FILE
from voxweigh.systems.gmm import GmmSystem, gmm_frames
from voxweigh.systems.neural import NeuralSystem
from voxweigh.systems.protocol import Member, Sample, System

LEFT_OUT = ("speechocean", "an4", "emodb")


def population(corpora: Path) -> tuple[dict[str, System], list[Member], set[str]]:
    """The untrained systems, every usable copy, and the background model's speakers."""
    copies = Copies(corpora)
    numbers = [number for number, talk in enumerate(copies.talks) if talk.corpus == BACKGROUND]

    def some_frames(number: int) -> list[np.ndarray]:
        item = copies.item(number)
        return [piece[::4].copy() for piece in gmm_frames(item)] if item else []

    pieces = map_parallel(some_frames, numbers, progress="background")
    frames = np.concatenate([piece for group in pieces for piece in group])
    systems = {"neural": NeuralSystem.untrained(), "gmm": GmmSystem.with_background(frames)}
    return systems, copies.members(systems), copies.background_speakers


def clean_members(corpora: Path, systems: dict[str, System]) -> list[Member]:
    """The cross-session corpus's train split, file by file and as it was recorded."""

    def member(pair: tuple) -> Member:
        session, source = pair
        sample = Sample.of(Item(read_audio(source)), systems, exact=False)
        return Member(sample, session.speaker, session.name, session.sex)

    sessions = read_population(corpora / CROSS_SESSION_DOMAIN / "manifest.csv", ["split=train"])
    return map_parallel(member, [(each, source) for each in sessions for source in each.sources])


def main() -> None:
    parser = corpora_parser(__doc__)
    parser.add_argument("--leave-out", type=Path, metavar="DIR")
    args = parser.parse_args()
    systems, members, background = population(args.corpora)
    clean = clean_members(args.corpora, systems)
    save_profile(train_profile(systems, members, background, clean), BUILT_IN_FILE)
    further = {name: make_system(name, {}) for name in FURTHER}
    small = Copies(args.corpora, SMALL).members(systems | further)
    save_further_systems((systems, members), (further, small), background)
    for domain in LEFT_OUT if args.leave_out else ():
        others = [member for member in members if member.domain != domain]
        profile = train_profile(systems, others, background, clean)
        save_profile(profile, args.leave_out / f"without-{domain}.profile")


if __name__ == "__main__":
    main()
