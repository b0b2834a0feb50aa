"""What the shared options mean, read back from parsed arguments."""

import sys
from argparse import Namespace
from typing import TYPE_CHECKING, Any

import voxweigh
from voxweigh.cli import show
from voxweigh.cli.options import SELECTION, SYSTEM_SETTINGS, flag
from voxweigh.errors import InputError

if TYPE_CHECKING:
    from voxweigh import Population, Source
    from voxweigh.encoders.choosing import EncoderLike

_POPULATION_OPTIONS = (
    "where",
    "population_description",
    "questioned_conditions",
    "known_conditions",
    "as_recorded",
    "case_noise",
    "calibration",
)


def method(args: Namespace, *, offer: bool = False) -> dict[str, Any]:
    """The profile and systems. Without a choice or weights, offer the download or say how."""
    from voxweigh.encoders.catalogue import HOW_TO_INSTALL, find_model
    from voxweigh.encoders.choosing import BUILT_IN_ENCODER
    from voxweigh.home import models_folder

    if stated(args, "embeddings"):
        return stated(args, "embeddings", "profile", "systems", "encoder")
    if chosen := encoder(args):
        return {"profile": voxweigh.load_profile(args.profile, args.systems, chosen)}
    if not (stated(args, "profile", "systems") or BUILT_IN_ENCODER.installed):
        declined = models_folder() / "download-declined"
        if (
            offer
            and not args.json
            and sys.stdin.isatty()
            and sys.stderr.isatty()
            and not declined.exists()
        ):
            show.offer_download(find_model("neural").url, declined)
        if not BUILT_IN_ENCODER.installed:
            show.note(
                "Using the classic profile. For the much stronger neural one, run "
                f"{HOW_TO_INSTALL}."
            )
    return stated(args, "profile", "systems")


def encoder(args: Namespace) -> "EncoderLike | None":
    """The encoder that was named, with its front end if that was stated."""
    named, front_end = getattr(args, "encoder", None), getattr(args, "front_end", None)
    if not front_end:
        return named
    if not named:
        raise InputError("--front-end needs --encoder.")
    return voxweigh.load_encoder(named, front_end=front_end)


def basis(args: Namespace) -> dict[str, Any]:
    """The `population` or the `cohort`, whichever was given, with the options that go with it."""
    if args.cohort is None:
        return {"population": population(args, args.population)}
    if args.population is not None:
        raise InputError("Give --population or --cohort, but not both.")
    if given := list(stated(args, "case_noise", "calibration", *SYSTEM_SETTINGS)):
        raise InputError(f"{flag(given[0])} needs --population.")
    options = stated(args, *_POPULATION_OPTIONS)
    options = {name.removeprefix("population_"): value for name, value in options.items()}
    return {"cohort": voxweigh.Cohort(args.cohort, **options)}


def population(args: Namespace, manifest: str | None) -> "Population | None":
    options, settings = stated(args, *_POPULATION_OPTIONS), stated(args, *SYSTEM_SETTINGS)
    if manifest is None:
        if given := list(options | settings):
            raise InputError(f"{flag(given[0])} needs --population.")
        return None
    options = {name.removeprefix("population_"): value for name, value in options.items()}
    return voxweigh.Population(manifest, settings=settings, **options)


def case(args: Namespace) -> "voxweigh.Case":
    """The examiner's words: the settings files, overridden by the options."""
    from voxweigh.casework.verbal_scale import parse_scale

    words = stated(
        args,
        "examiner",
        identifier="case_id",
        same="same_proposition",
        different="different_proposition",
        scale="verbal_scale",
    )
    if "scale" in words:
        words["scale"] = parse_scale(words["scale"])
    return voxweigh.Case.read(*args.settings, **words)


def source(args: Namespace, path: str, prefix: str = "") -> "Source":
    return voxweigh.Source(path, **{name: getattr(args, prefix + name, None) for name in SELECTION})


def sources(args: Namespace) -> list["Source"]:
    """The `files`, with each folder's recordings in its place."""
    from voxweigh.population.manifest import recordings_in

    return [source(args, path) for name in args.files for path in recordings_in(name)]


def stated(args: Namespace, *names: str, **renamed: str) -> dict[str, Any]:
    """The options that the user gave, so that each default stands once, in the library.

    `renamed` maps a library's argument to the option that gives it.
    """
    keys = {name: name for name in names} | renamed
    values = {key: getattr(args, name, None) for key, name in keys.items()}
    return {
        key: value
        for key, value in values.items()
        if value not in (None, "", []) and value is not False
    }


def write_reports(args: Namespace, result: Any, **settings: Any) -> None:
    for path in args.report:
        voxweigh.write_report(result, path, **settings)
        show.written("Report", path)
