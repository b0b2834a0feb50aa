"""Diarization error by pyannote.metrics, and the several-voices guard, on test speakers.

python -m benchmarks.diarization [conversations] [ami] [guard] [--count N]
"""

import argparse
import time
from functools import cache

import numpy as np
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

import voxweigh
from benchmarks.common import CONDITIONS, CORPORA, header, row, run_parts, trials_folder
from benchmarks.senko_peer import senko_turns
from training.conversations import TELEPHONE, Conversation, by_speaker, splice
from training.corpora import read_talks
from voxweigh.audio.channels import Channel, simulate
from voxweigh.audio.labels import Interval, read_rttm
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.features.item import Item
from voxweigh.screening.voices import several_voices
from voxweigh.systems.neural import NeuralSystem
from voxweigh.trials.exhibit import embedder_for

PROFILES = ("neural", "classic")
BABBLE = Channel(snr_db=12, babble_voices=6, low_hz=300, high_hz=3400, codec="gsm")


@cache
def speakers() -> list[list]:
    return list(by_speaker(read_talks(CORPORA, "librispeech", "test")).values())


def conversation(number: int) -> Conversation:
    """Of 2 to 6 speakers of either sex, each for 7 to 28 s."""
    rng = np.random.default_rng([7, number])
    chosen = [speakers()[n] for n in rng.permutation(len(speakers()))[: 2 + number % 5]]
    talks = [each[rng.integers(len(each))] for each in chosen]
    return splice(talks, rng.uniform(7, 28, len(talks)).tolist(), rng)


def error_rate(pairs: list[tuple[list[Interval], list[Interval]]], **options: bool) -> float:
    """Over all the pairs of true and found turns. The collar is 0.25 s wide in all."""

    def annotation(turns: list[Interval]) -> Annotation:
        made = Annotation()
        for number, turn in enumerate(turns):
            made[Segment(turn.start_s, turn.end_s), number] = turn.label
        return made

    metric = DiarizationErrorRate(collar=0.25, **options)
    for truth, found in pairs:
        whole = Timeline([Segment(0, max(turn.end_s for turn in [*truth, *found]))])
        metric(annotation(truth), annotation(found), uem=whole)
    return abs(metric)


def conversations(args: argparse.Namespace) -> None:
    header("Conversations", "Profile", "Error", "Speakers counted rightly")
    made = [conversation(number) for number in range(args.count)]
    for name, channel in (("clean", Channel()), ("telephone", TELEPHONE)):
        heard = [simulate(each.samples, channel, np.random.default_rng(0)) for each in made]
        for profile in PROFILES:
            found = [voxweigh.diarize((audio, RATE_HZ), profile=profile) for audio in heard]
            pairs = [(truth.turns, each.turns) for truth, each in zip(made, found, strict=True)]
            right = sum(len({t.label for t in a}) == len({t.label for t in b}) for a, b in pairs)
            row(name, profile, f"{error_rate(pairs):.1%}", f"{right} of {args.count}")


def ami(_: argparse.Namespace) -> None:
    header("AMI, 14 files", "Overlap scored", "Overlap left out")
    paths = sorted((CORPORA / "ami").glob("*.flac"))
    truths = [next(iter(read_rttm(path.with_suffix(".rttm")).values())) for path in paths]
    found = {p: [voxweigh.diarize(path, profile=p).turns for path in paths] for p in PROFILES}
    found |= senko_turns(paths)
    for name, turns in found.items():
        pairs = list(zip(truths, turns, strict=True))
        row(name, *(f"{error_rate(pairs, skip_overlap=skip):.1%}" for skip in (False, True)))


def guard(args: argparse.Namespace) -> None:
    header("Recordings", "Count", *(f"Caught, {name}" for name in PROFILES), "Cost, neural")
    crowd = [t.samples for t in read_talks(CORPORA, "an4")]
    for name, channel in (("clean", Channel()), ("telephone", TELEPHONE), ("babble", BABBLE)):
        rng = np.random.default_rng(0)
        audio = (
            simulate(_two_voices(n), channel, rng, voices=crowd) for n in range(3 * args.count)
        )
        _caught(f"Two voices, {name}", ((each, RATE_HZ) for each in audio))
    for condition in CONDITIONS:
        folder = trials_folder("librispeech", "test") / condition
        files = [path for path in folder.rglob("*.*") if path.suffix != ".csv"]
        _caught(f"One voice, `{condition}`", sorted(files))


def _two_voices(number: int) -> np.ndarray:
    """15 to 40 s, of which a fifth is another speaker of the same sex."""
    rng = np.random.default_rng([8, number])
    first, *others = (speakers()[n] for n in rng.permutation(len(speakers())))
    talks = [
        each[rng.integers(len(each))] for each in (first, *others) if each[0].sex == first[0].sex
    ]
    length_s = min(rng.uniform(15, 40), len(talks[0].samples) / RATE_HZ / 0.8)
    return splice(talks[:2], [0.8 * length_s, 0.2 * length_s], rng).samples


def _caught(name: str, sources) -> None:
    outcomes, seconds = [], np.zeros(2)
    ears = [embedder_for(voxweigh.load_profile(name).active, exact=False) for name in PROFILES]
    for source in sources:
        start = time.process_time()
        item = Item(read_audio(source))
        NeuralSystem.untrained().extract(item, exact=False)
        middle = time.process_time()
        neural = several_voices(item, ears[0])
        seconds += [middle - start, time.process_time() - middle] if outcomes else 0
        outcomes.append([neural, several_voices(item, ears[1])])
    shares = (f"{share:.1%}" for share in np.mean(outcomes, axis=0))
    row(name, len(outcomes), *shares, f"{seconds[1] / seconds[0]:.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=30)
    run_parts(parser, conversations, ami, guard)
