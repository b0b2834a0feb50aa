"""Praat's TextGrids as text: long, short or chronological.

Praat's manual (TextGrid file formats) defines all three as one run of numbers and quoted texts,
among which anything else is comment. praatio matches lines instead, so it drops minus signs, and
reads a file that was cut short without a word.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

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
    entries: list[tuple[float, float, str]] = field(default_factory=list)


class BrokenTextGridError(ValueError):
    """Its argument is the line at which the text stops being a TextGrid."""


def parse_textgrid(text: str) -> list[Tier]:
    tokens = _Tokens(text)
    kind = tokens.text()
    if kind != _CHRONOLOGICAL and not (
        kind.startswith("ooTextFile") and tokens.text().startswith("TextGrid")
    ):
        raise tokens.broken()
    tokens.extent()
    tiers = []
    for _ in range(tokens.count()):
        tier_class, name = tokens.text(), tokens.text()
        if tier_class not in ("IntervalTier", "TextTier"):
            raise tokens.broken()
        tiers.append(Tier(name, tier_class == "IntervalTier"))
        tokens.extent()
        for _ in range(0 if kind == _CHRONOLOGICAL else tokens.count()):
            _read_entry(tokens, tiers[-1])
    while tokens.ahead:
        if kind != _CHRONOLOGICAL or not 0 < (number := tokens.count()) <= len(tiers):
            raise tokens.broken()
        _read_entry(tokens, tiers[number - 1])
    return tiers


class _Tokens:
    def __init__(self, text: str) -> None:
        self._text, self._place = text, 0
        self._rest: Iterator[re.Match[str]] = (t for t in _TOKEN.finditer(text) if t.lastindex)
        self.ahead = next(self._rest, None)

    def text(self) -> str:
        return self._take(1).replace('""', '"').strip()

    def number(self) -> float:
        return float(self._take(2).replace(",", "."))

    def extent(self) -> tuple[float, float]:
        start, end = self.number(), self.number()
        if not -1e9 < start <= end < 1e9:
            raise self.broken()
        return start, end

    def count(self) -> int:
        if not (number := self.number()).is_integer() or not 0 <= number <= len(self._text):
            raise self.broken()
        return int(number)

    def broken(self) -> BrokenTextGridError:
        return BrokenTextGridError(self._text.count("\n", 0, self._place) + 1)

    def _take(self, group: int) -> str:
        token, self.ahead = self.ahead, next(self._rest, None)
        self._place = token.start() if token else len(self._text)
        if token is None or token.lastindex != group:
            raise self.broken()
        return token[group]


def _read_entry(tokens: _Tokens, tier: Tier) -> None:
    if tier.has_intervals:
        tier.entries.append((*tokens.extent(), tokens.text()))
    else:
        tokens.number()
        tokens.text()
