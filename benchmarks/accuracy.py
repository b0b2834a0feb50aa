"""Cllr on the yardstick's trials: python -m benchmarks.accuracy built-in|unseen|population

Trials are made once by the shared make_trials.py. A refused trial counts as LR 1.
"""

import argparse
import csv
import time
from pathlib import Path

import numpy as np

import voxweigh
from benchmarks.common import CACHE, CONDITIONS, SHARED, row, trials_folder
from voxweigh.casework.profile_files import built_in, read_profile
from voxweigh.stats.crossvalidation import cllr_interval
from voxweigh.stats.metrics import LN10

MANIFEST = SHARED / "corpora" / "librispeech" / "manifest.csv"
POPULATION = voxweigh.Population(MANIFEST, where=["split=train"])


def scored(trials: Path, **options) -> tuple[np.ndarray, list[dict], list[str]]:
    """Each trial's log10 LR, the rows, and the usual cells of a results table."""
    with trials.open(newline="") as file:
        rows = list(csv.DictReader(file))
    result = voxweigh.score(trials, **options)
    log10_lr = np.nan_to_num(result.log10_lr)
    same = np.array([each["same_speaker"] == "1" for each in rows])
    found = voxweigh.evaluate(log10_lr, same)
    refused, loud = np.isnan(result.log10_lr).mean(), (log10_lr[~same] > 2).mean()
    cells = [f"{found.cllr:.3f}", f"{found.cllr_min:.3f}", f"{found.eer:.1%}"]
    return log10_lr, rows, [*cells, f"{loud:.2%}", f"{refused:.2%}"]


def header(*first: str, last: tuple[str, ...] = ()) -> None:
    titles = [*first, "Cllr", "Cllr-min", "EER", "Strangers over 100", "Refused", *last]
    row(*titles)
    row(*["---"] * len(titles))


def built_in_profiles() -> None:
    header("Profile", "Condition")
    for profile in ("neural", "classic"):
        for condition in CONDITIONS:
            trials = trials_folder("librispeech", "test") / condition / "trials.csv"
            row(profile, condition, *scored(trials, profile=profile)[2])


def unseen_corpora() -> None:
    header("Left out", "Profile", "Condition")
    for corpus in ("speechocean", "an4", "emodb"):
        whole = read_profile(CACHE / "left-out" / f"without-{corpus}.profile")
        for profile in ("neural", "classic"):
            for condition in CONDITIONS[:2]:
                trials = trials_folder(corpus, "all") / condition / "trials.csv"
                row(
                    corpus, profile, condition, *scored(trials, profile=built_in(profile, whole))[2]
                )


def own_population() -> None:
    with MANIFEST.open(newline="") as file:
        names = [each["speaker"] for each in csv.DictReader(file) if each["split"] == "test"]
    speakers = np.unique(names, return_inverse=True)[1]
    header("Condition", last=("Measured interval", "Promised interval", "Minutes"))
    for condition in CONDITIONS:
        trials, start = trials_folder("librispeech", "test") / condition / "trials.csv", time.time()
        log10_lr, rows, cells = scored(trials, population=POPULATION)
        minutes = (time.time() - start) / 60
        files = [[each["questioned"], each["known"]] for each in rows]
        pairs = speakers[[[int(Path(name).stem) for name in both] for both in files]]
        measured = cllr_interval(log10_lr * LN10, pairs)
        first = (trials.parent / name for name in files[0])
        promised = voxweigh.compare(*first, population=POPULATION).validation.cllr_interval
        intervals = ("{:.3f} to {:.3f}".format(*each) for each in (measured, promised))
        row(condition, *cells, *intervals, f"{minutes:.1f}")


if __name__ == "__main__":
    tables = {"built-in": built_in_profiles, "unseen": unseen_corpora, "population": own_population}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    tables[parser.parse_args().table]()
