"""Listening tests and the workbench."""

from voxweigh.cli.options import Command

COMMANDS: dict[str, Command] = {}
