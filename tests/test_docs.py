"""The manual's links lead somewhere, and its examples run."""

import re
import shlex
import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest

import voxweigh
from tests.material import ROOT
from tests.stand_ins import StandIns
from voxweigh.cli import show
from voxweigh.cli.parser import build_parser, parse

PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
}
# A command that holds one of these is only parsed.
NOT_RUN = {
    "models download": "reaches the network",
    "voxweigh serve": "never ends",
    "--scheduler": "needs a cluster",
    "--recognisers": "needs other languages' models",
    "words.profile": "trains a vocabulary, which has a test of its own",
    "--coefficients choose": "takes too long",
    "voxweigh audit": "takes too long",
    "lab.screen": "trains a screen, which has a test of its own",
    "../shared/": "has a test of its own",
}

_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def examples(text):
    """In the page's order: each command as a list of words, and each Python block as text."""
    for language, code in _BLOCK.findall(text):
        if language == "python":
            yield code
        elif language in ("console", "text"):
            lines = re.findall(r"^[ $]*(voxweigh .*)", code.replace("\\\n", " "), re.MULTILINE)
            yield from (shlex.split(line, comments=True) for line in lines)


def anchors(text):
    headings = re.findall(r"^#+ (.*)", _BLOCK.sub("", text), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def in_reference(heading, parser):
    """The names in a command's row under a heading, and in the shared rows that it refers to."""
    page, command = PAGES["docs/reference/json.md"], parser.prog.removeprefix("voxweigh ")
    section = page.split(f"## {heading}\n")[1].split("\n## ")[0]
    row = re.search(rf"^\|[^|]*`{command}[ `].*", section, re.MULTILINE)[0]
    for part in re.findall(r"\*\w+\*|(?<=\| )(?:A recording|A validation|Metrics)", row):
        row += re.search(rf"^\| \[?{re.escape(part)}.*", page, re.MULTILINE)[0]
    return {word for quoted in re.findall(r"`(.+?)`", row) for word in quoted.split()}


def commands(parser):
    choices = [each.choices for each in parser._actions if isinstance(each.choices, dict)]
    inner = {found for each in choices for choice in each.values() for found in commands(choice)}
    return inner or {parser}


def test_the_reference_names_every_option_and_public_name():
    for parser in commands(build_parser()):
        named = in_reference("Commands", parser) | {"--help", "--json", "--overwrite"}
        named |= {f"--{side}-{name[2:]}" for side in ("questioned", "known") for name in named}
        flags = [each.option_strings for each in parser._actions if each.option_strings]
        assert [each for each in flags if named.isdisjoint(each)] == [], parser.prog
    page = PAGES["docs/reference/json.md"]
    assert [name for name in voxweigh.__all__ if not re.search(rf"`{name}[`(]", page)] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", _BLOCK.sub("", PAGES[page])):
        name, _, anchor = unquote(link).partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists() and target.resolve().is_relative_to(ROOT), link
        assert not anchor or anchor in anchors(target.read_text(encoding="utf-8")), link


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if any(examples(text))])
def test_examples_run(page, cli, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    stand_ins, names = StandIns(Path(page).stem, request), {}

    def checked(args, data, as_text, shown=show.result):
        keys = data[0] if isinstance(data, list) else data
        assert set(keys) <= in_reference("JSON", args.parser)
        shown(args, data, as_text)

    monkeypatch.setattr(show, "result", checked)
    for example in examples(PAGES[page]):
        if isinstance(example, str):
            stand_ins.provide(re.findall(r'"([^"]+)"', example))
            exec(compile(example, page, "exec"), names)
        elif any(mark in " ".join(example) for mark in NOT_RUN):
            parse(example[1:])
        else:
            stand_ins.provide(example)
            cli(*example[1:])


def test_the_readme_shows_a_real_result(cli, monkeypatch):
    monkeypatch.chdir(ROOT)
    code = next(code for language, code in _BLOCK.findall(PAGES["README.md"]) if "$ " in code)
    command, *shown = code.splitlines()
    printed = cli(*shlex.split(command.partition("--report")[0])[2:]).out.splitlines()
    number = re.compile(r"\d+(?:\.\d+)?")
    found = {number.sub("", line): list(map(float, number.findall(line))) for line in printed}
    for line in filter("...".__ne__, shown):
        # Another processor may round the last digit the other way.
        expected = pytest.approx(list(map(float, number.findall(line))), rel=0.02)
        assert found[number.sub("", line)] == expected


def test_only_examples_of_the_manual_are_excused():
    found = [" ".join(each) for text in PAGES.values() for each in examples(text)]
    assert [mark for mark in NOT_RUN if not any(mark in each for each in found)] == []
