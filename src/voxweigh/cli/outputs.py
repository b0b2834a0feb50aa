"""Where commands write. A mistyped name must not cost a manifest, a recording or a day in Praat."""

import mmap
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from voxweigh.errors import InputError

# Each ending that a name may have ("" for any), and what shows that an earlier run of the command
# wrote a file. None where nothing can show that.
Kind: TypeAlias = Mapping[str, bytes | None]

REPORT: Kind = {
    ".html": rb'<meta name="generator" content="voxweigh">',
    ".pdf": rb"<pdf:Keywords>voxweigh</pdf:Keywords>",
}
TEXTGRID: Kind = {".TextGrid": None}  # it may have been corrected since

_WORKBOOKS = (".xls", ".xlsx", ".ods")


def table(start: str) -> Kind:
    """A table that begins with these whole lines. With a column added, it is the user's own."""
    return {"": rf"\A{start}\r\n".encode()}


def stored(name: str) -> Kind:
    """The mark must stand at the start, since a gallery holds a profile further in."""
    return {"": rf'(?s)\A.{{,50}}"format": "voxweigh {name}"'.encode()}


def add(parser: ArgumentParser, kind: Kind, *flags: str, **settings: Any) -> None:
    """Add an option, by default -o, whose file is checked before the command runs."""
    action = parser.add_argument(*flags or ("-o", "--output"), **settings)
    if not (earlier := parser.get_default("outputs") or {}):
        add_overwrite(parser)
    parser.set_defaults(outputs=earlier | {action.dest: kind})


def add_overwrite(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite", action="store_true", help="replace even a file that is no earlier result"
    )


def check_all(args: Namespace) -> None:
    kinds = getattr(args, "outputs", {})
    inputs = [word for name in vars(args).keys() - kinds for word in _words(getattr(args, name))]
    for name, kind in kinds.items():
        for path in _words(getattr(args, name)):
            check(path, kind, inputs, overwrite=args.overwrite)


def check(name: str, kind: Kind, inputs: list[str], *, overwrite: bool) -> None:
    from voxweigh.storage import check_output, open_input

    check_output(path := Path(name), inputs)
    marks = [mark for end, mark in kind.items() if end.lower() in ("", path.suffix.lower())]
    if not marks:
        raise InputError(f"{name}: its name must end in {' or '.join(kind)}.")
    if path.suffix.lower() in _WORKBOOKS:
        raise InputError(f"{name}: no workbook is written. Name a .csv file for a table.")
    if overwrite or not path.exists() or not path.stat().st_size:
        return
    with open_input(path) as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if not (marks[0] and re.search(marks[0], content)):
            raise InputError(
                f"{name}: exists, and may hold other work. Name another file, or add --overwrite."
            )


def _words(value: object) -> Iterator[str]:
    return (
        each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)
    )
