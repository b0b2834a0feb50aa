"""Write `0.1.0.tar.xz`: a file of each stored kind, and the answers that release 0.1.0 gave.

Run it only with that release: PYTHONPATH=RELEASE/src:. python tests/releases/write_0_1_0.py

All voices are generated. To keep the archive small, the profiles start from a built-in one with
fewer rows in its largest arrays, and the spoof screen has one network where it would have five.
Their layout is as usual. The gallery's absolute paths are made relative afterwards.
"""

import json
import sqlite3
import tarfile
from contextlib import chdir, closing
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

import voxweigh
from tests.listening.simulated import take
from tests.material import read_rows, write_audio, write_rows
from tests.voices import speak, write_population
from training.generators import lpc_copy
from voxweigh.screening import screen_training

ARCHIVE = Path(__file__).resolve().with_name("0.1.0.tar.xz")
LEXICON = "ladder L AE D ER\nspoon S P UW N\nviolin V AY L IH N\n"
WORDS = "ladder spoon violin"


def smaller_built_in():
    whole = voxweigh.load_profile("neural")
    gmm = whole.systems["gmm"]
    fewer = {
        "cohort": gmm.parameters["cohort"][::48],
        "axes": gmm.parameters["axes"][:, :2],
        "removed": gmm.parameters["removed"][:2],
    }
    fusions = {
        subset: replace(fusion, scores={name: rows[::20] for name, rows in fusion.scores.items()})
        for subset, fusion in whole.fusions.items()
    }
    systems = whole.systems | {"gmm": type(gmm)(gmm.parameters | fewer)}
    return replace(whole, systems=systems, fusions=fusions)


def write_profile(base, people):
    population = voxweigh.Population(people, description="generated voices")
    voxweigh.train(population, "lab.profile", profile=base, systems="neural,gmm")
    return {
        name: voxweigh.compare(f"{name}.flac", "known.flac", profile="lab.profile").to_dict()
        for name in ("questioned", "other")
    }


def write_vocabulary(base, scratch):
    rows = []
    for number in range(8):
        for session in range(2):
            for repeat in range(2):
                speech = speak(f"m{number}", session, repeat, text=WORDS)
                path = write_audio(scratch / f"words-{len(rows)}.wav", speech)
                rows.append({"path": path, "speaker": number, "session": session, "text": WORDS})
    (scratch / "lexicon.txt").write_text(LEXICON)
    classic = replace(base, systems={"gmm": base.systems["gmm"]}, chosen=("gmm",))
    with patch(f"{voxweigh.train_vocabulary.__module__}.load_profile", return_value=classic):
        manifest = write_rows(scratch / "words.csv", rows)
        voxweigh.train_vocabulary(manifest, scratch / "lexicon.txt", "words.profile")
    sides = []
    for session, text in enumerate([WORDS, f"{WORDS} {WORDS}"]):
        path = write_audio(f"words-{session}.flac", speak("m100", session, text=text))
        sides.append(voxweigh.Source(path, text=text))
    return voxweigh.compare(*sides, profile="words.profile").to_dict()


def write_gallery():
    parts = [voxweigh.Source("known.flac", times=times) for times in ("0-3.5", "3.5-7")]
    voxweigh.enroll("voices.db", "Speaker Å", *parts, profile="lab.profile", exact=True)
    voxweigh.enroll("voices.db", "Speaker B", "other.flac", exact=True)
    with closing(sqlite3.connect("voices.db", isolation_level=None)) as database:
        database.execute("UPDATE recordings SET path = replace(path, ?, '')", [f"{Path.cwd()}/"])
        database.execute("VACUUM")
    return voxweigh.identify("voices.db", "questioned.flac", exact=True)[0].to_dict()


def write_cases(people):
    Path("known.rttm").write_text("SPEAKER known 1 0 6.5 <NA> <NA> A <NA> <NA>\n")
    questioned = voxweigh.Source("questioned.flac", times="0.2-7")
    known = voxweigh.Source("known.flac", labels="known.rttm", label="A")
    case = voxweigh.Case(identifier="2027/014", same="the caller is the interviewee")
    population = voxweigh.Population(people, as_recorded=True, description="generated voices")
    methods = {
        "built-in": {},
        "own-profile": {"profile": "lab.profile", "screen": "lab.screen"},
        "population": {"population": population},
    }
    for name, method in methods.items():
        voxweigh.save_case(voxweigh.compare(questioned, known, case=case, **method), f"{name}.json")


def write_studies(people):
    few = write_rows(people.with_name("few.csv"), read_rows(people)[-6:])
    designs = {
        "verification": voxweigh.Verification(targets=1, samples=4, sample_s=0.4, training_s=0.9),
        "xab": voxweigh.Xab(trials=3, identical=1, practice=1, sample_s=0.4),
    }
    answers = {}
    for name, design in designs.items():
        voxweigh.create_study(few, name, design=design, listeners=3, title=f"A test: {name}")
        take(name, simulated_response)
        voxweigh.withdraw_listener(name, "L3")  # so that one listener has yet to begin
        voxweigh.export_responses(name, f"{name}.csv")
        answers[name] = voxweigh.analyse_listening(name).to_dict()
    return answers


def simulated_response(step, facts):
    if "speaker_x" in facts:
        return "AB"[int(step.trial) % 2]
    return str(int(step.trial) + 2 * (facts["truth"] == "same"))


def write_screen(scratch):
    rng, rows = np.random.default_rng(0), []
    for number in range(20):
        speech = speak(f"m{number}", seconds=4)
        for label, clip in (("bonafide", speech), ("spoof", lpc_copy(speech, rng))):
            path = write_audio(scratch / f"{label}-{number}.wav", clip)
            rows.append({"path": path, "speaker": number, "label": label})
    with patch.multiple(
        screen_training, fit=partial(screen_training.fit, members=1), _MOST_COPIES=2
    ):
        voxweigh.train_screen(write_rows(scratch / "clips.csv", rows), "lab.screen")
    write_audio("vocoded.flac", lpc_copy(speak("m100", 2, seconds=3), rng))
    found = voxweigh.spoof(["known.flac", "vocoded.flac"], screen="lab.screen")
    return [each.to_dict() for each in found]


def without_owner(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def main():
    with TemporaryDirectory() as folder, chdir(folder):
        scratch = Path("people")  # left out of the archive: the tests generate it again
        scratch.mkdir()
        people = write_population(scratch.resolve()).relative_to(Path.cwd())
        write_rows(people, [r | {"path": Path(r["path"]).name} for r in read_rows(people)])
        write_audio("questioned.flac", speak("m100", 0))
        write_audio("known.flac", speak("m100", 1))
        write_audio("other.flac", speak("m101", 0, seconds=5))
        base = smaller_built_in()
        answers = {
            "screen": write_screen(scratch.resolve()),
            "profile": write_profile(base, people),
            "vocabulary": write_vocabulary(base, scratch.resolve()),
            "gallery": write_gallery(),
            "studies": write_studies(people),
        }
        write_cases(people)
        with voxweigh.Gallery("voices.db") as gallery:
            answers["voices"] = [asdict(voice) for voice in gallery.voices()]
        Path("answers.json").write_text(json.dumps(answers, indent=1))
        with tarfile.open(ARCHIVE, "w:xz", preset=9) as archive:
            for path in sorted(set(Path().iterdir()) - {scratch}):
                archive.add(path, filter=without_owner)


if __name__ == "__main__":
    main()
