"""Calibrating and validating the built-in systems on speakers and corpora they have not met.

A trial is scored by systems that were fitted without its fold, and validated by a calibration
that was fitted without that fold too.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from training.cohorts import cohort_scores
from training.copies import CROSS_SESSION_DOMAIN, Recorded
from training.trial_plan import Fold, held_out_groups, plan_fold
from voxweigh.arrays import numbered, rows_by
from voxweigh.profiles.held_out import Design
from voxweigh.profiles.validation import condition_class, trial_classes
from voxweigh.stats.calibration import Calibration
from voxweigh.stats.folds import Split, leave_speakers_out
from voxweigh.systems.protocol import System, is_indexable
from voxweigh.trials.circumstances import UNFAMILIAR, familiarity
from voxweigh.trials.scoring import known_side, questioned_side, run_trials

Stage = tuple[Mapping[str, System], Sequence[Recorded]]  # untrained systems, and their copies


@dataclass(frozen=True)
class Recipe:
    """How one system's calibration is fitted.

    Attributes:
        visitors: The weight of the other domains' trials, where the audiobooks' is about 0.7.
        one_altered: Multiplies the weight of trials with one shifted or whispered side.
        closer: A few corpora cannot show how alike the next one's strangers will be. So half of
            their trials' scores are raised, by up to this share of the way to the highest score.
        closer_if_familiar: Whether that is done even where the recordings look familiar.
        one_studio: The share of the audiobooks' trials within a venue whose score is raised by up
            to the highest score, as if both sides had read one text in one studio. Nothing in
            the recordings shows that to a system which hears the words and the microphone.
        penalty, regularisation: See `Calibration.fit`.
    """

    visitors: float
    one_altered: float
    closer: float
    closer_if_familiar: bool
    one_studio: float = 0.0
    penalty: float = 1e-4
    regularisation: float = 2e-4


WITH_ENCODER = Recipe(visitors=0.3, one_altered=1, closer=0.3, closer_if_familiar=False)
# The mixtures learn the microphone, and cannot tell well when they are out of their depth.
MIXTURES = Recipe(0.7, 8, 0.5, closer_if_familiar=True, one_studio=0.5, regularisation=0.01)
PHONETIC = Recipe(0.5, 1, 0.3, closer_if_familiar=True, penalty=5e-3, regularisation=0.01)


@dataclass(frozen=True)
class Scored:
    """One system's held-out trials, with or without a cohort.

    Attributes:
        strata: Each trial's stratum, as `trial_plan` names them.
        visiting: Whether each trial is of another domain than the audiobooks.
    """

    design: Design
    strata: np.ndarray
    visiting: np.ndarray
    scores: np.ndarray
    circumstances: np.ndarray
    with_cohort: bool = False

    def across_days(self, retention: Sequence[float]) -> "Scored":
        """Lower the same-speaker scores that lie within a session, as another day would."""
        scores, same = self.scores.copy(), self.design.same
        kept = np.random.default_rng(0).choice(retention, len(same))
        streams = slice(1 if self.with_cohort else None)  # the cohort's levels stay as they are
        within = np.flatnonzero(self.visiting & (self.strata != "another style"))
        groups = numbered(self.strata[within]) * 100 + self.design.folds[within, 0]
        for rows in (within[group] for group in rows_by(groups)):
            strangers = np.ma.masked_invalid(scores[rows[~same[rows]], streams]).mean(axis=0)
            own, level = rows[same[rows]], strangers.filled(0)
            scores[own, streams] = level + (scores[own, streams] - level) * kept[own, None]
        return replace(self, scores=scores)

    def weights(self, recipe: Recipe) -> np.ndarray:
        weights = self.design.weights * np.where(self.visiting, recipe.visitors, 1)
        one_altered = np.isin(self.strata, ("one shifted", "one whispered"))
        return weights * np.where(one_altered, recipe.one_altered, 1)

    def calibration(self, recipe: Recipe, rows: np.ndarray | None = None) -> Calibration:
        """Fit to the trials that `rows` marks, or to all."""
        same, usable = self.design.same, np.isfinite(self.scores).all(axis=1)
        highest = np.quantile(self.scores[usable & same], 0.999, axis=0)
        rng = np.random.default_rng(1)
        share = rng.uniform(0, recipe.closer, len(same)) * (rng.random(len(same)) < 0.5)
        share *= self.visiting
        if not recipe.closer_if_familiar:
            share *= self.circumstances[:, UNFAMILIAR]
        towards = highest[0] if self.with_cohort else highest
        scores = self.scores + share[:, None] * (towards - self.scores)
        studio = np.isin(self.strata, ("easy", "shared")) & ~self.visiting
        # A cohort shows the studio, though not the text.
        studio &= rng.random(len(same)) < recipe.one_studio / (2 if self.with_cohort else 1)
        scores[:, 0] += studio * rng.uniform(0, highest[0], len(same))
        if rows is not None:
            usable &= rows
        return Calibration.fit(
            scores[usable],
            self.circumstances[usable],
            same[usable],
            weights=self.weights(recipe)[usable],
            penalty=recipe.penalty,
            regularisation=recipe.regularisation,
        )

    def cross_validated(self, recipe: Recipe, teacher: "Scored | None" = None) -> np.ndarray:
        """Return each trial's ln LR, from the other folds of `teacher` or of these trials."""
        teacher = teacher or self

        def predict(split: Split) -> np.ndarray:
            calibration = teacher.calibration(recipe, split.training)
            return calibration(self.scores[split.tested], self.circumstances[split.tested])

        return leave_speakers_out(self.design.folds, predict, training_folds=teacher.design.folds)


