"""What a report is made of. Every string in it is plain text, never markup."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

# Direction overrides could make a file name read as another; joiners belong to some scripts.
_INVISIBLE = ("Cc", "Cf", "Cs", "Cn", "Co", "Zl", "Zp")
_JOINERS = "\u200c\u200d"


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 1


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Facts:
    """Pairs of a label and its value."""

    rows: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Table:
    """`widths` are the columns' shares of a printed page. By default the first fits its text."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    widths: Sequence[float] = ()


@dataclass(frozen=True)
class Figure:
    svg: str
    caption: str


@dataclass(frozen=True)
class Figures:
    """Figures side by side."""

    figures: Sequence[Figure]


@dataclass(frozen=True)
class Outcome:
    """The boxed result."""

    label: str
    value: str
    words: str
    sentence: str


@dataclass(frozen=True)
class Signature:
    labels: Sequence[str]


@dataclass(frozen=True)
class PageBreak:
    pass


Block: TypeAlias = (
    Heading | Paragraph | Bullets | Facts | Table | Figures | Outcome | Signature | PageBreak
)


def _release() -> str:
    from importlib.metadata import version  # slow to import, and `compare` needs this module

    return f"voxweigh {version('voxweigh')}"


@dataclass(frozen=True)
class Document:
    """A PDF fits the blocks before the first `PageBreak` on one page, where smaller type can.

    Attributes:
        reference: Stands at the foot of each page.
        letterhead: A laboratory's name, then the further lines that go above the title.
    """

    title: str
    blocks: Sequence[Block]
    reference: str = field(default_factory=_release)
    letterhead: Sequence[str] = ()


def as_data(part: Any, clean: Callable[[str], str]) -> Any:
    """A document as dictionaries and lists, with `clean` applied to its text."""
    if isinstance(part, str):
        return clean(part)
    if isinstance(part, Sequence):
        return [as_data(each, clean) for each in part]
    if isinstance(part, int | float):
        return part
    fields = {name: v if name == "svg" else as_data(v, clean) for name, v in vars(part).items()}
    return {"kind": type(part).__name__, **fields}


def printable(text: str, unprintable: str = "") -> str:
    """Text with invisible characters, and those in `unprintable`, shown as code points."""
    return "".join(
        f"[U+{ord(char):04X}]"
        if char in unprintable
        or (unicodedata.category(char) in _INVISIBLE and char not in _JOINERS)
        else char
        for char in text
    )
