"""Cllr on the yardstick's trials: python -m benchmarks.accuracy TABLE

Trials are made once by the shared make_trials.py. A refused trial counts as LR 1.
"""

import argparse
import time
from pathlib import Path

import numpy as np

import voxweigh
from benchmarks.common import (
    CACHE,
    CONDITIONS,
    LIBRISPEECH,
    header,
    manifest_rows,
    row,
    trials_folder,
)
from training.profiles import LEFT_OUT
from training.reference_encoder import onnx_export
from voxweigh import Population, Profile
from voxweigh.arrays import numbered
from voxweigh.casework.score import score_exhibits
from voxweigh.population.basis import make_basis
from voxweigh.profiles.files import BUILT_IN, built_in, load_profile, read_profile
from voxweigh.profiles.weighing import weigh
from voxweigh.stats.crossvalidation import cllr_interval
from voxweigh.stats.metrics import LN10
from voxweigh.trials.batches import examine_all
from voxweigh.trials.trial_lists import read_trials

MANIFEST = LIBRISPEECH / "manifest.csv"
POPULATION = Population(MANIFEST, where=["split=train"])
FIGURES = ("Cllr", "Cllr-min", "EER", "Strangers over 100", "Refused")


class Yardstick:
    """One list of trials. Its recordings are examined once, for every profile that is tried."""

    def __init__(self, trials: Path, profile: Profile) -> None:
        self.listed = read_trials(trials)
        self.same = np.array(self.listed.table.column("same_speaker")) == "1"
        self.exhibits = examine_all(
            profile.active, self.listed.questioned + self.listed.known, exact=False
        )

    def score(self, profile: Profile, population: Population | None = None) -> np.ndarray:
        """Each trial's log10 LR; NaN where it was refused."""
        basis, listed = make_basis(profile, population, exact=False), self.listed
        return score_exhibits(
            basis, self.exhibits, listed.questioned, listed.known, listed.pairs
        ).log10_lr

    def cells(self, log10_lr: np.ndarray) -> list[str]:
        found = voxweigh.evaluate(np.nan_to_num(log10_lr), self.same)
        refused, loud = np.isnan(log10_lr).mean(), (log10_lr[~self.same] > 2).mean()
        cells = [f"{found.cllr:.3f}", f"{found.cllr_min:.3f}", f"{found.eer:.1%}"]
        return [*cells, f"{loud:.2%}", f"{refused:.2%}"]

    def interval(self, log10_lr: np.ndarray) -> str:
        """Of Cllr, for librispeech's test split, whose files are numbered by their row."""
        names = [row["speaker"] for row in manifest_rows("librispeech", "test")]
        files = [self.listed.table.column(side) for side in ("questioned", "known")]
        rows = np.array([[int(Path(name).stem) for name in side] for side in files]).T
        speakers = numbered(names)[rows]
        return "{:.3f} to {:.3f}".format(*cllr_interval(np.nan_to_num(log10_lr) * LN10, speakers))


def test_trials(condition: str) -> Path:
    return trials_folder("librispeech", "test") / condition / "trials.csv"


def built_in_profiles() -> None:
    header("Profile", "Condition", *FIGURES)
    for condition in CONDITIONS:
        yardstick = Yardstick(test_trials(condition), load_profile(systems="neural,gmm"))
        for name in BUILT_IN:
            row(name, condition, *yardstick.cells(yardstick.score(load_profile(name))))


def unseen_corpora() -> None:
    header("Left out", "Profile", "Condition", *FIGURES)
    for corpus in LEFT_OUT:
        whole = read_profile(CACHE / "left-out" / f"without-{corpus}.profile")
        for condition in CONDITIONS[:2]:
            trials = trials_folder(corpus, "all") / condition / "trials.csv"
            yardstick = Yardstick(trials, whole.using(["neural", "gmm"]))
            for name in BUILT_IN:
                log10_lr = yardstick.score(built_in(name, whole))
                row(corpus, name, condition, *yardstick.cells(log10_lr))


def own_population() -> None:
    header("Condition", *FIGURES, "Measured interval", "Promised interval", "Minutes")
    profile = load_profile("neural")
    for condition in CONDITIONS:
        start = time.time()
        yardstick = Yardstick(test_trials(condition), profile)
        log10_lr = yardstick.score(profile, POPULATION)
        minutes = (time.time() - start) / 60
        # The promise for the first trial's conditions, from the copies that are already cached.
        first = [
            yardstick.exhibits[side[0][0]]
            for side in (yardstick.listed.questioned, yardstick.listed.known)
        ]
        basis = make_basis(profile, POPULATION, exact=False)
        used = weigh(basis, first[:1], [first[1:]], np.zeros((1, 2), int)).profiles[0]
        (promise,) = used.fusion.validations.values()
        intervals = yardstick.interval(log10_lr), "{:.3f} to {:.3f}".format(*promise.cllr_interval)
        row(condition, *yardstick.cells(log10_lr), *intervals, f"{minutes:.1f}")


def another_encoder() -> None:
    """CAM++ from an ONNX file, with no built-in back end or calibration."""
    header("Condition", *FIGURES)
    profile = load_profile(encoder=onnx_export())
    for condition in CONDITIONS:
        yardstick = Yardstick(test_trials(condition), profile)
        row(condition, *yardstick.cells(yardstick.score(profile, POPULATION)))


def each_system() -> None:
    everything = load_profile(systems="all")
    yardstick = Yardstick(test_trials("clean"), everything)
    header("Systems", *FIGURES, "Interval of Cllr")
    subsets = [[name] for name in everything.chosen] + [everything.chosen[1:], everything.chosen]
    for subset in subsets:
        log10_lr = yardstick.score(everything.using(subset))
        row(", ".join(subset), *yardstick.cells(log10_lr), yardstick.interval(log10_lr))


if __name__ == "__main__":
    tables = {
        "built-in": built_in_profiles,
        "unseen": unseen_corpora,
        "population": own_population,
        "encoder": another_encoder,
        "systems": each_system,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    tables[parser.parse_args().table]()
