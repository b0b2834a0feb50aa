"""`make demo` says which models it has, and leaves a PDF either way."""

import urllib.error
import urllib.request
from pathlib import Path

import pytest

from examples import demo


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    def unreachable(*_, **__):
        raise urllib.error.URLError("no network")

    monkeypatch.setattr(urllib.request, "urlopen", unreachable)


def test_the_demo_goes_on_without_the_models(bare_home, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    assert demo.demonstrate() == 0
    printed = capfd.readouterr().out
    assert "no network" in printed and "Going on without the neural model" in printed
    assert "Likelihood ratio" in printed and f"Open {tmp_path / 'demo.pdf'}" in printed
    assert Path("demo.pdf").read_bytes().startswith(b"%PDF")


def test_the_demo_says_that_it_has_the_neural_model(capsys):
    demo.fetch_models()
    assert "The neural model is installed." in capsys.readouterr().out
