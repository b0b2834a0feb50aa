"""The `inspect` command."""

import argparse
import re

import voxweigh
from voxweigh.cli import options, outputs
from voxweigh.cli.options import Command
from voxweigh.errors import InputError


def _arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", metavar="FILE", nargs="*", help="a recording, or one speaker's in order of time"
    )
    options.report(parser)
    outputs.add(
        parser,
        outputs.ANY,
        "--tokens",
        metavar="OUT.csv",
        help="write each vowel's F0 and formants, as a table for `mvkd`",
    )
    parser.add_argument(
        "--manifest",
        metavar="TABLE",
        help="in place of files: only write the tokens of its speakers, as a background for `mvkd`",
    )
    options.where(parser, "filter the manifest, as in sex=m")
    parser.add_argument(
        "--pitch-range",
        type=_hertz_range,
        metavar="FLOOR-CEILING",
        help="in Hz, such as 75-300; default: found from the speaker",
    )
    parser.add_argument(
        "--formant-ceiling",
        type=float,
        metavar="HZ",
        help="default: 5250, or 3800 for telephone speech",
    )
    options.selection(parser.add_argument_group("part of each recording"))


def _hertz_range(text: str) -> tuple[float, float]:
    try:
        floor, ceiling = map(float, re.split("[-–,]", text))
    except ValueError:
        raise argparse.ArgumentTypeError("write a floor and a ceiling, such as 75-300") from None
    return floor, ceiling


def _inspect(args: argparse.Namespace) -> None:
    from voxweigh.cli import arguments, show
    from voxweigh.phonetics.inspection import inspect_series
    from voxweigh.phonetics.token_tables import tokens_of
    from voxweigh.report import descriptions
    from voxweigh.storage import claim_output

    if args.manifest or not args.files:
        _measure_manifest(args)
        return
    if args.where:
        raise InputError("--where needs --manifest.")
    if args.tokens:
        args.tokens = claim_output(args.tokens, args.files, overwrite=args.overwrite)
    series = inspect_series(
        [arguments.source(args, path) for path in args.files],
        pitch_range=args.pitch_range,
        formant_ceiling=args.formant_ceiling,
    )

    def as_text() -> None:
        for number, inspection in enumerate(series.recordings):
            if number:
                print()
            show.facts(
                descriptions.recording_rows(inspection) + descriptions.change_rows(series, number)
            )

    data = series.to_list() if len(args.files) > 1 else series.recordings[0].to_dict()
    show.result(args, data, as_text)
    if args.tokens:
        _write_tokens(tokens_of(series.recordings), args.tokens)
    arguments.write_reports(args, series)


def _measure_manifest(args: argparse.Namespace) -> None:
    from voxweigh.cli import arguments, show

    if args.files or args.report or not (args.manifest and args.tokens):
        raise InputError("Name recordings to inspect, or else only --manifest and --tokens.")
    if selection := arguments.stated(args, *options.SELECTION):
        raise InputError(f"With --manifest, give {min(selection)} as one of its columns.")
    tokens = voxweigh.measure_tokens(
        args.manifest,
        args.tokens,
        where=args.where,
        pitch_range=args.pitch_range,
        formant_ceiling=args.formant_ceiling,
        overwrite=args.overwrite,
    )
    summary = {"tokens": len(tokens.rows), "output": args.tokens, "notes": tokens.notes}
    rows = [("Tokens", f"{len(tokens.rows):,}"), ("Output", args.tokens)]
    show.result(args, summary, lambda: show.facts(rows + [("Note", each) for each in tokens.notes]))


def _write_tokens(tokens: "voxweigh.Tokens", path: str) -> None:
    from voxweigh.cli import show

    tokens.write(path)
    for note in tokens.notes:
        show.note(note)
    show.written("Tokens", path)


COMMANDS = {
    "inspect": Command(
        "a recording's format, conditions, F0, formants and spectral pattern", _arguments, _inspect
    )
}
