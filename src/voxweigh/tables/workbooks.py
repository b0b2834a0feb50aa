"""Reading Excel and OpenDocument workbooks."""

import csv
import io
from collections.abc import Iterator
from typing import Any

from voxweigh.errors import InputError
from voxweigh.storage import PathLike, open_input

MAX_WORKBOOK_BYTES = 100_000_000

_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip (.xlsx, .ods); a compound file (.xls)
_LARGEST_EXACT = 1e15  # a spreadsheet keeps 15 digits


def is_workbook(path: PathLike) -> bool:
    """Return whether a file begins as a workbook does, whatever its name."""
    with open_input(path) as file:
        return file.read(4) in _SIGNATURES


def sheets_as_csv(path: PathLike) -> Iterator[tuple[str, str]]:
    """Yield the name of each visible sheet that is not empty, and its cells as CSV.

    Each row of the sheet is one line. A formula gives the value that was last saved with it.
    """
    import python_calamine as calamine

    with open_input(path) as file:
        content = file.read(MAX_WORKBOOK_BYTES + 1)
    if len(content) > MAX_WORKBOOK_BYTES:
        raise InputError(
            f"{path}: is over a workbook's limit of {MAX_WORKBOOK_BYTES // 10**6} MB. "
            "Save it as CSV."
        )
    try:
        workbook = calamine.load_workbook(io.BytesIO(content))
        for about in workbook.sheets_metadata:
            is_worksheet = about.typ == calamine.SheetTypeEnum.WorkSheet
            if is_worksheet and about.visible == calamine.SheetVisibleEnum.Visible:
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                if rows := sheet.to_python(skip_empty_area=False, preserve_errors=True):
                    text = io.StringIO()
                    csv.writer(text).writerows(map(_text, row) for row in rows)
                    yield about.name, text.getvalue()
    except calamine.CalamineError as error:
        raise InputError(
            f"{path}: cannot be read as a workbook ({error}). Save the workbook as CSV."
        ) from error


def _text(cell: Any) -> str:
    """Return a cell as the spreadsheet shows it: a whole number has no decimals."""
    if isinstance(cell, float) and cell.is_integer():
        return f"{cell:.0f}" if abs(cell) < _LARGEST_EXACT else f"{cell:.14E}"
    shown = getattr(cell, "value", cell)  # an error has one, such as #DIV/0!
    return " ".join(str(shown).splitlines())
