"""Two synthesisers built from a target's recordings. Both speak a string of speech sounds.

The source speaker gives the sounds and nothing else: timing, melody and voice are the target's.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solveh_banded
from scipy.ndimage import gaussian_filter1d

from voxweigh.arrays import Floats, Integers
from voxweigh.audio.labels import Interval
from voxweigh.audit.conversion import pitch_range
from voxweigh.audit.vocoder import Speech, analyse, synthesise
from voxweigh.features.filterbank import HOP
from voxweigh.features.phones import frame_range
from voxweigh.features.sphinx import recognise

PAUSE = ""

_LONGEST_PAUSE, _SHORTEST = 20, 3  # frames
_STATES = 3
_CONTEXT_WEIGHT = 4.0
_CANDIDATES = 40
_FADE, _SEARCH = 64, 80  # samples


@dataclass(frozen=True)
class Utterance:
    """Audio at 16 kHz, its analysis, and each sound's label and frames (sounds, 2)."""

    samples: Floats
    speech: Speech
    labels: NDArray[np.str_]
    spans: Integers

    @property
    def contexts(self) -> NDArray[np.str_]:
        """The labels before and after each sound, shape (2, sounds)."""
        return np.stack([np.roll(self.labels, 1), np.roll(self.labels, -1)])


def transcribed(samples: Floats, phones: Sequence[Interval] | None = None) -> Utterance:
    """`samples` with their sounds, which are recognised unless they are given."""
    speech, sounds, last = analyse(samples), [], 0
    for each in recognise(samples) if phones is None else phones:
        start, end = frame_range(each)
        end = min(end, len(speech.f0_hz))
        if start - last >= _SHORTEST:
            sounds.append((PAUSE, max(last, start - _LONGEST_PAUSE), start))
        if end - start >= _SHORTEST:
            sounds.append((each.label, start, end))
        last = end
    labels = np.array([label for label, *_ in sounds], str)
    spans = np.array([span for _, *span in sounds], int).reshape(-1, 2)
    return Utterance(samples, speech, labels, spans)


def parametric(target: Utterance, script: Utterance, rng: np.random.Generator) -> Floats:
    """Statistical parametric synthesis: the likeliest path through three states a sound."""
    log_f0 = np.log(np.maximum(target.speech.f0_hz, 1))
    voiced, (centre, spread) = target.speech.f0_hz > 0, pitch_range(target.speech)
    melody = np.where(voiced, np.clip(log_f0 - centre, -2 * spread, 2 * spread), 0)
    cepstra = target.speech.cepstra
    frames = np.column_stack([cepstra, np.gradient(cepstra, axis=0), melody, voiced])
    states = _state_means(frames, target.spans)
    lengths, contexts = np.diff(target.spans)[:, 0], target.contexts

    means, durations = [], []
    for tokens, around in zip(_tokens(target, script), script.contexts.T, strict=True):
        before, after = np.where(contexts[:, tokens] == around[:, None], _CONTEXT_WEIGHT, 1)
        for state, weights in enumerate((before**2, before * after, after**2)):
            means.append(np.average(states[tokens, state], axis=0, weights=weights))
            durations.append(np.average(lengths[tokens], weights=before * after) / _STATES)
    path = np.repeat(means, np.diff(np.rint(np.cumsum([0, *durations])).astype(int)), axis=0)

    static, slopes = np.hsplit(path[:, :-2], 2)
    stiffness = 0.3 * cepstra.var(axis=0) / np.gradient(cepstra, axis=0).var(axis=0)
    smooth = np.column_stack([*map(_likeliest, static.T, slopes.T, stiffness)])
    gain = np.clip(cepstra.std(axis=0) / (smooth.std(axis=0) + 1e-6), 1, 2) ** 0.6
    gain[0] = 1
    smooth = smooth.mean(axis=0) + (smooth - smooth.mean(axis=0)) * gain
    f0_hz = np.exp(centre + 2 * gaussian_filter1d(path[:, -2], 5))
    return synthesise(Speech(smooth, np.where(path[:, -1] > 0.5, f0_hz, 0)), rng)


