"""Reading from a table's rows which recordings to use, and which parts of them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from voxweigh.audio.source import FILE_SETTINGS, SETTINGS, Source, parse_times
from voxweigh.findings.voices import VOICE_PREFIX
from voxweigh.tables import Table, name_key
from voxweigh.trials.near_misses import check_near_misses

_SELECTION_COLUMNS = (*SETTINGS, "start", "end")
_TIME = re.compile(r"\d{1,9}(:[0-5]?\d){0,2}([.,]\d*)?|\d([.,]\d+)?[eE](-\d+|\+?0*\d)")
_WHOLE_MINUTES = re.compile(r"\d\d:\d\d:00")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


def read_sources(table: Table, column: str = "path") -> list[tuple[Source, ...]]:
    """Return the recordings of each row, with the selection that the row's other columns make.

    A cell may list several files, or none. Rows that say the same share one tuple.

    Args:
        column: `path`, whose settings are in columns such as `channel`, `start` and `end`; or a
            trial's side, such as `known`, whose settings are in `known_channel` and so on.

    Raises:
        InputError: A setting cannot be read, or a column is named almost like one.
    """
    prefix = "" if column == "path" else f"{column}_"
    check_near_misses(table, has_sides=bool(prefix))
    names = [name for name in _SELECTION_COLUMNS if _is_setting(table, prefix, name)]
    cells = zip(table.column(column), *(table.column(prefix + name) for name in names), strict=True)
    known: dict[tuple[str, ...], tuple[Source, ...]] = {}
    found = []
    for row, key in enumerate(cells):
        if key not in known:
            settings = dict(zip(names, key[1:], strict=True))
            known[key] = tuple(_row_sources(table, row, key[0], settings))
        found.append(known[key])
    return found


def _is_setting(table: Table, prefix: str, name: str) -> bool:
    """Return whether a column is there, and does not merely happen to have a setting's name."""
    if not table.has(prefix + name):
        return False
    if not prefix and name in ("tier", "label"):
        return table.has("labels")
    if not prefix and name in ("voice", "speakers"):  # they may hold voice qualities, or names
        return any(_digits(name, cell).isdecimal() for cell in set(table.column(name)))
    return True


def _row_sources(table: Table, row: int, cell: str, cells: Mapping[str, str]) -> Iterator[Source]:
    """Yield the files that a cell names. A setting may list one value for each file."""
    paths = table.resolve_many(cell)
    for number, path in enumerate(paths):
        texts = {}
        for name, text in cells.items():
            values = text.split("|") if len(paths) > 1 and "|" in text else [text] * len(paths)
            if len(values) != len(paths):
                raise table.error(
                    row, f"has {len(values)} values of {name} for {len(paths)} files."
                )
            if value := values[number].strip():
                texts[name] = value
        if "start" in texts or "end" in texts:
            if "times" in texts:
                raise table.error(row, "has times as well as a start or an end. Keep one of them.")
            texts["times"] = _time_range(table, row, texts.pop("start", "0"), texts.pop("end", ""))
        settings: dict[str, Any] = {
            name: _setting(table, row, name, text) for name, text in texts.items()
        }
        yield Source(path, **settings)


def _time_range(table: Table, row: int, start: str, end: str) -> str:
    """Return `start` and `end` as one range of `times`. With no end, it runs to the file's."""
    stated = [text for text in (start, end) if text not in ("", "0")]
    if table.is_workbook and stated and all(map(_WHOLE_MINUTES.fullmatch, stated)):
        raise table.error(
            row,
            f"the time {stated[-1]} may have been typed as minutes and seconds, which a "
            "spreadsheet takes for hours and minutes. Write the start and the end in seconds.",
        )
    times = _time(table, row, "start", start) + "-"
    if end:
        times += _time(table, row, "end", end)
    [(start_s, end_s)] = parse_times(times)
    if start_s >= end_s:
        raise table.error(row, f"starts at {start} and ends at {end}. It must start first.")
    return times


def _time(table: Table, row: int, name: str, text: str) -> str:
    if not _TIME.fullmatch(text):
        raise table.error(
            row,
            f"the {name} is {text[:40]!r}. Write seconds from the file's beginning, such as 65.5 "
            f"or 1:05.5. If the column means something else, rename it.",
        )
    if table.separator == "," and _THOUSANDS.fullmatch(text):
        raise table.ambiguous_mark(row, text)
    text = text.replace(",", ".").removesuffix(".")
    return f"{float(text):f}" if "e" in text.lower() else text


def _digits(name: str, cell: str) -> str:
    """Return a cell that should be a whole number. A voice may be given by its name."""
    return name_key(cell).removeprefix(VOICE_PREFIX) if name == "voice" else name_key(cell)


def _setting(table: Table, row: int, name: str, value: str) -> object:
    if SETTINGS[name] is int:
        whole = _digits(name, value)
        if not whole.isdecimal() or len(whole) > 9:
            raise table.error(row, f"{name} is {value[:40]!r}. Write a whole number.")
        return int(whole)
    return table.resolve(value) if name in FILE_SETTINGS else value
