"""The one decoder: a file or an array as blocks of float samples at their own rate."""

import io
import os
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import groupby, starmap
from pathlib import Path
from typing import IO, Any

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from voxweigh.arrays import Floats, Seconds
from voxweigh.audio import headers
from voxweigh.audio.packets import BLOCK_S, Damage, late_start_s, stream_blocks
from voxweigh.audio.source import Source
from voxweigh.errors import ChoiceError, InputError
from voxweigh.storage import open_input

MAX_DURATION_S = 12 * 3600
MAX_CHANNELS = 32
RATES_HZ = range(4000, 768_001)
ENCODINGS = (
    "mulaw",
    "alaw",
    "gsm",
    "g722",
    "s16le",
    "s16be",
    "s24le",
    "s32le",
    "f32le",
    "u8",
    "vox",
)

_HEADERLESS_SUFFIXES = {
    **dict.fromkeys((".ul", ".ulaw", ".mulaw"), "mulaw"),
    **dict.fromkeys((".al", ".alaw"), "alaw"),
    **dict.fromkeys((".sw", ".sln"), "s16le"),
    ".gsm": "gsm",
    ".g722": "g722",
    ".vox": "vox",
}
# Self-contained formats only: playlists and scripts would read their neighbours.
_CONTAINERS = (
    "wav,w64,aiff,caf,au,nistsphere,flac,wv,ape,tta,mp3,aac,ac3,eac3,ogg,amr,mov,matroska,asf,"
    "avi,flv,mpeg,mpegts,dss,qcp,voc,rm,oma,ircam"
)
# FFmpeg would search a WAV file's samples for a hidden codec, which takes longer than decoding.
_QUICK_WAV = {"max_probe_packets": "1"}
# FFmpeg only estimates the length of these, from their bit rate or a size that may be unset.
_ESTIMATED_LENGTHS = ("aac", "amr", "avi", "mpeg", "mpegts", "asf")
_LARGEST_SHORTFALL_S = 0.25
_LIBSNDFILE_BLOCK = 120_000


@dataclass(frozen=True)
class Block:
    samples: Floats  # (samples, channels)
    rate_hz: int


@dataclass
class Format:
    """What the decoder learnt; complete once its blocks have been read to the end."""

    container: str = "array"
    codec: str = "samples"
    rate_hz: int = 0
    bit_rate: int | None = None
    channels: int = 0
    tracks: int = 1
    duration_s: Seconds = 0.0
    damaged_packets: int = 0
    lost_s: Seconds = 0.0
    truncated: bool = False
    stale_header: bool = False


def decode(source: Source, track: int, found: Format) -> Generator[Block]:
    """Yield blocks of one track (from 1), with silence where audio was lost so that times hold."""
    audio = source.audio
    blocks = (
        _array_blocks(source, audio)
        if isinstance(audio, np.ndarray)
        else _file_blocks(source, track, found)
    )
    for block in blocks:
        count, channels = block.samples.shape
        if block.rate_hz not in RATES_HZ or channels > MAX_CHANNELS:
            raise InputError(
                f"{source.name}: has {channels} channels at {block.rate_hz} Hz. The limits are "
                f"{MAX_CHANNELS} channels and {RATES_HZ[0]} to {RATES_HZ[-1]} Hz."
            )
        if not np.abs(block.samples).max() < 1e10:
            raise InputError(f"{source.name}: holds samples that are not finite. Export it again.")
        if not found.rate_hz or block.rate_hz < found.rate_hz:
            found.rate_hz = block.rate_hz
        found.channels = max(found.channels, channels)
        found.duration_s += count / block.rate_hz
        _check_duration(source, found.duration_s)
        yield block
    if not found.duration_s:
        raise InputError(f"{source.name}: holds no audio. Check that it was copied whole.")


def is_mono(source: Source) -> bool:
    """Return whether the chosen track, or else the first, begins with a single channel."""
    with closing(decode(source, source.track or 1, Format())) as blocks:
        return bool(next(blocks).samples.shape[1] == 1)


