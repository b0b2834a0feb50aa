"""Cllr on the yardstick's trials: python -m benchmarks.accuracy TABLE

Trials are made once by the shared make_trials.py. A refused trial counts as LR 1.
"""

import argparse
import os
import time
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import voxweigh
from benchmarks.common import (
    CACHE,
    CONDITIONS,
    LIBRISPEECH,
    header,
    manifest_rows,
    row,
    traps_folder,
    trials_folder,
)
from training.profiles import LEFT_OUT
from training.reference_encoder import onnx_export
from voxweigh import Case, Cohort, Population, Profile
from voxweigh.casework.compare import compare_exhibits
from voxweigh.casework.method import Method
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
SPLIT = os.environ.get("BENCHMARK_SPLIT", "test")  # `train` while a design is being settled
FIGURES = (
    "Cllr",
    "Cllr-min",
    "EER",
    "Strangers at 10 or more",
    "True speakers at 1/10 or less",
    "Refused",
)

_QUOTED_TRIALS = 40


class Yardstick:
    """One list of trials. Its recordings are examined once, for every profile that is tried."""

    def __init__(self, trials: Path, profile: Profile) -> None:
        self.listed = read_trials(trials)
        self.same = np.array(self.listed.table.column("same_speaker")) == "1"
        self.exhibits = examine_all(
            profile.active, self.listed.questioned + self.listed.known, exact=False
        )

    def score(
        self, profile: Profile, population: Population | None = None, cohort: Cohort | None = None
    ) -> np.ndarray:
        """Each trial's log10 LR; NaN where it was refused."""
        basis, listed = make_basis(profile, population, cohort=cohort, exact=False), self.listed
        return score_exhibits(
            basis, self.exhibits, listed.questioned, listed.known, listed.pairs
        ).log10_lr

    def cells(self, log10_lr: np.ndarray) -> list[str]:
        found = voxweigh.evaluate(np.nan_to_num(log10_lr), self.same)
        misleading = (log10_lr[~self.same] >= 1).mean(), (log10_lr[self.same] <= -1).mean()
        cells = [f"{found.cllr:.3f}", f"{found.cllr_min:.3f}", f"{found.eer:.1%}"]
        return [*cells, *(f"{share:.1%}" for share in (*misleading, np.isnan(log10_lr).mean()))]

    def promised(self, profile: Profile, **basis: object) -> str:
        """The interval of Cllr that is quoted most often for a sample of these trials."""
        method = Method(profile, **basis)
        questioned, known = (
            [self.exhibits[group[0]] for group in side]
            for side in (self.listed.questioned, self.listed.known)
        )
        pairs = np.random.default_rng(0).permutation(self.listed.pairs)
        pairs = pairs[: 1 if method.population else _QUOTED_TRIALS]
        chosen = make_basis(profile, method.population, cohort=method.cohort, exact=False)
        found = compare_exhibits(method, chosen, questioned, [[k] for k in known], pairs, Case())
        intervals = Counter(each.validation.cllr_interval for each in found if each.validation)
        return "{:.3f} to {:.3f}".format(*intervals.most_common(1)[0][0])

    def interval(self, log10_lr: np.ndarray) -> str:
        """Of Cllr. Files are numbered, and those of one speaker are linked by their trials."""
        files = [self.listed.table.column(side) for side in ("questioned", "known")]
        rows = np.array([[int(Path(name).stem) for name in side] for side in files]).T
        links = coo_array((np.ones(self.same.sum()), rows[self.same].T), (rows.max() + 1,) * 2)
        speakers = connected_components(links, directed=False)[1][rows]
        return "{:.3f} to {:.3f}".format(*cllr_interval(np.nan_to_num(log10_lr) * LN10, speakers))


def test_trials(condition: str) -> Path:
    return trials_folder("librispeech", SPLIT) / condition / "trials.csv"


def built_in_profiles() -> None:
    header("Profile", "Condition", *FIGURES, "Measured interval", "Promised interval")
    for condition in CONDITIONS:
        for name in BUILT_IN:
            profile = load_profile(name)
            yardstick = Yardstick(test_trials(condition), profile)
            log10_lr = yardstick.score(profile)
            intervals = yardstick.interval(log10_lr), yardstick.promised(profile)
            row(name, condition, *yardstick.cells(log10_lr), *intervals)


