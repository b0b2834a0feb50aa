"""Two synthesisers built from a target's recordings. Both speak a string of speech sounds.

The source speaker gives the sounds and nothing else: timing, melody and voice are the target's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solveh_banded
from scipy.ndimage import gaussian_filter1d

from voxweigh.arrays import Floats, Integers
from voxweigh.audio.labels import Interval
from voxweigh.audit.conversion import pitch_range
from voxweigh.audit.vocoder import Speech, analyse, synthesise
from voxweigh.features.filterbank import HOP
from voxweigh.features.segments.phones import frame_range
from voxweigh.features.segments.sphinx import recognise

PAUSE = ""

_LONGEST_PAUSE_FRAMES = 20
_SHORTEST_SOUND_FRAMES = 3
_STATES = 3
_CONTEXT_WEIGHT = 4.0  # of a token whose neighbouring sound is the wanted one
_CANDIDATES = 40
_FADE_SAMPLES = 64
_SEARCH_SAMPLES = 80


@dataclass(frozen=True)
class Utterance:
    """Audio with its analysis and its speech sounds.

    Attributes:
        samples: At 16 kHz.
        labels: The label of each sound.
        spans: Each sound's first frame and the frame after its last, shape (sounds, 2).
    """

    samples: Floats
    speech: Speech
    labels: NDArray[np.str_]
    spans: Integers

    @property
    def contexts(self) -> NDArray[np.str_]:
        """The labels before and after each sound, shape (2, sounds)."""
        return np.stack([np.roll(self.labels, 1), np.roll(self.labels, -1)])


class _Candidates(NamedTuple):
    """The units that could fill one place: their frames (units, 2) and their target costs."""

    spans: Integers
    costs: Floats


def transcribed(samples: Floats, phones: Sequence[Interval] | None = None) -> Utterance:
    """Analyse 16 kHz samples and label their sounds, which are recognised unless they are given."""
    speech = analyse(samples)
    if phones is None:
        phones = recognise(samples)
    labels, spans, previous_end = [], [], 0
    for phone in phones:
        start, end = frame_range(phone)
        end = min(end, len(speech.f0_hz))
        if start - previous_end >= _SHORTEST_SOUND_FRAMES:
            labels.append(PAUSE)
            spans.append((max(previous_end, start - _LONGEST_PAUSE_FRAMES), start))
        if end - start >= _SHORTEST_SOUND_FRAMES:
            labels.append(phone.label)
            spans.append((start, end))
        previous_end = end
    return Utterance(samples, speech, np.array(labels, str), np.array(spans, int).reshape(-1, 2))


def parametric(target: Utterance, script: Utterance, rng: np.random.Generator) -> Floats:
    """Speak the sounds of `script` by statistical parametric synthesis, with three states a sound.

    Returns samples at 16 kHz. `rng` gives the vocoder's noise.
    """
    cepstra, voiced = target.speech.cepstra, target.speech.f0_hz > 0
    slopes = np.gradient(cepstra, axis=0)
    centre, spread = pitch_range(target.speech)
    log_f0 = np.log(np.maximum(target.speech.f0_hz, 1))
    melody = np.where(voiced, np.clip(log_f0 - centre, -2 * spread, 2 * spread), 0)

    path = _state_path(target, script, np.column_stack([cepstra, slopes, melody, voiced]))
    wanted_cepstra, wanted_slopes = np.hsplit(path[:, :-2], 2)
    wanted_melody, voicing = path[:, -2], path[:, -1]

    stiffness = 0.3 * cepstra.var(axis=0) / slopes.var(axis=0)
    tracks = map(_likeliest_track, wanted_cepstra.T, wanted_slopes.T, stiffness)
    smooth = np.column_stack(list(tracks))
    # Averaging muffles the voice, so some of the variance is restored, but not the level's.
    gain = np.clip(cepstra.std(axis=0) / (smooth.std(axis=0) + 1e-6), 1, 2) ** 0.6
    gain[0] = 1
    smooth = smooth.mean(axis=0) + (smooth - smooth.mean(axis=0)) * gain
    f0_hz = np.exp(centre + 2 * gaussian_filter1d(wanted_melody, 5))
    return synthesise(Speech(smooth, np.where(voicing > 0.5, f0_hz, 0)), rng)


def unit_selection(target: Utterance, script: Utterance) -> Floats:
    """Speak the sounds of `script` with the halves of the target's own sounds.

    The sequence has the least sum of target and join costs (Hunt and Black 1996). Returns samples
    at 16 kHz.
    """
    starts, ends = target.spans.T
    edges = np.stack([starts, (starts + ends) // 2, ends])
    contexts, places = target.contexts, []
    for tokens, neighbours in zip(_tokens(target, script), script.contexts.T, strict=True):
        log_lengths = np.log(ends[tokens] - starts[tokens])
        length_costs = abs(log_lengths - np.median(log_lengths))
        for half in (0, 1):
            context_costs = np.where(contexts[half, tokens] == neighbours[half], 0.0, 2.0)
            costs = context_costs + length_costs
            kept = np.argsort(costs, kind="stable")[:_CANDIDATES]
            places.append(_Candidates(edges[half : half + 2, tokens[kept]].T, costs[kept]))

    log_f0 = np.log(np.maximum(target.speech.f0_hz, 50))
    join_features = np.column_stack([target.speech.cepstra[:, :13], 3 * log_f0])
    return _concatenated(target.samples, _cheapest_units(places, join_features) * HOP)


def _state_path(target: Utterance, script: Utterance, frames: Floats) -> Floats:
    """Return a row for each frame to be spoken: the mean of the target's `frames` in its state."""
    states = _state_means(frames, target.spans)
    lengths, contexts = np.diff(target.spans)[:, 0], target.contexts
    means, durations = [], []
    for tokens, neighbours in zip(_tokens(target, script), script.contexts.T, strict=True):
        before, after = np.where(contexts[:, tokens] == neighbours[:, None], _CONTEXT_WEIGHT, 1)
        for state, weights in enumerate((before**2, before * after, after**2)):
            means.append(np.average(states[tokens, state], axis=0, weights=weights))
            durations.append(np.average(lengths[tokens], weights=before * after) / _STATES)
    boundaries = np.rint(np.cumsum([0, *durations])).astype(int)
    return np.repeat(means, np.diff(boundaries), axis=0)