def unit_selection(target: Utterance, script: Utterance) -> Floats:
    """The target's own half sounds, in the sequence that fits and joins best (Hunt and Black)."""
    starts, ends = target.spans.T
    edges = np.stack([starts, (starts + ends) // 2, ends])
    f0 = np.log(np.maximum(target.speech.f0_hz, 50))
    looks = np.column_stack([target.speech.cepstra[:, :13], 3 * f0])
    contexts, layers = target.contexts, []
    for tokens, around in zip(_tokens(target, script), script.contexts.T, strict=True):
        length = np.log(ends[tokens] - starts[tokens])
        for half in (0, 1):
            cost = 2.0 * (contexts[half, tokens] != around[half]) + abs(length - np.median(length))
            kept = np.argsort(cost, kind="stable")[:_CANDIDATES]
            layers.append((edges[half : half + 2, tokens[kept]].T, cost[kept]))

    (units, total), trail = layers[0], []
    for following, cost in layers[1:]:
        gaps = looks[np.minimum(units[:, 1], len(looks) - 1), None] - looks[following[:, 0]]
        options = total[:, None] + np.linalg.norm(gaps, axis=2)
        trail.append(options.argmin(axis=0))
        units, total = following, options.min(axis=0) + cost
    chosen = [int(total.argmin())]
    for best in reversed(trail):
        chosen.append(int(best[chosen[-1]]))
    spans = [units[at] for (units, _), at in zip(layers, reversed(chosen), strict=True)]
    return _concatenated(target.samples, np.array(spans) * HOP)


def _tokens(target: Utterance, script: Utterance) -> list[Integers]:
    """For each sound of the script, the target's tokens of it, or else of the nearest sound."""
    own, theirs = (
        _state_means(each.speech.cepstra - each.speech.cepstra.mean(axis=0), each.spans)[:, 1]
        for each in (script, target)
    )
    found: list[Integers] = []
    for label, look in zip(script.labels, own, strict=True):
        if label not in target.labels:
            label = target.labels[((theirs - look) ** 2).sum(axis=1).argmin()]
        found.append(np.flatnonzero(target.labels == label))
    return found


def _state_means(frames: Floats, spans: Integers) -> Floats:
    """The mean of each third of each sound, shape (sounds, 3, features)."""
    edges = np.rint(np.linspace(spans[:, 0], spans[:, 1], _STATES + 1, axis=1)).astype(int)
    sums = np.vstack([np.zeros(frames.shape[1]), np.cumsum(frames, axis=0, dtype=float)])
    means: Floats = np.diff(sums[edges], axis=1) / np.diff(edges)[:, :, None]
    return means


def _likeliest(means: Floats, slopes: Floats, stiffness: float) -> Floats:
    """The track nearest to the states' means and to their slopes (Tokuda et al. 2000)."""
    steps = (slopes[1:] + slopes[:-1]) / 2
    bands = np.outer([-stiffness, 1 + 2 * stiffness], np.ones(len(means)))
    bands[1, [0, -1]] -= stiffness
    return solveh_banded(bands, means - stiffness * np.diff(steps, prepend=0, append=0))


def _concatenated(samples: Floats, spans: Integers) -> Floats:
    """Each unit is shifted to continue the waveform before it, and faded in."""
    margin = _FADE + _SEARCH
    padded, fade = np.pad(samples, 2 * margin), np.linspace(0, 1, _FADE, dtype=np.float32)
    pieces, last = [], None
    for start, end in (spans + 2 * margin).tolist():
        if last is not None and last != start:
            tail = padded[last : last + _FADE]
            likeness = np.correlate(padded[start - _SEARCH : start + margin], tail)
            start += int(likeness.argmax()) - _SEARCH
            pieces.append(tail * (1 - fade) + padded[start : start + _FADE] * fade)
            start += _FADE
        pieces.append(padded[start:end])
        last = end
    return np.concatenate(pieces)
