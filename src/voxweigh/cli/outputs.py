"""Where commands write. A mistyped name must not cost a manifest, a recording or a day in Praat."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from voxweigh.errors import InputError

ANY: Sequence[str] = ()
REPORT = (".html", ".pdf")

_SUBJECT_OPTIONS = ("apply", "pairs")  # their files, like the operands, say whose result it is
_WORKBOOKS = (".xls", ".xlsx", ".ods")


class _Option(NamedTuple):
    endings: Sequence[str]
    claim: bool


def add(
    parser: ArgumentParser,
    endings: Sequence[str],
    *flags: str,
    claim: bool = False,
    **settings: Any,
) -> None:
    """Add an option, by default -o, whose file is checked before the command runs.

    A library function that takes an `output` claims it before its work. Use `claim` for a file that
    is written from the result afterwards: the option's value is then a claimed `Output`.
    """
    action = parser.add_argument(*flags or ("-o", "--output"), **settings)
    earlier = parser.get_default("outputs") or {}
    if not earlier:
        add_overwrite(parser)
    parser.set_defaults(outputs=earlier | {action.dest: _Option(endings, claim)})


def add_overwrite(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="replace even a file that is not an unaltered result of the same inputs",
    )


def check_all(args: Namespace) -> None:
    """Check each output's name, and claim those that are written after the work."""
    from voxweigh.storage import claim_output

    options: dict[str, _Option] = getattr(args, "outputs", {})
    if not options:
        return
    others = [word for name in vars(args) if name not in options for word in _words(args, name)]
    operands = [each.dest for each in args.parser._actions if not each.option_strings]
    inputs = [word for name in (*operands, *_SUBJECT_OPTIONS) for word in _words(args, name)]
    about = [*_words(args, "case_id"), *_words(args, "where")]
    for name, option in options.items():
        paths = _words(args, name)
        for path in paths:
            check(path, option.endings, others, overwrite=args.overwrite)
        if option.claim and paths:
            claimed = [
                claim_output(path, inputs, about=about, overwrite=args.overwrite) for path in paths
            ]
            setattr(args, name, claimed if isinstance(getattr(args, name), list) else claimed[0])


def check(path: str, endings: Sequence[str], inputs: list[str], *, overwrite: bool) -> None:
    """Refuse what can be refused before any input is read."""
    from voxweigh.storage import check_output, check_replaceable

    check_output(path, inputs)
    suffix = Path(path).suffix.lower()
    if endings and suffix not in map(str.lower, endings):
        raise InputError(f"{path}: its name must end in {' or '.join(endings)}.")
    if suffix in _WORKBOOKS:
        raise InputError(f"{path}: no workbook is written. Name a .csv file for a table.")
    if not overwrite:
        check_replaceable(path)


def _words(args: Namespace, name: str) -> list[str]:
    value = getattr(args, name, None)
    values = value if isinstance(value, list) else [value]
    return [each for each in values if isinstance(each, str)]
