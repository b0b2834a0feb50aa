"""Audits, the spoof screen and imitation."""

from voxweigh.cli.options import Command

COMMANDS: dict[str, Command] = {}
