"""Small files to stand for those that the manual's examples name."""

import shutil
from pathlib import Path

import numpy as np

import voxweigh
from tests.digits import FIRST, spoken
from tests.listening.simulated import take
from tests.material import (
    KNOWN,
    OTHER,
    QUESTIONED,
    need_shared,
    read_rows,
    samples,
    write_audio,
    write_rows,
)


class StandIns:
    """Makes files in the working folder. A name may mean something else on one `page`."""

    def __init__(self, page, request):
        self.fixture = request.getfixturevalue
        own = {
            "diarization": {"voices.db": lambda path: voxweigh.enroll(path, "Ann", KNOWN)},
            "linking": {"voices.db": lambda path: voxweigh.enroll(path, "Ann", KNOWN)},
            "listening-test": {"speakers.csv": self.readers},
            "identification": {"speakers.csv": self.some_known},
            "same-words": {
                "call.wav": digits("7689", [3]),
                "enrolment.wav": digits("7689", [0, 1, 2]),
            },
        }
        self.makers = {
            "people.csv": self.people,
            "speakers.csv": self.people,
            "study.csv": practice,
            "interview.wav": copy_of(KNOWN),
            "call.m4a": copy_of(QUESTIONED),
            "unknown.wav": joined(OTHER),
            "call.wav": joined(QUESTIONED, OTHER),
            "meeting.wav": joined(KNOWN, OTHER),
        } | own.get(page, {})

    def provide(self, words):
        for word in words:
            if word in self.makers and not Path(word).exists():
                self.makers[word](Path(word))
        if "study/trials.csv" in words:  # by now the listeners have been
            take("study", rating)

    def people(self, path):
        need_shared()  # the example clips are refused as unlike a generated population
        shutil.copy(self.fixture("people"), path)

    def readers(self, path):
        readers(path, self.fixture("readings"))

    def some_known(self, path):
        rows = read_rows(self.fixture("people"))[:12]
        write_rows(path, [row | {"split": "known" if n < 8 else ""} for n, row in enumerate(rows)])


def practice(path):
    takes = (OTHER, "target", "0-8"), (KNOWN, "natural", "0-5"), (KNOWN, "evaluation", "5-10")
    write_rows(path, [{"path": file, "stage": stage, "times": at} for file, stage, at in takes])


def readers(path, readings):
    """Eight speakers of each sex, with a short session to learn and a longer one to be tested."""
    need_shared()  # the generated sessions are too short
    sessions = {}
    for row in readings:
        sessions.setdefault((row["sex"], row["speaker"]), {}).setdefault(row["session"], []).append(
            row
        )
    rows = []
    for sex in "fm":
        for first, second, *_ in [s.values() for (own, _), s in sessions.items() if own == sex][:8]:
            rows += [first[0] | {"times": "0-6"}, *(row | {"times": ""} for row in second)]
    write_rows(path, rows)


def copy_of(source):
    return lambda path: shutil.copy(source, path)


def joined(*sources):
    return lambda path: write_audio(path, np.concatenate([samples(each, 10) for each in sources]))


def digits(text, takes):
    def make(path):
        need_shared()  # the word models reject many generated digits
        write_audio(path, np.concatenate([spoken(FIRST, text, take) for take in takes]))

    return make


def rating(step, facts):
    """A simulated listener, who is right more often than not."""
    return str(int(step.trial) % 7 + 3 * (facts["truth"] == "same"))
