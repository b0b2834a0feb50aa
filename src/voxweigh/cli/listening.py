"""Listening tests."""

import argparse
from dataclasses import asdict, fields
from typing import TYPE_CHECKING

from voxweigh.cli import options, outputs
from voxweigh.cli.options import Command
from voxweigh.errors import InputError

if TYPE_CHECKING:
    from voxweigh.listening.agreement import XabAnalysis
    from voxweigh.listening.analyse import ListeningAnalysis

_DESIGN_OPTIONS: dict[str, dict[str, tuple[type, str, str]]] = {
    "both designs": {
        "sample_s": (float, "S", "the length of a sample; default: 3"),
        "block": (int, "N", "targets (default: 3) or XAB trials (40) between rests"),
    },
    "verification": {
        "targets": (int, "N", "target speakers of each sex; default: up to 18"),
        "samples": (int, "N", "trials for each target; default: 21"),
        "training_s": (float, "S", "the most training speech for a target; default: 120"),
        "all_pairs": (int, "N", "cover all pairs of N speakers of each sex, for scaling"),
    },
    "xab": {
        "target": (str, "SPEAKER", "who is always X; by default X changes"),
        "trials": (int, "N", "pairs of different recordings; default: 62"),
        "identical": (int, "N", "further pairs of one recording twice; default: 6"),
        "practice": (int, "N", "default: 6"),
    },
}


def _create_arguments(parser: argparse.ArgumentParser) -> None:
    options.manifest(parser)
    parser.add_argument("-o", "--output", metavar="STUDY", required=True, help="a new folder")
    parser.add_argument(
        "--design",
        choices=("verification", "xab"),
        default="verification",
        help="default: verification",
    )
    parser.add_argument("--listeners", type=int, metavar="N", help="default: 16")
    parser.add_argument("--seed", type=int, metavar="N", help="default: 0")
    options.where(parser, "filter the manifest, as in sex=m")
    parser.add_argument("--title", metavar="TEXT", help="shown to listeners")
    parser.add_argument("--consent", metavar="FILE", help="your own text for the consent page")
    parser.add_argument("--rest-s", type=float, metavar="S", help="the least rest; default: 30")
    for title, settings in _DESIGN_OPTIONS.items():
        group = parser.add_argument_group(title)
        for name, (kind, metavar, text) in settings.items():
            group.add_argument(options.flag(name), type=kind, metavar=metavar, help=text)


def _create(args: argparse.Namespace) -> None:
    from voxweigh.cli import arguments, show
    from voxweigh.listening.create import create_study
    from voxweigh.listening.verification import Verification
    from voxweigh.listening.xab import Xab
    from voxweigh.text_files import read_text

    kind = Xab if args.design == "xab" else Verification
    chosen = arguments.stated(args, *(name for group in _DESIGN_OPTIONS.values() for name in group))
    if misplaced := chosen.keys() - {field.name for field in fields(kind)}:
        name = min(misplaced)
        raise InputError(f"{options.flag(name)} does not apply to --design {args.design}.")
    settings = arguments.stated(args, "listeners", "seed", "where", "title", "rest_s")
    if args.consent:
        settings["consent"] = read_text(args.consent)
    study = create_study(args.manifest, args.output, design=kind(**chosen), **settings)
    rows = [
        ("Study", f"{study.folder} ({study.design})"),
        ("Listeners", f"{study.listeners}, each about {study.minutes} minutes"),
        ("Trials", f"{study.trials_per_listener} for each listener, {study.trials} in all"),
        *(("Note", note) for note in study.notes),
        ("Next", f"voxweigh serve --study {study.folder}"),
    ]
    show.result(args, asdict(study), lambda: show.facts(rows))


def _analyse_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "responses",
        metavar="RESPONSES",
        help="a study, or a table with listener, trial, truth and response",
    )
    for name, metavar, text in (
        ("trials", "TABLE", "add conditions or machines' scores by trial, as from `score`"),
        ("score", "COL", "the machines' scores; default: log10_lr if there is one"),
        ("by", "COL", "split the results by these columns"),
    ):
        parser.add_argument(f"--{name}", metavar=metavar, nargs="+", action="extend", help=text)
    parser.add_argument("--same", metavar="WORD", help="the truth of same-speaker trials")
    parser.add_argument("--different", metavar="WORD", help="the truth to set against them")
    parser.add_argument(
        "--threshold", type=float, help="responses above it mean same; default: mid-scale"
    )
    options.report(parser)


