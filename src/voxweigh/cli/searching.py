"""Galleries, identification and diarization."""

from voxweigh.cli.options import Command

COMMANDS: dict[str, Command] = {}
