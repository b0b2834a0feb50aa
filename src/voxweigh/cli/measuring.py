"""The `mvkd` and `phones` commands."""

import argparse
import math

from voxweigh.cli import options, outputs
from voxweigh.cli.options import Command

_PAIRS_SHOWN = 10


def _mvkd_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("samples", metavar="SAMPLES", help="a table with sample, the features and perhaps speaker")
    add(
        "--background",
        metavar="TABLE",
        required=True,
        help="a table with speaker (or source), the features and perhaps session",
    )
    outputs.add(
        parser,
        outputs.ANY,
        metavar="OUT.csv",
        help="write every pair's LRs",
    )
    options.report(parser)
    add("--features", metavar="a,b", help="default: the numeric columns of both tables")
    options.where(parser, "filter both tables, as in vowel=i")
    add("--pairs", metavar="TABLE", help="compare only its sample_a with its sample_b")
    add(
        "--within-session",
        action="store_true",
        help="calibrate on halves of each source's tokens, which overstates the evidence",
    )
    add(
        "--indefinite",
        choices=("keep", "zero", "refuse"),
        default="keep",
        help="a negative between-speaker variance; default: keep it, and say so",
    )


def _mvkd(args: argparse.Namespace) -> None:
    from voxweigh.cli import arguments, show
    from voxweigh.phonetics.mvkd import mvkd
    from voxweigh.report.phrases import cllr_text

    found = mvkd(
        args.samples,
        args.background,
        args.output,
        features=args.features and [name.strip() for name in args.features.split(",")],
        where=args.where,
        pairs=args.pairs,
        indefinite=args.indefinite,
        within_session=args.within_session,
        overwrite=args.overwrite,
    )
    rows: list[tuple[str, object]] = [
        ("Features", ", ".join(found.features)),
        ("Background", f"{found.background_sources} sources"),
        ("Pairs", f"{len(found.pairs):,}"),
    ]
    if checked := found.validation:
        rows += [
            ("Calibrated on", f"the {checked.calibrated_on}, cross-validated"),
            ("Cllr", cllr_text(checked.bounded.cllr, checked.bounded.cllr_interval)),
            ("Cllr, unbounded", f"{checked.metrics.cllr:.3f}"),
            ("Cllr, raw", f"{checked.raw_cllr:.3f}"),
            ("EER", f"{checked.bounded.eer:.1%}"),
            ("Bounds", "log10 LR {:+.2f} to {:+.2f}".format(*checked.bounds)),
        ]
    if len(found.pairs) <= _PAIRS_SHOWN:
        for at, (a, b) in enumerate(found.pairs.tolist()):
            text = f"raw log10 LR {found.log10_lr[at]:+.2f}"
            if found.calibrated_log10_lr is not None and not math.isnan(
                found.calibrated_log10_lr[at]
            ):
                text += f", calibrated {found.calibrated_log10_lr[at]:+.2f}"
            rows.append((f"{found.samples[a][:20]} v {found.samples[b][:20]}", text))
    if args.output or len(found.pairs) > _PAIRS_SHOWN:
        rows.append(("Output", args.output or "none; give -o OUT.csv for each pair's LRs"))
    show.result(args, found.to_dict(), lambda: show.facts(rows))
    for note in found.notes:
        show.note(note)
    arguments.write_reports(args, found)


def _phones_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a recording")
    outputs.add(
        parser, [".TextGrid"], metavar="OUT.TextGrid", required=True, help="to correct in Praat"
    )
    parser.add_argument(
        "--sounds",
        metavar="a,b",
        default="sibilants",
        help="mark the tokens of sibilants (default), nasals, laterals, vowels or any labels",
    )
    group = parser.add_argument_group("part of the recording")
    options.selection(group, without=["voice", "speakers", "overrule"])


def _phones(args: argparse.Namespace) -> None:
    from voxweigh.cli import arguments, show
    from voxweigh.phonetics.phones import find_phones

    found = find_phones(
        arguments.source(args, args.file), args.output, sounds=args.sounds, overwrite=args.overwrite
    )
    rows = [("Sounds", f"{len(found.phones)}, {found.origin}")]
    rows.append(
        ("Words", f"{len(found.words)}" if found.words else "none without a text that fits")
    )
    rows += [(sound, f"{len(tokens)} tokens") for sound, tokens in found.tokens.items()]
    rows += [("Output", args.output)]
    show.result(args, found.to_dict(), lambda: show.facts(rows))
    for note in found.notes:
        show.note(note)


COMMANDS = {
    "mvkd": Command(
        "likelihood ratios from your own table of measurements", _mvkd_arguments, _mvkd
    ),
    "phones": Command("a recording's speech sounds, as a TextGrid", _phones_arguments, _phones),
}
