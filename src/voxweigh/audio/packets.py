"""FFmpeg's packets as blocks of samples, with silence wherever a player would be silent."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer

from voxweigh.arrays import Floats, Seconds

BLOCK_S = 30

_SMALLEST_GAP_S = 0.1
_LARGEST_AMR_PAUSE_BYTES = 7


@dataclass
class Damage:
    """The packets that could not be decoded, the time lost, and whether reading broke off."""

    packets: int = 0
    lost_s: Seconds = 0.0
    stopped: bool = False


def stream_blocks(
    container: InputContainer,
    stream: av.AudioStream,
    damage: Damage,
    check_gap: Callable[[Seconds], None],
) -> Iterator[tuple[Floats, int]]:
    """Yield samples of shape (samples, channels) with their rate in Hz, and fill in `damage`.

    `check_gap` may refuse a jump in the timestamps before it is filled with silence.
    """
    frames = _frames(container, stream, damage, check_gap)
    return _batched(chain([late_start_s(container, stream)], frames))


def late_start_s(container: InputContainer, stream: av.AudioStream) -> Seconds:
    """Return how long after the picture, or after another track, a player starts this track."""
    if stream.start_time is None or container.start_time is None:
        return 0.0
    late_s = (
        float(stream.start_time * (stream.time_base or 0)) - container.start_time / av.time_base
    )
    return late_s if late_s > _SMALLEST_GAP_S else 0.0


def _frames(
    container: InputContainer,
    stream: av.AudioStream,
    damage: Damage,
    check_gap: Callable[[Seconds], None],
) -> Iterator[av.AudioFrame | Seconds]:
    """Decoded frames, and between them the length of any stretch that gave no audio."""
    expected_s: Seconds | None = None
    is_amr = stream.codec_context.codec.canonical_name.startswith("amr")
    try:
        for packet in container.demux(stream):
            try:
                frames = packet.decode()
            except MemoryError:  # PyAV's is also an FFmpegError, but is no damage to the file
                raise
            except av.FFmpegError:
                length_s = float((packet.duration or 0) * (packet.time_base or 0))
                # AMR marks pauses with tiny frames that FFmpeg cannot decode: no damage.
                if not (is_amr and packet.size <= _LARGEST_AMR_PAUSE_BYTES):
                    damage.packets += 1
                    damage.lost_s += length_s
                expected_s = None if expected_s is None else expected_s + length_s
                yield length_s
                continue
            for frame in frames:
                start_s = frame.time
                if start_s is not None:
                    gap_s = 0.0 if expected_s is None else start_s - expected_s
                    if gap_s > _SMALLEST_GAP_S:
                        check_gap(gap_s)
                        damage.lost_s += gap_s
                        yield gap_s
                    expected_s = start_s + frame.samples / frame.sample_rate
                yield frame
    except MemoryError:
        raise
    except av.FFmpegError:
        damage.stopped = True


class _Layout(NamedTuple):
    rate_hz: int
    channels: int
    sample_format: str


def _batched(frames: Iterator[av.AudioFrame | Seconds]) -> Iterator[tuple[Floats, int]]:
    """Convert in long blocks: one conversion per 20 ms frame would cost more than decoding."""
    queue, silence_s = av.AudioFifo(), 0.0
    queued: _Layout | None = None
    for frame in frames:
        if isinstance(frame, float):
            silence_s += frame
            continue
        layout = _Layout(frame.sample_rate, frame.layout.nb_channels, frame.format.name)
        if silence_s or layout != queued or queue.samples >= BLOCK_S * layout.rate_hz:
            yield from _drained(queue)
            yield from _silence(silence_s, layout)
            queue, queued = av.AudioFifo(), layout
        silence_s = 0.0
        frame.pts = None  # the queue would refuse a gap in the timestamps
        queue.write(frame)
    yield from _drained(queue)
    if queued is not None:
        yield from _silence(silence_s, queued)


def _silence(length_s: Seconds, layout: _Layout) -> Iterator[tuple[Floats, int]]:
    longest = BLOCK_S * layout.rate_hz
    for left in range(round(length_s * layout.rate_hz), 0, -longest):
        yield np.zeros((min(left, longest), layout.channels), np.float32), layout.rate_hz


def _drained(queue: av.AudioFifo) -> Iterator[tuple[Floats, int]]:
    if queue.samples and (frame := queue.read()):
        # Packed floats: PyAV cannot turn eight or more planes into an array.
        for packed in av.AudioResampler("flt").resample(frame):
            samples = np.asarray(packed.to_ndarray(), np.float32).reshape(packed.samples, -1)
            yield samples, packed.sample_rate
