"""Reading text files in the encodings that users save them in, within limits."""

import io
import logging
import re
from collections.abc import Iterator
from itertools import chain

from voxweigh.errors import InputError
from voxweigh.storage import PathLike, read_bytes

MAX_TEXT_BYTES, MAX_LINES = 1_000_000_000, 20_000_000
_PIECE, _LONGEST_LINE = 2**16, 1_000_000
_LINE_END = re.compile(r"\r\n?|\n")

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # `read_text` says it better


def read_text(path: PathLike, *, most_bytes: int = MAX_TEXT_BYTES) -> str:
    """Return the text of a file in UTF-8, UTF-16 or Windows-1252."""
    from bs4 import UnicodeDammit

    decoded = UnicodeDammit(read_bytes(path, most_bytes), user_encodings=["utf-8", "cp1252"])
    text, encoding = decoded.unicode_markup, decoded.original_encoding or "utf-8"
    is_guess = decoded.contains_replacement_characters or not encoding.startswith(("utf", "cp1252"))
    if text is None or "\0" in text or is_guess:
        raise InputError(
            f"{path}: is not plain text. Save a workbook as CSV, and anything else as UTF-8 text."
        )
    return text


def read_lines(path: PathLike) -> tuple[str, int]:
    """Return the text of a file that is to be split into lines, and how many there are."""
    text = read_text(path)
    count = max(text.count("\n"), text.count("\r"))
    if count > MAX_LINES:
        raise InputError(f"{path}: has over {MAX_LINES:,} lines, the limit. Split it.")
    for start in range(0, len(text) - _LONGEST_LINE, _LONGEST_LINE):
        if not _LINE_END.search(text, start, start + _LONGEST_LINE):
            raise InputError(f"{path}: has a line of over {_LONGEST_LINE:,} characters. Check it.")
    return text, count


def text_lines(text: str) -> Iterator[str]:
    """Yield each line with its ending. One `StringIO` would take four bytes a character."""

    def pieces() -> Iterator[io.StringIO]:
        start = 0
        while start < len(text):
            line_end = _LINE_END.search(text, start + _PIECE)
            end = line_end.end() if line_end else len(text)
            yield io.StringIO(text[start:end], newline="")
            start = end

    return chain.from_iterable(pieces())
