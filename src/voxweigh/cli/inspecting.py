"""The `inspect` command."""

import argparse
import re

from voxweigh.cli import options
from voxweigh.cli.options import Command


def _arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", metavar="FILE", nargs="+", help="a recording, or one speaker's in order of time"
    )
    options.report(parser)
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
    from voxweigh.report import descriptions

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
    arguments.write_reports(args, series)


COMMANDS = {
    "inspect": Command(
        "a recording's format, conditions, F0, formants and spectral pattern", _arguments, _inspect
    )
}
