"""Refusing a column that seems meant to select part of a recording, but would not be read.

Were it passed over, the whole file would be used, with whoever else speaks in it. A column is
refused only if its name is close to a setting's and its cells look like that setting's values.
"""

import re
from dataclasses import dataclass
from difflib import get_close_matches

from voxweigh.errors import InputError
from voxweigh.tables import Table, column_key

_SIDES = ("questioned", "known")
_SIDE_WORDS = {
    **dict.fromkeys(("questioned", "q", "question", "offender", "unknown", "test"), "questioned"),
    **dict.fromkeys(("known", "k", "suspect", "reference", "ref", "enrol", "enroll"), "known"),
}
# Words that add nothing to a name, as in "segment start (s)" or "channel no".
_FILLERS = {"s", "sec", "secs", "second", "seconds", "ms", "msec", "min", "in", "at", "no", "nr"}
_FILLERS |= {"number", "seg", "segment", "clip", "speech", "file", "path", "name", "mm", "ss", "hh"}

_TIME = r"(?!\d\d?\.\d\d?\.\d)\d{1,7}([.,:]\d+)* ?(s|sec|ms)?"  # not a date or a telephone number
_RANGES = rf"[\[( ]*{_TIME} ?([-–—−]|to|, ) ?({_TIME})?([,;\])].*)?"
_COUNT = r"\d{1,2}(\.0)?"


@dataclass(frozen=True)
class _Setting:
    """A setting's column, the other names that people give it, and a pattern for its values."""

    name: str
    other_names: str
    values: str


_SETTINGS = (
    _Setting("times", "time timestamp timestamps timerange range ranges interval intervals span "
             "spans segment segments selection stretches startend", _RANGES),
    _Setting("start", "starttime timestart tstart begin begintime beginning onset offset from "
             "tmin xmin tbeg beg", _TIME),
    _Setting("end", "endtime timeend tend stop stoptime finish to until tmax xmax", _TIME),
    _Setting("channel", "chan ch", rf"{_COUNT}|left|right|[lr]"),
    _Setting("track", "", _COUNT),
    _Setting("voice", "", _COUNT),
    _Setting("labels", "label textgrid rttm eaf elan annotation annotations",
             r".*\.(textgrid|rttm|eaf)"),
)  # fmt: skip
_BY_NAME = {name: each for each in _SETTINGS for name in (each.name, *each.other_names.split())}
# These say how many a file has.
_COUNTS = ("channels", "nchannels", "tracks", "ntracks", "voices", "nvoices")


def check_near_misses(table: Table, *, has_sides: bool) -> None:
    """Raise an `InputError` that names such a column, and the name that would be read.

    Args:
        has_sides: Whether the table lists trials, whose settings begin with `questioned_` or
            `known_`.
    """
    prefixes = [f"{side}_" for side in _SIDES] if has_sides else [""]
    read = {prefix + setting.name for prefix in prefixes for setting in _SETTINGS}
    for title, cells in zip(table.header, table.columns, strict=True):
        if column_key(title) in read:
            continue
        side, setting = _meaning(title)
        if setting is None or not _holds(cells, setting.values):
            continue
        if not has_sides:
            right = setting.name
        elif side:
            right = f"{side}_{setting.name}"
        else:
            right = " or ".join(prefix + setting.name for prefix in prefixes)
        if setting.name in ("start", "end"):
            right += ", in seconds"
        raise InputError(
            f"{table.path}: the column {title[:40]!r} would not be read. To select audio with it, "
            f"name it {right}. If it means something else, give it a name that says so."
        )
    for prefix in prefixes:
        _check_no_duration(table, prefix)


def _meaning(title: str) -> tuple[str, _Setting | None]:
    """Return the side and the setting that a title seems to name, where it names any."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?i:(?<=questioned)|(?<=known))", " ", title)
    side, words = "", []
    for word in re.findall(r"[^\W_]+", spaced.casefold()):
        if close := get_close_matches(word, _SIDE_WORDS, n=1, cutoff=0.8):
            side = _SIDE_WORDS[close[0]]
        else:
            words.append(word)
    name = "".join(word for word in words if word not in _FILLERS)
    if not name:
        name = "".join(words)
    if name in _COUNTS and not side:
        return side, None
    close = get_close_matches(name, _BY_NAME, n=1, cutoff=0.8)
    return side, _BY_NAME[close[0]] if close else None


def _holds(cells: list[str], pattern: str) -> bool:
    values = re.compile(pattern, re.IGNORECASE)
    return any(values.fullmatch(cell.partition("|")[0].strip()) for cell in set(cells))


def _check_no_duration(table: Table, prefix: str) -> None:
    """A start without an end runs to the end of the file, which a duration would contradict."""
    if not table.has(f"{prefix}start") or table.has(f"{prefix}end"):
        return
    for title in table.header:
        if re.fullmatch(rf"({prefix})?(dur|duration|length)(_s|_sec|_seconds)?", column_key(title)):
            raise InputError(
                f"{table.path}: the column {title!r} would not be read. Give each {prefix}start "
                f"its {prefix}end."
            )
