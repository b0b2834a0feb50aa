"""Every feature through Python, the command line and the browser: python -m benchmarks.interfaces

Run it on an idle machine. In the browser the time runs from the click to the result, with the
recordings already drawn.
Populations are timed by `speed` and `scale`, audits by `lecture`, and listeners by `workbench`.
The first rows include loading the models, which the server then keeps. The command line finds a
cohort in the cache; `speed` times one from an empty cache.
"""

import argparse
import csv
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from playwright.sync_api import Browser, Page

import voxweigh
from benchmarks.common import LIBRISPEECH, VOXWEIGH, manifest_rows, row, timed, two_sessions
from benchmarks.serving import Server, chromium, served
from benchmarks.speed import speech
from training.reference_encoder import onnx_export
from voxweigh.audio.recording import RATE_HZ

SMALL_S, TURN_S, GALLERY_VOICES = 20, 5, 4
COHORT_VOICES, POPULATION_S = 15, 10
# How many of each a table holds, for every second of the recordings beside it.
PER_SECOND = {"s": 1, "scores": 5000, "tokens": 100, "responses": 500}

_IDLE = "!document.querySelector('progress')"


@dataclass(frozen=True)
class Feature:
    """`browser` prepares a page and gives the button to press, and what shows when it is done."""

    python: Callable[[], object]
    command: str
    browser: Callable[[Page], tuple[str, str]] | None = None
    unit: str = "s"


def with_files(page: Page, tab: str, **trays: str) -> None:
    page.click(f"nav a[href='#{tab}']")
    for tray, name in trays.items():
        page.set_input_files(f"#page-{tab} input[aria-label^='{tray}']", Path(name).absolute())
    until(page, f"document.querySelectorAll('.swatch').length >= {len(trays)} && {_IDLE}")


def until(page: Page, condition: str) -> None:
    page.wait_for_function(condition, polling=20, timeout=300_000)


def comparing(page: Page) -> tuple[str, str]:
    with_files(page, "compare", Questioned="questioned.wav", Known="known.wav")
    return "Compare", ".finding"


def comparing_case(page: Page) -> tuple[str, str]:
    with_files(page, "case", Questioned="questioned.wav", Known="known.wav")
    page.locator("#page-case").get_by_label("Name", exact=True).fill("Known")
    return "Compare all", "#page-case .result table"


def inspecting(page: Page) -> tuple[str, str]:
    with_files(page, "inspect", Recordings="known.wav")
    return "Measure", ".result img"


def enrolling(page: Page) -> tuple[str, str]:
    with_files(page, "voices", Enrol="known.wav")
    page.locator("#page-voices").get_by_label("Name", exact=True).fill("Known")
    return "Enrol", ".enrolment [role=status] > p"


def identifying(page: Page) -> tuple[str, str]:
    with_files(page, "voices", Identify="questioned.wav")
    return "Identify", ".result table"


