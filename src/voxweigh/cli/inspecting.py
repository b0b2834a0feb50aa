"""The `inspect` command."""

import argparse

from voxweigh.cli import options
from voxweigh.cli.options import Command


def _arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", metavar="FILE", nargs="+", help="a recording, or one speaker's in order of time"
    )
    options.report(parser)
    options.selection(parser.add_argument_group("part of each recording"))


def _inspect(args: argparse.Namespace) -> None:
    from voxweigh.cli import arguments, show
    from voxweigh.phonetics.inspection import inspect_series
    from voxweigh.report import descriptions

    series = inspect_series([arguments.source(args, path) for path in args.files])

    def as_text() -> None:
        for number, inspection in enumerate(series.recordings):
            print(end="\n" * bool(number))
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