def fitted(untrained: Mapping[str, System], recorded: Sequence[Recorded]) -> dict[str, System]:
    members = [each.member for each in recorded]
    return {name: system.fit(members) for name, system in untrained.items()}


def held_out_trials(stages: Sequence[Stage], background: set[str]) -> list[dict[str, Scored]]:
    """Return each stage's trials, scored by its systems and the earlier stages', by system.

    The first stage's are also scored with cohorts, under the key ``NAME with a cohort``.
    """
    parts = [[] for _ in stages]
    for number, (domain, speakers) in enumerate(held_out_groups(stages[0][1], background)):
        systems = {}
        for (untrained, recorded), found in zip(stages, parts, strict=True):
            others = [each for each in recorded if each.member.speaker not in speakers]
            systems |= fitted(untrained, others)
            if fold := plan_fold(recorded, domain, speakers, number):
                found.append(_scored(systems, recorded, fold, number, cohorts=found is parts[0]))
    return [_joined(found) for found in parts]


@dataclass(frozen=True)
class _Part:
    """One fold's trials. `evidence` holds scores and circumstances, and `owners` is by side."""

    fold: Fold
    evidence: dict[str, tuple[np.ndarray, np.ndarray]]
    clearness: np.ndarray
    owners: list[tuple[str, str, int, str]]
    classes: list[str]


def _scored(
    systems: Mapping[str, System],
    recorded: Sequence[Recorded],
    fold: Fold,
    number: int,
    *,
    cohorts: bool,
) -> _Part:
    groups = [[recorded[at] for at in enrolment] for enrolment in fold.enrolments]
    known = [known_side(systems, [each.member.sample for each in group]) for group in groups]
    questioned = known
    if not all(map(is_indexable, systems.values())):  # a probe may then differ from a model
        singles = [group[0].member.sample for group in groups if len(group) == 1]
        questioned = [questioned_side(systems, sample) for sample in singles]
    trials = run_trials(systems, questioned, known, fold.pairs)
    evidence = {name: (own.scores, own.circumstances) for name, own in trials.systems.items()}
    firsts = np.array([enrolment[0] for enrolment in fold.enrolments])
    if cohorts:
        venues = {recorded[at].venue.seed for at in firsts}
        for name, system in systems.items():
            sides = np.stack([side.prepared[name]["vector"] for side in known])
            vectors = np.zeros((len(recorded), sides.shape[1]), np.float32)
            for at, each in enumerate(recorded):
                if each.venue.seed in venues:
                    vectors[at] = system.probe(each.member.sample)["vector"]
            scores = cohort_scores(recorded, vectors, sides, firsts, fold.pairs)
            evidence[f"{name} with a cohort"] = scores, evidence[name][1]
    members = [recorded[at].member for at in firsts]
    return _Part(
        fold,
        evidence,
        trials.clearness,
        owners=[(m.speaker, m.session, number, m.sex) for m in members],
        classes=[condition_class(side.conditions) for side in known],
    )


def _joined(parts: Sequence[_Part]) -> dict[str, Scored]:
    starts = np.cumsum([0, *(len(part.owners) for part in parts)])
    samples = np.concatenate(
        [part.fold.pairs + at for part, at in zip(parts, starts, strict=False)]
    )
    speakers, sessions, folds, sexes = zip(*(o for p in parts for o in p.owners), strict=True)
    sex_codes = [{"f": 1, "m": 2}.get(sex, 0) for sex in sexes]
    owners = np.column_stack([numbered(speakers), numbered(sessions), folds, sex_codes])
    side_names, side_classes = np.unique([c for p in parts for c in p.classes], return_inverse=True)
    visiting = [np.full(len(p.clearness), p.fold.domain != CROSS_SESSION_DOMAIN) for p in parts]
    joined = {}
    for key in parts[0].evidence:
        scores, circumstances = (
            np.concatenate([part.evidence[key][place] for part in parts]) for place in (0, 1)
        )
        codes = np.column_stack([side_classes[samples], familiarity(circumstances)])
        distinct, kinds = np.unique(codes, axis=0, return_inverse=True)
        belongs = [trial_classes(side_names[q], side_names[k], kind) for q, k, kind in distinct]
        classes = sorted({name for names in belongs for name in names})
        design = Design(
            samples=samples.astype(np.uint16),
            owners=owners.astype(np.uint16),
            clearness=np.concatenate([part.clearness for part in parts]).astype(np.float16),
            weights=np.concatenate([part.fold.weights for part in parts]),
            kinds=kinds.astype(np.uint16),
            memberships=np.array([[name in names for name in classes] for names in belongs]),
            classes=np.array(classes),
        )
        joined[key] = Scored(
            design,
            np.concatenate([part.fold.strata for part in parts]),
            np.concatenate(visiting),
            scores,
            circumstances,
            with_cohort=key.endswith("with a cohort"),
        )
    return joined