def _analyse(args: argparse.Namespace) -> None:
    from voxweigh.cli import arguments, show
    from voxweigh.listening.analyse import analyse_listening

    settings = arguments.stated(args, "trials", "score", "by", "same", "different", "threshold")
    result = analyse_listening(args.responses, **settings)
    show.result(args, result.to_dict(), lambda: show.facts(_analysis_rows(result)))
    arguments.write_reports(args, result)


def _analysis_rows(result: "ListeningAnalysis | XabAnalysis") -> list[tuple[str, str]]:
    from voxweigh.listening.analyse import ListeningAnalysis
    from voxweigh.report.listening_phrases import summary_rows

    rows = summary_rows(result)
    if isinstance(result, ListeningAnalysis):
        rows += _rating_rows(result)
    else:
        for column, groups in result.by.items():
            for value, shares in groups.items():
                known = (f"{name} {s:.1%}" for name, s in shares.items() if s is not None)
                rows.append((f"{column} {value}", ", ".join(known)))
    return rows + [("Note", note) for note in result.notes]


def _rating_rows(result: "ListeningAnalysis") -> list[tuple[str, str]]:
    """Return the rows of a verification test's error rates and scalings."""
    from voxweigh.report.listening_phrases import named_hulls

    rows = [(label, f"EER {hull.eer:.2%}") for label, hull in named_hulls(result.overall)]
    sizes = ", ".join(f"{size}: {eer:.1%}" for size, eer in result.panel_size.items())
    rows.append(("EER by panel size", sizes))
    splits = list(result.by.items())
    splits.append(("Against", result.against))
    for column, groups in splits:
        for value, found in groups.items():
            rates = ", ".join(f"{label} {hull.eer:.1%}" for label, hull in named_hulls(found))
            rows.append((f"{column} {value}", rates))
    for space in result.scaling:
        text = f"{len(space.speakers)} speakers, stress {space.stress:.2f}"
        for name, (_, fit) in space.machines.items():
            pairs = zip(fit.correlations, fit.p_values, strict=True)
            text += f"; r with {name} " + ", ".join(f"{r:.2f} (p {p:.3f})" for r, p in pairs)
        rows.append(("Scaling", text))
    return rows


def _export_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY", help="its folder")
    outputs.add(
        parser,
        outputs.ANY,
        metavar="OUT.csv",
        required=True,
        help="a row for each response",
    )


def _export(args: argparse.Namespace) -> None:
    from voxweigh.cli import show
    from voxweigh.listening.responses import export_responses

    count = export_responses(args.study, args.output, overwrite=args.overwrite)
    summary = {"responses": count, "output": args.output}
    rows = [(key.capitalize(), value) for key, value in summary.items()]
    show.result(args, summary, lambda: show.facts(rows))


def _withdraw_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY", help="its folder")
    parser.add_argument("listener", metavar="LISTENER", help="such as L07")


def _withdraw(args: argparse.Namespace) -> None:
    from voxweigh.cli import show
    from voxweigh.listening.store import withdraw_listener

    count = withdraw_listener(args.study, args.listener)
    rows = [("Erased", f"{count} answers of {args.listener}")]
    show.result(args, {"listener": args.listener, "erased": count}, lambda: show.facts(rows))


_ACTIONS = {
    "create": Command("make a test from a manifest", _create_arguments, _create),
    "analyse": Command("set listeners beside machines", _analyse_arguments, _analyse, ("analyze",)),
    "export": Command("write a study's responses as a table", _export_arguments, _export),
    "withdraw": Command("erase one listener's answers", _withdraw_arguments, _withdraw),
}
COMMANDS = {
    "listen": Command(
        "make listening tests and analyse them",
        lambda parser: options.add_commands(parser, "action", _ACTIONS),
        None,
    ),
}
