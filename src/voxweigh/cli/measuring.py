"""The `mvkd` command."""

from voxweigh.cli.options import Command

COMMANDS: dict[str, Command] = {}
