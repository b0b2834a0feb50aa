"""Comparing recordings, one case or a table of them."""

from argparse import ArgumentParser, Namespace
from typing import Any

import voxweigh
from voxweigh.cli import options, outputs
from voxweigh.cli.options import SELECTION, Command, flag
from voxweigh.errors import InputError

_NOT_REPRODUCED = 1


def _compare_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "questioned", metavar="QUESTIONED", help="the recording whose speaker is in question"
    )
    parser.add_argument(
        "known", metavar="KNOWN", nargs="+", help="one or more recordings of the known speaker"
    )
    options.report(parser)
    outputs.add(
        parser,
        outputs.ANY,
        "--case-file",
        claim=True,
        metavar="F.json",
        help="record the case for `reproduce`",
    )
    parser.add_argument(
        "--export",
        metavar="FOLDER",
        help="a new folder for the audio analysed and the validation scores",
    )
    options.method(parser)
    options.screen(parser)
    options.scheduler(parser)
    options.population(parser).add_argument(
        "--case-noise",
        metavar="FOLDER",
        help="take noise from the case's pauses; keep what is made with it only here",
    )
    words = parser.add_argument_group("the examiner's words")
    words.add_argument("--case-id", metavar="TEXT", default="", help="the case's number or name")
    words.add_argument("--examiner", metavar="NAME", default="", help="who signs the report")
    words.add_argument("--same-proposition", metavar="CLAUSE", help='such as "the caller is Mr A"')
    words.add_argument(
        "--different-proposition",
        metavar="CLAUSE",
        help='such as "the caller is another local man"',
    )
    words.add_argument(
        "--verbal-scale", metavar="BANDS", help="such as 2=no,10=weak,100=moderate,strong"
    )
    options.selection(parser.add_argument_group("part of the questioned recording"), "questioned-")
    known = parser.add_argument_group(
        "part of the known recordings", "Give each option once for all, or once for each."
    )
    options.selection(known, "known-", action="append")


def _compare(args: Namespace) -> None:
    from voxweigh.casework.verbal_scale import parse_scale
    from voxweigh.cli import arguments, show
    from voxweigh.storage import check_new_folder

    if args.export:
        check_new_folder(args.export)
    words = arguments.stated(
        args,
        "examiner",
        identifier="case_id",
        same="same_proposition",
        different="different_proposition",
    )
    if args.verbal_scale:
        words["scale"] = parse_scale(args.verbal_scale)
    sources = arguments.source(args, args.questioned, "questioned_"), _known_sources(args)
    population, refused = arguments.population(args, args.population), None
    try:
        result = voxweigh.compare(
            *sources,
            population=population,
            screen=args.screen,
            case=voxweigh.Case(**words),
            **arguments.method(args, offer=True),
        )
    except voxweigh.RefusedError as error:
        result, refused = error.comparison, error
    if args.json or not refused:
        show.result(args, result.to_dict(), lambda: show.comparison(result))
    if args.export:  # first, as the other files may be meant for the same folder
        voxweigh.export_case(result, args.export)
        show.written("Audio and scores", args.export)
    if args.case_file:
        voxweigh.save_case(result, args.case_file)
        show.written("Case file", args.case_file)
    arguments.write_reports(args, result)
    if refused and (result.questioned.turns or any(each.turns for each in result.known)):
        side = "questioned" if result.questioned.turns else "known"
        raise voxweigh.UnsuitableError(f"{refused} Use --{side}-times or --{side}-voice.")
    if refused:
        raise refused


def _score_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "trials", metavar="TRIALS", help="a table with the columns questioned and known"
    )
    outputs.add(
        parser,
        outputs.ANY,
        metavar="OUT.csv",
        required=True,
        help="the table with log10_lr, refused and notes",
    )
    options.exact(parser)
    options.method(parser)
    options.embeddings(parser)
    options.scheduler(parser)
    options.resume(parser)
    options.population(parser)


def _score(args: Namespace) -> None:
    from voxweigh.cli import arguments, show

    population = arguments.population(args, args.population)
    result = voxweigh.score(
        args.trials,
        args.output,
        population=population,
        exact=args.exact,
        resume=args.resume,
        overwrite=args.overwrite,
        **arguments.method(args),
    )
    reasons = list(filter(None, result.refused))
    summary = {
        "trials": len(result.refused),
        "refused": len(reasons),
        "profile": result.profile,
        "output": args.output,
    }
    show.result(
        args,
        summary,
        lambda: show.facts((key.capitalize(), value) for key, value in summary.items()),
    )
    if reasons:
        show.note(f"The first refusal: {reasons[0]}")
    flagged: dict[str, dict[int, str]] = {}
    for row, findings in enumerate(result.notes, 1):
        for finding in findings:
            flagged.setdefault(finding.code, {})[row] = finding.message
    for rows in flagged.values():
        show.note(f"{len(rows):,} trial(s) have a note like row {min(rows)}'s: {rows[min(rows)]}")


def _reproduce_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("case_file", metavar="CASEFILE", help="from `compare --case-file`")
    parser.add_argument("--tolerance", type=float, default=0.01, help="in log10 LR; default: 0.01")
    options.report(parser)


def _reproduce(args: Namespace) -> int:
    from voxweigh.cli import arguments, show

    result = voxweigh.reproduce(args.case_file, tolerance=args.tolerance)
    show.result(args, result.to_dict(), lambda: show.reproduction(result))
    arguments.write_reports(args, result.comparison)
    return 0 if result.reproduced else _NOT_REPRODUCED


def _known_sources(args: Namespace) -> list[Any]:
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


COMMANDS = {
    "compare": Command(
        "the likelihood ratio for a questioned recording and a known speaker",
        _compare_arguments,
        _compare,
    ),
    "score": Command(
        "the likelihood ratio for each row of a table of trials", _score_arguments, _score
    ),
    "reproduce": Command(
        "run a case file again, and name whatever differs", _reproduce_arguments, _reproduce
    ),
}
