"""Every command's arguments. Imports nothing heavy, so that --help is instant."""

import argparse
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

from voxweigh.cli import auditing, inspecting, listening, measuring, options, outputs, searching
from voxweigh.cli.options import Command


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
        from importlib.metadata import version

        print(f"voxweigh {version('voxweigh')}")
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
    every = {name: Command(*parts, _casework) for name, parts in _COMMANDS.items()}
    for area in (inspecting, measuring, searching, auditing, listening):
        every |= area.COMMANDS
    options.add_commands(parser, "command", every)
    return parser


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = build_parser()
    if not arguments:
        parser.exit(2, parser.format_help())
    args, left = parser.parse_known_args(arguments)
    if left:  # options between the files, or a mistake that the command's own parser should name
        start = argparse.Namespace(command=args.command, json=False)
        args = args.parser.parse_intermixed_args(
            arguments[len(args.parser.prog.split()) - 1 :], start
        )
    return args


def _casework(args: argparse.Namespace) -> int | None:
    from voxweigh.cli import commands
    from voxweigh.parallel import cluster

    with cluster(getattr(args, "scheduler", None)):
        status: int | None = getattr(commands, args.command)(args)
    return status


def _compare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "questioned", metavar="QUESTIONED", help="the recording whose speaker is in question"
    )
    parser.add_argument(
        "known", metavar="KNOWN", nargs="+", help="one or more recordings of the known speaker"
    )
    options.report(parser)
    outputs.add(
        parser,
        outputs.stored("case", ".json"),
        "--case-file",
        metavar="F.json",
        help="record the case for `reproduce`",
    )
    parser.add_argument(
        "--export",
        metavar="FOLDER",
        help="a new folder for the audio analysed and the validation scores",
    )
    options.method(parser)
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


def _score(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "trials", metavar="TRIALS", help="a table with the columns questioned and known"
    )
    outputs.add(
        parser,
        outputs.table("log10_lr.*refused"),
        metavar="OUT.csv",
        required=True,
        help="the table with log10_lr and refused",
    )
    options.exact(parser)
    options.method(parser)
    options.scheduler(parser)
    options.resume(parser)
    options.population(parser)


def _evaluate(parser: argparse.ArgumentParser) -> None:
    _scores(parser)
    parser.add_argument("--score", metavar="COL", default="log10_lr", help="default: log10_lr")
    parser.add_argument(
        "--base", choices=("10", "e"), default="10", help="of the scores' logarithm; default: 10"
    )
    parser.add_argument(
        "--prior", type=float, default=0.01, help="of the detection cost; default: 0.01"
    )


def _calibrate(parser: argparse.ArgumentParser) -> None:
    _scores(parser)
    parser.add_argument(
        "--score",
        metavar="COL",
        nargs="+",
        action="extend",
        help="one column to calibrate, or several to fuse; default: score",
    )
    outputs.add(
        parser,
        outputs.table(r"log10_lr\r?\n"),
        metavar="OUT.csv",
        help="the table with a calibrated log10_lr",
    )
    parser.add_argument(
        "--speakers", metavar="COL", nargs=2, help="each trial's two speakers, to cross-validate"
    )
    parser.add_argument("--apply", metavar="TABLE", help="calibrate this table's scores instead")
    parser.add_argument(
        "--kappa", type=float, help="regularisation: up to 0.1 steadies, from 1 shrinks"
    )
    options.calibration(parser)


def _validate(parser: argparse.ArgumentParser) -> None:
    options.manifest(parser)
    parser.add_argument(
        "--by",
        metavar="COL",
        nargs="+",
        action="extend",
        default=[],
        help="break the results down by these columns",
    )
    parser.add_argument(
        "--no-adapt", action="store_true", help="test the profile as it is, without adapting it"
    )
    options.report(parser)
    options.exact(parser)
    options.method(parser)
    options.scheduler(parser)
    options.population(parser)


def _train(parser: argparse.ArgumentParser) -> None:
    options.manifest(parser)
    outputs.add(
        parser,
        outputs.stored("profile"),
        metavar="PROFILE",
        required=True,
        help="the file to write",
    )
    parser.add_argument(
        "--lexicon", metavar="FILE", help="words and their phones: train hmm on the manifest's text"
    )
    options.method(parser)
    options.scheduler(parser)
    options.matching(parser.add_argument_group("population"))


def _models(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("download", "add", "list"), nargs="?", default="list")
    parser.add_argument("file", metavar="FILE", nargs="?", help="for add: the makers' checkpoint")
    parser.add_argument("--url", help="for download: a mirror of the makers' file")


def _reproduce(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("case_file", metavar="CASEFILE", help="from `compare --case-file`")
    parser.add_argument("--tolerance", type=float, default=0.01, help="in log10 LR; default: 0.01")
    options.report(parser)


def _scores(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scores", metavar="SCORES", help="a table, or a NIST or Kaldi score file")
    parser.add_argument(
        "--label", metavar="COL", default="same_speaker", help="default: same_speaker"
    )
    parser.add_argument("--key", metavar="FILE", help="the NIST or Kaldi key of the score file")
    parser.add_argument("--same", metavar="WORD", help="the label of same-speaker trials")
    parser.add_argument(
        "--different",
        metavar="WORD",
        help="the label of the others; with both, other rows stay out",
    )
    options.report(parser)


_COMMANDS = {
    "compare": ("the likelihood ratio for a questioned recording and a known speaker", _compare),
    "score": ("the likelihood ratio for each row of a table of trials", _score),
    "validate": ("cross-validated performance on a population", _validate),
    "train": ("a reusable profile from a population", _train),
    "evaluate": ("EER, Cllr and detection costs of anyone's scores", _evaluate),
    "calibrate": ("calibrate or fuse anyone's scores", _calibrate),
    "reproduce": ("run a case file again, and name whatever differs", _reproduce),
    "models": ("install or list the neural weights", _models),
}
