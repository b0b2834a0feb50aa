"""Every command's arguments. Imports nothing heavy, so that --help is instant."""

import argparse
from typing import Any, NoReturn

SELECTION: dict[str, dict[str, Any]] = {
    "channel": {"type": int, "metavar": "N", "help": "the channel to use, from 1"},
    "track": {"type": int, "metavar": "N", "help": "the audio track to use, from 1"},
    "times": {"metavar": "RANGES", "help": "such as 12-30.5,1:05-1:40"},
    "labels": {"metavar": "FILE", "help": "a TextGrid or RTTM file"},
    "tier": {"metavar": "NAME", "help": "its tier"},
    "label": {"metavar": "TEXT", "help": "its label or speaker"},
    "rate": {"type": int, "metavar": "HZ", "help": "the rate of a headerless file"},
    "encoding": {"metavar": "NAME", "help": "its coding, such as mulaw, alaw, gsm or s16le"},
}


class _Parser(argparse.ArgumentParser):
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
        description="Weigh the evidence that two recordings hold the same speaker.",
        epilog="Exit status: 0 done; 2 bad usage or unreadable input; 3 unsuitable for comparison.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, add_arguments) in _COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        command.add_argument("--json", action="store_true", help="print only JSON")
        add_arguments(command)
    return parser


def _compare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "questioned", metavar="QUESTIONED", help="the recording whose speaker is in question"
    )
    parser.add_argument(
        "known", metavar="KNOWN", nargs="+", help="one or more recordings of the known speaker"
    )
    _report(parser)
    parser.add_argument("--case-file", metavar="F.json", help="record the case for `reproduce`")
    parser.add_argument(
        "--export", metavar="FOLDER", help="write the audio analysed and the validation scores"
    )
    _method(parser)
    _population(parser).add_argument(
        "--case-noise",
        metavar="FOLDER",
        help="take noise from the case's pauses; keep what is made with it only here",
    )
    words = parser.add_argument_group("the examiner's words")
    words.add_argument("--case-id", metavar="TEXT", default="")
    words.add_argument("--examiner", metavar="NAME", default="")
    words.add_argument("--same-proposition", metavar="CLAUSE", help='such as "the caller is Mr A"')
    words.add_argument(
        "--different-proposition",
        metavar="CLAUSE",
        help='such as "the caller is another local man"',
    )
    words.add_argument(
        "--verbal-scale", metavar="BANDS", help="such as 2=no,10=weak,100=moderate,strong"
    )
    _selection(parser.add_argument_group("part of the questioned recording"), "questioned-")
    known = parser.add_argument_group(
        "part of the known recordings", "Give each option once for all, or once for each."
    )
    _selection(known, "known-", action="append")


def _score(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "trials", metavar="TRIALS", help="a table with the columns questioned and known"
    )
    parser.add_argument("-o", "--output", metavar="OUT.csv", required=True)
    _exact(parser)
    _method(parser)
    _population(parser)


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
        help="one column to calibrate, or several to fuse",
    )
    parser.add_argument(
        "-o", "--output", metavar="OUT.csv", help="the table with a calibrated log10_lr"
    )
    parser.add_argument(
        "--speakers", metavar="COL", nargs=2, help="each trial's two speakers, to cross-validate"
    )
    parser.add_argument("--apply", metavar="TABLE", help="calibrate this table's scores instead")
    parser.add_argument(
        "--kappa", type=float, help="regularisation: up to 0.1 steadies, from 1 shrinks"
    )
    _calibration(parser)


def _validate(parser: argparse.ArgumentParser) -> None:
    _manifest(parser)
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
    _report(parser)
    _exact(parser)
    _method(parser)
    _population(parser)


def _train(parser: argparse.ArgumentParser) -> None:
    _manifest(parser)
    parser.add_argument("-o", "--output", metavar="PROFILE", required=True)
    _method(parser)
    _matching(parser.add_argument_group("population"))


def _inspect(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    _selection(parser.add_argument_group("part of the recording"), "")


def _models(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("download", "add", "list"))
    parser.add_argument("file", metavar="FILE", nargs="?", help="for add: the makers' checkpoint")
    parser.add_argument("--url", help="for download: a mirror of the makers' file")


def _reproduce(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("case_file", metavar="CASEFILE")
    parser.add_argument("--tolerance", type=float, default=0.01, help="in log10 LR; default: 0.01")
    _report(parser)


def _report(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--report",
        metavar="F.html|F.pdf",
        action="append",
        default=[],
        help="write a report; may be repeated",
    )


def _exact(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--exact", action="store_true", help="compute in float32, as compare does")


def _manifest(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "manifest",
        metavar="MANIFEST",
        help="a table with path, speaker and session, or a folder of speakers",
    )


def _method(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--profile", metavar="P", help="neural, classic or a profile file")
    parser.add_argument("--systems", metavar="a,b", help="neural, gmm or both")


def _population(parser: argparse.ArgumentParser) -> Any:
    group = parser.add_argument_group("population")
    group.add_argument(
        "--population", metavar="MANIFEST", help="calibrate and validate on these speakers"
    )
    group.add_argument(
        "--as-recorded", action="store_true", help="its recordings already match the case"
    )
    _matching(group)
    return group


def _matching(group: Any) -> None:
    group.add_argument(
        "--where",
        metavar="COL=VALUES",
        action="append",
        default=[],
        help="filter it, as in sex=m or speaker!=a,b",
    )
    group.add_argument("--population-description", metavar="TEXT", help="who these people are")
    for side in ("questioned", "known"):
        group.add_argument(
            f"--{side}-conditions",
            metavar="SETTINGS",
            help="such as band=telephone,codec=gsm,noise=babble,snr=12",
        )
    _calibration(group)


def _calibration(parser: Any) -> None:
    parser.add_argument(
        "--calibration", choices=("logistic", "bigaussian"), help="default: logistic"
    )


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
    _report(parser)


def _selection(group: Any, prefix: str, **more: Any) -> None:
    for name, options in SELECTION.items():
        group.add_argument(f"--{prefix}{name}", **options, **more)


_COMMANDS = {
    "compare": ("the likelihood ratio for a questioned recording and a known speaker", _compare),
    "score": ("the likelihood ratio for each row of a table of trials", _score),
    "inspect": ("a recording's format, speech and conditions", _inspect),
    "validate": ("cross-validated performance on a population", _validate),
    "train": ("a reusable profile from a population", _train),
    "evaluate": ("EER, Cllr and detection costs of anyone's scores", _evaluate),
    "calibrate": ("calibrate or fuse anyone's scores", _calibrate),
    "reproduce": ("run a case file again, and name whatever differs", _reproduce),
    "models": ("install or list the neural weights", _models),
}
