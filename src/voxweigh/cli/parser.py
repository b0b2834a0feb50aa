"""Reading the command line. The areas import nothing heavy at the top, so --help is instant."""

import argparse
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

import voxweigh
from voxweigh.cli import (
    auditing,
    cases,
    inspecting,
    linking,
    listening,
    measuring,
    models,
    options,
    scoring,
    searching,
    serving,
    validating,
)

_AREAS = (
    cases,
    scoring,
    models,
    inspecting,
    validating,
    measuring,
    searching,
    linking,
    auditing,
    listening,
    serving,
)


class _Help(argparse.HelpFormatter):
    def add_usage(
        self, usage: str | None, actions: Iterable[argparse.Action], *rest: Any, **more: Any
    ) -> None:
        """Only what is required: `compare` has fifty options."""
        if shown := [each for each in actions if each.required or not each.option_strings]:
            shown.append(argparse.Action([], "options", nargs="?"))
        super().add_usage(usage, shown, *rest, **more)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(formatter_class=_Help, **settings)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print(f"voxweigh {voxweigh.__version__}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="voxweigh",
        description="Weigh the evidence that two recordings hold the same speaker. Start with "
        "`voxweigh compare QUESTIONED KNOWN --report case.pdf`, or with `voxweigh serve`.",
        epilog="`voxweigh COMMAND --help` lists a command's options. Exit status: 0 done; "
        "2 bad usage or unreadable input; 3 unsuitable for comparison.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version")
    parser.set_defaults(json=False)
    every = {name: command for area in _AREAS for name, command in area.COMMANDS.items()}
    options.add_commands(parser, "command", every)
    return parser


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = build_parser()
    if not arguments:
        parser.exit(2, parser.format_help())
    args, left = parser.parse_known_args(arguments)
    if left:  # options between the files, or a mistake that the command's own parser should name
        names = [at for at, word in enumerate(arguments) if not word.startswith("-")]
        names = names[: len(args.parser.prog.split()) - 1]
        own = [word for at, word in enumerate(arguments) if at not in names]
        start = argparse.Namespace(command=args.command, json=False)
        args = args.parser.parse_intermixed_args(own, start)
    return args
