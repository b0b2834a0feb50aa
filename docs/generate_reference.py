"""A MkDocs hook that writes the command and Python reference from the code at every build."""

import argparse
import html
from collections.abc import Iterator

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import event_priority
from mkdocs.structure.files import File, Files

import voxweigh
from voxweigh.cli.parser import build_parser

COMMANDS_INTRODUCTION = """\
# Commands

Each command is a thin call of a [public function](python.md). `voxweigh COMMAND --help` prints
what stands here. Every command also takes `--json`, which prints [only JSON](json.md). Another page
says [which files a command may replace, and what its exit status means](files-and-exit-status.md).
"""

PYTHON_INTRODUCTION = """\
# Python

Every name on this page is imported from `voxweigh` itself, as in `voxweigh.compare`.
[Using voxweigh from Python](../tutorials/python.md) shows them at work.
"""

OPTIONS_OF_EVERY_COMMAND = ("help", "json")


@event_priority(100)  # before the navigation is collected
def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the two generated pages to the site."""
    files.append(File.generated(config, "reference/commands.md", content=commands_page()))
    files.append(File.generated(config, "reference/python.md", content=python_page()))
    return files


def python_page() -> str:
    """Return a page on which mkdocstrings describes every public name."""
    entries = []
    for name in sorted(voxweigh.__all__, key=str.lower):
        public = getattr(voxweigh, name)
        entries.append(f"::: {public.__module__}.{public.__name__}\n")
    return "\n".join([PYTHON_INTRODUCTION, *entries])


def commands_page() -> str:
    """Return a page with a section for each command."""
    sections = [command_section(command) for command in commands(build_parser())]
    return "\n".join([COMMANDS_INTRODUCTION, *sections])


def commands(parser: argparse.ArgumentParser) -> Iterator[argparse.ArgumentParser]:
    """Yield the parser of every command that can be run, such as `listen create`."""
    if parser.get_default("run") is not None:
        yield parser
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            # An alias shares its command's parser.
            for command in dict.fromkeys(action.choices.values()):
                yield from commands(command)


def command_section(command: argparse.ArgumentParser) -> str:
    """Return a command's summary and usage, with a table for each group of its arguments."""
    usage = " ".join(command.format_usage().removeprefix("usage: ").split())
    name = command.prog.removeprefix("voxweigh ")
    lines = [f"## {name}", "", command.description, "", "```text", usage, "```", ""]
    formatter = command._get_formatter()
    for group in command._action_groups:
        rows = []
        for action in group._group_actions:
            if action.dest in OPTIONS_OF_EVERY_COMMAND or action.help == argparse.SUPPRESS:
                continue
            spelling = formatter._format_action_invocation(action)
            meaning = formatter._expand_help(action) if action.help else ""
            rows.append(f"| <code>{table_cell(spelling)}</code> | {table_cell(meaning)} |")
        if group.description:
            lines += [html.escape(group.description), ""]
        if rows:
            lines += [f"| {group.title.capitalize()} | Meaning |", "|---|---|", *rows, ""]
    return "\n".join(lines)


def table_cell(text: str) -> str:
    """Escape what a Markdown table would read as markup."""
    return html.escape(text, quote=False).replace("|", "&#124;")
