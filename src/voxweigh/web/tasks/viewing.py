"""Making an upload quick to draw and play: every channel at 16 kHz, on the disk.

A long compressed file takes many seconds to decode. So a sketch comes first, of short snippets
from all through it, and the page draws from that wherever the decoding has not yet arrived.
"""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, tee
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from voxweigh.arrays import Floats, Span, runs
from voxweigh.audio.decoding import (
    MAX_DURATION_S,
    Block,
    Format,
    decode,
    needs_libsndfile,
    open_container,
    resample,
)
from voxweigh.audio.recording import RATE_HZ, Recording, read_audio
from voxweigh.audio.source import Source
from voxweigh.errors import ChoiceError, InputError
from voxweigh.features.filterbank import FRAMES_PER_S, streamed_log_mel
from voxweigh.features.speech import detect, speech_frames
from voxweigh.storage import open_input
from voxweigh.web.pictures import FULL_SCALE, PEAK_STEP, PEAKS, SAMPLES, SKETCH, SNIPPET, View
from voxweigh.web.worker import report

_LARGEST_BYTES = 4_000_000_000
_SKETCHED_FROM_S, _SNIPPETS, _WARM_UP = 300, 600, 1024
_DETECTED_AT_ONCE_S = 60


def view(source: Mapping[str, Any]) -> dict[str, Any]:
    """Write the files that a `View` reads.

    It reports `usual_channels`: those that are used where none is chosen. There are none where
    the channels or tracks hold different audio.
    """
    given = Source(**source)
    track, found = given.track or 1, Format()
    SAMPLES.parent.mkdir()
    blocks = decode(given, track, found)
    first = next(blocks)
    usual = None
    if found.tracks > 1 and (usual := _usual(given)) and usual.track != track:
        track, found = usual.track, Format()
        blocks = decode(given, track, found)
        first = next(blocks)
    channels = found.channels
    report(channels=channels, tracks=found.tracks)
    declared_s = _sketch(given, track, channels)
    _store(given, chain([first], blocks), channels, declared_s)
    if found.channels > channels:  # a later part of the file has more
        channels = found.channels
        report(channels=channels, ready_s=0, sketched=False)
        _store(given, decode(given, track, Format()), channels, found.duration_s)
    stored = View(Path(), channels)
    summary = f"{found.container}, {found.codec}, {found.rate_hz:,} Hz"
    report(duration_s=stored.ready_s, ready_s=stored.ready_s, format=summary)
    if channels == found.tracks == 1:
        report(usual_channels=[1])
    else:
        if found.tracks == 1:
            usual = _usual(given)
        report(usual_channels=usual.channels_used if usual else [])
    return {"speech": [_speech(stored, channel) for channel in range(channels)]}


def _usual(source: Source) -> Recording | None:
    """Return the audio that is used without a choice of channel, or None if one is needed."""
    try:
        return read_audio(source)
    except ChoiceError:
        return None


def _store(source: Source, blocks: Iterator[Block], channels: int, declared_s: float) -> None:
    def alone(copy: Iterator[Block], channel: int) -> Iterator[Block]:
        for block in copy:
            at = min(channel, block.samples.shape[1] - 1)
            yield Block(block.samples[:, at : at + 1], block.rate_hz)

    room = min(_LARGEST_BYTES, shutil.disk_usage(".").free // 2)
    copies = (resample(alone(copy, n), RATE_HZ) for n, copy in enumerate(tee(blocks, channels)))
    left, count = np.empty((0, channels), np.int16), 0
    with SAMPLES.open("wb") as samples, PEAKS.open("wb") as peaks:
        for pieces in zip(*copies, strict=True):
            whole = _as_integers(np.column_stack(pieces))
            count += len(whole)
            if 2 * channels * max(count, declared_s * RATE_HZ) > room:
                raise InputError(
                    f"{source.name}: is too long to draw, with {channels} channels. Cut it."
                )
            left = np.concatenate([left, whole])
            end = len(left) - len(left) % PEAK_STEP
            rows = np.ascontiguousarray(np.abs(left[:end]).T).reshape(channels, -1, PEAK_STEP)
            left = left[end:]
            for file, values in ((peaks, rows.max(axis=2).T), (samples, whole)):
                file.write(values.tobytes())
                file.flush()
            report(ready_s=count / RATE_HZ, duration_s=max(declared_s, count / RATE_HZ))


def _sketch(source: Source, track: int, channels: int) -> float:
    """Save snippets at even steps, and give the length that the file declares, or 0."""
    with open_input(source.name) as file:
        if needs_libsndfile(source, file):
            return 0.0
    with open_input(source.name) as file, open_container(source, file) as container:
        stream = container.streams.audio[track - 1]
        length_s = min((container.duration or 0) / av.time_base, MAX_DURATION_S)
        if length_s < _SKETCHED_FROM_S:
            return length_s
        snippets = np.zeros((_SNIPPETS, SNIPPET, channels), np.int16)
        tick_s = float(stream.time_base or 0)
        origin_s = (container.start_time or 0) / av.time_base  # a track may start later
        resampler = av.AudioResampler("flt", rate=RATE_HZ)
        number, pieces = 0, list[Floats]()
        # Damage is the full decoding's to judge; here it only leaves part of the sketch blank.
        with suppress(av.FFmpegError, ValueError):
            for packet in container.demux(stream):
                if (packet.pts or 0) * tick_s - origin_s < number * length_s / _SNIPPETS:
                    continue
                with suppress(av.FFmpegError):
                    for frame in packet.decode():
                        frame.pts = None
                        pieces += (out.to_ndarray()[0] for out in resampler.resample(frame))
                if sum(map(len, pieces)) >= (SNIPPET + _WARM_UP) * channels:
                    joined = np.concatenate(pieces).reshape(-1, channels)
                    snippets[number], pieces = _as_integers(joined[-SNIPPET:]), []
                    if (number := number + 1) == _SNIPPETS:
                        break
    np.save(SKETCH, snippets)
    report(sketched=True, duration_s=length_s, ready_s=0)
    return length_s


def _speech(stored: View, channel: int) -> list[Span]:
    starts = range(0, int(stored.ready_s) + 1, _DETECTED_AT_ONCE_S)
    frames = streamed_log_mel(stored.sound(channel, at, at + _DETECTED_AT_ONCE_S) for at in starts)
    spans = runs(speech_frames(detect(frames), len(frames))) / FRAMES_PER_S
    return [(start, end) for start, end in spans.tolist()]


def _as_integers(samples: Floats) -> NDArray[np.int16]:
    return np.rint(np.clip(np.nan_to_num(samples), -1, 1) * FULL_SCALE).astype(np.int16)
