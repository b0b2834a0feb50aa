"""Train the built-in profiles: python -m training.profiles CORPORA [--leave-out DIR]

Needs the neural weights. With --leave-out, it also writes one profile without each of the
corpora that the benchmarks treat as unseen.
"""

import argparse
from pathlib import Path

import numpy as np

from training.calibrating import CROSS_SESSION_DOMAIN, train_profile
from training.copies import DOMAINS, Copies
from training.forked import map_forked
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.casework.exhibit import examine
from voxweigh.casework.population import read_population
from voxweigh.casework.profile_files import BUILT_IN_FILE, save_profile
from voxweigh.features.item import Item
from voxweigh.parallel import map_parallel
from voxweigh.screening.speech import LEAST_SPEECH_S
from voxweigh.systems.gmm import GmmSystem, gmm_frames
from voxweigh.systems.neural.system import NeuralSystem
from voxweigh.systems.protocol import Member, Sample, System

BACKGROUND = "librispeech-background"
LEFT_OUT = ("speechocean", "an4", "emodb")


def population(corpora: Path) -> tuple[dict[str, System], list[Member], set[str]]:
    """The untrained systems, every usable copy, and the background model's speakers."""
    copies = Copies(corpora)
    audio = map_forked(copies, len(copies.talks))
    items = map_parallel(
        lambda samples: Item(read_audio((samples, RATE_HZ))), audio, progress="items"
    )
    pairs = zip(copies.talks, items, strict=True)
    usable = [(talk, item) for talk, item in pairs if item.speech_s >= LEAST_SPEECH_S]
    background = [item for talk, item in usable if talk.corpus == BACKGROUND]
    frames = np.concatenate([piece[::4] for item in background for piece in gmm_frames(item)])
    systems = {"neural": NeuralSystem({}), "gmm": GmmSystem.with_background(frames)}

    def member(pair: tuple) -> Member:
        talk, item = pair
        features = {name: system.extract(item, exact=False) for name, system in systems.items()}
        sample = Sample(item.conditions, features)
        return Member(sample, talk.speaker, talk.session, talk.sex, DOMAINS[talk.corpus])

    members = map_parallel(member, usable, progress="features")
    return systems, members, {talk.speaker for talk, _ in usable if talk.corpus == BACKGROUND}


def clean_members(corpora: Path, systems: dict[str, System]) -> list[Member]:
    """The cross-session corpus's train split, file by file and as it was recorded."""

    def member(pair: tuple) -> Member:
        sitting, source = pair
        sample = examine(source, systems, exact=False).voice.sample
        return Member(sample, sitting.speaker, sitting.session, sitting.sex)

    sittings = read_population(corpora / CROSS_SESSION_DOMAIN / "manifest.csv", ["split=train"])
    return map_parallel(member, [(each, source) for each in sittings for source in each.sources])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--leave-out", type=Path, metavar="DIR")
    args = parser.parse_args()
    systems, members, background = population(args.corpora)
    clean = clean_members(args.corpora, systems)
    save_profile(train_profile(systems, members, background, clean), BUILT_IN_FILE)
    for domain in LEFT_OUT if args.leave_out else ():
        others = [member for member in members if member.domain != domain]
        profile = train_profile(systems, others, background, clean)
        save_profile(profile, args.leave_out / f"without-{domain}.profile")


if __name__ == "__main__":
    main()
