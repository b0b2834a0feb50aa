"""Installing and listing the pretrained models."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

import voxweigh
from voxweigh.cli.options import Command
from voxweigh.errors import InputError

if TYPE_CHECKING:
    from voxweigh.encoders.catalogue import Model


def _arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "action",
        choices=("download", "add", "list"),
        nargs="?",
        default="list",
        help="default: list",
    )
    parser.add_argument(
        "model",
        metavar="NAME|FILE",
        nargs="?",
        help="for download: a model's name, by default all that compare uses; "
        "for add: a model's file, which is recognised by its hash",
    )
    parser.add_argument("--url", help="for download: a mirror of one model's file")


def _models(args: Namespace) -> None:
    from voxweigh.cli import show

    if args.action == "download":
        voxweigh.download_model(args.model, url=args.url)
    elif args.action == "add" and args.model:
        voxweigh.add_model(args.model)
    elif args.action == "add" or args.model:
        raise InputError("Use `models add FILE`, `models download [NAME]` or `models list`.")
    models = voxweigh.list_models()
    rows = [row for model in models for row in _rows(model)]
    show.result(args, [asdict(model) for model in models], lambda: show.facts(rows))


def _rows(model: "Model") -> list[tuple[str, str]]:
    return [
        (model.name, f"installed at {model.path}" if model.installed else "not installed"),
        ("  Use", model.purpose),
        ("  Credit", model.credit),
        ("  Address", model.url),
        ("  SHA-256", model.sha256 or "not known: this model is untried"),
    ]


COMMANDS = {"models": Command("install or list the pretrained models", _arguments, _models)}
