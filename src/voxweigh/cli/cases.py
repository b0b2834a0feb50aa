"""The commands of casework: `compare` for one pair, `case` for many, and `reproduce`."""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import voxweigh
from voxweigh.cli import options, outputs
from voxweigh.cli.options import SELECTION, Command, flag
from voxweigh.errors import InputError

if TYPE_CHECKING:
    from voxweigh import CaseResult, Comparison

_NOT_REPRODUCED = 1
_USE_CASE = (
    "`compare` takes only its first file as questioned, and all the others as one known speaker. "
    "For several questioned recordings or speakers, list them in a table for `voxweigh case`."
)


def _shared_arguments(parser: ArgumentParser) -> None:
    options.report(parser, claim=False)  # `_shared_settings` knows whose case it is
    outputs.add(
        parser,
        outputs.ANY,
        "--case-file",
        metavar="F.json",
        help="record the case for `reproduce`",
    )
    parser.add_argument(
        "--export",
        metavar="FOLDER",
        help="a new folder for the audio analysed, the scores and a script that checks them",
    )
    options.method(parser)
    options.screen(parser)
    options.scheduler(parser)
    options.population(parser).add_argument(
        "--case-noise",
        metavar="FOLDER",
        help="take noise from the case's pauses; keep what is made with it only here",
    )
    words = options.examiners_words(parser)
    words.add_argument("--case-id", metavar="TEXT", default="", help="the case's number or name")
    for name, example in (("same", "Mr A"), ("different", "another local man")):
        words.add_argument(
            f"--{name}-proposition",
            metavar="TEXT",
            help=f'such as "the caller is {example}"; printed beside the one that was tested',
        )
    words.add_argument(
        "--verbal-scale", metavar="BANDS", help="such as 2=no,10=weak,100=moderate,strong"
    )


def _shared_settings(args: Namespace, recordings: Sequence[str]) -> dict[str, Any]:
    """Claim the outputs, and return the keyword arguments of `compare` and `compare_case`."""
    from voxweigh.cli import arguments
    from voxweigh.storage import check_new_folder, claim_output

    if args.export:
        check_new_folder(args.export)
    case = arguments.case(args)
    claim = partial(
        claim_output, inputs=recordings, about=[case.identifier], overwrite=args.overwrite
    )
    args.report = [claim(path) for path in args.report]
    if args.case_file:
        args.case_file = claim(args.case_file)
    return {
        "case": case,
        **arguments.basis(args),
        "screen": args.screen,
        **arguments.method(args, offer=True),
    }


def _write_outputs(args: Namespace, result: "Comparison | CaseResult") -> None:
    from voxweigh.cli import arguments, show

    if args.export:  # first, as the other files may be meant for the same folder
        voxweigh.export_case(result, args.export)
        show.written("Audio and scores", args.export)
    if args.case_file:
        voxweigh.save_case(result, args.case_file)
        show.written("Case file", args.case_file)
    arguments.write_reports(args, result)


def _compare_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "questioned", metavar="QUESTIONED", help="the recording whose speaker is in question"
    )
    parser.add_argument(
        "known", metavar="KNOWN", nargs="+", help="one or more recordings of the known speaker"
    )
    parser.add_argument(
        "--all-known",
        action="store_true",
        help="every KNOWN file is the known speaker's, though some are named like QUESTIONED",
    )
    _shared_arguments(parser)
    options.selection(parser.add_argument_group("part of the questioned recording"), "questioned-")
    known = parser.add_argument_group(
        "part of the known recordings", "Give each option once for all, or once for each."
    )
    options.selection(known, "known-", action="append")


def _compare(args: Namespace) -> None:
    from voxweigh.cli import arguments, show, show_cases

    if not args.all_known and (series := _wildcard_series([args.questioned, *args.known])):
        raise InputError(
            f"{series[0]} to {series[-1]} look like {len(series)} questioned recordings from one "
            f"wildcard. {_USE_CASE} If all but the first are the known speaker's, add --all-known."
        )
    sources = arguments.source(args, args.questioned, "questioned_"), _known_sources(args)
    settings = _shared_settings(args, [args.questioned, *args.known])
    try:
        result = voxweigh.compare(*sources, **settings)
    except voxweigh.RefusedError as error:
        result = error.comparison
    if args.json or not result.refused:
        show.result(args, result.to_dict(), lambda: show_cases.comparison(result))
    _write_outputs(args, result)
    if result.refused:
        raise voxweigh.UnsuitableError(" ".join([result.refused, *_advice(result)]))


