"""The manual's examples run. `mkdocs build --strict` checks the links between its pages."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from docs.generate_reference import commands_page
from tests.material import ROOT
from tests.stand_ins import StandIns
from voxweigh.cli import show
from voxweigh.cli.parser import parse

PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
}
# A command that holds one of these is only parsed.
NOT_RUN = {
    "models download": "reaches the network",
    "voxweigh serve": "never ends",
    ".onnx": "needs another network, and has tests of its own",
    "resnet34.profile": "needs another network",
    "--embeddings": "needs another engine's vectors, and has tests of its own",
    "--scheduler": "needs a cluster",
    "--recognisers": "needs other languages' models",
    "words.profile": "trains a vocabulary, which has a test of its own",
    "--coefficients choose": "takes too long",
    "voxweigh audit": "takes too long",
    "lab.screen": "trains a screen, which has a test of its own",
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


def documented_json_keys(parser):
    """The keys in a command's row of the JSON page, and in the shared rows that it refers to."""
    page, command = PAGES["docs/reference/json.md"], parser.prog.removeprefix("voxweigh ")
    row = re.search(rf"^\|[^|]*`{command}[ `].*", page, re.MULTILINE)[0]
    for part in re.findall(r"(?<=\| )(?:A recording|A validation|Metrics)", row):
        row += re.search(rf"^\| {part}.*", page, re.MULTILINE)[0]
    return {word for quoted in re.findall(r"`(.+?)`", row) for word in quoted.split()}


def test_the_generated_reference_has_every_command_with_its_options():
    sections = dict(part.split("\n", 1) for part in commands_page().split("\n## ")[1:])
    assert {"compare", "listen create", "listen analyse"} <= sections.keys()
    assert "listen" not in sections and "listen analyze" not in sections
    assert "--questioned-times RANGES" in sections["compare"]
    assert "--report F.html&#124;F.pdf" in sections["compare"]


def test_the_links_of_the_readme_resolve():
    for link in re.findall(r"\]\((?!\w+:)([^)\s#]+)", PAGES["README.md"]):
        assert (ROOT / link).exists(), link


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if any(examples(text))])
def test_examples_run(page, cli, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    stand_ins, names = StandIns(Path(page).stem, request), {}

    def checked(args, data, as_text, shown=show.result):
        keys = data[0] if isinstance(data, list) else data
        assert set(keys) <= documented_json_keys(args.parser)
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