def resample(blocks: Iterator[Block], rate_hz: int) -> Iterator[Floats]:
    """Yield mono blocks, whose rate may change midway, as samples at `rate_hz`."""
    for rate, group in groupby(blocks, lambda block: block.rate_hz):
        if rate == rate_hz:
            yield from (block.samples[:, 0] for block in group)
            continue
        resampler = av.AudioResampler("flt", "mono", rate_hz)
        for block in group:
            yield from (out.to_ndarray()[0] for out in resampler.resample(as_frame(block)))
        yield from (out.to_ndarray()[0] for out in resampler.resample(None))


def as_frame(block: Block) -> av.AudioFrame:
    """Return a mono block as PyAV holds audio."""
    samples = np.ascontiguousarray(block.samples.T, np.float32)
    frame = av.AudioFrame.from_ndarray(samples, format="flt", layout="mono")
    frame.sample_rate = block.rate_hz
    return frame


def _check_duration(source: Source, duration_s: Seconds) -> None:
    if duration_s > MAX_DURATION_S:
        raise InputError(
            f"{source.name}: is longer than the limit of {MAX_DURATION_S // 3600} hours. Split it."
        )


def _array_blocks(source: Source, audio: NDArray[Any]) -> Iterator[Block]:
    if not source.rate or source.rate < 0:
        raise InputError("An array needs its rate. Pass (samples, rate).")
    if audio.ndim not in (1, 2) or audio.dtype.kind not in "fi" or not audio.size:
        raise InputError(
            "An array must hold floats or signed integers, of shape (samples,) or "
            "(samples, channels)."
        )
    rate = int(source.rate)
    full_scale = np.float32(np.iinfo(audio.dtype).max + 1 if audio.dtype.kind == "i" else 1)
    for start in range(0, len(audio), BLOCK_S * rate):
        part = audio[start : start + BLOCK_S * rate]
        yield Block(part.reshape(len(part), -1).astype(np.float32) / full_scale, rate)


def _file_blocks(source: Source, track: int, found: Format) -> Iterator[Block]:
    with open_input(source.name) as file:
        if reason := headers.unreadable_format(file):
            raise InputError(f"{source.name}: {reason}")
        if needs_libsndfile(source, file):
            _check_track(source, track, 1)
            yield from _libsndfile_blocks(source, file, found)
        else:
            yield from _ffmpeg_blocks(source, file, track, found)


def _check_track(source: Source, track: int, tracks: int) -> None:
    if not tracks:
        raise InputError(f"{source.name}: has no audio track. Check that it is the right file.")
    if not 1 <= track <= tracks:
        raise InputError(f"{source.name}: has no track {track}, only {tracks}.")


def needs_libsndfile(source: Source, file: IO[bytes]) -> bool:
    """FFmpeg reads big-endian WAV as noise, and has no reader for Dialogic's headerless ADPCM."""
    start = headers.first_bytes(file)
    return start == b"RIFX" or (_encoding(source) == "vox" and start != b"RIFF")


def _libsndfile_blocks(source: Source, file: IO[bytes], found: Format) -> Iterator[Block]:
    import soundfile

    headerless: dict[str, Any] = {}
    if headers.first_bytes(file) != b"RIFX":
        if not source.rate or source.rate not in RATES_HZ:
            raise _unreadable(source, file, "vox")
        headerless = {"samplerate": source.rate, "channels": 1}
        headerless |= {"format": "RAW", "subtype": "VOX_ADPCM"}
    try:
        with soundfile.SoundFile(file, **headerless) as sound:
            found.container = "vox" if headerless else "wav"
            found.codec = sound.subtype.lower()
            _check_duration(source, sound.frames / sound.samplerate)
            while len(samples := sound.read(_LIBSNDFILE_BLOCK, "float32", always_2d=True)):
                yield Block(samples, sound.samplerate)
    except soundfile.SoundFileError as error:
        raise InputError(
            f"{source.name}: is a big-endian WAV file that is damaged or in a rare coding. Convert "
            "it with SoX, as in `sox in.wav -L out.wav`, and keep the original."
        ) from error
    found.truncated = headers.ends_early(file, found.container)


