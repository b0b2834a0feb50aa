"""Rose's experiment on LibriSpeech: python -m benchmarks.rose

The system and its calibration are trained on the train speakers, and tested on the others. Trials
are of one sex and across two sessions; one for which a stream abstains counts as LR 1.
"""

from collections import defaultdict

import numpy as np

from benchmarks.common import LIBRISPEECH, header, row, two_sessions
from voxweigh.arrays import numbered
from voxweigh.audio.recording import read_audio
from voxweigh.features.item import Item
from voxweigh.parallel import map_parallel
from voxweigh.stats.crossvalidation import FOLDS, cllr_interval
from voxweigh.stats.folds import fold_blocks
from voxweigh.stats.fusion import KAPPA, Fuser
from voxweigh.stats.metrics import measure
from voxweigh.systems.protocol import Member, Sample
from voxweigh.systems.segmental import SegmentalSystem

SOUNDS = "sibilants,nasals,laterals,vowels"
EXTRACTED = {
    "default": {"sounds": SOUNDS},
    "telephone": {"cepstral_band": "300-3400"},
    "limited": {"cepstral_band": "2000-7000"},
    "mel": {"cepstra": "mel"},
}
HYBRID = ("sibilants", "long-term")
# Each row: its title, the features, further settings, and words that pick its streams.
ROWS = (
    ("Sibilants, MVKD", "default", "all", ["sibilants mvkd"]),
    ("Long-term, MVKD", "default", "all", ["long-term mvkd"]),
    ("Both, MVKD", "default", "all", ["sibilants mvkd", "long-term mvkd"]),
    ("Sibilants, GMM", "default", "all", ["sibilants gmm"]),
    ("Long-term, GMM", "default", "all", ["long-term gmm"]),
    ("Both, GMM", "default", "all", ["sibilants gmm", "long-term gmm"]),
    ("Sibilants, both back ends", "default", "all", ["sibilants"]),
    ("Long-term, both back ends", "default", "all", ["long-term"]),
    ("**Hybrid**", "default", "all", HYBRID),
    ("Hybrid without the paper's 4, 6, 8 and 9", "default", "1-3,5,7,10-12", HYBRID),
    ("Hybrid, coefficients chosen", "default", "choose", HYBRID),
    ("Hybrid, 300-3400 Hz", "telephone", "all", HYBRID),
    ("Hybrid, 2000-7000 Hz", "limited", "all", HYBRID),
    ("Hybrid, mel cepstra", "mel", "all", HYBRID),
    ("Hybrid with nasals and laterals", "default", "all", (*HYBRID, "nasals", "laterals")),
    ("Hybrid with nasals, laterals and vowels", "default", "all", ("segmental",)),
)


def members(each: dict) -> dict[str, Member]:
    """Return a manifest row's recording as a member, for each of the `EXTRACTED` settings."""
    item = Item(read_audio(LIBRISPEECH / each["path"]))
    found = {}
    for name, settings in EXTRACTED.items():
        sample = Sample.of(
            item, {"segmental": SegmentalSystem({}).configured(settings)}, exact=True
        )
        found[name] = Member(sample, each["speaker"], each["session"], each["sex"])
    return found


def trials(people: list[Member]) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs of members of one sex and two sessions, and their speakers as numbers."""
    speaker, session, sex = (
        numbered([getattr(member, part) for member in people])
        for part in ("speaker", "session", "sex")
    )
    pairs = np.argwhere(np.triu((sex[:, None] == sex) & (session[:, None] != session)))
    return pairs, speaker[pairs]


def scored(system, training: list[Member], people: list[Member], pairs) -> dict[str, np.ndarray]:
    """Fit the system on `training`, and return each stream's scores for these pairs of `people`."""
    system = system.fit(training)
    used, places = np.unique(pairs, return_inverse=True)
    models = [system.enrol([people[at].sample]) for at in used]
    first, second = places.reshape(-1, 2).T
    return {name: scores[first, second] for name, scores in system.score(models, models).items()}


def cross_validated(system, people: list[Member]) -> dict[str, np.ndarray]:
    """Return each stream's scores for all trials, from systems that saw neither speaker."""
    pairs, speakers = trials(people)
    folds = numbered([member.speaker for member in people]) % FOLDS
    streams = defaultdict(lambda: np.zeros(len(pairs)))
    for block, rows in fold_blocks(speakers % FOLDS):
        kept = [member for member, fold in zip(people, folds, strict=True) if fold not in block]
        for name, scores in scored(system, kept, people, pairs[rows]).items():
            streams[name][rows] = scores
    return streams


def main() -> None:
    splits = [map_parallel(members, two_sessions(s), progress=s) for s in ("train", "test")]
    header("Evidence", "Cllr", "95% interval", "Cllr-min", "EER", "Abstains")
    streams = {}
    for title, extracted, coefficients, words in ROWS:
        train, test = ([each[extracted] for each in split] for split in splits)
        (_, train_speakers), (pairs, speakers) = trials(train), trials(test)
        if (extracted, coefficients) not in streams:
            settings = EXTRACTED[extracted] | {"coefficients": coefficients}
            system = SegmentalSystem({}).configured(settings)
            found = cross_validated(system, train), scored(system, train, test, pairs)
            streams[extracted, coefficients] = found
        train_scores, test_scores = (
            np.column_stack([s for name, s in side.items() if any(w in name for w in words)])
            for side in streams[extracted, coefficients]
        )
        complete, abstained = (
            np.isfinite(train_scores).all(axis=1),
            np.isnan(test_scores).any(axis=1),
        )
        regularisation = KAPPA / (2 * (train_speakers.max() + 1))
        fuser = Fuser.fit(
            train_scores[complete],
            (train_speakers[:, 0] == train_speakers[:, 1])[complete],
            regularisation=regularisation,
        )
        ln_lr = np.nan_to_num(fuser(test_scores))
        metrics = measure(ln_lr, speakers[:, 0] == speakers[:, 1])
        interval = "{:.3f} to {:.3f}".format(*cllr_interval(ln_lr, speakers))
        cells = f"{metrics.cllr_min:.3f}", f"{metrics.eer:.1%}", f"{abstained.mean():.1%}"
        row(title, f"{metrics.cllr:.3f}", interval, *cells)
    same = int(np.sum(speakers[:, 0] == speakers[:, 1]))
    print(f"\n{speakers.max() + 1} speakers; {same} same and {len(pairs) - same} different trials.")


if __name__ == "__main__":
    main()