def traps() -> None:
    header("Trap", "Profile", *FIGURES)
    for trials in sorted(traps_folder(SPLIT).glob("*/trials.csv")):
        for name in BUILT_IN:
            profile = load_profile(name)
            yardstick = Yardstick(trials, profile)
            row(trials.parent.name, name, *yardstick.cells(yardstick.score(profile)))


def unseen_corpora() -> None:
    """Each corpus's test speakers, by profiles that never met it. Its train split is the cohort."""
    header("Left out", "Condition", "Method", *FIGURES, "Measured interval", "Promised interval")
    for corpus in LEFT_OUT:
        whole = read_profile(CACHE / "left-out" / f"without-{corpus}.profile")
        for condition in CONDITIONS[:2]:
            trials = trials_folder(corpus, "test") / condition / "trials.csv"
            others = sorted((trials_folder(corpus, "train") / condition / "known").iterdir())
            # A speaker has two files. A cohort needs ten, so a small corpus gives both.
            cohort = Cohort(others[::2][:15] if len(others) >= 20 else others)
            for name in BUILT_IN:
                profile = built_in(name, whole)
                yardstick = Yardstick(trials, profile)
                for label, own in ((name, None), (f"{name} with a cohort", cohort)):
                    log10_lr = yardstick.score(profile, cohort=own)
                    intervals = (
                        yardstick.interval(log10_lr),
                        yardstick.promised(profile, cohort=own),
                    )
                    row(corpus, condition, label, *yardstick.cells(log10_lr), *intervals)


def two_as_one() -> None:
    """Two known recordings under `case` conditions: of two people, and of one in two sessions."""
    rows, rng = manifest_rows("librispeech", SPLIT), np.random.default_rng(0)
    speakers, sessions, sexes = (
        np.array([r[k] for r in rows]) for k in ("speaker", "session", "sex")
    )
    apart = (sessions[:, None] != sessions) & (sexes[:, None] == sexes)
    one = apart & (speakers[:, None] == speakers)
    mixed = rng.permutation(np.argwhere(apart & ~one & one.any(axis=1)[:, None]))[:1500]
    asked = [rng.choice(np.flatnonzero(one[first])) for first, _ in mixed]
    true = np.argwhere(np.triu(one))
    header("Profile", "Two people reach LR 10", "True pairs refused")
    for name in BUILT_IN:
        profile = load_profile(name)
        yardstick = Yardstick(test_trials("case"), profile)
        by_file = {
            (Path(s.name).parent.name, int(Path(s.name).stem)): e
            for s, e in yardstick.exhibits.items()
        }
        questioned = [by_file["questioned", at] for at in asked]
        known = [[by_file["known", at] for at in pair] for pair in (*mixed, *true)]
        pairs = np.column_stack([np.arange(len(known)) % len(asked), np.arange(len(known))])
        weighed = weigh(make_basis(profile, None, exact=False), questioned, known, pairs)
        refusing = [[f.code for f in own if f.refuses] for own in weighed.findings]
        answered = np.array([not codes for codes in refusing])
        reached = (answered & (weighed.log10_lr >= 1))[: len(mixed)].mean()
        refused = np.mean(["two_known_voices" in codes for codes in refusing[len(mixed) :]])
        row(name, f"{reached:.1%}", f"{refused:.1%}")


def own_population() -> None:
    header("Condition", *FIGURES, "Measured interval", "Promised interval", "Minutes")
    profile = load_profile("neural")
    for condition in CONDITIONS:
        start = time.time()
        yardstick = Yardstick(test_trials(condition), profile)
        log10_lr = yardstick.score(profile, POPULATION)
        minutes = (time.time() - start) / 60
        intervals = yardstick.interval(log10_lr), yardstick.promised(profile, population=POPULATION)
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
        "traps": traps,
        "two-as-one": two_as_one,
        "population": own_population,
        "encoder": another_encoder,
        "systems": each_system,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    tables[parser.parse_args().table]()
