"""One function for each command: from arguments to a library call, and on to the screen."""

import sys
from argparse import Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import voxweigh
from voxweigh.cli import show
from voxweigh.cli.parser import SELECTION
from voxweigh.errors import InputError
from voxweigh.storage import check_output

if TYPE_CHECKING:
    from voxweigh import Population, Source

_NOT_REPRODUCED = 1
_POPULATION_OPTIONS = {
    "where": "where",
    "population_description": "description",
    "questioned_conditions": "questioned_conditions",
    "known_conditions": "known_conditions",
    "as_recorded": "as_recorded",
    "case_noise": "case_noise",
    "calibration": "calibration",
}


def compare(args: Namespace) -> None:
    from voxweigh.casework.wording import parse_scale

    _check_outputs(args, [args.questioned, *args.known], args.case_file)
    words = {
        "same": args.same_proposition,
        "different": args.different_proposition,
        "scale": args.verbal_scale and parse_scale(args.verbal_scale),
    }
    case = voxweigh.Case(identifier=args.case_id, examiner=args.examiner, **_given(words))
    sources = _source(args, args.questioned, "questioned_"), _known_sources(args)
    population, refused = _population(args, args.population), None
    try:
        result = voxweigh.compare(
            *sources, population=population, case=case, **_method(args, offer=True)
        )
    except voxweigh.RefusedError as error:
        result, refused = error.comparison, error
    if args.json or not refused:
        show.result(args, result.to_dict(), lambda: show.comparison(result))
    if args.case_file:
        voxweigh.save_case(result, args.case_file)
    if args.export:
        voxweigh.export_case(result, args.export)
    _write_reports(args, result)
    if refused:
        raise refused


def score(args: Namespace) -> None:
    population = _population(args, args.population)
    result = voxweigh.score(
        args.trials, args.output, population=population, exact=args.exact, **_method(args)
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


def inspect(args: Namespace) -> None:
    exhibit = voxweigh.inspect(_source(args, args.file, ""))
    show.result(args, exhibit.to_dict(), lambda: show.exhibit(exhibit))


def validate(args: Namespace) -> None:
    _check_outputs(args, [args.manifest])
    # The population's options go with --population where there is one, else with the manifest.
    manifest = (
        args.manifest if args.population else _population(args, args.manifest) or args.manifest
    )
    population = args.population and _population(args, args.population)
    result = voxweigh.validate(
        manifest,
        by=args.by,
        population=population,
        adapt=not args.no_adapt,
        exact=args.exact,
        **_method(args),
    )
    show.result(args, result.to_dict(), lambda: show.validated(result))
    _write_reports(args, result)


def train(args: Namespace) -> None:
    profile = voxweigh.train(
        _population(args, args.manifest) or args.manifest, args.output, **_method(args)
    )
    (validation,) = profile.fusions[profile.chosen].validations.values()
    summary = {
        "profile": profile.name,
        "output": args.output,
        "sha256": profile.sha256,
        "validation": asdict(validation),
    }
    show.result(args, summary, lambda: show.trained(profile, validation))


def evaluate(args: Namespace) -> None:
    _check_outputs(args, [args.scores])
    result = voxweigh.evaluate(
        args.scores, score=args.score, base=args.base, prior=args.prior, **_layout(args)
    )
    show.result(args, result.to_dict(), lambda: show.performance(result))
    _write_reports(args, result)


def calibrate(args: Namespace) -> None:
    _check_outputs(args, [args.scores])
    options = {
        "score": args.score,
        "method": args.calibration,
        "speakers": args.speakers,
        "apply": args.apply,
    }
    result = voxweigh.calibrate(
        args.scores, args.output, kappa=args.kappa, **_given(options), **_layout(args)
    )
    show.result(args, result.to_dict(), lambda: show.calibrated(result))
    _write_reports(args, result.metrics)


def reproduce(args: Namespace) -> int:
    _check_outputs(args, [args.case_file])
    result = voxweigh.reproduce(args.case_file, tolerance=args.tolerance)
    show.result(args, result.to_dict(), lambda: show.reproduction(result))
    _write_reports(args, result.comparison)
    return 0 if result.reproduced else _NOT_REPRODUCED


def models(args: Namespace) -> None:
    if (args.action == "add") != bool(args.file):
        raise InputError("Use `models add FILE`, `models download` or `models list`.")
    if args.action == "add":
        voxweigh.add_model(args.file)
    elif args.action == "download":
        voxweigh.download_model(**_given({"url": args.url}))
    found = voxweigh.list_models()
    show.result(args, [asdict(model) for model in found], lambda: show.models(found))


def _method(args: Namespace, *, offer: bool = False) -> dict[str, Any]:
    """The profile and systems. Without a choice or weights, offer the download or say how."""
    from voxweigh.home import models_folder
    from voxweigh.systems.neural.weights import HOW_TO_INSTALL, URL, weights_installed

    if not (args.profile or args.systems or weights_installed()):
        declined = models_folder() / "download-declined"
        if (
            offer
            and not args.json
            and sys.stdin.isatty()
            and sys.stderr.isatty()
            and not declined.exists()
        ):
            show.offer_download(URL, declined)
        if not weights_installed():
            show.note(
                "Using the classic profile. For the much stronger neural one, run "
                f"{HOW_TO_INSTALL}."
            )
    return {"profile": args.profile, "systems": args.systems}


def _population(args: Namespace, manifest: str | None) -> "Population | None":
    options = _given({key: getattr(args, name, None) for name, key in _POPULATION_OPTIONS.items()})
    if manifest is None and options:
        name = next(name for name, key in _POPULATION_OPTIONS.items() if key in options)
        raise InputError(f"--{name.replace('_', '-')} needs --population.")
    return None if manifest is None else voxweigh.Population(manifest, **options)


def _source(args: Namespace, path: str, prefix: str) -> "Source":
    return voxweigh.Source(path, **{name: getattr(args, prefix + name) for name in SELECTION})


def _known_sources(args: Namespace) -> list[Any]:
    settings: list[dict[str, Any]] = [{} for _ in args.known]
    for name in SELECTION:
        values = getattr(args, f"known_{name}") or [None]
        if len(values) not in (1, len(args.known)):
            raise InputError(
                f"Give --known-{name} once, or once for each of the {len(args.known)} known files."
            )
        for number, each in enumerate(settings):
            value = values[number % len(values)]
            each[name] = None if value == "" else value
    return [voxweigh.Source(path, **each) for path, each in zip(args.known, settings, strict=True)]


def _layout(args: Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in ("label", "key", "same", "different")}


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value}


def _check_outputs(args: Namespace, inputs: list[str], other: str | None = None) -> None:
    for path in args.report:
        from voxweigh.report.render import check_report_name

        check_report_name(path)
    for path in filter(None, [*args.report, other]):
        check_output(path, inputs)


def _write_reports(args: Namespace, result: Any) -> None:
    for path in args.report:
        voxweigh.write_report(result, path)
        show.note(f"Report written to {path}")
