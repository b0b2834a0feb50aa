"""Groups of options that several commands share. Imports nothing heavy."""

import argparse
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from voxweigh.cli import outputs
from voxweigh.findings.voices import VOICE_PREFIX


class Command(NamedTuple):
    """`run` gives an exit status, or None for 0. It imports what it needs when it is called.

    A command that only holds further commands has none.
    """

    summary: str
    add_arguments: Callable[[argparse.ArgumentParser], None]
    run: Callable[[argparse.Namespace], int | None] | None
    aliases: tuple[str, ...] = ()


def voice(text: str) -> int:
    """Read a voice's number, alone or in its name."""
    return int(text.lower().removeprefix(VOICE_PREFIX))


SELECTION: dict[str, dict[str, Any]] = {
    "channel": {"type": int, "metavar": "N", "help": "the channel to use, from 1"},
    "track": {"type": int, "metavar": "N", "help": "the audio track to use, from 1"},
    "times": {"metavar": "RANGES", "help": "such as 12-30.5,1:05-1:40"},
    "labels": {"metavar": "FILE", "help": "a TextGrid, RTTM, ELAN or Audacity file"},
    "tier": {"metavar": "NAME", "help": "its tier"},
    "label": {"metavar": "TEXT", "help": "its label or speaker"},
    "speakers": {"type": int, "metavar": "N", "help": "how many speak in it, if that is known"},
    "voice": {"type": voice, "metavar": "N", "help": "such as 2 or speaker_2; 0 if all are one"},
    "rate": {"type": int, "metavar": "HZ", "help": "the rate of a headerless file"},
    "encoding": {"metavar": "NAME", "help": "its coding, such as mulaw, alaw, gsm or s16le"},
    "text": {"metavar": "WORDS", "help": "what is said, for the phonetic systems and hmm"},
    "phones": {"metavar": "FILE", "help": "a TextGrid of its speech sounds"},
    "phone_tier": {"metavar": "NAME", "help": "their tier"},
    "overrule": {
        "metavar": "CODES",
        "help": "refusals to set aside, on record: synthetic, two_known_voices, "
        "known_in_population",
    },
}

SPOKEN_CONTENT = ("text", "phones", "phone_tier")

SYSTEM_SETTINGS = {
    "sounds": ("LIST", "for segmental: sibilants, nasals, laterals or any labels"),
    "cepstra": ("KIND", "for segmental: lpc or mel"),
    "cepstral_band": ("HZ", "for segmental: such as 300-3400"),
    "coefficients": ("WHICH", "for segmental: all, choose or a list"),
    "recognisers": ("FOLDERS", "for phonetic: further pocketsphinx models, separated by |"),
}


def report(parser: argparse.ArgumentParser, *, claim: bool = True) -> None:
    outputs.add(
        parser,
        outputs.REPORT,
        "--report",
        claim=claim,
        metavar="F.html|F.pdf",
        action="append",
        default=[],
        help="write a report; may be repeated",
    )


def where(parser: Any, meaning: str) -> None:
    parser.add_argument("--where", metavar="COL=VALUES", action="append", default=[], help=meaning)


def exact(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--exact", action="store_true", help="compute in float32, as compare does")


def screen(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--screen", metavar="F", help="a spoof screen made by train-spoof")


def scheduler(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help="work on this Dask cluster")


def resume(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--resume", metavar="FOLDER", help="keep features there, and reuse those of a stopped run"
    )


def examiners_words(parser: argparse.ArgumentParser) -> Any:
    group = parser.add_argument_group("the examiner's words")
    group.add_argument(
        "--settings",
        metavar="F.toml",
        action="append",
        default=[],
        help="the laboratory's settings file, then again for the case's",
    )
    group.add_argument("--examiner", metavar="NAME", default="", help="who signs the report")
    return group


def manifest(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "manifest",
        metavar="MANIFEST",
        help="a table with path, speaker and session, or a folder of speakers",
    )


def method(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--profile", metavar="P", help="neural, classic or a profile file")
    parser.add_argument(
        "--systems",
        metavar="a,b",
        help="any of neural, gmm, segmental, phonetic, formants, pattern, prosody and hmm; "
        "`all` leaves out only hmm",
    )
    parser.add_argument(
        "--encoder",
        metavar="NAME|FILE.onnx",
        help="another speaker network, which needs a population or a profile trained with it",
    )
    parser.add_argument(
        "--front-end",
        metavar="SETTINGS",
        help="where that file does not say: wespeaker, 3d-speaker, nemo, or such as window=hamming",
    )


def embeddings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--embeddings",
        metavar="FILE",
        action="append",
        help="vectors made elsewhere (.npz, .ark, .scp or a table) in place of audio; "
        "may be repeated",
    )


def population(parser: argparse.ArgumentParser) -> Any:
    group = parser.add_argument_group("population")
    group.add_argument(
        "--population", metavar="MANIFEST", help="calibrate and validate on these speakers"
    )
    group.add_argument(
        "--cohort",
        metavar="FOLDER|MANIFEST",
        help="in place of a population: adapt to ten or more unlabelled recordings of other people",
    )
    group.add_argument(
        "--as-recorded", action="store_true", help="its recordings already match the case"
    )
    matching(group)
    return group


def matching(group: Any) -> None:
    where(group, "filter it, as in sex=m or speaker!=a,b")
    group.add_argument("--population-description", metavar="TEXT", help="who these people are")
    for side in ("questioned", "known"):
        group.add_argument(
            f"--{side}-conditions",
            metavar="SETTINGS",
            help="such as band=telephone,codec=gsm,noise=babble,snr=12",
        )
    calibration(group)
    for name, (metavar, meaning) in SYSTEM_SETTINGS.items():
        group.add_argument(flag(name), metavar=metavar, help=meaning)


def calibration(parser: Any) -> None:
    parser.add_argument(
        "--calibration", choices=("logistic", "bigaussian"), help="default: logistic"
    )


def selection(group: Any, prefix: str = "", without: Collection[str] = (), **more: Any) -> None:
    for name, options in SELECTION.items():
        if name not in without:
            group.add_argument(flag(prefix + name), **options, **more)


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def add_commands(parser: argparse.ArgumentParser, dest: str, every: Mapping[str, Command]) -> None:
    choices = parser.add_subparsers(dest=dest, required=True, metavar=dest.upper())
    for name, (summary, add_arguments, run, aliases) in every.items():
        command = choices.add_parser(
            name, aliases=aliases, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        # No default, which would undo the --json of an enclosing command.
        command.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="print only JSON"
        )
        command.set_defaults(run=run, parser=command)
        add_arguments(command)
