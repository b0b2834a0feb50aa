"""`link` on two-party calls of test speakers, and its cost on very many synthetic voices.

python -m benchmarks.linking [calls] [scale] [--split train] [--voices N ...]
"""

import argparse
import resource
import time
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import voxweigh
from benchmarks.common import calls_folder, header, row, run_parts
from voxweigh.arrays import unit_length
from voxweigh.audio.labels import read_rttm
from voxweigh.search.link import link_parties
from voxweigh.search.links import LinkedVoice
from voxweigh.trials.exhibit import examine
from voxweigh.trials.parties import Party

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "other.flac"


def pair_errors(people: Sequence[Hashable], groups: Sequence[Hashable]) -> tuple[float, float]:
    """Return the share of linked pairs that are two people, and of true pairs that are missed."""
    true, linked, both = map(_pairs, (people, groups, zip(people, groups, strict=True)))
    return 1 - both / linked if linked else 0.0, 1 - both / true


def _pairs(labels) -> int:
    return sum(count * (count - 1) // 2 for count in Counter(labels).values())


def calls(args: argparse.Namespace) -> None:
    paths = sorted(calls_folder(args.split).glob("*.wav"))
    links = voxweigh.link(paths, resume=args.resume)
    people = [(each.path, _main_speaker(each)) for each in links.voices]
    groups = [each.group for each in links.voices]
    wrong = pair_errors([person for _, person in people], groups)[0]
    # Every party of the truth counts, also one that was never found, and each counts once.
    truth = {(str(path), turn.label) for path in paths for turn in _truth(path)}
    longest = sorted(zip(links.voices, people, strict=True), key=lambda each: each[0].speech_s)
    group_of = {party: voice.group for voice, party in longest}
    missed = pair_errors([p for _, p in truth], [group_of.get(each, each) for each in truth])[1]
    header("Calls", "Parties", "Voices found", "Linked pairs", "Wrong", "True pairs", "Missed")
    true = _pairs(person for _, person in truth)
    row(len(paths), len(truth), len(people), _pairs(groups), f"{wrong:.1%}", true, f"{missed:.1%}")


def _truth(path: Path) -> list:
    return next(iter(read_rttm(path.with_suffix(".rttm")).values()))


def _main_speaker(voice: LinkedVoice) -> str:
    shared_s = Counter()
    for turn in _truth(Path(voice.path)):
        for start, end in voice.spans_s:
            shared_s[turn.label] += max(0, min(end, turn.end_s) - max(start, turn.start_s))
    return shared_s.most_common(1)[0][0]


def synthetic_parties(profile: voxweigh.Profile, count: int) -> tuple[list[Party], list[int]]:
    """Return voices in calls of two, and who each is. A person has three voices on average.

    Each is one real exhibit with a random vector, and a fingerprint that matches no other.
    """
    rng, model = np.random.default_rng(0), examine(EXAMPLE, profile.active)
    features, sketch = model.voice.sample.features["neural"], model.voice.fingerprint
    people = rng.integers(count // 3, size=count)
    shape = count // 3, len(features["vector"])
    persons = unit_length(rng.standard_normal(shape, np.float32))
    parties = []
    for number, person in enumerate(people):
        session = unit_length(rng.standard_normal(shape[1], np.float32))
        vector = unit_length(persons[person] + 0.35 * session)
        own = {name: array.copy() for name, array in features.items()} | {"vector": vector}
        patches = unit_length(rng.standard_normal(sketch.patches.shape, np.float32))
        voice = replace(
            model.voice,
            sample=replace(model.voice.sample, features={"neural": own}),
            fingerprint=replace(sketch, patches=patches, detail=sketch.detail.copy()),
        )
        source = voxweigh.Source(f"{number // 2}.wav", voice=number % 2 + 1)
        spans = ((10.0 * (number % 2), 10.0 * (number % 2) + 9),)
        recording = replace(model.recording, source=source, sha256=str(number // 2), spans=spans)
        parties.append(Party(replace(model, recording=recording, usable=voice), spans))
    return parties, people.tolist()


def scale(args: argparse.Namespace) -> None:
    header("Voices", "Seconds", "CPU seconds", "Peak memory", "Wrong pairs", "Missed pairs")
    profile = voxweigh.load_profile("neural")
    for count in args.voices:
        parties, people = synthetic_parties(profile, count)
        start, cpu = time.perf_counter(), time.process_time()
        links = link_parties(parties, profile)
        took = f"{time.perf_counter() - start:.1f}", f"{time.process_time() - cpu:.1f}"
        memory_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        errors = pair_errors(people, [each.group for each in links.voices])
        row(f"{count:,}", *took, f"{memory_gb:.2f} GB", *(f"{each:.1%}" for each in errors))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default="test")
    parser.add_argument("--resume", help="a folder in which to keep the calls' features")
    parser.add_argument("--voices", type=int, nargs="+", default=[1000, 10_000, 100_000])
    run_parts(parser, calls, scale)
