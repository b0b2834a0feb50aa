import os
import re
import shutil

import pytest
from playwright.sync_api import expect

from benchmarks.serving import chromium, served
from tests.material import KNOWN, OTHER, QUESTIONED, write_rows
from voxweigh.listening.create import create_study
from voxweigh.listening.verification import Verification

PATIENCE_MS = 60_000  # only a failing test waits so long


@pytest.fixture(scope="session")
def speakers(tmp_path_factory):
    recordings = (KNOWN, "known", 1), (QUESTIONED, "known", 2), (OTHER, "other", 1)
    rows = [{"path": p, "speaker": name, "session": n, "sex": "m"} for p, name, n in recordings]
    return write_rows(tmp_path_factory.mktemp("speakers") / "speakers.csv", rows)


@pytest.fixture(scope="session")
def blank_study(speakers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    design = Verification(targets=1, samples=2, sample_s=0.3, training_s=0.6)
    create_study(speakers, folder, design=design, listeners=50, title="<i>Voices</i>")
    return folder


@pytest.fixture
def study(blank_study, tmp_path):
    return shutil.copytree(blank_study, tmp_path / "study")


@pytest.fixture(scope="session")
def server(home, tmp_path_factory):
    private = {"TMPDIR": str(tmp_path_factory.mktemp("uploads"))}
    with served("--max-upload-mb", 30, env=os.environ | private) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    expect.set_options(timeout=PATIENCE_MS)
    microphone = "--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={KNOWN}"
    with chromium(*microphone, "--use-fake-ui-for-media-stream") as started:
        yield started


@pytest.fixture
def page(browser):
    """A page that may raise no error, break no policy and ask nothing of another host."""
    size = {"width": 1200, "height": 850}
    with browser.new_context(viewport=size, ignore_https_errors=True) as context:
        context.set_default_timeout(PATIENCE_MS)
        opened, faults = context.new_page(), []
        local = re.compile(r"(blob:)?https?://127\.0\.0\.1:|data:")
        opened.on("pageerror", lambda error: faults.append(error.message))
        opened.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
        opened.on("request", lambda r: local.match(r.url) or faults.append(r.url))
        yield opened
        assert not faults