compare = partial(voxweigh.compare, "questioned.wav", "known.wav")
FEATURES = {
    "compare": Feature(compare, "compare questioned.wav known.wav"),
    "compare with a report": Feature(
        lambda: voxweigh.write_report(compare(), "report.html"),
        "compare questioned.wav known.wav --report report.html",
        comparing,
    ),
    "compare with all systems": Feature(
        partial(compare, systems="all"), "compare questioned.wav known.wav --systems all"
    ),
    "compare with a cohort": Feature(
        partial(compare, cohort="cohort.csv"),
        "compare questioned.wav known.wav --cohort cohort.csv",
    ),
    "compare with another encoder": Feature(
        partial(compare, profile="encoder.profile", encoder="encoder.onnx"),
        "compare questioned.wav known.wav --profile encoder.profile --encoder encoder.onnx",
    ),
    "case with a report": Feature(
        lambda: voxweigh.write_report(voxweigh.compare_case("case.csv"), "case.html"),
        "case case.csv --report case.html",
        comparing_case,
    ),
    "link": Feature(
        lambda: voxweigh.link("questioned.wav", "known.wav", "talk.wav"),
        "link questioned.wav known.wav talk.wav",
    ),
    "reproduce": Feature(lambda: voxweigh.reproduce("case.json"), "reproduce case.json"),
    "score, one trial": Feature(
        lambda: voxweigh.score("trials.csv", "scored.csv"), "score trials.csv -o scored.csv"
    ),
    "inspect with a report": Feature(
        lambda: voxweigh.write_report(voxweigh.inspect("known.wav"), "report.html"),
        "inspect known.wav --report report.html",
        inspecting,
    ),
    "enroll": Feature(
        lambda: voxweigh.enroll("voices.db", "Known", ["known.wav"]),
        "enroll voices.db Known known.wav",
        enrolling,
    ),
    "identify": Feature(
        lambda: voxweigh.identify("voices.db", ["questioned.wav"]),
        "identify voices.db questioned.wav",
        identifying,
    ),
    "diarize": Feature(lambda: voxweigh.diarize("talk.wav"), "diarize talk.wav -o talk.rttm"),
    "spoof": Feature(lambda: voxweigh.spoof(["questioned.wav"]), "spoof questioned.wav"),
    "evaluate": Feature(
        lambda: voxweigh.evaluate("scores.csv", score="score", label="same"),
        "evaluate scores.csv --score score --label same",
        unit="scores",
    ),
    "calibrate": Feature(
        lambda: voxweigh.calibrate("scores.csv", "calibrated.csv", label="same"),
        "calibrate scores.csv --score score --label same -o calibrated.csv",
        unit="scores",
    ),
    "mvkd": Feature(
        lambda: voxweigh.mvkd("samples.csv", "tokens.csv", "lrs.csv"),
        "mvkd samples.csv --background tokens.csv -o lrs.csv",
        unit="tokens",
    ),
    "phones": Feature(
        lambda: voxweigh.find_phones("known.wav", "known.TextGrid"),
        "phones known.wav -o known.TextGrid --overwrite",
    ),
    "imitation": Feature(lambda: voxweigh.imitation("stages.csv"), "imitation stages.csv"),
    "listen analyse": Feature(
        lambda: voxweigh.analyse_listening("responses.csv"),
        "listen analyse responses.csv",
        unit="responses",
    ),
}


def write_inputs(seconds: int) -> None:
    """A speaker's two sessions, a conversation and a gallery, from test speakers."""
    sessions: dict[str, dict[str, int]] = {}
    for number, each in enumerate(manifest_rows("librispeech", "test")):
        sessions.setdefault(each["speaker"], {}).setdefault(each["session"], number)
    first, *others = (list(found.values()) for found in sessions.values() if len(found) > 1)
    questioned, known, other = (speech(n, seconds) for n in (*first[:2], others[0][0]))
    turns = np.arange(len(known)) // (TURN_S * RATE_HZ) % 2
    made = {"questioned": questioned, "known": known, "other": other}
    for name, samples in (made | {"talk": np.where(turns, known, other)}).items():
        soundfile.write(f"{name}.wav", samples, RATE_HZ)
    if not Path("gallery.db").exists():
        for number, rows in enumerate(others[:GALLERY_VOICES]):
            voxweigh.enroll("gallery.db", f"Voice {number}", [(speech(rows[0], 10), RATE_HZ)])
    voxweigh.save_case(compare(), "case.json")
    write_table("trials.csv", questioned=["questioned.wav"], known=["known.wav"])
    write_table(
        "case.csv",
        path=["questioned.wav", "known.wav"],
        role=["questioned", "known"],
        speaker=["", "Known"],
    )
    stages = ["target", "natural", "evaluation"]
    write_table("stages.csv", path=["other.wav", "known.wav", "questioned.wav"], stage=stages)
    write_synthetic_tables(seconds)


