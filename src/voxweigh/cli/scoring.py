"""The `score` command, for a table of trials."""

from argparse import ArgumentParser, Namespace

import voxweigh
from voxweigh.cli import options, outputs
from voxweigh.cli.options import Command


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

    result = voxweigh.score(
        args.trials,
        args.output,
        **arguments.basis(args),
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


COMMANDS = {
    "score": Command(
        "the likelihood ratio for each row of a table of trials", _score_arguments, _score
    ),
}
