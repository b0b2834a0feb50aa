"""The `hmm` system: text-dependent verification (Zetterholm, Blomberg and Elenius 2004).

A recogniser cuts the words. Each is matched to the known speaker's model of that word and to the
background's, and the score is the ratio's logarithm per frame.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Self

import numpy as np

from voxweigh.arrays import Arrays, Floats, Integers, Mask
from voxweigh.features.item import LONGEST_ANALYSED_S, Item
from voxweigh.features.segments.utterance import Utterance, utterance_of
from voxweigh.stats.models.hmm import Hmms, best_path_scores, entries
from voxweigh.storage import DATA_FOLDER, nested, read_archive, under
from voxweigh.systems.back_ends.cohort import CohortSystem
from voxweigh.systems.hmm.vocabulary import (
    IMPLAUSIBLE_MARGIN,
    Recognition,
    Vocabulary,
    unrecognised,
)
from voxweigh.systems.protocol import Member, Sample, Scores

DIGITS_FILE = DATA_FOLDER / "digit-models.zip"
DIGITS_FORMAT = ("voxweigh word models", 1)
MOST_SPEECH_S = 120
RELEVANCE, VARIANCE_FLOOR = 6.0, 0.8

_MODELS_AT_ONCE = 64


class HmmSystem(CohortSystem):
    """Compares words. Without word models among its parameters, it has the English digits."""

    name = "hmm"
    description = "Text-dependent hidden Markov models of words (Zetterholm et al. 2004)"
    cohort_size = 0

    @classmethod
    def with_vocabulary(cls, vocabulary: Vocabulary) -> Self:
        """Return the system with these word models."""
        return cls(nested("background", vocabulary.stored()))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        own = under("background", self.parameters)
        return Vocabulary.of(own) if own else english_digits()

    def extract(self, item: Item, *, exact: bool) -> Arrays:
        if item.speech_s > MOST_SPEECH_S:
            return _stored(unrecognised(f"is longer than {MOST_SPEECH_S} s, the limit"))
        utterance = utterance_of(item)
        if not utterance.speech.any():
            return _stored(unrecognised(f"lies beyond the first {LONGEST_ANALYSED_S} s, the limit"))
        return self.features(utterance)

    def features(self, utterance: Utterance) -> Arrays:
        """Recognise an utterance's words, and return their frames and states."""
        return _stored(self.vocabulary.recognise(utterance))

    def learn(self, population: Sequence[Member]) -> Arrays:
        """Learn nothing: a population calibrates the word models, and does not change them."""
        return {}

    def probe(self, sample: Sample) -> Arrays:
        return self.probe_of(sample.features[self.name])

    def enrol(self, samples: Sequence[Sample]) -> Arrays:
        return self.model_of([sample.features[self.name] for sample in samples])

    def probe_of(self, features: Arrays) -> Arrays:
        """Add each word's number, first frame and ln likelihood under the background."""
        frames, states = features["frames"].astype(np.float32), features["states"]
        background = self.vocabulary.background_for(frames, states)
        starts = entries(background, states)
        words = background.owners[states[starts]]
        scores = [
            best_path_scores(background.chain(background.states_of(word)), [segment]).item()
            for word, segment in zip(words, np.split(frames, starts[1:]), strict=False)
        ]
        return features | {"words": words, "starts": starts, "background": np.array(scores)}

    def model_of(self, features: Sequence[Arrays]) -> Arrays:
        """Adapt the background to one speaker's words, leaving out implausible ones."""
        frames = np.concatenate([each["frames"] for each in features])
        states = np.concatenate([each["states"] for each in features])
        margins = np.concatenate([each["doubts"] for each in features])
        problems = np.concatenate([each["problem"] for each in features])
        sizes = np.diff(entries(self.vocabulary.recogniser, states), append=len(states))
        kept = np.repeat(margins <= IMPLAUSIBLE_MARGIN, sizes)
        frames, states = frames[kept].astype(np.float32), states[kept]
        background = self.vocabulary.background_for(frames, states)
        client = background.adapted(frames, states, RELEVANCE, VARIANCE_FLOOR)
        return {
            "words": np.unique(background.owners[states]),
            "means": client.means,
            "variances": client.variances,
            # A recording's problem is the model's only if no other gave a word.
            "problem": problems[:0] if len(states) else problems[:1],
        }

    def raw_scores(self, probes: Sequence[Arrays], models: Sequence[Arrays]) -> Scores:
        gains, accepted = self._gains(probes, models)
        frames = np.array([len(probe["frames"]) for probe in probes], float)
        frames[frames == 0] = np.nan
        return {self.name: np.where(accepted, gains, np.nan) / frames[:, None]}

    def abstention(self, probe: Arrays, model: Arrays) -> str:
        for side, prepared in (("questioned", probe), ("known", model)):
            if len(prepared["problem"]):
                return f"the {side} speech {prepared['problem'][0]}"
        if len(missing := np.setdiff1d(probe["words"], model["words"])):
            return f"the known speaker was not heard to say {self._named(missing)}"
        uncertain = self._named(np.unique(probe["words"][probe["doubts"] > 0]))
        return f"the questioned speech may hold other words in the place of {uncertain}"

    def _named(self, words: Integers) -> str:
        return ", ".join(repr(self.vocabulary.words[word]) for word in words)

    def _gains(self, probes: Sequence[Arrays], models: Sequence[Arrays]) -> tuple[Floats, Mask]:
        """Return each pair's ln likelihood ratio, and whether every word reached its margin."""
        tokens = defaultdict(list)
        for row, probe in enumerate(probes):
            segments = np.split(probe["frames"].astype(np.float32), probe["starts"][1:])
            parts = (probe["words"].tolist(), segments, probe["background"], probe["doubts"])
            for word, segment, background, margin in zip(*parts, strict=False):
                tokens[word].append((row, segment, background, margin))
        totals = np.zeros((len(probes), len(models)))
        accepted = np.ones(totals.shape, bool)
        for word, said in tokens.items():
            rows, pieces, backgrounds, margins = zip(*said, strict=True)
            gains = self._word_scores(word, pieces, models) - np.array(backgrounds)[:, None]
            np.add.at(totals, list(rows), gains)
            np.logical_and.at(accepted, list(rows), gains.clip(0) >= np.array(margins)[:, None])
        return totals, accepted

    def _word_scores(
        self, word: int, segments: Sequence[Floats], models: Sequence[Arrays]
    ) -> Floats:
        """Return ln likelihoods (segments, models); NaN where a speaker never said the word."""
        scores = np.full((len(segments), len(models)), np.nan)
        said = [column for column, model in enumerate(models) if word in model["words"]]
        states = self.vocabulary.recogniser.states_of(word)
        for start in range(0, len(said), _MODELS_AT_ONCE):
            columns = said[start : start + _MODELS_AT_ONCE]
            shared = self.vocabulary.recogniser.chain(np.tile(states, len(columns)))
            means, variances = (
                np.concatenate([models[column][name][states] for column in columns])
                for name in ("means", "variances")
            )
            lengths = np.full(len(columns), len(states))
            clients = Hmms(lengths, shared.stay, shared.weights, means, variances)
            scores[:, columns] = best_path_scores(clients, segments)
        return scores


@cache
def english_digits() -> Vocabulary:
    """Return the built-in models of zero to nine and oh, made by `training/digits.py`."""
    return Vocabulary.of(read_archive(DIGITS_FILE, *DIGITS_FORMAT)[1])


def _stored(recognition: Recognition) -> Arrays:
    return {
        "frames": recognition.frames.astype(np.float16),
        "states": recognition.states,
        "doubts": recognition.margins,  # the name under which galleries store them
        "problem": np.array([recognition.problem] if recognition.problem else [], str),
    }
