"""The `inspect` command."""

import argparse

import voxweigh
from voxweigh.cli import options
from voxweigh.cli.options import Command


def _arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    options.selection(parser.add_argument_group("part of the recording"), "")


def _inspect(args: argparse.Namespace) -> None:
    from voxweigh.cli import given, show

    exhibit = voxweigh.inspect(given.source(args, args.file, ""))
    show.result(args, exhibit.to_dict(), lambda: show.exhibit(exhibit))


COMMANDS = {"inspect": Command("a recording's format, speech and conditions", _arguments, _inspect)}
