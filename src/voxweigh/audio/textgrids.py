"""Praat's TextGrids as long, short or chronological text, or in binary.

Praat's manual (TextGrid file formats) defines all three as one run of numbers and quoted texts,
among which anything else is comment. praatio matches lines instead, so it drops minus signs, and
reads a file that was cut short without a word. Praat's own reader of the binary form ends the
process on a file with one byte changed.
"""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TypeAlias

Entry: TypeAlias = tuple[float, float, str]

BINARY_MARK = b"ooBinaryFile"

_TOKEN = re.compile(
    r'"((?:[^"]++|"")*+)"'
    r"|(?<![^\s=])([+-]?\d++(?:[.,]\d*+)?(?:[eE][+-]?\d++)?)(?![^\s!])"
    r"|![^\r\n]*+|\[[^\[\]\"\r\n]*+\]"
)
_CHRONOLOGICAL = "Praat chronological TextGrid text file"


@dataclass(frozen=True)
class Tier:
    """`entries` are a start, an end and a label. A tier of points keeps none."""

    name: str
    has_intervals: bool
    entries: list[Entry] = field(default_factory=list)


class BrokenTextGridError(ValueError):
    """Its argument is the line or byte at which the file stops being a TextGrid."""


def parse_textgrid(content: str | bytes) -> list[Tier]:
    """Return the tiers of a text or binary TextGrid, with their labels as Praat shows them."""
    tokens = _TextTokens(content) if isinstance(content, str) else _BinaryTokens(content)
    chronological = tokens.header()
    tiers = []
    for _ in range(tokens.count()):
        tier_class, name = tokens.class_name(), tokens.text()
        if tier_class not in ("IntervalTier", "TextTier"):
            raise tokens.broken()
        tiers.append(Tier(as_shown(name), tier_class == "IntervalTier"))
        _extent(tokens)
        if not chronological:
            for _ in range(tokens.count()):
                _read_entry(tokens, tiers[-1])
    while tokens.ahead:
        if not chronological or not 0 < (number := tokens.count()) <= len(tiers):
            raise tokens.broken()
        _read_entry(tokens, tiers[number - 1])
    return tiers


def as_shown(label: str) -> str:
    r"""Return a label with Praat's trigraphs, such as ``\u"`` for ü, as the signs they show."""
    return _converted(label) if "\\" in label else label


@lru_cache(maxsize=1024)
def _converted(label: str) -> str:
    from parselmouth.praat import call

    grid = call("Create TextGrid", 0, 1, "tier", "")
    call(grid, "Set interval text", 1, 1, label)
    call(grid, "Convert to Unicode")
    return str(call(grid, "Get label of interval", 1, 1))


class _TextTokens:
    def __init__(self, text: str) -> None:
        self._text, self._place = text, 0
        self._rest: Iterator[re.Match[str]] = (t for t in _TOKEN.finditer(text) if t.lastindex)
        self.ahead = next(self._rest, None)

    def header(self) -> bool:
        """Read up to the number of tiers, and return whether the file is chronological."""
        kind = self.text()
        if kind != _CHRONOLOGICAL and not (
            kind.startswith("ooTextFile") and self.text().startswith("TextGrid")
        ):
            raise self.broken()
        _extent(self)
        return kind == _CHRONOLOGICAL

    def class_name(self) -> str:
        return self.text()

    def text(self) -> str:
        return self._take(1).replace('""', '"').strip()

    def number(self) -> float:
        return float(self._take(2).replace(",", "."))

    def count(self) -> int:
        if not (number := self.number()).is_integer() or not 0 <= number <= len(self._text):
            raise self.broken()
        return int(number)

    def broken(self) -> BrokenTextGridError:
        return BrokenTextGridError("line " + str(self._text.count("\n", 0, self._place) + 1))

    def _take(self, group: int) -> str:
        token, self.ahead = self.ahead, next(self._rest, None)
        self._place = token.start() if token else len(self._text)
        if token is None or token.lastindex != group:
            raise self.broken()
        return token[group]


class _BinaryTokens:
    """Numbers are big-endian. A text follows its length, and is Latin-1 or else UTF-16."""

    def __init__(self, content: bytes) -> None:
        self._content, self._place = content, len(BINARY_MARK)

    @property
    def ahead(self) -> bool:
        return self._place < len(self._content)

    def header(self) -> bool:
        if not self.class_name().startswith("TextGrid"):
            raise self.broken()
        _extent(self)
        self._take(1)  # whether it has tiers
        return False

    def class_name(self) -> str:
        return self._take(self._whole(1)).decode("latin-1")

    def text(self) -> str:
        length = self._whole(2)
        if length != 0xFFFF:
            return self._take(length).decode("latin-1").strip()
        units = bytearray()
        for _ in range(self._whole(2)):
            units += self._take(2)
            if 0xD8 <= units[-2] <= 0xDB:  # a surrogate pair counts as one character
                units += self._take(2)
        return units.decode("utf-16-be", "replace").strip()

    def number(self) -> float:
        return float(struct.unpack(">d", self._take(8))[0])

    def count(self) -> int:
        return self._whole(4)

    def broken(self) -> BrokenTextGridError:
        return BrokenTextGridError(f"byte {self._place}")

    def _whole(self, width: int) -> int:
        return int.from_bytes(self._take(width), "big")

    def _take(self, count: int) -> bytes:
        if self._place + count > len(self._content):
            raise self.broken()
        self._place += count
        return self._content[self._place - count : self._place]


def _extent(tokens: _TextTokens | _BinaryTokens) -> tuple[float, float]:
    start, end = tokens.number(), tokens.number()
    if not -1e9 < start <= end < 1e9:
        raise tokens.broken()
    return start, end


def _read_entry(tokens: _TextTokens | _BinaryTokens, tier: Tier) -> None:
    if tier.has_intervals:
        tier.entries.append((*_extent(tokens), as_shown(tokens.text())))
    else:
        tokens.number()
        tokens.text()
