"""Reading tables as spreadsheets, R, Praat scripts and people really save it."""

import csv
import hashlib
import os
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from voxweigh.errors import InputError
from voxweigh.receipts import Input
from voxweigh.storage import PathLike
from voxweigh.tables.frames import TableLike, as_table
from voxweigh.tables.kaldi import is_kaldi_folder, kaldi_files, read_kaldi_folder
from voxweigh.tables.names import column_key
from voxweigh.tables.table import Table, listed
from voxweigh.tables.workbooks import is_workbook, sheets_as_csv
from voxweigh.text_files import MAX_LINES, read_lines, text_lines

MAX_CELLS = 120_000_000

Title: TypeAlias = str | tuple[str, ...]  # a column's name, or its alternative names

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 50
_CELLS_AT_ONCE = 50_000
_PROTECTED = re.compile(r"""'([=+\-@\t\r].*)|="([^"]*)"|\ufeff"?(.*?)"?""", re.DOTALL)
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average|median|st ?dev):?")
_SUMMARY_WITHIN_ROWS = 5
_FILE_COLUMNS = {"path", "questioned"}


def read_table(given: TableLike, required: Sequence[Title], most_rows: int = MAX_LINES) -> Table:
    """Read delimited text, a workbook, a Kaldi data folder, a frame or a dict of columns.

    In a file, the header is the first line that has the `required` columns.
    """
    source = as_table(given)
    if isinstance(source, Table):
        table = source
    elif is_kaldi_folder(source):
        table = read_kaldi_folder(source)
    elif is_workbook(source):
        table = _read_workbook(source, required, most_rows)
    elif not Path(source).stat().st_size:
        raise InputError(f"{source}: is empty. Give a table with a header and rows.")
    else:
        text, line_count = read_lines(source)
        table = _read_text(source, text, line_count, required, most_rows)
    if lacking := _lacking(required, table.header):
        raise _columns_error(source, lacking, table.header)
    if not table:
        raise InputError(f"{source}: has a header but no rows.")
    if len(table) > most_rows:
        raise InputError(f"{source}: has over {most_rows:,} rows, the limit. Use fewer.")
    if _FILE_COLUMNS.isdisjoint(required):  # among recordings, a row of totals names no file
        _check_no_summary(table)
    return table


def is_table(given: TableLike) -> bool:
    """Return whether `read_table` is the way to read it: for any other folder it is not."""
    if isinstance(given, str | os.PathLike) and Path(given).is_dir():
        return is_kaldi_folder(given)
    return True


def table_files(*tables: TableLike | None) -> list[PathLike]:
    """Return the files that hold these tables, which no output may replace. A frame has none."""
    files: list[PathLike] = []
    for table in tables:
        if isinstance(table, Table):
            files += table.files
        elif isinstance(table, str | os.PathLike):
            files += kaldi_files(table) if is_kaldi_folder(table) else [table]
    return files


def table_inputs(*tables: TableLike | None) -> list[Input]:
    """Return what tells `claim_output` whose result this is: the files, or a frame's cells."""
    inputs: list[Input] = [*table_files(*tables)]
    for table in (as_table(each) for each in tables if each is not None):
        if isinstance(table, Table) and not table.files:
            digest = hashlib.sha256(ascii([table.header, table.columns]).encode()).digest()
            inputs.append(np.frombuffer(digest, np.uint8).astype(float))
    return inputs


def table_name(given: TableLike) -> str:
    """Return a table's name without its folders, as a report prints it."""
    table = as_table(given)
    return Path(table.path if isinstance(table, Table) else table).name


def _read_workbook(path: PathLike, required: Sequence[Title], most_rows: int) -> Table:
    """Read the one sheet that has the required columns."""
    fitting, errors = {}, []
    for name, text in sheets_as_csv(path):
        try:
            _find_header(path, text_lines(text), required)
        except InputError as error:
            errors.append(error)
        else:
            fitting[name] = text
    if len(fitting) > 1:
        raise InputError(
            f"{path}: the sheets {listed([*fitting])} all have the needed columns. Hide or delete "
            "all but one."
        )
    if not fitting:
        raise errors[0] if errors else InputError(f"{path}: has only empty sheets.")
    [text] = fitting.values()
    table = _read_text(path, text, text.count("\n"), required, most_rows)
    return replace(table, row_word="row")


def _read_text(
    path: PathLike, text: str, line_count: int, required: Sequence[Title], most_rows: int
) -> Table:
    skipped, separator = _find_header(path, text_lines(text), required)

    def reader(*, strict: bool) -> Any:
        lines = islice(text_lines(text), skipped, None)
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    records = reader(strict=False)
    try:
        header = [_unescaped(cell) for cell in next(records)]
        if line_count * len(header) > MAX_CELLS:
            raise InputError(f"{path}: has over {MAX_CELLS:,} cells, the limit. Split it.")
        rows = _data_rows(path, records, header, skipped)
        is_plain = not any(sign in text for sign in ("'", '="', "\ufeff"))
        table = table_of(path, header, rows, most_rows, clean=str.strip if is_plain else _unescaped)
        # A quotation mark that is never closed would swallow the rows after it.
        if '"' in text and any("\n" in (s := "".join(c)) or "\r" in s for c in table.columns):
            records = reader(strict=True)
            for row in records:
                # So would a quotation that a transcript opens in one row and closes in another.
                if separator == "\t" and any("\t" in cell and "\n" in cell for cell in row):
                    raise csv.Error("a quoted cell holds other rows")
    except csv.Error as error:
        raise InputError(
            f"{path}, line {skipped + records.line_num}: {error}. Look for a stray quotation mark "
            "there or above."
        ) from error
    return replace(table, separator=separator)


