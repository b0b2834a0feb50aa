"""Choosing a table's rows with filters such as ``sex=f`` or ``speaker!=ann,bo``."""

import re
from collections.abc import Callable, Sequence

from voxweigh.errors import InputError
from voxweigh.tables import Table, column_key, label_key, listed, name_key, sex_of, unpadded_key

PEOPLE_COLUMNS = ("source", "speaker")

_SEX_COLUMNS = ("sex", "gender")
_SOUND_COLUMN = re.compile(
    r"(^|_)(vowel|consonant|fricative|phone(me)?|segment|sound|label|x?sampa|ipa)s?\d*(_|$)"
)


def filtered(tables: Sequence[Table], where: Sequence[str]) -> list[Table]:
    """Each table's rows that pass every filter."""
    kept = list(tables)
    for condition in where:
        found = re.fullmatch(r"([^=]+?)(!?)=(.*)", condition)
        if not found:
            raise InputError(
                f"Cannot read the filter {condition!r}. Write it like sex=f or age!=70."
            )
        name, negated, values = found[1].strip(), bool(found[2]), found[3].split(",")
        key = value_key(name)
        wanted = {key(value.strip()): value for value in values}
        cells = [cell for table in tables for cell in dict.fromkeys(table.written(name))]
        passes = {cell: (key(cell) in wanted) != negated for cell in cells}
        # A slip of the pen would leave the suspect in the population.
        if column_key(name) in PEOPLE_COLUMNS and (absent := set(wanted) - {*map(key, cells)}):
            raise InputError(
                f"{tables[-1].path}: has no {name} {wanted[min(absent)]!r}. Check the filter."
            )
        if key is name_key and column_key(name) not in (*PEOPLE_COLUMNS, "role"):
            _check_unambiguous(tables[-1], name, [cell for cell in passes if key(cell) in wanted])
        for at, table in enumerate(kept):
            kept[at] = table.only([n for n, cell in enumerate(table.written(name)) if passes[cell]])
            if not kept[at]:
                raise InputError(f"{table.path}: no row is left after the filter {condition!r}.")
    return kept


def sexes_in(table: Table) -> list[str]:
    """For each row ``f``, ``m`` or, where unknown, nothing."""
    name = next(filter(table.has, _SEX_COLUMNS), "sex")
    cells = table.column(name)
    sexes = {cell: sex_of(cell) for cell in dict.fromkeys(cells)}
    for cell, sex in sexes.items():
        if sex is None:  # taken as unknown, it would let pairs across the sexes flatter the method
            raise table.error(cells.index(cell), f"{name} is {cell[:40]!r}. Write f, m or unknown.")
    return [sexes[cell] or "" for cell in cells]


def value_key(name: str) -> Callable[[str], str]:
    """What must be equal for two values of this column to count as one."""
    key = column_key(name)
    if key in _SEX_COLUMNS:
        return lambda cell: sex_of(cell) or name_key(cell)
    if key == "session":
        return unpadded_key
    return label_key if _SOUND_COLUMN.search(key) else name_key


def _check_unambiguous(table: Table, name: str, cells: Sequence[str]) -> None:
    first: dict[str, str] = {}
    for cell in cells:
        if label_key(twin := first.setdefault(name_key(cell), cell)) != label_key(cell):
            raise InputError(
                f"{table.path}: {name} has {listed([twin, cell])}. Spell them alike or, if they "
                "are two sounds, name the column vowel or phone."
            )
