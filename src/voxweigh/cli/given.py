"""What the shared options mean, read back from parsed arguments."""

import sys
from argparse import Namespace
from typing import TYPE_CHECKING, Any

import voxweigh
from voxweigh.cli import show
from voxweigh.cli.options import SELECTION, SYSTEM_SETTINGS
from voxweigh.errors import InputError
from voxweigh.storage import check_output

if TYPE_CHECKING:
    from voxweigh import Population, Source

_POPULATION_OPTIONS = {
    "where": "where",
    "population_description": "description",
    "questioned_conditions": "questioned_conditions",
    "known_conditions": "known_conditions",
    "as_recorded": "as_recorded",
    "case_noise": "case_noise",
    "calibration": "calibration",
}


def method(args: Namespace, *, offer: bool = False) -> dict[str, Any]:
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


def population(args: Namespace, manifest: str | None) -> "Population | None":
    options = only({key: getattr(args, name, None) for name, key in _POPULATION_OPTIONS.items()})
    settings = only({name: getattr(args, name, None) for name in SYSTEM_SETTINGS})
    if manifest is None and (options or settings):
        name = next(name for name in (*_POPULATION_OPTIONS, *settings) if getattr(args, name, None))
        raise InputError(f"--{name.replace('_', '-')} needs --population.")
    return None if manifest is None else voxweigh.Population(manifest, settings=settings, **options)


def source(args: Namespace, path: str, prefix: str) -> "Source":
    return voxweigh.Source(path, **{name: getattr(args, prefix + name) for name in SELECTION})


def only(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value}


def check_outputs(args: Namespace, inputs: list[str], other: str | None = None) -> None:
    for path in args.report:
        from voxweigh.report.render import check_report_name

        check_report_name(path)
    for path in filter(None, [*args.report, other]):
        check_output(path, inputs)


def write_reports(args: Namespace, result: Any) -> None:
    for path in args.report:
        voxweigh.write_report(result, path)
        show.note(f"Report written to {path}")
