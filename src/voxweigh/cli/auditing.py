"""Audits, the spoof screen and imitation."""

import argparse

from voxweigh.cli import options, outputs
from voxweigh.cli.options import Command


def _spoof_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help="recordings, or folders of them")
    options.screen(parser)
    options.selection(
        parser.add_argument_group("part of each recording"), without=options.SPOKEN_CONTENT
    )


def _spoof(args: argparse.Namespace) -> None:
    from voxweigh.casework.spoof import spoof
    from voxweigh.cli import arguments, show
    from voxweigh.screening.synthetic import NO_FLAG

    found = spoof(list(arguments.sources(args)), screen=args.screen)

    def as_text() -> None:
        for each in found:
            show.facts([(f"{each.path}:", each.verdict)])
        print()
        show.facts([("Caution", NO_FLAG), ("Screen", found[0].tested_on)])

    show.result(args, [each.to_dict() for each in found], as_text)
    for each in found:
        if each.error:
            show.error(each.error)


def _training_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("manifest", metavar="MANIFEST", help="a table with path, speaker and label")
    outputs.add(
        parser,
        outputs.ANY,
        metavar="F",
        required=True,
        help="the screen to write",
    )


def _train(args: argparse.Namespace) -> None:
    from voxweigh.cli import show
    from voxweigh.screening.screen_training import train_screen

    screen = train_screen(args.manifest, args.output, overwrite=args.overwrite)
    facts = {"output": args.output, "tested_on": screen.tested_on}
    rows = [("Output", args.output), ("Screen", screen.tested_on)]
    show.result(args, facts, lambda: show.facts(rows))


def _audit_arguments(parser: argparse.ArgumentParser) -> None:
    options.manifest(parser)
    parser.add_argument(
        "--attacks",
        metavar="a,b",
        help="of conversion, parametric and unit-selection (default: all), or none",
    )
    parser.add_argument(
        "--recordings", metavar="TABLE", help="your own attacks: path, speaker, attack, source"
    )
    parser.add_argument(
        "--source", metavar="FILE", action="append", default=[], help="one source for all attacks"
    )
    parser.add_argument(
        "--insider", action="store_true", help="build the attacks from the enrolment itself"
    )
    options.where(parser, "filter the manifest, as in sex=m")
    parser.add_argument(
        "--threshold",
        metavar="LOG10_LR",
        type=float,
        default=0.0,
        help="accept above it; default: 0",
    )
    parser.add_argument(
        "--keep", metavar="FOLDER", help="store the attacks there, tagged as synthetic"
    )
    options.method(parser)
    options.exact(parser)
    options.report(parser)


def _audit(args: argparse.Namespace) -> None:
    from voxweigh.audit.vulnerability import audit_systems
    from voxweigh.cli import arguments, show
    from voxweigh.report import audit_tables

    names = ("attacks", "recordings", "source", "insider", "where", "keep", "exact")
    settings = arguments.stated(args, *names) | arguments.method(args)
    result = audit_systems(args.manifest, threshold_log10_lr=args.threshold, **settings)

    def as_text() -> None:
        show.facts(audit_tables.audit_facts(result).rows)
        for system, table in audit_tables.outcome_tables(result).items():
            print(f"\nSystem {system}", end="")
            show.table([table.header, *table.rows])
        print()
        show.facts(("Note", note) for note in (audit_tables.OUTCOME_KEY, *result.notes))

    show.result(args, result.to_dict(), as_text)
    arguments.write_reports(args, result)


def _imitation_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "manifest", metavar="MANIFEST", help="path and stage: target, natural, or any other name"
    )
    parser.add_argument(
        "--vowels-out", metavar="F.csv", help="write the measured formants, to be corrected"
    )
    parser.add_argument("--vowels", metavar="F.csv", help="use these corrected formants")
    parser.add_argument(
        "--gallery", metavar="G", help="rank its voices: the closest and the median target"
    )
    options.method(parser)
    options.report(parser)


def _imitation(args: argparse.Namespace) -> None:
    from voxweigh.audit.imitation import imitation
    from voxweigh.cli import arguments, show
    from voxweigh.report import audit_tables

    files = arguments.stated(args, "vowels", "vowels_out", "gallery", "overwrite")
    result = imitation(args.manifest, **files, **arguments.method(args))

    def as_text() -> None:
        notes = list(result.notes)
        if result.stages:
            notes.insert(0, audit_tables.STAGE_KEY)
            for table in (audit_tables.stage_table(result), audit_tables.correlation_table(result)):
                show.table([table.header, *table.rows])
            print()
        rows: list[tuple[str, str]] = []
        if result.gallery:
            rows += audit_tables.ranking_facts(result.gallery).rows
        show.facts(rows + [("Note", note) for note in notes])

    show.result(args, result.to_dict(), as_text)
    arguments.write_reports(args, result)


COMMANDS = {
    "spoof": Command("screen for converted and synthetic speech", _spoof_arguments, _spoof),
    "train-spoof": Command("train that screen on your own data", _training_arguments, _train),
    "audit": Command("how easily attacks fool each system", _audit_arguments, _audit),
    "imitation": Command("what an imitator changed", _imitation_arguments, _imitation),
}
