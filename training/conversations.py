"""Conversations spliced from single speakers' recordings, with the truth about who speaks when."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from training.corpora import Talk
from voxweigh.arrays import Floats, runs
from voxweigh.audio.channels import Channel
from voxweigh.audio.labels import Interval
from voxweigh.audio.recording import RATE_HZ

TELEPHONE = Channel(low_hz=300, high_hz=3400, codec="gsm")

_STEP = RATE_HZ // 100
_QUIET_DB = 30  # under the loud parts
_SHORTEST_PAUSE_STEPS = 12


@dataclass(frozen=True)
class Conversation:
    """A turn runs from its first sound to its last, with the pauses inside it."""

    samples: Floats
    turns: list[Interval]


def by_speaker(talks: Sequence[Talk]) -> dict[str, list[Talk]]:
    found = defaultdict(list)
    for talk in talks:
        found[talk.speaker].append(talk)
    return found


def splice(
    talks: Sequence[Talk],
    seconds: Sequence[float],
    rng: np.random.Generator,
    turn_s: tuple[float, float] = (1.5, 8),
) -> Conversation:
    """About `seconds` of each talk, in turns of equal loudness that never overlap.

    A turn ends at a pause if there is one near, and a third of them follow without a gap.
    """
    queues = [_turns(*each, rng, turn_s) for each in zip(talks, seconds, strict=True)]
    return _mixed(talks, queues, rng, overlap=False)


def call(
    talks: Sequence[Talk],
    seconds: Sequence[float],
    turn_s: Sequence[tuple[float, float]],
    rng: np.random.Generator,
) -> Conversation:
    """Like `splice`, but each party has its own level and length of turn, and turns may overlap."""
    queues = []
    for talk, length_s, own_turn_s in zip(talks, seconds, turn_s, strict=True):
        gain = np.float32(10 ** (rng.uniform(-4, 4) / 20))
        queues.append([gain * turn for turn in _turns(talk, length_s, rng, own_turn_s)])
    return _mixed(talks, queues, rng, overlap=True)


def _mixed(
    talks: Sequence[Talk], queues: list[list[Floats]], rng: np.random.Generator, *, overlap: bool
) -> Conversation:
    placed, turns, last, clock = [], [], -1, RATE_HZ // 4
    while any(queues):
        odds = np.array([len(q) * (1e-6 if n == last else 1) for n, q in enumerate(queues)])
        last = rng.choice(len(queues), p=odds / odds.sum())
        piece = queues[last].pop(0)
        placed.append((clock, piece))
        turns.append(Interval(clock / RATE_HZ, (clock + len(piece)) / RATE_HZ, talks[last].speaker))
        gap = int(rng.uniform(-0.4, 0.8) * RATE_HZ)
        clock += len(piece) + max(gap, -len(piece) // 2 if overlap else 0)
    length = max(clock, *(start + len(piece) for start, piece in placed))
    samples = 1e-4 * rng.standard_normal(length, np.float32)
    for start, piece in placed:
        samples[start : start + len(piece)] += piece
    return Conversation(samples, turns)


def _turns(
    talk: Talk, seconds: float, rng: np.random.Generator, turn_s: tuple[float, float]
) -> list[Floats]:
    steps = talk.samples[: len(talk.samples) // _STEP * _STEP].reshape(-1, _STEP)
    power = np.mean(steps**2, axis=1)
    loud = power > np.quantile(power, 0.95) * 10 ** (-_QUIET_DB / 10)
    steps = steps * np.float32(0.05 / np.sqrt(power[loud].mean()))
    quiet = runs(~loud)
    pauses = quiet[np.diff(quiet)[:, 0] >= _SHORTEST_PAUSE_STEPS].mean(axis=1).astype(int)
    wanted = min(len(steps), int(seconds * 100))
    cuts = [int(rng.integers(len(steps) - wanted + 1))]
    end = cuts[0] + wanted
    while cuts[-1] < end:
        cut = cuts[-1] + int(100 * rng.uniform(*turn_s))
        near = pauses[(abs(pauses - cut) < 70) & (pauses > cuts[-1] + 20)]
        cut = int(near[abs(near - cut).argmin()]) if len(near) else cut
        cuts.append(end if cut > end - 100 else cut)
    sounding = [start + np.flatnonzero(loud[start:stop]) for start, stop in pairwise(cuts)]
    return [steps[each[0] : each[-1] + 1].ravel() for each in sounding if len(each) > 20]