def _ffmpeg_blocks(source: Source, file: IO[bytes], track: int, found: Format) -> Iterator[Block]:
    found.stale_header = headers.has_stale_header(file)
    with open_container(source, file) as container:
        streams = container.streams.audio
        _check_track(source, track, len(streams))
        stream = streams[track - 1]
        if stream.codec_context is None:
            raise InputError(f"{source.name}: uses an unknown codec. Export it as WAV.")
        found.container = container.format.name.split(",")[0]
        found.codec = stream.codec_context.codec.canonical_name
        found.bit_rate = stream.codec_context.bit_rate or container.bit_rate or None
        found.tracks = len(streams)
        late_s = late_start_s(container, stream)
        declared_s = late_s + float((stream.duration or 0) * (stream.time_base or 0))
        _check_duration(source, declared_s)
        damage = Damage()
        blocks = stream_blocks(container, stream, damage, partial(_check_duration, source))
        yield from starmap(Block, blocks)
    found.damaged_packets, found.lost_s = damage.packets, damage.lost_s
    found.truncated = damage.stopped
    if found.container == "mp3":
        is_exact = headers.counts_its_frames(file)
    else:
        is_exact = found.container not in _ESTIMATED_LENGTHS and not found.stale_header
    if is_exact and declared_s - found.duration_s > _LARGEST_SHORTFALL_S:
        found.truncated = True
    if headers.ends_early(file, found.container):
        found.truncated = True


def _encoding(source: Source) -> str | None:
    """The coding to assume if the file has no header."""
    encoding = source.encoding or _HEADERLESS_SUFFIXES.get(Path(source.name).suffix.lower())
    if encoding is not None and encoding not in ENCODINGS:
        raise InputError(f"{source.name}: choose an encoding from {', '.join(ENCODINGS)}.")
    return encoding


class _Unnamed(io.BufferedReader):
    """Hides a file's name, so that its content alone decides the format."""

    name = "audio"

    def seek(self, place: int, whence: int = os.SEEK_SET, /) -> int:
        """Fail as FFmpeg expects: a file written to a pipe declares sizes past any disk's."""
        try:
            return super().seek(place, whence)
        except (OSError, OverflowError):
            return -1


@contextmanager
def open_container(source: Source, file: IO[bytes]) -> Iterator[InputContainer]:
    """Open a file with FFmpeg by its header, or else by the stated rate and encoding."""
    stream = _Unnamed(io.FileIO(file.fileno(), closefd=False))
    suffix, encoding = Path(source.name).suffix.lower(), _encoding(source)
    options = {"protocol_whitelist": "none", "format_whitelist": _CONTAINERS, **_QUICK_WAV}
    if headers.has_stale_header(file):
        options["ignore_length"] = "1"
    if encoding or suffix in (".raw", ".pcm"):
        # Raw samples can pass for a stream of MP3 frames, so only a real header counts here.
        options["format_whitelist"] = "wav,w64,aiff,caf,au,nistsphere,flac,ogg,amr,mov,matroska"
    try:
        container = av.open(stream, "r", container_options=options)
    except (av.FFmpegError, OSError) as error:
        if not (source.rate and encoding) or encoding == "vox":
            raise _unreadable(source, file, encoding) from error
        stream.seek(0)
        options = {"protocol_whitelist": "none", "sample_rate": str(source.rate)}
        try:
            container = av.open(stream, "r", format=encoding, container_options=options)
        except av.FFmpegError as error:
            raise InputError(f"{source.name}: is not {encoding} at {source.rate} Hz.") from error
    with container:
        yield container


def _unreadable(source: Source, file: IO[bytes], encoding: str | None) -> InputError:
    if not os.fstat(file.fileno()).st_size:
        return InputError(f"{source.name}: is empty. Copy it again.")
    if encoding:
        return ChoiceError(source.name, "has no header. State its rate, such as {rate}.")
    return ChoiceError(
        source.name,
        "is not audio in a known format, or is damaged beyond reading. "
        "If it has no header, state its rate and coding, such as {rate} and {encoding}.",
    )