def _advice(refused: "Comparison") -> list[str]:
    """Return the remedies that the command line has for a refusal."""
    if refused.questioned.turns:
        return ["Use --questioned-times or --questioned-voice."]
    if any(each.turns for each in refused.known):
        return ["Use --known-times or --known-voice."]
    cause = next(each for each in refused.findings if each.refuses)
    if "overruled" not in cause.parameters:
        return []
    side = "questioned" if cause in refused.questioned.findings else "known"
    advice = [f"The option for that is --{side}-overrule {cause.code}."]
    if cause.code == "two_known_voices":
        advice.append(_USE_CASE)
    return advice


def _wildcard_series(paths: Sequence[str]) -> Sequence[str]:
    """Return the leading paths if they are just what a wildcard gives, and others follow them.

    That is all of a folder's files whose names differ only in their digits, as from ``q?.wav``,
    or all of its files of one type, as from ``calls/*.wav``.
    """
    first = Path(paths[0])
    if len(paths) < 3 or not first.is_file():
        return ()
    patterns = [(r"\d+".join(map(re.escape, re.split(r"\d+", first.name))), 2)]
    if Path(paths[-1]).parent != first.parent:
        patterns.append((".*" + re.escape(first.suffix), 3))
    for pattern, fewest in patterns:
        matches = {each for each in first.parent.glob("*") if re.fullmatch(pattern, each.name)}
        series = list(takewhile(lambda path: Path(path) in matches, paths))  # noqa: B023
        if fewest <= len(series) < len(paths) and set(map(Path, series)) == matches:
            return series
    return ()


def _known_sources(args: Namespace) -> list["voxweigh.Source"]:
    settings: list[dict[str, Any]] = [{} for _ in args.known]
    for name in SELECTION:
        values = getattr(args, f"known_{name}") or [None]
        if len(values) not in (1, len(args.known)):
            raise InputError(
                f"Give {flag(f'known_{name}')} once, or once for each of the "
                f"{len(args.known)} known files."
            )
        for number, each in enumerate(settings):
            value = values[number % len(values)]
            each[name] = None if value == "" else value
    return [voxweigh.Source(path, **each) for path, each in zip(args.known, settings, strict=True)]


def _case_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "table",
        metavar="TABLE",
        help="a row for each recording: path, role (questioned or known), speaker for the known, "
        "and any of the selection columns, pool and alternative_to",
    )
    _shared_arguments(parser)


def _case(args: Namespace) -> None:
    from voxweigh.casework.case_table import read_case
    from voxweigh.cli import show, show_cases

    rows, _ = read_case(args.table)
    recordings = [row.source.name for row in rows]
    result = voxweigh.compare_case(args.table, **_shared_settings(args, recordings))
    show.result(args, result.to_dict(), lambda: show_cases.case(result))
    _write_outputs(args, result)
    if not result.weighed:
        raise voxweigh.UnsuitableError(
            f"Every comparison was refused. The first: {result.comparisons[0].refused}"
        )


def _reproduce_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("case_file", metavar="CASEFILE", help="made by --case-file")
    parser.add_argument("--tolerance", type=float, default=0.01, help="in log10 LR; default: 0.01")
    options.report(parser)


def _reproduce(args: Namespace) -> int:
    from voxweigh.cli import arguments, show, show_cases

    result = voxweigh.reproduce(args.case_file, tolerance=args.tolerance)
    show.result(args, result.to_dict(), lambda: show_cases.reproduction(result))
    arguments.write_reports(args, result.comparison)
    return 0 if result.reproduced else _NOT_REPRODUCED


COMMANDS = {
    "compare": Command(
        "the likelihood ratio for a questioned recording and a known speaker",
        _compare_arguments,
        _compare,
    ),
    "case": Command(
        "a whole case: several questioned recordings against several known speakers",
        _case_arguments,
        _case,
    ),
    "reproduce": Command(
        "run a case file again, and name whatever differs", _reproduce_arguments, _reproduce
    ),
}
