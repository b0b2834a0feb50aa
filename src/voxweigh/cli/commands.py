"""One function for each command: from arguments to a library call, and on to the screen."""

from argparse import Namespace
from dataclasses import asdict
from typing import Any

import voxweigh
from voxweigh.cli import given, show
from voxweigh.cli.options import SELECTION, flag
from voxweigh.errors import InputError

_NOT_REPRODUCED = 1


def compare(args: Namespace) -> None:
    from voxweigh.casework.wording import parse_scale

    words = given.stated(
        args,
        "examiner",
        identifier="case_id",
        same="same_proposition",
        different="different_proposition",
    )
    if args.verbal_scale:
        words["scale"] = parse_scale(args.verbal_scale)
    sources = given.source(args, args.questioned, "questioned_"), _known_sources(args)
    population, refused = given.population(args, args.population), None
    try:
        result = voxweigh.compare(
            *sources,
            population=population,
            case=voxweigh.Case(**words),
            **given.method(args, offer=True),
        )
    except voxweigh.RefusedError as error:
        result, refused = error.comparison, error
    if args.json or not refused:
        show.result(args, result.to_dict(), lambda: show.comparison(result))
    if args.case_file:
        voxweigh.save_case(result, args.case_file)
        show.written("Case file", args.case_file)
    if args.export:
        voxweigh.export_case(result, args.export)
        show.written("Audio and scores", args.export)
    given.write_reports(args, result)
    if refused and (result.questioned.turns or any(each.turns for each in result.known)):
        side = "questioned" if result.questioned.turns else "known"
        raise voxweigh.UnsuitableError(f"{refused} Use --{side}-times or --{side}-voice.")
    if refused:
        raise refused


def score(args: Namespace) -> None:
    population = given.population(args, args.population)
    result = voxweigh.score(
        args.trials,
        args.output,
        population=population,
        exact=args.exact,
        resume=args.resume,
        **given.method(args),
    )
    reasons = list(filter(None, result.refused))
    summary = {
        "trials": len(result.refused),
        "refused": len(reasons),
        "profile": result.profile,
        "output": args.output,
    }
    show.result(
        args,
        summary,
        lambda: show.facts((key.capitalize(), value) for key, value in summary.items()),
    )
    if reasons:
        show.note(f"The first refusal: {reasons[0]}")
    flagged: dict[str, dict[int, str]] = {}
    for row, findings in enumerate(result.notes, 1):
        for finding in findings:
            flagged.setdefault(finding.code, {})[row] = finding.message
    for rows in flagged.values():
        show.note(f"{len(rows):,} trial(s) have a note like row {min(rows)}'s: {rows[min(rows)]}")


def validate(args: Namespace) -> None:
    # The population's options go with --population where there is one, else with the manifest.
    manifest = (
        args.manifest if args.population else given.population(args, args.manifest) or args.manifest
    )
    population = args.population and given.population(args, args.population)
    result = voxweigh.validate(
        manifest,
        by=args.by,
        population=population,
        adapt=not args.no_adapt,
        exact=args.exact,
        **given.method(args),
    )
    show.result(args, result.to_dict(), lambda: show.validated(result))
    given.write_reports(args, result)


def train(args: Namespace) -> None:
    listed = given.population(args, args.manifest) or args.manifest
    if not args.lexicon:
        profile = voxweigh.train(listed, args.output, **given.method(args))
    elif args.profile or args.systems not in (None, "hmm"):
        raise voxweigh.InputError("--lexicon trains only hmm. Leave out --profile and --systems.")
    else:
        profile = voxweigh.train_vocabulary(listed, args.lexicon, args.output)
    (validation,) = profile.fusion.validations.values()
    summary = {
        "profile": profile.name,
        "output": args.output,
        "sha256": profile.sha256,
        "validation": asdict(validation),
    }
    show.result(args, summary, lambda: show.trained(profile, validation))


def evaluate(args: Namespace) -> None:
    result = voxweigh.evaluate(
        args.scores, score=args.score, base=args.base, prior=args.prior, **_layout(args)
    )
    show.result(args, result.to_dict(), lambda: show.performance(result))
    given.write_reports(args, result)


def calibrate(args: Namespace) -> None:
    options = given.stated(args, "score", "speakers", "apply", "kappa", method="calibration")
    result = voxweigh.calibrate(args.scores, args.output, **options, **_layout(args))
    show.result(args, result.to_dict(), lambda: show.calibrated(result))
    if args.output:
        show.written("Scores", args.output)
    given.write_reports(args, result.metrics)


def reproduce(args: Namespace) -> int:
    result = voxweigh.reproduce(args.case_file, tolerance=args.tolerance)
    show.result(args, result.to_dict(), lambda: show.reproduction(result))
    given.write_reports(args, result.comparison)
    return 0 if result.reproduced else _NOT_REPRODUCED


def models(args: Namespace) -> None:
    if (args.action == "add") != bool(args.file):
        raise InputError("Use `models add FILE`, `models download` or `models list`.")
    if args.action == "add":
        voxweigh.add_model(args.file)
    elif args.action == "download":
        voxweigh.download_model(**given.stated(args, "url"))
    found = voxweigh.list_models()
    show.result(args, [asdict(model) for model in found], lambda: show.models(found))


def _known_sources(args: Namespace) -> list[Any]:
    settings: list[dict[str, Any]] = [{} for _ in args.known]
    for name in SELECTION:
        values = getattr(args, f"known_{name}") or [None]
        if len(values) not in (1, len(args.known)):
            raise InputError(
                f"Give {flag(f'known_{name}')} once, or once for each of the "
                f"{len(args.known)} known files."
            )
        for number, each in enumerate(settings):
            value = values[number % len(values)]
            each[name] = None if value == "" else value
    return [voxweigh.Source(path, **each) for path, each in zip(args.known, settings, strict=True)]


def _layout(args: Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in ("label", "key", "same", "different")}
