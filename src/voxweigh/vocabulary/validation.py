"""Calibrating and validating word models, with both speakers of a trial left out of them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from voxweigh.arrays import Arrays, Floats, Integers
from voxweigh.errors import UnsuitableError
from voxweigh.profiles.fusions import validated_fusion
from voxweigh.profiles.limits import Limits
from voxweigh.profiles.profile import Fusion
from voxweigh.stats.fusion import KAPPA, Fuser, held_out_ln_lr
from voxweigh.systems.hmm import HmmSystem
from voxweigh.systems.hmm_words import Vocabulary
from voxweigh.vocabulary.strings import SessionStrings

FOLDS = 5
WITHIN_SESSION = (
    "same-speaker trials lie within one session, and their scores were lowered by the variation "
    "between sessions that the gmm system shows on audiobooks"
)

_MOST_PROBES = 8  # of an occasion


def word_fusion(
    train_without: Callable[[set[str]], Vocabulary],
    occasions: Sequence[SessionStrings],
    conditions: str,
    retention: Sequence[float] | None,
) -> Fusion:
    """The calibration of all held-out scores. Each trial is validated by one that saw no score of
    either of its speakers.

    `retention`, as in a profile, is given where occasions are halves of a session.
    """
    sexes = {each.speaker: each.sex for each in occasions}
    names = sorted(sexes, key=lambda name: (sexes[name], name))
    owners = np.array([names.index(each.speaker) for each in occasions])
    scores, pairs = _held_out_scores(train_without, occasions, owners)
    speakers = owners[pairs]
    same = speakers[:, 0] == speakers[:, 1]
    if retention is not None and not same.all():
        levels = np.random.default_rng(0).permutation(len(names)) / (len(names) - 1)
        kept, strangers = np.quantile(retention, levels), np.median(scores[~same])
        scores[same] = strangers + (scores[same] - strangers) * kept[speakers[same, 0]]
        conditions += f"; {WITHIN_SESSION}"
    # The second column is for the number of known recordings, which says little of words.
    inputs, regularisation = (
        np.column_stack([scores, np.zeros(len(scores))]),
        KAPPA / (2 * len(names)),
    )
    ln_lr = (
        held_out_ln_lr(inputs, same, speakers % FOLDS, regularisation=regularisation)
        if len(same)
        else None
    )
    if ln_lr is None:
        raise UnsuitableError(
            "Too few trials could be scored to validate the word models. Each speaker should "
            "say each word at least twice, and the texts must be right."
        )
    sessions = np.unique([[e.speaker, e.occasion] for e in occasions], axis=0, return_inverse=True)
    fuser = Fuser.fit(inputs, same, regularisation=regularisation)
    return validated_fusion(
        fuser,
        ln_lr,
        scores=scores[:, None],
        speakers=speakers,
        folds=speakers % FOLDS,
        occasions=sessions[1][pairs],
        samples=pairs,
        title=conditions,
        highest_log10_lr=Limits().highest_without_encoder,
    )


def _held_out_scores(
    train_without: Callable[[set[str]], Vocabulary],
    occasions: Sequence[SessionStrings],
    owners: Integers,
) -> tuple[Floats, Integers]:
    """The score of each trial on which the system does not abstain, and its two occasions."""
    folds = owners % FOLDS
    sexes, labels = (
        np.array([getattr(e, part) for e in occasions]) for part in ("sex", "occasion")
    )
    alike = (sexes[:, None] == sexes) | (sexes[:, None] == "") | (sexes == "")
    wanted = np.where(owners[:, None] == owners, labels[:, None] != labels, alike)
    scores, pairs = [], []
    for block in combinations(range(FOLDS), 2):
        held = np.flatnonzero(np.isin(folds, block)).tolist()
        system = HmmSystem.with_vocabulary(train_without({occasions[at].speaker for at in held}))
        probes, models = zip(*(_sides(system, occasions[at]) for at in held), strict=True)
        rows, columns = (np.repeat(held, [*map(len, side)]) for side in (probes, models))
        found = system.raw_scores(*([e for own in side for e in own] for side in (probes, models)))
        matrix = found[system.name]
        top, left = np.nonzero(np.isfinite(matrix) & wanted[np.ix_(rows, columns)])
        scores.append(matrix[top, left])
        pairs.append(np.column_stack([rows[top], columns[left]]))
        wanted[np.ix_(held, held)] = False
    return np.concatenate(scores), np.concatenate(pairs)


def _sides(system: HmmSystem, occasion: SessionStrings) -> tuple[list[Arrays], list[Arrays]]:
    """Probes, every other one without its text; models from all strings, and from the fewest."""
    heard = [system.features(string) for string in occasion.strings]
    probes = [
        system.probe_of(system.features(replace(string, prompt=())) if at % 2 else heard[at])
        for at, string in enumerate(occasion.strings[:_MOST_PROBES])
    ]
    said, fewest = set[str](), []
    for string, features in zip(occasion.strings, heard, strict=True):
        if not said.issuperset(string.prompt):
            said.update(string.prompt)
            fewest.append(features)
    enrolments = [heard, fewest] if len(fewest) < len(heard) else [heard]
    return probes, [system.model_of(each) for each in enrolments]
