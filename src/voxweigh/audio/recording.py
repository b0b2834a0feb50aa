"""A Recording: the chosen channel and stretches of a source, as mono samples at 16 kHz."""

import hashlib
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from voxweigh.arrays import Floats, Seconds, Span
from voxweigh.audio.decoding import MAX_CHANNELS, MAX_DURATION_S, Block, Format, decode, resample
from voxweigh.audio.source import Source, SourceLike, as_source
from voxweigh.errors import ChoiceError, InputError
from voxweigh.storage import sha256

RATE_HZ = 16_000

_HELD_VALUES = 16_000_000  # longer audio is decoded again on demand, to bound memory
_SILENT_POWER = 1e-6  # of the strongest channel's
_IDENTICAL_CORRELATION = 0.99  # lossy codecs leave copies slightly different
_ROUNDING_S = 1e-9
END_TOLERANCE_S = 0.5


@dataclass(frozen=True)
class Recording:
    """Audio that has been checked from end to end.

    Attributes:
        mix: The weight of each channel in the audio used.
        spans: The stretches used, in seconds of the file.
        clipped: The fraction of the used channels' samples that lie at their peak.
        crosstalk_s: How much was left out of `spans` for only echoing another channel.
        held: The `blocks` of audio that is short enough to keep.
    """

    source: Source
    sha256: str
    format: Format
    track: int
    mix: tuple[float, ...]
    spans: tuple[Span, ...]
    clipped: float
    held: tuple[Floats, ...] | None = field(default=None, repr=False)
    crosstalk_s: Seconds = 0.0

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def identity(self) -> Hashable:
        """Equal for the same selection from the same file, whatever its name."""
        return self.sha256, self.track, self.mix, self.spans

    @property
    def channels_used(self) -> list[int]:
        return [number for number, weight in enumerate(self.mix, 1) if weight]

    def blocks(self) -> Iterator[Floats]:
        """Return the chosen audio in consecutive pieces of at most about 30 s."""
        if self.held:
            return iter(self.held)
        return _mono(_cut(decode(self.source, self.track, Format()), self.spans), self.mix)

    def samples(self, longest_s: Seconds = MAX_DURATION_S) -> Floats:
        """Return the chosen audio in one array, or as much of its start as `longest_s` allows."""
        pieces, left = [], round(longest_s * RATE_HZ)
        for block in self.blocks():
            pieces.append(block[:left])
            left -= len(pieces[-1])
            if not left:
                break
        return np.concatenate([np.empty(0, np.float32), *pieces])

    def file_time(self, used_s: Seconds) -> Seconds:
        """Return where a moment of the chosen audio lies in the file."""
        return float(self.file_times(used_s))

    def file_times(self, used_s: Floats | Seconds) -> Floats:
        """Return the `file_time` of many moments."""
        ends_s, shifts_s = self._joins
        shifted = used_s + shifts_s[np.searchsorted(ends_s[:-1], used_s, "right")]
        return np.asarray(np.minimum(shifted, self.spans[-1][1]), float)

    def file_spans(self, start_s: Seconds, end_s: Seconds) -> list[Span]:
        """Return where a stretch of the chosen audio lies in the file, in pieces at each cut."""
        ends_s, shifts_s = self._joins
        first, last = np.searchsorted(ends_s, (start_s, end_s))
        pieces = (
            (max(start, start_s + shift), min(end, end_s + shift))
            for (start, end), shift in zip(
                self.spans[first : last + 1], shifts_s[first : last + 1].tolist(), strict=True
            )
        )
        return [(start, end) for start, end in pieces if end > start + _ROUNDING_S]

    @cached_property
    def _joins(self) -> tuple[Floats, Floats]:
        """Where each span ends in the chosen audio, and how much later it lies in the file."""
        starts, ends = np.transpose(self.spans)
        ends_s = np.cumsum(ends - starts)
        return ends_s, starts - np.append(0, ends_s[:-1])


def read_audio(given: SourceLike) -> Recording:
    """Decode and check a source. Raises InputError where it is broken or needs a choice."""
    source = as_source(given)
    if source.voice:  # `screening.voices.read_voice` can
        raise InputError(f"{source.name}: a voice cannot be picked here. Select its times.")
    spans = source.spans()
    track = 1 if source.track is None else source.track
    survey = _Survey(source, track, spans)
    if source.track is None and survey.format.tracks > 1:
        survey = _only_track(source, survey, spans)
    duration_s = survey.format.duration_s
    if spans is None:
        spans = [(0.0, duration_s)]
    last_s = spans[-1][1] if np.isfinite(spans[-1][1]) else spans[-1][0]
    if not survey.count and spans[0][0] < duration_s:
        raise InputError(f"{source.name}: the selection holds no audio. Select a longer stretch.")
    if last_s > duration_s + END_TOLERANCE_S or not survey.count:
        raise InputError(
            f"{source.name}: ends at {duration_s:.1f} s, but the selection runs to {last_s:.1f} s. "
            "Check that the times or labels belong to this file."
        )
    mix = tuple(_choose_mix(source, survey).tolist())
    return Recording(
        source=source,
        sha256=_digest(source),
        format=survey.format,
        track=survey.track,
        mix=mix,
        spans=tuple((start, min(end, duration_s)) for start, end in spans if start < duration_s),
        clipped=survey.clipped(int(np.abs(mix).argmax())),
        held=None if survey.held is None else tuple(_mono(survey.held, mix)),
    )


