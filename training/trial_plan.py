"""Which copies are compared with which, to calibrate and validate the built-in profiles.

Trials fall into strata. A stratum's weight is shared equally by its same-speaker and its
different-speaker trials, so that no circumstance speaks for either proposition by being common.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from training.copies import CROSS_SESSION_DOMAIN, Recorded
from voxweigh.arrays import numbered

READER_FOLDS = 2
# A stratum's weight, and the most trials of each kind that one fold draws for it.
READER_STRATA = {
    "dense": (0.1, None),
    "apart": (0.26, 9000),
    "easy": (0.14, 5000),
    "shared": (0.1, 4000),
    "both altered": (0.05, 2000),
    "one shifted": (0.026, 2000),
    "one vocoded": (0.007, 600),
    "one whispered": (0.013, 800),
}
VISITOR_STRATA = {
    "apart": (0.3, 2000),
    "easy": (0.3, 2000),
    "shared": (0.33, 2000),
    "both altered": (0.07, 600),
    "another style": (0.15, 600),
}
VISITOR_SHARES = {"speechocean": 0.33, "an4": 0.33, "dspspeech": 0.16, "emodb": 0.18}

_EASY_VENUES = ("as recorded", "quiet line", "steep line")
_DENSE_MODELS, _DENSE_PROBES = 70, 110


@dataclass(frozen=True)
class Fold:
    """The trials among speakers who are held out together.

    Attributes:
        domain: One other than the audiobooks is held out whole.
        enrolments: The copies of each known model. The first ones are every copy alone.
        pairs: Each trial's questioned and known side, as places in `enrolments`.
    """

    domain: str
    enrolments: list[np.ndarray]
    pairs: np.ndarray
    strata: np.ndarray
    weights: np.ndarray


def held_out_groups(
    recorded: Sequence[Recorded], background: set[str]
) -> list[tuple[str, set[str]]]:
    """Return each fold's domain and speakers. Those in `background` are never held out."""
    members = [each.member for each in recorded]
    sessions = defaultdict(set)
    for member in members:
        sessions[member.speaker].add(member.session)
    readers = sorted(
        {
            (m.sex, len(sessions[m.speaker]) > 1, m.speaker)
            for m in members
            if m.domain == CROSS_SESSION_DOMAIN and m.speaker not in background
        }
    )
    groups = [
        (CROSS_SESSION_DOMAIN, {speaker for *_, speaker in readers[fold::READER_FOLDS]})
        for fold in range(READER_FOLDS)
    ]
    groups += [(d, {m.speaker for m in members if m.domain == d}) for d in VISITOR_SHARES]
    return [(domain, speakers) for domain, speakers in groups if speakers]


def plan_fold(
    recorded: Sequence[Recorded], domain: str, speakers: set[str], seed: int
) -> Fold | None:
    """Return the trials among these speakers' copies, or None if they have none."""
    rng = np.random.default_rng(seed)
    rows = np.array([at for at, each in enumerate(recorded) if each.member.speaker in speakers])
    if not len(rows):
        return None
    own = [recorded[at] for at in rows]
    readers = domain == CROSS_SESSION_DOMAIN
    speaker, sex, session, alteration = (
        np.array([getattr(each.member, name) for each in own])
        for name in ("speaker", "sex", "session", "alteration")
    )
    speaker, session = numbered(speaker), numbered(session)
    # Two halves of a session stand in for two days, and their scores are lowered later.
    session_half = numbered([f"{each.member.session} {each.half}" for each in own])
    venue, kind = (np.array([getattr(e.venue, name) for e in own]) for name in ("seed", "kind"))
    natural = alteration == ""

    enrolments = [np.array([at]) for at in range(len(own))]
    for at in rng.permutation(np.flatnonzero(natural))[: len(own) // 6]:
        peers = (
            speaker == speaker[at]
            if readers and rng.random() < 0.5
            else session_half == session_half[at]
        )
        others = rng.permutation(np.flatnonzero(peers & natural & (venue != venue[at])))
        if len(others):
            enrolments.append(np.array([at, *others[: rng.integers(1, 4)]]))
    first = np.array([enrolment[0] for enrolment in enrolments])
    single = np.array([len(enrolment) == 1 for enrolment in enrolments])

    def equal(values: np.ndarray) -> np.ndarray:
        return values[:, None] == values[first]

    same, both_natural = equal(speaker), natural[:, None] & natural[first]
    other_session = np.stack(
        [~np.isin(session_half, session_half[each]) for each in enrolments], axis=1
    )
    wanted = equal(sex) & other_session
    if not readers:
        wanted &= ~same | equal(session)
    one_venue = equal(venue) & single
    easy = np.isin(kind, _EASY_VENUES)[:, None] & equal(kind) & single
    masks = {
        "apart": both_natural & ~one_venue & ~easy,
        "easy": easy,
        "shared": both_natural & one_venue & ~easy,
        "both altered": ~natural[:, None] & one_venue,
        "one shifted": np.isin(alteration, ("raised", "lowered"))[:, None] & natural[first],
        "one vocoded": (alteration == "vocoded")[:, None] & natural[first],
        "one whispered": (alteration == "whispered")[:, None] & natural[first],
    }
    masks = {name: mask & wanted for name, mask in masks.items()}
    masks["another style"] = equal(sex) & both_natural & ~equal(session)
    masks["dense"] = _dense(wanted & both_natural, rng)

    pairs, strata, weights = [], [], []
    for name, (weight, most) in (READER_STRATA if readers else VISITOR_STRATA).items():
        drawn = [rng.permutation(np.argwhere(masks[name] & kept))[:most] for kept in (same, ~same)]
        if all(map(len, drawn)):
            share = weight / READER_FOLDS if readers else weight * VISITOR_SHARES[domain]
            pairs += drawn
            strata += [np.full(len(each), name) for each in drawn]
            weights += [np.full(len(each), share / len(each)) for each in drawn]
    joined = np.concatenate(pairs)
    return Fold(
        domain,
        [rows[enrolment] for enrolment in enrolments],
        joined,
        np.concatenate(strata),
        np.concatenate(weights),
    )


def _dense(allowed: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Some models against many probes each, from which pooled questions can be validated."""
    probes, models = (
        rng.permutation(np.flatnonzero(allowed.any(axis=axis)))[: 2 * count]
        for axis, count in ((1, _DENSE_PROBES), (0, _DENSE_MODELS))
    )
    chosen = np.zeros_like(allowed)
    chosen[np.ix_(probes, models)] = True
    return allowed & chosen
