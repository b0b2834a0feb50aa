"""How the likelihood ratio varies across parts of a questioned recording.

Each part is read, screened and weighed as `compare` would if it were given that stretch alone.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from voxweigh.arrays import Seconds, Span
from voxweigh.audio.source import Source
from voxweigh.casework.compare import Comparison
from voxweigh.errors import InputError
from voxweigh.findings import refusal
from voxweigh.profiles.weighing import Basis, weigh
from voxweigh.trials.exhibit import Exhibit

_SHORTEST_PART_S, _MOST_PARTS = 2.5, 6
# A population or cohort must be simulated anew for each further condition bin, at about the cost
# of the comparison's own.
_MOST_SIMULATED_PARTS = 3
_MOST_BINS, _FEWEST_FURTHER_BINS = 6, 2
_TOO_COSTLY = "Its conditions would need a further simulation of the reference speakers."


@dataclass(frozen=True)
class Part:
    """`spans` are in seconds of the file. Where `refused` gives a reason, `log10_lr` is None."""

    spans: Sequence[Span]
    log10_lr: float | None
    refused: str | None = None


def weigh_parts(comparisons: Sequence[Comparison]) -> list[list[Part]]:
    """Return for each comparison the LRs of equal shares of its questioned speech.

    The comparisons share one method. One that was refused, or is too short, has no parts.
    """
    weighable = [each for each in comparisons if not each.refused]
    wholes = {id(each.questioned): each.questioned for each in weighable}
    method = comparisons[0].method
    simulates = bool(method.population or method.cohort)
    most = _MOST_SIMULATED_PARTS if simulates else _MOST_PARTS
    stretches = [(key, spans) for key, whole in wholes.items() for spans in _divided(whole, most)]
    if not stretches:
        return [[] for _ in comparisons]

    basis = method.basis()
    sources = [(_stretch(wholes[key], spans), "questioned") for key, spans in stretches]
    exhibits: dict[int, Exhibit] = {}
    reasons: dict[int, str] = {}
    for number, found in enumerate(method.examine(basis, sources)):
        if isinstance(found, InputError):
            reasons[number] = str(found)
        else:
            exhibits[number] = found
    if simulates:
        for number in _too_costly(basis, exhibits, list(wholes.values())):
            reasons[number] = _TOO_COSTLY
            del exhibits[number]

    speakers = {id(each.known): each.known for each in weighable}
    trials = [
        (number, id(each.known))
        for each in weighable
        for number in exhibits
        if stretches[number][0] == id(each.questioned)
    ]
    pairs = [([*exhibits].index(number), [*speakers].index(key)) for number, key in trials]
    weighed = weigh(
        basis,
        list(exhibits.values()),
        list(speakers.values()),
        np.array(pairs, int).reshape(-1, 2),
        keep_profiles=False,
    )
    rows = {trial: row for row, trial in enumerate(trials)}

    def part(number: int, comparison: Comparison) -> Part:
        spans = stretches[number][1]
        if number in reasons:
            return Part(spans, None, reasons[number])
        row = rows[number, id(comparison.known)]
        if reason := refusal(weighed.findings[row]):
            return Part(spans, None, reason)
        return Part(spans, float(weighed.log10_lr[row]))

    return [
        [
            part(number, each)
            for number, (key, _) in enumerate(stretches)
            if key == id(each.questioned) and not each.refused
        ]
        for each in comparisons
    ]


def _divided(whole: Exhibit, most: int) -> list[list[Span]]:
    """Return the chosen stretches in parts with equal speech, cut at tenths of a second."""
    count = min(most, int(whole.speech_s / _SHORTEST_PART_S))
    if count < 2:
        return []
    speech, chosen = np.array(whole.speech_in_file()), whole.recording.spans
    lengths = speech[:, 1] - speech[:, 0]
    spoken = np.column_stack([lengths.cumsum() - lengths, lengths.cumsum()])
    shares = lengths.sum() * np.arange(1, count) / count
    cuts = np.interp(shares, spoken.ravel(), speech.ravel()).round(1).tolist()
    return [
        _between(chosen, start, end)
        for start, end in pairwise([chosen[0][0], *cuts, chosen[-1][1]])
    ]


def _between(spans: Sequence[Span], start_s: Seconds, end_s: Seconds) -> list[Span]:
    clipped = ((max(start, start_s), min(end, end_s)) for start, end in spans)
    return [(start, end) for start, end in clipped if start < end]


def _stretch(whole: Exhibit, spans: Sequence[Span]) -> Source:
    """Return the source of one part. Its times take the place of whatever chose the whole's."""
    source = whole.recording.source
    return replace(
        source,
        times=spans,
        labels=None,
        tier=None,
        label=None,
        text=None,
        speakers=None,
        voice=0 if source.voice == 0 else None,
    )


def _too_costly(basis: Basis, parts: dict[int, Exhibit], wholes: Sequence[Exhibit]) -> list[int]:
    """Return the parts that lie neither in a whole recording's bin nor in the commonest others."""
    keys = {n: basis.key([part], "questioned") for n, part in parts.items() if part.usable}
    simulated = {basis.key([whole], "questioned") for whole in wholes}
    further = Counter[Hashable](key for key in keys.values() if key not in simulated)
    allowed = max(_FEWEST_FURTHER_BINS, _MOST_BINS - len(simulated))
    simulated.update(key for key, _ in further.most_common(allowed))
    return [number for number, key in keys.items() if key not in simulated]
