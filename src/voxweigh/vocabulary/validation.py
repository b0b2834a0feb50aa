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
from voxweigh.stats.fusion import KAPPA, Fuser, PopulationCalibration, held_out_ln_lr
from voxweigh.systems.hmm.system import HmmSystem
from voxweigh.systems.hmm.vocabulary import Vocabulary
from voxweigh.vocabulary.strings import SessionStrings

FOLDS = 5
WITHIN_SESSION = (
    "same-speaker trials lie within one session, and their scores were lowered by the variation "
    "between sessions that the gmm system shows on audiobooks"
)

_MOST_PROBES = 8  # of a session


def word_fusion(
    train_without: Callable[[set[str]], Vocabulary],
    sessions: Sequence[SessionStrings],
    conditions: str,
    retention: Sequence[float] | None,
) -> Fusion:
    """Calibrate the word models on held-out scores, and validate that calibration.

    Each trial is validated by a calibration that saw no score of either of its speakers.

    Args:
        train_without: Trains word models without the named speakers.
        sessions: The strings of each session, or of each half of one.
        conditions: Describes the trials in the validation's record.
        retention: As in a profile. It is given only where the sessions are halves.
    """
    sexes = {each.speaker: each.sex for each in sessions}
    names = sorted(sexes, key=lambda name: (sexes[name], name))
    owners = np.array([names.index(each.speaker) for each in sessions])
    scores, pairs = _held_out_scores(train_without, sessions, owners)
    speakers = owners[pairs]
    same = speakers[:, 0] == speakers[:, 1]
    if retention is not None and not same.all():
        # Each speaker keeps a share of their lead over strangers, drawn from the usual shares.
        levels = np.random.default_rng(0).permutation(len(names)) / (len(names) - 1)
        kept, strangers = np.quantile(retention, levels), np.median(scores[~same])
        scores[same] = strangers + (scores[same] - strangers) * kept[speakers[same, 0]]
        conditions += f"; {WITHIN_SESSION}"
    # The second column is for the number of known recordings, which says little of words.
    inputs = np.column_stack([scores, np.zeros(len(scores))])
    regularisation = KAPPA / (2 * len(names))
    ln_lr = None
    if len(same):
        ln_lr = held_out_ln_lr(inputs, same, speakers % FOLDS, regularisation=regularisation)
    if ln_lr is None:
        raise UnsuitableError(
            "Too few trials could be scored to validate the word models. Each speaker should "
            "say each word at least twice, and the texts must be right."
        )
    labels = [[each.speaker, each.session] for each in sessions]
    _, session_numbers = np.unique(labels, axis=0, return_inverse=True)
    fuser = Fuser.fit(inputs, same, regularisation=regularisation)
    return validated_fusion(
        PopulationCalibration(**vars(fuser)),
        ln_lr,
        scores=scores[:, None],
        speakers=speakers,
        folds=speakers % FOLDS,
        sessions=session_numbers[pairs],
        samples=pairs,
        title=conditions,
        highest_log10_lr=Limits().highest_without_encoder,
    )


def _held_out_scores(
    train_without: Callable[[set[str]], Vocabulary],
    sessions: Sequence[SessionStrings],
    owners: Integers,
) -> tuple[Floats, Integers]:
    """Return the score of each trial on which the system does not abstain, and its two sessions.

    `owners` numbers the speaker of each session.
    """
    folds = owners % FOLDS
    sexes = np.array([each.sex for each in sessions])
    labels = np.array([each.session for each in sessions])
    may_be_one_sex = (sexes[:, None] == sexes) | (sexes[:, None] == "") | (sexes == "")
    wanted = np.where(owners[:, None] == owners, labels[:, None] != labels, may_be_one_sex)
    scores, pairs = [], []
    for block in combinations(range(FOLDS), 2):
        held = np.flatnonzero(np.isin(folds, block)).tolist()
        system = HmmSystem.with_vocabulary(train_without({sessions[at].speaker for at in held}))
        probes, models = list[Arrays](), list[Arrays]()
        probe_sessions, model_sessions = list[int](), list[int]()
        for at in held:
            own_probes, own_models = _probes_and_models(system, sessions[at])
            probes += own_probes
            models += own_models
            probe_sessions += [at] * len(own_probes)
            model_sessions += [at] * len(own_models)
        matrix = system.raw_scores(probes, models)[system.name]
        is_trial = np.isfinite(matrix) & wanted[np.ix_(probe_sessions, model_sessions)]
        rows, columns = np.nonzero(is_trial)
        scores.append(matrix[rows, columns])
        pairs.append(
            np.column_stack([np.take(probe_sessions, rows), np.take(model_sessions, columns)])
        )
        wanted[np.ix_(held, held)] = False  # a pair within one fold is in several blocks
    return np.concatenate(scores), np.concatenate(pairs)


def _probes_and_models(
    system: HmmSystem, session: SessionStrings
) -> tuple[list[Arrays], list[Arrays]]:
    """Return a session's probes and models.

    Every other probe goes without its text. One model has all strings, and another only as many as
    it takes to say every word.
    """
    with_text = [system.features(string) for string in session.strings]
    probes = []
    for at, string in enumerate(session.strings[:_MOST_PROBES]):
        if at % 2 == 0:
            probes.append(system.probe_of(with_text[at]))
        else:
            probes.append(system.probe_of(system.features(replace(string, prompt=()))))
    said, fewest = set[str](), []
    for string, features in zip(session.strings, with_text, strict=True):
        if not said.issuperset(string.prompt):
            said.update(string.prompt)
            fewest.append(features)
    enrolments = [with_text, fewest] if len(fewest) < len(with_text) else [with_text]
    return probes, [system.model_of(each) for each in enrolments]
