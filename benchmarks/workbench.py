"""The speed of the workbench and of listening tests.

python -m benchmarks.workbench [drawing] [answers] [analysis] [--minutes N] [--responses N]
"""

import argparse
import json
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Barrier
from urllib.parse import urlsplit

import numpy as np

from benchmarks.common import CACHE, LIBRISPEECH, ROOT, VOXWEIGH, header, row, run_parts, timed
from benchmarks.serving import answer_for, chromium, served
from voxweigh.listening.create import create_study
from voxweigh.listening.store import Store
from voxweigh.listening.verification import Verification

LISTENERS = 50
FORMATS = {
    "16 kHz mono.wav": ["-ar", "16000"],
    "44.1 kHz stereo.wav": ["-ar", "44100", "-ac", "2"],
    "16 kHz mono.flac": ["-ar", "16000"],
    "44.1 kHz stereo.mp3": ["-ar", "44100", "-ac", "2"],
    "44.1 kHz stereo.m4a": ["-ar", "44100", "-ac", "2"],
    "48 kHz mono.opus": [],
}


def long_recording(name: str, minutes: int) -> Path:
    """The example again and again. Its packets are copied, as encoding an hour takes long."""
    path = CACHE / "workbench" / f"{minutes} min, {name}"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        once, ffmpeg = path.with_name(name), ["ffmpeg", "-v", "error", "-y"]
        subprocess.run(
            [*ffmpeg, "-i", ROOT / "examples/known.wav", *FORMATS[name], once], check=True
        )
        coding = [] if path.suffix == ".flac" else ["-c", "copy"]
        looped = ["-stream_loop", "-1", "-i", once, "-t", str(60 * minutes), *coding, path]
        subprocess.run([*ffmpeg, *looped], check=True)
    return path


def drawing(args: argparse.Namespace) -> None:
    """Seconds from the end of the upload, in Chromium."""
    header("Recording", "MB", "Drawn from end to end", "Playing", "Wholly decoded")
    with served() as server, chromium() as browser:
        for name in FORMATS:
            path, page = long_recording(name, args.minutes), browser.new_page()
            page.set_default_timeout(300_000)
            page.goto(server.workbench)
            with page.expect_response("**/uploads?*", timeout=300_000):
                page.locator("input[aria-label='Questioned recording']").set_input_files(path)
            start, times = time.perf_counter(), []
            for selector in ("canvas[data-drawn]", "[data-played]", "span:has-text(' Hz · ')"):
                while not page.locator(selector).count():
                    time.sleep(0.02)
                times.append(f"{time.perf_counter() - start:.1f} s")
                if len(times) == 1:
                    page.locator("canvas").press("Space")
            row(path.name, round(path.stat().st_size / 1e6), *times)
            page.get_by_role("button", name=f"Remove {path.name}").click()
            page.wait_for_timeout(200)
            page.close()


class Client:
    """One kept-alive connection, light enough not to be what is measured."""

    def __init__(self, link: str) -> None:
        self.base, self.connection = urlsplit(link).path, HTTPConnection(urlsplit(link).netloc)

    def fetch(self, path: str, method: str = "GET", body: bytes | None = None) -> bytes:
        self.connection.request(
            method, self.base + path, body, {"Content-Type": "application/json"}
        )
        response = self.connection.getresponse()
        content = response.read()
        assert response.status == 200, content
        return content

    def call(self, path: str, data: object = None) -> dict:
        sent = ("POST", json.dumps(data).encode()) if data else ()
        return json.loads(self.fetch(path, *sent))


def answers(args: argparse.Namespace) -> None:
    """Simulated listeners fetch each trial's audio and answer, while a comparison runs."""
    header("Simulated listeners", "Answers", "Lost", "Median", "95th percentile", "Slowest")
    paces = {"each answering every 0.25 to 0.75 s": False, "all answering in one instant": True}
    manifest = LIBRISPEECH / "manifest.csv"
    for label, together in paces.items():
        with TemporaryDirectory() as folder:
            design = Verification(targets=1)
            create_study(manifest, folder, design=design, listeners=LISTENERS, where=["sex=f"])
            with served("--study", folder) as server:
                waits_ms, trials = _under_load(server, together, args.minutes)
                server.process.kill()
            with closing(Store(folder)) as store:
                lost = trials - len(store.answers())
        figures = (f"{value:.0f} ms" for value in np.percentile(waits_ms, [50, 95, 100]))
        row(f"{LISTENERS}, {label}", len(waits_ms), lost, *figures)


def _under_load(server, together: bool, minutes: int) -> tuple[list[float], int]:
    examiner, gate, waits_ms = Client(server.workbench), Barrier(LISTENERS), []
    questioned, known = (
        {"audio": json.loads(examiner.fetch(f"uploads?name={n}", "PUT", path.read_bytes()))["id"]}
        for n, path in enumerate(
            (long_recording("16 kHz mono.wav", minutes), ROOT / "examples/other.flac")
        )
    )
    order = {"task": "compare", "questioned": questioned, "known": [known]}

    def listen(link: str) -> int:
        client, pace, trials = Client(link), random.Random(link), 0
        step = client.call("step")
        while step["kind"] != "done":
            if step["kind"] == "trial":
                client.fetch(f"audio/{step['position']}")
                trials += 1
            time.sleep(pace.uniform(0.25, 0.75))
            if together:
                gate.wait(60)
            start = time.perf_counter()
            step = client.call("answer", answer_for(step, "7"))
            waits_ms.append(1000 * (time.perf_counter() - start))
        return trials

    with ThreadPoolExecutor(LISTENERS) as pool:
        job = examiner.call("jobs", order)
        running = [pool.submit(listen, link) for link in server.listeners.values()]
        while not all(each.done() for each in running):
            time.sleep(0.2)
            job = examiner.call(f"jobs/{job['id']}")
            assert job["status"] != "failed", job
            job = examiner.call("jobs", order) if job["status"] == "done" else job
    return waits_ms, sum(each.result() for each in running)


def analysis(args: argparse.Namespace) -> None:
    """The whole command on simulated responses, with a machine and a condition to split by."""
    header("Responses", "Listeners", "Trials", "Wall time", "Memory")
    rng, count = np.random.default_rng(0), args.responses
    for listeners, panel in ((count // 500, 20), (count // 50, 2)):
        trial = np.arange(count) // panel
        machine = (rng.normal(size=count) + 2 * (np.arange(count) % 2)).round(4)[trial]
        rating = np.clip(np.rint(3 + 3 * (trial % 2) + 2 * rng.normal(size=count)), 0, 9)
        cells = zip(rng.integers(listeners, size=count), trial, rating, machine, strict=True)
        lines = (
            f"L{who},T{at},{('different', 'same')[at % 2]},{said:.0f},{score},{'abc'[at % 3]}\n"
            for who, at, said, score in cells
        )
        with TemporaryDirectory() as folder:
            table = Path(folder, "responses.csv")
            table.write_text("listener,trial,truth,response,log10_lr,noise\n" + "".join(lines))
            wall_s, gigabytes = timed(
                VOXWEIGH, "listen", "analyse", table, "--by", "noise", "--json"
            )
        row(
            f"{count:,}",
            f"{listeners:,}",
            f"{count // panel:,}",
            f"{wall_s:.1f} s",
            f"{gigabytes:.1f} GB",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--responses", type=int, default=1_000_000)
    run_parts(parser, drawing, answers, analysis)
