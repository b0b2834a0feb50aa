"""What a file's header promises about its size, which FFmpeg does not check or does not tell."""

import os
import re
from typing import IO, Literal, NamedTuple

_STREAMED_SIZE = 0x7FFF0000  # writers that cannot seek leave 0, or at least this
_LARGEST_OGG_PAGE = 65_307
_LARGEST_PADDING = 512
_MOST_CHUNKS = 1000
_CHUNK_NAME = re.compile(rb"[\w ]{4}")
_TAG = re.compile(rb"ID3[\2-\4]|APETAGEX|<\?xml|LIST")
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_MATROSKA_SEGMENT = bytes.fromhex("18538067")


class _Layout(NamedTuple):
    """How a format lays out its chunks, in bytes. Each has a name, a size and its content."""

    first: int
    name: int
    size: int
    order: Literal["little", "big"]
    alignment: int
    size_counts_header: bool = False


_LAYOUTS = {
    b"RIFF": _Layout(12, 4, 4, "little", 2),
    b"RIFX": _Layout(12, 4, 4, "big", 2),
    b"RF64": _Layout(12, 4, 4, "little", 2),
    b"riff": _Layout(40, 16, 8, "little", 8, size_counts_header=True),
    b"caff": _Layout(8, 4, 8, "big", 1),
}


def unreadable_format(file: IO[bytes]) -> str | None:
    """Return the cause and remedy for a known format that no decoder here reads."""
    start = _read(file, 0, 1024)
    if b"#!SILK" in start[:16]:
        return (
            "is a SILK voice note, as WeChat and QQ write them. Convert it to WAV with a SILK "
            "decoder, such as silk-v3-decoder, and keep the original."
        )
    if start.startswith(b"NIST_1A") and re.search(rb"law,embedded-shorten", start):
        return (
            "is mu-law audio compressed with Shorten. Convert it with the LDC's sph2pipe, as in "
            "`sph2pipe -f wav -p in.sph out.wav`, and keep the original."
        )
    return None


def first_bytes(file: IO[bytes]) -> bytes:
    """Return the four bytes by which most formats name themselves."""
    return _read(file, 0, 4)


def has_stale_header(file: IO[bytes]) -> bool:
    """Return whether a WAV file goes on after its declared samples, and not with a chunk or tag.

    A recorder that dies leaves the size that it last wrote.
    """
    data = _data_chunk(file) if _read(file, 8, 4) == b"WAVE" else None
    if data is None:
        return False
    end = sum(data)
    left = _size(file) - end
    if left <= _LARGEST_PADDING:
        return False
    for padding in (0, 1):
        following = _read(file, end + padding, 64)
        size = int.from_bytes(following[4:8], "little")
        if _TAG.match(following) or (_CHUNK_NAME.match(following) and size <= left):
            return False
    return any(_read(file, end + left * eighth // 8, 4096).strip(b"\0") for eighth in range(8))


def counts_its_frames(file: IO[bytes]) -> bool:
    """Return whether an MP3 file states its length. Otherwise FFmpeg guesses it from a bit rate."""
    tag, start = _read(file, 0, 10), 0
    if tag.startswith(b"ID3"):
        start = 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(tag[6:])))
    return bool(re.search(rb"Xing|Info|VBRI", _read(file, start, 64)))


def ends_early(file: IO[bytes], container: str) -> bool:
    """Return whether a file stops short of the size that it declares, or of its last page."""
    size = _size(file)
    if container == "ogg":
        last_page = _read(file, max(0, size - _LARGEST_OGG_PAGE), size).rpartition(b"OggS\0")[2]
        return not last_page or not last_page[0] & 4  # its end-of-stream flag
    if container in ("wav", "w64", "caf") and (data := _data_chunk(file)):
        return data[1] > size + 8  # some writers count the header in the samples' size
    start = _read(file, 0, 4096)
    if container == "avi":
        return size < int.from_bytes(start[4:8], "little") < _STREAMED_SIZE
    if container == "asf":
        return size < int.from_bytes(start.partition(_ASF_FILE_PROPERTIES)[2][24:32], "little")
    if container == "matroska":
        return size < _matroska_size(start.partition(_MATROSKA_SEGMENT)[2])
    return False


def _matroska_size(coded: bytes) -> int:
    """The number of leading zeros gives a size's width. All ones mean unknown, and give 0."""
    if not coded or not coded[0]:
        return 0
    width = 9 - coded[0].bit_length()
    unknown = (1 << 7 * width) - 1
    size = int.from_bytes(coded[:width], "big") & unknown
    return 0 if size == unknown else size


def _data_chunk(file: IO[bytes]) -> tuple[int, int] | None:
    """Where the samples start and how many bytes they are said to take, if that is stated."""
    kind = first_bytes(file)
    layout = _LAYOUTS.get(kind)
    if layout is None:
        return None
    place, header = layout.first, layout.name + layout.size
    for _ in range(_MOST_CHUNKS):
        if place + header > _size(file):
            break
        chunk = _read(file, place, header)
        size = int.from_bytes(chunk[layout.name :], layout.order)
        if layout.size_counts_header:
            size = max(0, size - header)
        if chunk.startswith(b"data"):
            if kind == b"RF64":
                size = int.from_bytes(_read(file, 28, 8), "little")
            unknown = _STREAMED_SIZE if kind in (b"RIFF", b"RIFX") else 2**62
            return (place + header, size) if 0 < size < unknown else None
        place += header + size + -size % layout.alignment
    return None


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _read(file: IO[bytes], place: int, count: int) -> bytes:
    """Past the buffer: the decoder reads through another object with the same position."""
    os.lseek(file.fileno(), place, os.SEEK_SET)
    content = os.read(file.fileno(), min(count, _LARGEST_OGG_PAGE))
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    return content
