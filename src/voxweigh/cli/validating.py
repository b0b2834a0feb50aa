"""Validating and training on a population; evaluating and calibrating anyone's scores."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

import voxweigh
from voxweigh.cli import options, outputs
from voxweigh.cli.options import Command
from voxweigh.errors import InputError


def _validate_arguments(parser: ArgumentParser) -> None:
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
    options.embeddings(parser)
    options.scheduler(parser)
    options.population(parser)
    options.examiners_words(parser)


def _validate(args: Namespace) -> None:
    from voxweigh.cli import arguments, show

    # The population's options go with --population or --cohort if given, else with the manifest.
    manifest, basis = args.manifest, {}
    if args.population or args.cohort:
        basis = arguments.basis(args)
    else:
        manifest = arguments.population(args, args.manifest)
    laboratory = arguments.case(args)
    result = voxweigh.validate(
        manifest,
        by=args.by,
        **basis,
        adapt=not args.no_adapt,
        exact=args.exact,
        acceptance=laboratory.acceptance,
        **arguments.method(args),
    )
    show.result(args, result.to_dict(), lambda: show.validated(result))
    arguments.write_reports(args, result, laboratory=laboratory)


def _train_arguments(parser: ArgumentParser) -> None:
    options.manifest(parser)
    outputs.add(
        parser,
        outputs.ANY,
        metavar="PROFILE",
        required=True,
        help="the file to write",
    )
    parser.add_argument(
        "--lexicon", metavar="FILE", help="words and their phones: train hmm on the manifest's text"
    )
    options.method(parser)
    options.embeddings(parser)
    options.scheduler(parser)
    options.matching(parser.add_argument_group("population"))


def _train(args: Namespace) -> None:
    from voxweigh.cli import arguments, show

    listed = arguments.population(args, args.manifest) or args.manifest
    if not args.lexicon:
        profile = voxweigh.train(
            listed, args.output, overwrite=args.overwrite, **arguments.method(args)
        )
    elif args.profile or args.encoder or args.embeddings or args.systems not in (None, "hmm"):
        raise InputError("--lexicon trains only hmm. Leave out the choice of another method.")
    else:
        profile = voxweigh.train_vocabulary(
            listed, args.lexicon, args.output, overwrite=args.overwrite
        )
    (validation,) = profile.fusion.validations.values()
    summary = {
        "profile": profile.name,
        "output": args.output,
        "sha256": profile.sha256,
        "validation": asdict(validation),
    }
    show.result(args, summary, lambda: show.trained(profile, validation))


def _evaluate_arguments(parser: ArgumentParser) -> None:
    _table_arguments(parser)
    parser.add_argument("--score", metavar="COL", default="log10_lr", help="default: log10_lr")
    parser.add_argument(
        "--base", choices=("10", "e"), default="10", help="of the scores' logarithm; default: 10"
    )
    parser.add_argument(
        "--prior", type=float, default=0.01, help="of the detection cost; default: 0.01"
    )


def _evaluate(args: Namespace) -> None:
    from voxweigh.cli import arguments, show

    result = voxweigh.evaluate(
        args.scores, score=args.score, base=args.base, prior=args.prior, **_layout(args)
    )
    show.result(args, result.to_dict(), lambda: show.performance(result))
    for note in result.notes:
        show.note(note)
    arguments.write_reports(args, result)


def _calibrate_arguments(parser: ArgumentParser) -> None:
    _table_arguments(parser)
    parser.add_argument(
        "--score",
        metavar="COL",
        nargs="+",
        action="extend",
        help="one column to calibrate, or several to fuse; default: score",
    )
    outputs.add(
        parser,
        outputs.ANY,
        metavar="OUT.csv",
        help="the table with a calibrated log10_lr",
    )
    parser.add_argument(
        "--speakers", metavar="COL", nargs=2, help="each trial's two speakers, to cross-validate"
    )
    parser.add_argument(
        "--apply", metavar="TABLE", help="give this table's scores their LRs instead, as for a case"
    )
    parser.add_argument(
        "--kappa", type=float, help="regularisation: up to 0.1 steadies, from 1 shrinks"
    )
    options.calibration(parser)


def _calibrate(args: Namespace) -> None:
    from voxweigh.cli import arguments, show
    from voxweigh.report.calibration_phrases import calibration_rows

    options = arguments.stated(args, "score", "speakers", "apply", "kappa", method="calibration")
    result = voxweigh.calibrate(
        args.scores, args.output, overwrite=args.overwrite, **options, **_layout(args)
    )
    show.result(args, result.to_dict(), lambda: show.facts(calibration_rows(result)))
    if args.output:
        show.written("Scores", args.output)
    for note in result.notes:
        show.note(note)
    arguments.write_reports(args, result)
    if all(result.refused):
        raise voxweigh.UnsuitableError(f"{args.apply}: none of its scores has an LR.")


def _table_arguments(parser: ArgumentParser) -> None:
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


def _layout(args: Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in ("label", "key", "same", "different")}


COMMANDS = {
    "validate": Command(
        "cross-validated performance on a population", _validate_arguments, _validate
    ),
    "train": Command("a reusable profile from a population", _train_arguments, _train),
    "evaluate": Command(
        "EER, Cllr and detection costs of anyone's scores", _evaluate_arguments, _evaluate
    ),
    "calibrate": Command("calibrate or fuse anyone's scores", _calibrate_arguments, _calibrate),
}