def table_of(
    path: PathLike,
    header: list[str],
    rows: Iterable[tuple[int, list[str]]],
    most_rows: int = MAX_LINES,
    *,
    clean: Callable[[str], str] = str.strip,
) -> Table:
    """From numbered rows as wide as `header`. Equal cells near each other share their memory."""
    width, rows, lines = len(header), iter(rows), array("I")
    table = Table(Path(path), header, [[] for _ in header], lines, files=(Path(path),))
    most_rows = min(most_rows, MAX_CELLS // width)
    while True:
        cells: list[str] = []
        for line, row in islice(rows, _CELLS_AT_ONCE // width + 1):
            lines.append(line)
            cells += row
        if not cells:
            return table
        if len(lines) > most_rows:
            raise InputError(f"{path}: has over {most_rows:,} rows, the limit. Use fewer.")
        cells, shared = list(map(clean, cells)), dict[str, str]()
        cells = list(map(shared.setdefault, cells, cells))
        for at, column in enumerate(table.columns):
            column += cells[at::width]


def _find_header(path: PathLike, text: Iterable[str], required: Sequence[Title]) -> tuple[int, str]:
    """Return the number of lines above the header, and the separator."""
    closest: list[str] = []
    rank, lacking = (-1, 0), _lacking(required, [])
    lines = [line[:100_000] for line in islice(text, _HEADER_WITHIN_LINES)]
    # Spaces come last, or a title such as "Formants of each sample" would pass for the header.
    tried = [(number, mark) for number in range(len(lines)) for mark in _SEPARATORS]
    tried += [(n, " ") for n, line in enumerate(lines) if set(line).isdisjoint(_SEPARATORS)]
    for number, separator in tried:
        cells = next(csv.reader([lines[number]], delimiter=separator, skipinitialspace=True), [])
        missing = _lacking(required, map(_unescaped, cells))
        if not missing:
            return number, separator
        if (found := (len(required) - len(missing), len(cells))) > rank:
            closest, rank, lacking = cells, found, missing
    raise _columns_error(path, lacking, closest)


def _lacking(required: Sequence[Title], header: Iterable[str]) -> list[tuple[str, ...]]:
    """Return the alternative names of each required column that is not in the header."""
    keys = set(map(column_key, header))
    choices = [(title,) if isinstance(title, str) else title for title in required]
    return [names for names in choices if keys.isdisjoint(map(column_key, names))]


def _columns_error(
    table: PathLike | Table, lacking: Sequence[tuple[str, ...]], header: Sequence[str]
) -> InputError:
    return InputError(
        f"{table}: needs {'columns' if lacking[1:] else 'a column'} named "
        f"{' and '.join(map(' or '.join, lacking))}. "
        f"Its header has {listed(header) if header else 'nothing'}."
    )


def _data_rows(
    path: PathLike, records: Any, header: list[str], skipped: int
) -> Iterator[tuple[int, list[str]]]:
    """Without empty rows, comments and repeats of the header, and each as wide as the header."""
    titles, width = [title.lower() for title in header], len(header)
    named, doubtful = width - (header[-1] == ""), set(titles)
    separator = records.dialect.delimiter

    def error(message: str) -> InputError:
        return InputError(f"{path}, line {skipped + records.line_num}: {message}")

    for row in records:
        if len(row) != width or row[0][:1] in "#\ufeff\t\xa0" or row[0].lower() in doubtful:
            cells = [_unescaped(cell).lower() for cell in row]
            is_comment = cells and cells[0].startswith("#") and not any(cells[1:])
            if not any(cells) or cells == titles or is_comment or cells[0][:2] in ("#", "# "):
                continue
            if doubtful.issuperset(cells) and len(set(cells)) > 1:
                raise error("repeats the header in another order. Give all rows one layout.")
            if any(cells[width:]):
                raise error(
                    f"has more cells than the header. Quote any {separator!r}; from R, write "
                    "with row.names=FALSE."
                )
            if separator == " " and sum(map(bool, cells)) < named and len(row) != width:
                raise error("has fewer cells than the header. Write NA for a missing value.")
            row = row[:width] + [""] * (width - len(row))
        yield skipped + records.line_num, row


def _check_no_summary(table: Table) -> None:
    """A spreadsheet's row of totals or means would pass for one more speaker."""
    for row in range(len(table))[-_SUMMARY_WITHIN_ROWS:]:
        column = next((column for column in table.columns if column[row]), table.columns[0])
        word = column[row]
        if _SUMMARY.fullmatch(word.lower()) and column.count(word) == 1:
            raise table.error(row, f"{word!r} looks like a row of totals. Remove or rename it.")


def _unescaped(cell: str) -> str:
    """Less what shields a cell from a spreadsheet, and the byte-order mark of a joined file."""
    cell = cell.strip()
    if cell[:1] in "'=\ufeff" and (found := _PROTECTED.fullmatch(cell)):
        return found[found.lastindex or 0]
    return cell
