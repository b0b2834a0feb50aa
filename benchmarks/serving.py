"""A running server, a browser and a listener's answers, for the benchmarks and the tests."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from playwright.sync_api import Browser, sync_playwright

_QUIET = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
)


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[str]
    workbench: str | None
    listeners: dict[str, str]


@contextmanager
def served(*options: object, **popen: Any) -> Iterator[Server]:
    """`voxweigh serve` as a user starts it, on a free port unless the options name one."""
    command = [sys.executable, "-m", "voxweigh", "serve", "--json", "--port", "0"]
    with subprocess.Popen(
        [*command, *map(str, options)], stdout=subprocess.PIPE, text=True, **popen
    ) as process:
        try:
            printed = ""
            while not printed.endswith("\n}\n") and (line := process.stdout.readline()):
                printed += line
            yield Server(process, **json.loads(printed))
        finally:
            process.terminate()


@contextmanager
def chromium(*arguments: str) -> Iterator[Browser]:
    """The system's own browser: none is downloaded."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[*_QUIET, *arguments]
        )


def answer_for(step: dict[str, Any], response: str) -> dict[str, Any]:
    """What a listener's page would send for a step, with this response if it is a trial."""
    given = {"questionnaire": {"sex": "f"}, "trial": response, "practice": response}
    return {
        "position": step["position"],
        "response": given.get(step["kind"], "yes"),
        "response_ms": 700,
    }
