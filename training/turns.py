"""Train the several-voices check: python -m training.turns CORPORA

It also learns the mean embedding in each condition, which diarization takes off. It needs the
neural and segmentation models and the voice sketch, but no profile.
"""

from dataclasses import dataclass, replace

import numpy as np

from training.conversations import Conversation
from training.corpora import Talk, corpora_parser, read_talks
from training.turn_material import CORPORA, COUNTS, SEVERAL, recording
from voxweigh.arrays import Arrays, Floats
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.features.item import Item
from voxweigh.findings import refusal
from voxweigh.screening.second_voice import (
    LEAST_CHECKED_FRAMES,
    LONG_S,
    SEGMENTATION_SIGNS,
    closer_look,
    first_look,
    regression_name,
)
from voxweigh.screening.speech import check_speech
from voxweigh.screening.tracks import TURNS_FILE, TURNS_FORMAT, Embedder, parameters
from voxweigh.stats.logistic import fit_logistic
from voxweigh.stats.normalisation import ridge
from voxweigh.storage import write_archive
from voxweigh.systems.neural import coarse_track
from voxweigh.systems.vectors import condition_terms

# Shares of the short and of the long single voices that get a closer look, with and without the
# encoder; and that reach each level of `Doubt`. Many are in noise, so ordinary speech does better.
SUSPECTED = {True: [[0.07], [0.18]], False: [[0.2], [0.2]]}
DOUBTED = {
    True: [[0.06, 0.015, 0.002], [0.06, 0.02, 0]],
    False: [[0.06, 0.015, 0.004], [0.06, 0.02, 0.007]],
}
# Added to the last level. Readers who act a part can score just over every voice here, and with it
# about one in 500 files of the yardstick's train split is refused.
REFUSAL_MARGIN = {True: 0.25, False: 0}
JOINED_WEIGHT = 0.3
LEAST_SECOND_VOICE_S = 1.3
PENALTY = 3e-4  # on each standardised sign's coefficient


@dataclass(frozen=True)
class Example:
    kind: str
    item: Item


def material(talks: list[Talk]) -> list[Example]:
    found = []
    for kind, count in COUNTS.items():
        for number in range(count):
            made = recording(talks, kind, number)
            if len(made.samples) >= RATE_HZ:
                item = Item(read_audio((made.samples, RATE_HZ)))
                if is_fit(kind, item, made):
                    found.append(Example(kind, item))
    return found


def is_fit(kind: str, item: Item, made: Conversation) -> bool:
    """Return whether it would be checked at all, and has a second voice if its kind says so."""
    if len(item.speech_indices) < LEAST_CHECKED_FRAMES or refusal(check_speech(item)):
        return False
    times_s, speech_s = item.speech_indices / FRAMES_PER_S, dict[str, float]()
    for turn in made.turns:
        frames = np.count_nonzero((times_s >= turn.start_s) & (times_s < turn.end_s))
        speech_s[turn.label] = speech_s.get(turn.label, 0) + frames / FRAMES_PER_S
    return kind not in SEVERAL or sorted([0, *speech_s.values()])[-2] >= LEAST_SECOND_VOICE_S


def learn(examples: list[Example]) -> None:
    kinds, items = np.array([each.kind for each in examples]), [each.item for each in examples]
    terms = np.stack([condition_terms(item.conditions) for item in items])
    means = np.stack([coarse_track(item, exact=False).mean(axis=0) for item in items])
    learnt: Arrays = {"centres": ridge(terms, means)}
    write_archive(TURNS_FILE, *TURNS_FORMAT, {}, learnt)
    parameters.cache_clear()
    for neural, suspected in SUSPECTED.items():
        embedder = Embedder(neural, exact=False, segments=True)
        looks = [first_look(item, embedder) for item in items]
        name = regression_name(embedder, "first")
        learnt[name], suspicions = fitted([look.signs for look in looks], kinds)
        learnt[f"{name}/levels"] = levels(name, suspicions, examples, suspected)
        suspicions -= learnt[f"{name}/levels"][length_classes(examples), 0]
        closer = [
            closer_look(item, look, suspicion, embedder) if suspicion >= 0 else None
            for item, look, suspicion in zip(items, looks, suspicions, strict=True)
        ]
        for segments, end in ((True, None), (False, -SEGMENTATION_SIGNS)):
            name = regression_name(replace(embedder, segments=segments), "closer")
            learnt[name], scores = fitted([look and look.signs[:end] for look in closer], kinds)
            learnt[f"{name}/levels"] = levels(name, scores, examples, DOUBTED[neural])
            learnt[f"{name}/levels"][:, -1] += REFUSAL_MARGIN[neural]
    write_archive(TURNS_FILE, *TURNS_FORMAT, {}, learnt)


def fitted(signs: list[Floats | None], kinds: np.ndarray) -> tuple[Floats, Floats]:
    """Return a regression's coefficients, and each example's score, very low without signs."""
    rows = np.array([each is not None for each in signs])
    inputs = np.array([each for each in signs if each is not None])
    coefficients = fit_logistic(
        inputs,
        np.isin(kinds, SEVERAL)[rows],
        weights=np.where(kinds == "joined", JOINED_WEIGHT, 1)[rows],
        penalties=PENALTY * inputs.var(axis=0),
    )
    scores = np.full(len(signs), -1e3)
    scores[rows] = inputs @ coefficients
    return coefficients, scores


def levels(name: str, scores: Floats, examples: list[Example], shares: list[list[float]]) -> Floats:
    """Return the scores that these shares of the single voices pass. Print who else does."""
    kinds, lengths = np.array([each.kind for each in examples]), length_classes(examples)
    found = np.array(
        [
            np.quantile(scores[(kinds == "one") & (lengths == length)], 1 - np.array(own))
            for length, own in enumerate(shares)
        ]
    )
    for level in found.T:
        passes = scores > level[lengths]
        passed = (f"{kind} {np.mean(passes[kinds == kind]):.1%}" for kind in COUNTS)
        print(f"{name} over {level.round(1)}:", ", ".join(passed), flush=True)
    return found


def length_classes(examples: list[Example]) -> np.ndarray:
    return np.array([each.item.speech_s >= LONG_S for each in examples], int)


if __name__ == "__main__":
    corpora = corpora_parser(__doc__).parse_args().corpora
    learn(material([talk for name in CORPORA for talk in read_talks(corpora, name)]))
