"""How the likelihood ratio varies across parts of the questioned recording."""

from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Span
from voxweigh.casework.compare import Comparison
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.features.item import Item
from voxweigh.systems.protocol import Sample
from voxweigh.trials.exhibit import check_style
from voxweigh.trials.scoring import known_side, questioned_side, run_trials

_SHORTEST_PART_S, _MOST_PARTS = 2.5, 6


@dataclass(frozen=True)
class Part:
    """`span` is in seconds of the file."""

    span: Span
    speech_s: float
    log10_lr: float


def weigh_parts(comparison: Comparison) -> list[Part]:
    """Equal shares of the questioned speech, each against the known speaker; none if too short."""
    count = min(_MOST_PARTS, int(comparison.questioned.speech_s / _SHORTEST_PART_S))
    if comparison.refused or count < 2:
        return []
    recording, systems = comparison.questioned.recording, comparison.profile.active
    whole = Item(recording)
    items = [whole.only(frames) for frames in np.array_split(whole.speech_indices, count)]
    probes = [questioned_side(systems, Sample.of(item, systems, exact=True)) for item in items]
    model = known_side(systems, [each.voice.sample for each in comparison.known])
    pairs = np.column_stack([np.arange(count), np.zeros(count, int)])
    (kept,), _ = check_style([comparison.questioned], [comparison.known], np.zeros((1, 2), int))
    values, bounds, _ = comparison.profile.weigh(run_trials(systems, probes, [model], pairs))
    edges = [(item.speech_indices[[0, -1]] / FRAMES_PER_S).tolist() for item in items]
    return [
        Part((recording.file_time(start), recording.file_time(end)), item.speech_s, kept * value)
        for (start, end), item, value, ends in zip(
            edges, items, values.tolist(), bounds, strict=True
        )
        if ends.any()  # no system could speak to the others
    ]