def _cheapest_units(places: Sequence[_Candidates], join_features: Floats) -> Integers:
    """Return the frames (places, 2) of the unit chosen for each place, by Viterbi's method."""
    totals, predecessors = places[0].costs, []
    for earlier, later in pairwise(places):
        last_frames = np.minimum(earlier.spans[:, 1], len(join_features) - 1)
        gaps = join_features[last_frames, None] - join_features[later.spans[:, 0]]
        options = totals[:, None] + np.linalg.norm(gaps, axis=2)
        predecessors.append(options.argmin(axis=0))
        totals = options.min(axis=0) + later.costs
    chosen = [int(totals.argmin())]
    for best in reversed(predecessors):
        chosen.append(int(best[chosen[-1]]))
    chosen.reverse()
    return np.array([place.spans[unit] for place, unit in zip(places, chosen, strict=True)])


def _tokens(target: Utterance, script: Utterance) -> list[Integers]:
    """Return the target's tokens of each sound of the script, or else of the nearest sound."""
    target_middles = _middle_cepstra(target)
    found: list[Integers] = []
    for label, middle in zip(script.labels, _middle_cepstra(script), strict=True):
        if label not in target.labels:
            label = target.labels[((target_middles - middle) ** 2).sum(axis=1).argmin()]
        found.append(np.flatnonzero(target.labels == label))
    return found


def _middle_cepstra(utterance: Utterance) -> Floats:
    """Return the mean cepstrum of each sound's middle third, less the utterance's mean."""
    cepstra = utterance.speech.cepstra
    return _state_means(cepstra - cepstra.mean(axis=0), utterance.spans)[:, 1]


def _state_means(frames: Floats, spans: Integers) -> Floats:
    """Return the mean of each third of each sound, shape (sounds, 3, features)."""
    edges = np.rint(np.linspace(spans[:, 0], spans[:, 1], _STATES + 1, axis=1)).astype(int)
    sums = np.vstack([np.zeros(frames.shape[1]), np.cumsum(frames, axis=0, dtype=float)])
    means: Floats = np.diff(sums[edges], axis=1) / np.diff(edges)[:, :, None]
    return means


def _likeliest_track(means: Floats, slopes: Floats, stiffness: float) -> Floats:
    """Return the track nearest to the states' means and slopes (Tokuda et al. 2000).

    `stiffness` is the weight of the slopes, where the means weigh 1.
    """
    steps = (slopes[1:] + slopes[:-1]) / 2
    bands = np.outer([-stiffness, 1 + 2 * stiffness], np.ones(len(means)))
    bands[1, [0, -1]] -= stiffness
    return solveh_banded(bands, means - stiffness * np.diff(steps, prepend=0, append=0))


def _concatenated(samples: Floats, spans: Integers) -> Floats:
    """Join stretches of samples. Each is shifted to continue the waveform, and faded in."""
    margin = _FADE_SAMPLES + _SEARCH_SAMPLES
    padded = np.pad(samples, 2 * margin)
    fade = np.linspace(0, 1, _FADE_SAMPLES, dtype=np.float32)
    pieces, previous_end = [], None
    for start, end in (spans + 2 * margin).tolist():
        if previous_end is not None and previous_end != start:
            tail = padded[previous_end : previous_end + _FADE_SAMPLES]
            correlation = np.correlate(padded[start - _SEARCH_SAMPLES : start + margin], tail)
            start += int(correlation.argmax()) - _SEARCH_SAMPLES
            pieces.append(tail * (1 - fade) + padded[start : start + _FADE_SAMPLES] * fade)
            start += _FADE_SAMPLES
        pieces.append(padded[start:end])
        previous_end = end
    return np.concatenate(pieces)