def write_other_people(*, with_encoder: bool) -> None:
    """A cohort of train speakers, and a profile that is trained on them with CAM++ as ONNX."""
    rows = two_sessions("train")
    paths = {each["speaker"]: LIBRISPEECH / each["path"] for each in rows}
    write_table("cohort.csv", path=list(paths.values())[:COHORT_VOICES])
    if with_encoder:
        write_table(
            "people.csv",
            path=[LIBRISPEECH / each["path"] for each in rows],
            times=[f"0-{POPULATION_S}"] * len(rows),
            **{name: [each[name] for each in rows] for name in ("speaker", "session", "sex")},
        )
        shutil.copy(onnx_export(), "encoder.onnx")
        voxweigh.train("people.csv", "encoder.profile", encoder="encoder.onnx")


def write_synthetic_tables(seconds: int) -> None:
    rng = np.random.default_rng(0)
    same = rng.random(seconds * PER_SECOND["scores"]) < 0.1
    write_table("scores.csv", score=rng.normal(4 * same - 2).round(4), same=same.astype(int))
    for name, column, count in (
        ("tokens.csv", "speaker", seconds * PER_SECOND["tokens"]),
        ("samples.csv", "sample", 200),
    ):
        token = np.arange(count)
        formants = rng.normal(1500, 60, (3, count // 20)).repeat(20, axis=1)
        f1, f2, f3 = rng.normal(formants, 50).round(1)
        write_table(name, **{column: token // 20}, session=token % 2, f1=f1, f2=f2, f3=f3)
    listener, trial = np.divmod(np.arange(seconds * PER_SECOND["responses"]), 200)
    response = rng.normal(4.5 + 2 * (trial % 2), 2).round().clip(1, 10).astype(int)
    write_table("responses.csv", listener=listener, trial=trial, truth=trial % 2, response=response)


def write_table(name: str, **columns: object) -> None:
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])


@contextmanager
def measured(cells: list[str]) -> Iterator[None]:
    start = time.perf_counter()
    yield
    cells.append(f"{time.perf_counter() - start:.2f}")


def through_each(feature: Feature, server: Server, browser: Browser) -> list[str]:
    cells: list[str] = []
    for run in (feature.python, partial(timed, VOXWEIGH, *feature.command.split(), "--json")):
        shutil.copy("gallery.db", "voices.db")
        with measured(cells):
            run()
    if not feature.browser:
        return [*cells, "", ""]
    shutil.copy("gallery.db", "voices.db")
    # A new tab holds no earlier recordings, and without the policy conditions can be polled.
    page = browser.new_page(bypass_csp=True)
    page.goto(server.workbench)
    until(page, f"document.querySelector('tbody tr') && {_IDLE}")
    with measured(cells):
        name, result = feature.browser(page)
    button = page.get_by_role("button", name=name, exact=True)
    with measured(cells):
        button.dispatch_event("click")
        until(page, f"{_IDLE} && document.querySelector({result!r})")
    page.close()
    return cells


def main(names: list[str], lengths_s: list[int]) -> None:
    print("Seconds of wall time.\n")
    row("Feature", "Input", "Python, warm", "Command line", "Browser: upload", "Browser: result")
    row(*["---"] * 6)
    with TemporaryDirectory() as folder, chdir(folder):
        write_inputs(SMALL_S)
        write_other_people(with_encoder="compare with another encoder" in names)
        shutil.copy("gallery.db", "voices.db")
        for name in names:
            FEATURES[name].python()
        with served("--gallery", "voices.db") as server, chromium() as browser:
            for seconds in lengths_s:
                write_inputs(seconds)
                for name in names:
                    unit = FEATURES[name].unit
                    size = f"{seconds * PER_SECOND[unit]:,} {unit}"
                    row(name, size, *through_each(FEATURES[name], server, browser))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=", ".join(FEATURES))
    parser.add_argument("--seconds", type=int, nargs="+", default=[SMALL_S, 10 * SMALL_S])
    args = parser.parse_args()
    main(args.features or list(FEATURES), args.seconds)