class _Survey:
    """One pass over a track: how its channels relate, and how often each sits at its peak."""

    def __init__(self, source: Source, track: int, spans: list[Span] | None) -> None:
        self.track = track
        self.format = Format()
        self.count = 0
        self.held: list[Block] | None = []
        self.products = np.zeros((MAX_CHANNELS, MAX_CHANNELS))
        self._peaks: list[list[tuple[float, int]]] = [[] for _ in range(MAX_CHANNELS)]
        blocks: Iterator[Block] = decode(source, track, self.format)
        if spans is not None:
            blocks = _cut(blocks, spans)
        for block in blocks:
            self._add(block)

    def _add(self, block: Block) -> None:
        count, channels = block.samples.shape
        self.count += count
        if self.held is not None:
            self.held.append(block)
            if self.count * channels > _HELD_VALUES:
                self.held = None
        rows = np.ascontiguousarray(block.samples.T)
        centred = rows - rows.mean(axis=1, keepdims=True)
        reach = channels if channels > 1 else None  # a mono stretch sounds on every channel
        self.products[:reach, :reach] += centred @ centred.T
        for peaks, size in zip(self._peaks, np.abs(rows), strict=False):
            peak = float(size.max())
            peaks.append((peak, int(np.count_nonzero(size >= 0.99 * peak))))

    def clipped(self, channel: int) -> float:
        peaks = self._peaks[channel]
        top = max((peak for peak, _ in peaks), default=0)
        return sum(count for peak, count in peaks if peak >= 0.99 * top > 0) / self.count


def _only_track(source: Source, first: _Survey, spans: list[Span] | None) -> _Survey:
    """The track to use where the others are silent or exact copies."""
    tracks = first.format.tracks
    surveys = [first, *(_Survey(source, track, spans) for track in range(2, tracks + 1))]
    loudest = max(surveys, key=lambda survey: survey.products.max())
    for survey in surveys:
        silent = survey.products.max() <= _SILENT_POWER * loudest.products.max()
        if not silent and not np.array_equal(survey.products, loudest.products):
            raise ChoiceError(
                source.name, f"its {tracks} tracks hold different audio. Choose, as in {{track}}."
            )
    return loudest


def _choose_mix(source: Source, survey: _Survey) -> Floats:
    channels = survey.format.channels
    channel = source.chosen_channel()
    if channel is not None:
        if not 1 <= channel <= channels:
            raise InputError(f"{source.name}: has no channel {channel}, only {channels}.")
        return _only(channel - 1, channels)
    products = survey.products[:channels, :channels]
    power = products.diagonal()
    live = np.flatnonzero(power > _SILENT_POWER * power.max())
    mix = np.zeros(channels)
    if not len(live):
        return _only(0, channels)
    correlation = products[live[0], live] / np.sqrt(power[live[0]] * power[live])
    if (np.abs(correlation) < _IDENTICAL_CORRELATION).any():
        raise ChoiceError(
            source.name, f"its {channels} channels hold different audio. Choose, as in {{channel}}."
        )
    mix[live] = np.sign(correlation) / len(live)  # a copy in anti-phase would cancel
    return mix


def _only(index: int, channels: int) -> Floats:
    return np.where(np.arange(channels) == index, 1.0, 0.0)


def _mono(blocks: Iterable[Block], mix: tuple[float, ...]) -> Iterator[Floats]:
    return resample((_mixed(block, mix) for block in blocks), RATE_HZ)


def _mixed(block: Block, mix: tuple[float, ...]) -> Block:
    channels = block.samples.shape[1]
    if channels == 1:
        return block
    weights = np.array(mix[:channels], np.float32)  # `mix` covers the file's widest block
    return Block(block.samples @ weights[:, None], block.rate_hz)


def _cut(blocks: Iterable[Block], spans: Iterable[Span]) -> Iterator[Block]:
    starts, ends = np.array(list(spans)).T
    now_s = 0.0
    for block in blocks:
        length_s = len(block.samples) / block.rate_hz
        inside = (starts < now_s + length_s) & (ends > now_s)
        edges = np.clip(np.stack([starts[inside], ends[inside]], axis=1) - now_s, 0, length_s)
        for first, last in np.rint(edges * block.rate_hz).astype(int):
            if last > first:
                yield Block(block.samples[first:last].copy(), block.rate_hz)
        now_s += length_s


def _digest(source: Source) -> str:
    if isinstance(source.audio, np.ndarray):
        return hashlib.sha256(np.ascontiguousarray(source.audio).data).hexdigest()
    return sha256(source.audio)
