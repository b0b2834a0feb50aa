"""The `prosody` system: intonation, rhythm, excitation and word choice, each its own stream."""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from voxweigh.arrays import Arrays, Floats, Integers, unit_length
from voxweigh.features.item import Item
from voxweigh.features.phonetic.prosody import LEAST_VOICED_S, MEASURES, prosodic_measures
from voxweigh.features.segments.words import counted_words, hashed_ngrams, script_sketch
from voxweigh.stats.models.two_covariance import TwoCovariance
from voxweigh.storage import nested, under
from voxweigh.systems.back_ends.cohort import CohortSystem
from voxweigh.systems.back_ends.covariates import channel_terms, numbered_speakers
from voxweigh.systems.protocol import Member, Sample, Scores

VOCABULARY = 200

_KNEE = 3.0  # the ln LR beyond which a score grows only logarithmically
_FEWEST_USERS = 3  # of a word, for it to be in the vocabulary
_ONE_SCRIPT = 0.25  # four standard deviations over what unrelated texts reach


class ProsodySystem(CohortSystem):
    """Compares groups of prosodic measures by two-covariance models, and words by cosine."""

    name = "prosody"
    description = "Intonation, rhythm, voice quality and word choice"
    unnormalised: ClassVar[tuple[str, ...]] = ("prosody_words",)

    def extract(self, item: Item, *, exact: bool) -> Arrays:
        measures, words = prosodic_measures(item), counted_words(item.annotation.text)
        features: Arrays = {
            group: np.array([measures[n] if measures else np.nan for n in names], np.float32)
            for group, names in MEASURES.items()
        }
        ngrams = np.concatenate([hashed_ngrams(words, 1), hashed_ngrams(words, 2)])
        return features | {"ngrams": ngrams, "trigrams": hashed_ngrams(words, 3)}

    def learn(self, population: Sequence[Member]) -> Arrays:
        learnt = self._learn_vocabulary(population)
        members = [member for member in population if self._is_voiced(member.sample)]
        if members:
            samples = [member.sample for member in members]
            terms = channel_terms(samples)
            speakers, repeated = numbered_speakers(members)
            for group in MEASURES:
                model = TwoCovariance.fit(self._stacked(samples, group), terms, speakers, repeated)
                learnt |= nested(group, vars(model))
        return learnt

    def enrol(self, samples: Sequence[Sample]) -> Arrays:
        """Summarise one side. Without enough voicing or without text, those parts are empty."""
        voiced = [sample for sample in samples if self._models and self._is_voiced(sample)]
        model: Arrays = {group: np.empty((0, len(names))) for group, names in MEASURES.items()}
        if voiced:
            terms = channel_terms(voiced)
            for group, fitted in self._models.items():
                model[group] = fitted.summary(self._stacked(voiced, group), terms)
        return model | self._word_choice(samples)

    def raw_scores(self, probes: Sequence[Arrays], models: Sequence[Arrays]) -> Scores:
        shape = len(probes), len(models)
        scores = {f"prosody_{group}": np.full(shape, np.nan) for group in MEASURES}
        scores["prosody_words"] = np.zeros(shape)
        for group, fitted in self._models.items():
            rows, first = _stack_present(probes, group)
            columns, second = _stack_present(models, group)
            if rows and columns:
                # A normal model's tails are too thin for its extreme values to be believed.
                softened = _KNEE * np.arcsinh(fitted.ln_lr(first, second) / _KNEE)
                scores[f"prosody_{group}"][np.ix_(rows, columns)] = softened
        rows, first = _stack_present(probes, "words")
        columns, second = _stack_present(models, "words")
        if rows and columns:
            _, first_scripts = _stack_present(probes, "script")
            _, second_scripts = _stack_present(models, "script")
            # Two people who read one script choose no words.
            one_script = np.inner(first_scripts, second_scripts) > _ONE_SCRIPT
            scores["prosody_words"][np.ix_(rows, columns)] = np.where(
                one_script, 0, first @ second.T
            )
        return scores

    def abstention(self, probe: Arrays, model: Arrays) -> str:
        needs = f"the {LEAST_VOICED_S:g} s of voicing that prosody needs"
        for side, prepared in (("questioned", probe), ("known", model)):
            if self._models and not len(prepared["f0"]):
                return f"the {side} side has no recording with {needs}"
        return f"too few of the population's recordings have {needs}"

    def _learn_vocabulary(self, population: Sequence[Member]) -> Arrays:
        """Choose the words and pairs that most speakers use, which say least about the topic."""
        by_speaker: dict[str, list[Integers]] = {}
        for member in population:
            if len(ngrams := member.sample.features[self.name]["ngrams"]):
                by_speaker.setdefault(member.speaker, []).append(ngrams)
        spoken = [np.concatenate(each) for each in by_speaker.values()]
        if not spoken:
            spoken = [np.empty(0, np.uint32)]
        ngrams, users = np.unique(np.concatenate([*map(np.unique, spoken)]), return_counts=True)
        widespread = np.argsort(-users, kind="stable")[:VOCABULARY]
        vocabulary = np.sort(ngrams[widespread[users[widespread] >= _FEWEST_USERS]])
        everything = np.concatenate(spoken)
        return {
            "vocabulary": vocabulary,
            "rates": _counts(everything, vocabulary) / len(everything),
        }

    def _word_choice(self, samples: Sequence[Sample]) -> Arrays:
        """Return how far each word's count lies from the population's, as in Burrows's Delta."""
        ngrams, trigrams = (
            np.concatenate([sample.features[self.name][part] for sample in samples])
            for part in ("ngrams", "trigrams")
        )
        vocabulary = self.parameters["vocabulary"]
        if not (len(trigrams) and len(vocabulary)):
            return {"words": np.empty(0, np.float16), "script": np.empty(0, np.float16)}
        expected = len(ngrams) * self.parameters["rates"]
        surplus = (_counts(ngrams, vocabulary) - expected) / np.sqrt(expected + 1)
        found = {"words": unit_length(surplus), "script": script_sketch(trigrams)}
        return {name: values.astype(np.float16) for name, values in found.items()}

    @cached_property
    def _models(self) -> dict[str, TwoCovariance]:
        found = {group: under(group, self.parameters) for group in MEASURES}
        return {group: TwoCovariance(**arrays) for group, arrays in found.items() if arrays}

    def _is_voiced(self, sample: Sample) -> bool:
        return bool(np.isfinite(sample.features[self.name]["f0"][0]))

    def _stacked(self, samples: Sequence[Sample], group: str) -> Floats:
        return np.array([sample.features[self.name][group] for sample in samples], float)


def _stack_present(side: Sequence[Arrays], part: str) -> tuple[list[int], Floats]:
    """Return the places of the probes or models that have this part, and those parts stacked."""
    places = [at for at, each in enumerate(side) if len(each[part])]
    return places, np.array([side[at][part] for at in places], float)


def _counts(ngrams: Integers, vocabulary: Integers) -> Floats:
    """Return how often each entry of the vocabulary occurs among the n-grams."""
    ordered = np.sort(ngrams)
    counts = np.searchsorted(ordered, vocabulary, "right") - np.searchsorted(ordered, vocabulary)
    return counts.astype(float)
