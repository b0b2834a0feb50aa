"""Stassen's identification by spectral patterns: python -m benchmarks.stassen

Settings are searched on librispeech's train speakers and confirmed on its test speakers.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

import voxweigh
from benchmarks.common import CORPORA, clocked, header, manifest_rows, row
from training.corpora import read_talks
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.features.item import Item
from voxweigh.features.phonetic.quartertones import EDGES_HZ, quartertone_spectra, speech_samples
from voxweigh.stats.models.patterns import similarity
from voxweigh.systems.pattern import PatternSystem
from voxweigh.systems.protocol import Member, Sample, System

SHORTEST_S, LONGEST_S = 16, 32
DRAWS = 100
EPOCHS_S, LENGTHS_S, OCTAVE_WEIGHTS = (0.125, 0.25, 0.5, 1, 2), (4, 8, 16), (0, 0.5, 1, 2)


@dataclass(frozen=True)
class Take:
    """At most `LONGEST_S` of one session's speech."""

    member: Member
    speech: np.ndarray


@dataclass(frozen=True)
class Literal:
    """The paper's method: the extremes of the same number of epochs on both sides."""

    epoch_s: float = 1
    epochs: int = SHORTEST_S
    octaves: tuple[float, ...] = (1,) * 7

    def __call__(self, takes: Sequence[Take]) -> np.ndarray:
        return self.scores(self.patterns(takes))

    def __str__(self) -> str:
        weights = " ".join(f"{weight:g}" for weight in self.octaves)
        return f"{self.epochs} epochs of {self.epoch_s:g} s, octave weights {weights}"

    def patterns(self, takes: Sequence[Take]) -> np.ndarray:
        length = round(self.epochs * self.epoch_s * RATE_HZ)
        spectra = (quartertone_spectra(take.speech[:length], self.epoch_s) for take in takes)
        return np.array([[each.min(axis=0), each.max(axis=0)] for each in spectra])

    def scores(self, patterns: np.ndarray) -> np.ndarray:
        weights = np.repeat(self.octaves, 24) * (EDGES_HZ[1:] < RATE_HZ / 2)
        return similarity(patterns, patterns, weights)[0]


def take_of(audio: np.ndarray, speaker: str, session: str) -> Take:
    item = Item(read_audio((audio, RATE_HZ)))
    item = item.only(item.speech_indices[: LONGEST_S * FRAMES_PER_S])
    sample = Sample.of(item, {"pattern": PatternSystem({})}, exact=True)
    return Take(Member(sample, speaker, session, "u"), speech_samples(item))


def sessions(split: str) -> list[Take]:
    talks = {talk.session: talk for talk in read_talks(CORPORA, "librispeech", split)}
    return [take_of(talk.samples, talk.speaker, name) for name, talk in sorted(talks.items())]


def returning(takes: Sequence[Take]) -> list[Take]:
    """Return the takes that are long enough, of speakers who have two of them."""
    takes = [take for take in takes if len(take.speech) >= SHORTEST_S * RATE_HZ]
    speakers = [take.member.speaker for take in takes]
    return [take for take in takes if speakers.count(take.member.speaker) > 1]


def repeated_words(*, fixed_text: bool) -> list[Take]:
    """Return two takes of each dspspeech speaker: half of the repeats each, or half the words."""
    folder, parts = CORPORA / "dspspeech", {}
    paths = sorted(each["path"] for each in manifest_rows("dspspeech", "all"))
    names = [path.split("/")[-1].removesuffix(".opus").split("-") for path in paths]
    for path, (speaker, *place) in zip(paths, names, strict=True):
        parts.setdefault(speaker, {}).setdefault(place[0], []).append(folder / path)
    takes = []
    for speaker, words in parts.items():
        grid = np.array([*words.values()])  # words by repeats
        halves = np.hsplit(grid, 2) if fixed_text else np.vsplit(grid, 2)
        for number, half in enumerate(halves):
            audio = np.concatenate([read_audio(path).samples() for path in half.T.ravel()])
            takes.append(take_of(audio, speaker, f"{speaker}-{number}"))
    return takes


def by_system(system: System) -> Callable[[Sequence[Take]], np.ndarray]:
    def scores(takes: Sequence[Take]) -> np.ndarray:
        patterns = [system.probe(take.member.sample) for take in takes]
        return system.score(patterns, patterns)["pattern"]

    return scores


