"""Diarization error by pyannote.metrics, and the several-voices guard, on test speakers.

python -m benchmarks.diarization [conversations] [calls] [ami] [guard]
"""

import argparse
import time
from functools import cache
from pathlib import Path

import numpy as np
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

import voxweigh
from benchmarks.common import (
    CONDITIONS,
    CORPORA,
    calls_folder,
    header,
    row,
    run_parts,
    traps_folder,
    trials_folder,
)
from benchmarks.senko_peer import senko_turns
from training.conversations import TELEPHONE, Conversation, by_speaker, splice
from training.corpora import read_talks
from voxweigh.audio.channels import Channel, simulate
from voxweigh.audio.labels import Interval, read_rttm
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.features.item import Item
from voxweigh.findings import refusal
from voxweigh.screening.second_voice import several_voices
from voxweigh.screening.speech import check_speech
from voxweigh.screening.tracks import Embedder
from voxweigh.systems.neural import coarse_track

PROFILES = ("neural", "classic")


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
        for profile in args.profiles:
            found = [voxweigh.diarize((audio, RATE_HZ), profile=profile) for audio in heard]
            pairs = [(truth.turns, each.turns) for truth, each in zip(made, found, strict=True)]
            right = sum(len({t.label for t in a}) == len({t.label for t in b}) for a, b in pairs)
            row(name, profile, f"{error_rate(pairs):.1%}", f"{right} of {args.count}")


def calls(args: argparse.Namespace) -> None:
    header("Two-party calls", "Profile", "Error", "Counted as two")
    paths = sorted(calls_folder(args.split).glob("*.wav"))[: args.calls]
    for profile in args.profiles:
        found = [voxweigh.diarize(path, profile=profile) for path in paths]
        pairs = [(_truth(path), each.turns) for path, each in zip(paths, found, strict=True)]
        two = sum(len(each.speakers) == 2 for each in found)
        row(len(paths), profile, f"{error_rate(pairs):.1%}", two)


def ami(args: argparse.Namespace) -> None:
    """The segmentation model was trained on the meetings of the `trn` excerpts."""
    header("AMI", "All 14", "The 4 of dev and tst", "All, overlap left out")
    paths = sorted((CORPORA / "ami").glob("*.flac"))
    found = {p: [voxweigh.diarize(path, profile=p).turns for path in paths] for p in args.profiles}
    if args.senko:
        found |= senko_turns(paths)
    for name, turns in found.items():
        pairs = list(zip(map(_truth, paths), turns, strict=True))
        unseen = [each for each, path in zip(pairs, paths, strict=True) if path.stem[:3] != "trn"]
        rates = error_rate(pairs), error_rate(unseen), error_rate(pairs, skip_overlap=True)
        row(name, *(f"{rate:.1%}" for rate in rates))


def guard(args: argparse.Namespace) -> None:
    """Count the recordings that are refused for several voices."""
    names = [f"{name}{model}" for name in PROFILES for model in ("", ", no segmentation")]
    header("Recordings", "Count", *names, "Cost beside the encoder")
    _caught("Two-party calls", calls_folder(args.split))
    for trap in ("announcer", "operator"):
        _caught(f"`{trap}`", traps_folder(args.split) / trap)
    for condition in CONDITIONS:
        _caught(f"One voice, `{condition}`", trials_folder("librispeech", args.split) / condition)


def _truth(path: Path) -> list[Interval]:
    return next(iter(read_rttm(path.with_suffix(".rttm")).values()))


def _caught(name: str, folder: Path) -> None:
    embedders = [
        Embedder(neural, False, model) for neural in (True, False) for model in (True, False)
    ]
    outcomes, seconds = [], np.zeros(2)
    for path in sorted(folder.rglob("*.wav")):
        start = time.process_time()
        item = Item(read_audio(path))
        if refusal(check_speech(item)):
            continue
        coarse_track(item, exact=False)
        middle = time.process_time()
        first = several_voices(item, embedders[0])
        if outcomes:  # the first loads the networks
            seconds += [middle - start, time.process_time() - middle]
        outcomes.append([first, *(several_voices(item, each) for each in embedders[1:])])
    row(name, len(outcomes), *np.sum(outcomes, axis=0), f"{seconds[1] / seconds[0]:.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=30, help="of spliced conversations")
    parser.add_argument("--calls", type=int, default=24)
    parser.add_argument("--split", default="test", help="of the calls, traps and trials")
    parser.add_argument("--profiles", nargs="+", default=PROFILES)
    parser.add_argument("--senko", action="store_true", help="run Senko on AMI too")
    run_parts(parser, conversations, calls, ami, guard)
