"""Results as text for a terminal. Results go to standard output, and notes to standard error."""

from __future__ import annotations

import json
import os
import sys
import textwrap
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import voxweigh
from voxweigh.errors import ChoiceError, InputError, VoxweighError
from voxweigh.report import phrases
from voxweigh.report.document import printable
from voxweigh.storage import PathLike, atomic_write

if TYPE_CHECKING:
    from voxweigh.population.validated import Validated
    from voxweigh.profiles.validation import Validation
    from voxweigh.scores.evaluate import Evaluation

_WIDTH = 96


def result(args: Namespace, data: object, as_text: Callable[[], None]) -> None:
    with _even_if_closed(sys.stdout):
        if args.json:
            print(json.dumps(data, indent=2, allow_nan=False))
        else:
            as_text()


def note(text: str) -> None:
    with _even_if_closed(sys.stderr):
        _write(printable(text), sys.stderr)


def written(what: str, path: PathLike) -> None:
    note(f"{what} written to {path}")


def paragraph(text: str) -> None:
    _wrapped(text)


def facts(rows: Iterable[tuple[str, object]]) -> None:
    rows = list(rows)
    indent = max(len(label) for label, _ in rows) + 2
    for label, value in rows:
        _wrapped(str(value), printable(label).ljust(indent), " " * indent)


def table(rows: Sequence[Sequence[str]]) -> None:
    """Aligned columns, after an empty line."""
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    print()
    for row in rows:
        _write(printable("  ".join(map(str.ljust, row, widths)).rstrip()), sys.stdout)


def error(found: VoxweighError) -> None:
    note(found.spelled(_option) if isinstance(found, ChoiceError) else str(found))


def _option(side: str, name: str, value: object) -> str:
    return f"--{side}-{name} {value}" if side else f"--{name} {value}"


def performance(found: Evaluation) -> None:
    facts(phrases.performance_rows(found) + phrases.refused_rows(found, "counted as LR 1"))


def validated(found: Validated) -> None:
    rows = phrases.basis_rows(found) + phrases.performance_rows(found.overall)
    facts(rows + [("Note", text) for text in found.notes])
    for column, groups in found.breakdown.items():
        lines = [[value, *phrases.breakdown_row(each)] for value, each in groups.items()]
        table([[column, *phrases.BREAKDOWN_HEADER], *lines])
    if found.acceptance:
        header = ["Criterion", "Required", "Measured", "Result"]
        table([header, *map(phrases.criterion_row, found.acceptance)])
    if found.identification:
        table(
            [phrases.IDENTIFICATION_HEADER, *map(phrases.identification_row, found.identification)]
        )


def trained(profile: voxweigh.Profile, validation: Validation) -> None:
    rows = [
        ("Profile", str(profile.path)),
        ("Population", profile.population),
        ("Conditions", validation.conditions),
    ]
    notes = [("Note", text) for text in (profile.record.notes if profile.record else ())]
    facts(rows + phrases.performance_rows(validation) + notes)


def offer_download(url: str, declined: Path) -> None:
    """Ask once. Only a yes reaches the network."""
    note(f"The neural profile is far more accurate. Its weights (28 MB, Apache-2.0) are at {url}")
    print("Download them now? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() in ("y", "yes"):
        try:
            voxweigh.download_model()
        except InputError as error:
            note(str(error))
    else:
        with suppress(InputError), atomic_write(declined):
            pass


def _wrapped(text: str, first: str = "", rest: str = "") -> None:
    options = {
        "initial_indent": first,
        "subsequent_indent": rest,
        "break_long_words": False,
        "break_on_hyphens": False,
    }
    _write(textwrap.fill(printable(text), _WIDTH, **options), sys.stdout)  # type: ignore[arg-type]


@contextmanager
def _even_if_closed(stream: TextIO) -> Iterator[None]:
    """A reader such as `head` may leave early. The command must still write its files."""
    try:
        yield
        stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _write(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream)
