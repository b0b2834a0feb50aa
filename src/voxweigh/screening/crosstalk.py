"""The faint copy of one party of a stereo call that leaks into the other party's channel.

It is found from the channels' levels alone: where the other channel is far louder, does this one
rise and fall with it? Only then is anything left out.
"""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxweigh.arrays import Floats, Mask, runs
from voxweigh.audio.recording import RATE_HZ, Recording, read_audio
from voxweigh.audio.source import Source
from voxweigh.errors import InputError

_STEPS_PER_S = 50
_MOST_DELAY_STEPS = 25  # a line's echo can be half a second late
_LOUD_STEPS = 25  # a channel's speech level is what it reaches for this long
_FAINTER_DB, _ACTIVE_DB, _OWN_DB = 10, 35, 8
_FOLLOWING = 0.5  # the correlation of the two levels' changes
_FEWEST_STEPS, _SMOOTHING_STEPS, _LONGEST_GAP_STEPS, _SHORTEST_STEPS = 25, 5, 12, 8
_LEAST_LEFT_S = 0.2
_COPY_CORRELATION = 0.85


def without_crosstalk(recording: Recording) -> Recording:
    """Return one channel of several without the stretches in which it only echoes the others.

    Raises:
        InputError: That is all it holds.
    """
    if recording.format.channels == 1 or recording.source.chosen_channel() is None:
        return recording
    mix = np.array(recording.mix)
    leaks = _crosstalk(_levels(recording, mix), _levels(recording, 1 - mix))
    if not leaks.any():
        return recording
    if _only_leaks(leaks):
        raise InputError(
            f"{recording.name}: channel {recording.channels_used[0]} holds only a faint copy of "
            "another channel. Choose that one."
        )
    kept = [
        (round(start, 3), round(end, 3))
        for span in (runs(~leaks) / _STEPS_PER_S).tolist()
        for start, end in recording.file_spans(*span)
    ]
    cut = read_audio(replace(recording.source, times=[(a, b) for a, b in kept if b > a]))
    return replace(cut, source=recording.source, crosstalk_s=int(leaks.sum()) / _STEPS_PER_S)


def distinct_channels(source: Source) -> list[int]:
    """Return the numbers of the channels that hold audio of their own.

    A silent channel is passed over, and so is one that only follows a louder channel, as crosstalk
    and two microphones in one room do.
    """
    first = read_audio(replace(source, channel=1, voice=None))
    levels = [_levels(first, own) for own in np.eye(first.format.channels)]
    loudest, *others = np.argsort([-_speech_level(each) for each in levels]).tolist()
    kept = [loudest]
    for channel in others:
        own, louder = levels[channel], [levels[other] for other in kept]
        follows = max(_correlation(own, other) for other in louder) > _COPY_CORRELATION
        if np.ptp(own) and not follows and not _only_leaks(_crosstalk(own, np.max(louder, axis=0))):
            kept.append(channel)
    return [channel + 1 for channel in sorted(kept)]


def _crosstalk(own: Floats, other: Floats) -> Mask:
    """Return for each step whether a channel holds only what leaked in, from the two levels."""
    own_db, other_db = _speech_level(own), _speech_level(other)
    fainter_db = _FAINTER_DB - max(0, own_db - other_db)
    best, leaks = _FOLLOWING, np.zeros(len(own), bool)
    for delay in range(min(_MOST_DELAY_STEPS, len(own) - 1)):
        late = np.pad(other, (delay, 0), "edge")[: len(own)]
        active = late > other_db - _ACTIVE_DB
        faint = (late > other_db - _ACTIVE_DB / 2) & (own < late - fainter_db)
        if np.count_nonzero(faint) < _FEWEST_STEPS:
            continue
        steps = np.flatnonzero(faint[2:] & faint[:-2])
        following = _correlation(own[steps + 2] - own[steps], late[steps + 2] - late[steps])
        if following > best:
            leak_db = np.median((own - late)[faint])
            explained = _running_max(own) < _running_max(late) + leak_db + _OWN_DB
            best, leaks = following, _tidied(active & explained, own < own_db - _FAINTER_DB)
    return leaks


def _tidied(leaks: Mask, quiet: Mask) -> Mask:
    """Join the stretches that only a short, quiet gap parts, and drop the very short ones."""
    for start, end in runs(~leaks).tolist():
        if end - start <= _LONGEST_GAP_STEPS and quiet[start:end].all():
            leaks[start:end] = True
    for start, end in runs(leaks).tolist():
        if end - start < _SHORTEST_STEPS:
            leaks[start:end] = False
    return leaks


def _only_leaks(leaks: Mask) -> bool:
    return bool(np.count_nonzero(~leaks) < _LEAST_LEFT_S * _STEPS_PER_S)


def _levels(recording: Recording, mix: Floats) -> Floats:
    """Return the level in dB of a mix of the file's channels, in each step of the chosen audio."""
    if tuple(mix.tolist()) != recording.mix:
        recording = replace(recording, mix=tuple(mix.tolist()), held=None)
    size, left, powers = RATE_HZ // _STEPS_PER_S, np.empty(0, np.float32), [np.empty(0)]
    for block in recording.blocks():
        left = np.concatenate([left, block])
        whole = len(left) // size * size
        powers.append(left[:whole].reshape(-1, size).var(axis=1))
        left = left[whole:]
    powers.append(np.array([left.var() if len(left) else 0]))
    levels: Floats = 10 * np.log10(np.concatenate(powers) + 1e-11)
    return levels


def _speech_level(levels: Floats) -> float:
    return float(np.sort(levels)[-_LOUD_STEPS:][0])


def _running_max(levels: Floats) -> Floats:
    padded = np.pad(levels, _SMOOTHING_STEPS // 2, "edge")
    found: Floats = sliding_window_view(padded, _SMOOTHING_STEPS).max(axis=1)
    return found


def _correlation(first: Floats, second: Floats) -> float:
    if len(first) < 2 or not (np.ptp(first) and np.ptp(second)):
        return 0.0
    return float(np.corrcoef(first, second)[0, 1])