def own_takes(takes: Sequence[Take]) -> list[np.ndarray]:
    """Return the numbers of each speaker's takes."""
    speakers = np.array([take.member.speaker for take in takes])
    return [np.flatnonzero(speakers == speaker) for speaker in np.unique(speakers)]


def identified(scores: np.ndarray, groups: list[np.ndarray], enrolled: np.ndarray) -> float:
    """Return the share of the other takes whose best match is their own speaker's.

    Each row of `enrolled` names one reference take for every speaker, and the rows are pooled.
    """
    owners = np.empty(len(scores), int)
    for number, group in enumerate(groups):
        owners[group] = number
    right = scores[:, enrolled].argmax(axis=2) == owners[:, None]
    return float(right[np.arange(len(scores))[:, None] != enrolled[:, owners].T].mean())


def drawn_rate(scores: np.ndarray, takes: Sequence[Take]) -> float:
    """Return the identification rate over `DRAWS` random choices of the reference takes."""
    groups, rng = own_takes(takes), np.random.default_rng(0)
    return identified(scores, groups, np.transpose([rng.choice(each, DRAWS) for each in groups]))


def directed_rates(scores: np.ndarray, takes: Sequence[Take]) -> list[str]:
    """Return the rate with each speaker's first take as the reference, and with the last."""
    groups = own_takes(takes)
    return [
        f"{identified(scores, groups, np.array([[g[n] for g in groups]])):.1%}" for n in (0, -1)
    ]


def equal_error_rate(scores: np.ndarray, takes: Sequence[Take]) -> float:
    speakers = np.array([take.member.speaker for take in takes])
    others = ~np.eye(len(takes), dtype=bool)
    return voxweigh.evaluate(scores[others], (speakers[:, None] == speakers)[others]).eer


def search(design: Sequence[Take], test: Sequence[Take]) -> Literal:
    """Find the best epochs with equal weights, and then the best weight for each octave in turn."""
    header("Epoch", *(f"{length_s} s: design, test" for length_s in LENGTHS_S))
    rates = {}
    for epoch_s in EPOCHS_S:
        methods = [Literal(epoch_s, round(length_s / epoch_s)) for length_s in LENGTHS_S]
        rates |= {m: [drawn_rate(m(takes), takes) for takes in (design, test)] for m in methods}
        row(f"{epoch_s:g} s", *("{:.1%}, {:.1%}".format(*rates[method]) for method in methods))
    best = max(rates, key=lambda method: rates[method][0])
    patterns = best.patterns(design)
    for _, octave in product(range(2), range(7)):
        before, after = best.octaves[:octave], best.octaves[octave + 1 :]
        tried = [replace(best, octaves=(*before, weight, *after)) for weight in OCTAVE_WEIGHTS]
        best = max([best, *tried], key=lambda method: drawn_rate(method.scores(patterns), design))
    return best


def main() -> None:
    train = sessions("train")
    design, test = returning(train), returning(sessions("test"))
    print(f"{len(own_takes(design))} design and {len(own_takes(test))} test speakers")
    searched = search(design, test)
    methods = {
        "Literal": Literal(),
        "Searched": searched,
        "`pattern`": by_system(PatternSystem({}).fit([take.member for take in train])),
    }
    print(f"\nLiteral: {Literal()}\nSearched: {searched}")
    header("Method", "Design", "Test", "Test, forward", "Test, backward", "Test EER")
    for name, method in methods.items():
        scores = method(test)
        rates = drawn_rate(method(design), design), drawn_rate(scores, test)
        cells = [*(f"{rate:.1%}" for rate in rates), *directed_rates(scores, test)]
        row(name, *cells, f"{equal_error_rate(scores, test):.1%}")

    words = [returning(repeated_words(fixed_text=fixed)) for fixed in (True, False)]
    print(f"\ndspspeech: {' and '.join(str(len(own_takes(takes))) for takes in words)} speakers")
    header("Method", "Fixed text, forward", "Backward", "Other words, forward", "Backward")
    for name, method in methods.items():
        row(name, *(cell for takes in words for cell in directed_rates(method(takes), takes)))

    seconds = clocked(lambda: [take_of(take.speech, "", "") for take in test])[1]
    speed = sum(len(take.speech) for take in test) / RATE_HZ / seconds
    print(f"\nSamples to pattern, with speech detection: {speed:.0f} times real time on one core")


if __name__ == "__main__":
    main()
