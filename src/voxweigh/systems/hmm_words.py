"""A vocabulary's word models, and the recogniser that cuts an utterance into its words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from voxweigh.arrays import Arrays, Floats, Integers, Mask
from voxweigh.features.sphinx import DIGITS
from voxweigh.features.telephone_cepstra import STATIC
from voxweigh.features.utterance import Utterance
from voxweigh.stats.hmm import Hmms, align, decode, entries
from voxweigh.storage import nested, under

MOST_WORDS = 200
GRAVE_DOUBT = 100.0

_ENTRY_PENALTY = 50.0
_PAUSE_HANDICAP = 4.0  # a frame; a pause may hold any sound, such as a breath, at this cost
# A word's fit is its lead in ln likelihood a frame over speech in general.
_SURE_FIT, _LEAST_FIT = 0.0, -2.0
_LEAST_MEAN_FIT, _LEAST_MEAN_FIT_OF_A_PROMPT = 0.5, -0.5
_LEAST_EXPLAINED = 0.75  # of the louder speech
# A stated word's deficit is the word loop's lead in ln likelihood, there or in the pauses beside.
_SURE_DEFICIT = 80.0
_LEAST_AGREEMENT = 0.3  # the share of a stated word's frames in which the loop confirms it
_MOST_MEAN_LEAD = 3.0


@dataclass(frozen=True)
class Heard:
    """The words in an utterance, or the `problem` that leaves none.

    Attributes:
        frames: Those of the words, end to end, with the channel's offset taken out.
        states: Each frame's state.
        doubts: For each word, by how much a speaker's own model of it must beat the background's
            before the word is believed; 0 where the recogniser is sure.
        problem: A clause that follows "the questioned speech".
    """

    frames: Floats
    states: Integers
    doubts: Floats
    problem: str = ""


@dataclass(frozen=True)
class Vocabulary:
    """Every set of models has one for each word, then a pause of one state.

    Attributes:
        recogniser: Trained on all the speakers.
        backgrounds: For women and for men, or one for both.
        filler: One state for speech in general.
    """

    words: tuple[str, ...]
    recogniser: Hmms
    backgrounds: tuple[Hmms, ...]
    filler: Hmms

    @classmethod
    def of(cls, stored: Arrays) -> Self:
        recogniser, filler = (Hmms.of(under(name, stored)) for name in ("recogniser", "filler"))
        parts = (stored[name].astype(np.float32) for name in ("means", "variances"))
        backgrounds = (
            replace(recogniser, means=means, variances=variances)
            for means, variances in zip(*parts, strict=True)
        )
        return cls(tuple(stored["words"].tolist()), recogniser, tuple(backgrounds), filler)

    def stored(self) -> Arrays:
        return {
            "words": np.array(self.words),
            "means": np.array([each.means for each in self.backgrounds], np.float16),
            "variances": np.array([each.variances for each in self.backgrounds], np.float16),
            **nested("recogniser", self.recogniser.stored()),
            **nested("filler", self.filler.stored()),
        }

    def hear(self, utterance: Utterance) -> Heard:
        """Follow the stated prompt where there is one, and otherwise a loop of all the words."""
        readings = [utterance.prompt] if utterance.prompt else []
        if readings and set(DIGITS) <= set(self.words):
            readings = self._numerals_spelt(utterance.prompt)
        if unknown := [word for each in readings for word in each if word not in self.words]:
            return unheard(f"has a text with {unknown[0][:30]!r}, which is not in the vocabulary")
        if any(len(each) > MOST_WORDS for each in readings):
            return unheard(f"has a text of over {MOST_WORDS} words, the limit")
        prompts = [[self.words.index(word) for word in each] for each in readings]
        frames = utterance.frames
        path = self._path(self._densities(frames)[0], prompts)
        if path is None:
            return unheard("is too short for its stated text")
        frames = without_offset(self.recogniser, frames, path)
        return self._checked(frames, utterance.speech, prompts)

    def background_for(self, frames: Floats, states: Integers) -> Hmms:
        """The one that suits these words best."""
        rows = np.arange(len(states))
        return max(self.backgrounds, key=lambda b: b.log_densities(frames)[rows, states].sum())

    def _numerals_spelt(self, prompt: Sequence[str]) -> list[tuple[str, ...]]:
        """``70`` as seven zero, and as seven oh."""
        readings: dict[tuple[str, ...], None] = {}
        for nought in [word for word in ("zero", "oh") if word in self.words]:
            names, words = (nought, *DIGITS[1:]), list[str]()
            for word in prompt:
                numeral = word.isdecimal() and word not in self.words
                words += [names[int(digit)] for digit in word] if numeral else [word]
            readings[tuple(words)] = None
        return list(readings)

    def _densities(self, frames: Floats) -> tuple[Floats, Floats]:
        """Of each state, and of speech in general: that includes the words' sounds, unordered."""
        densities = self.recogniser.log_densities(frames)
        any_sound = densities.max(axis=1) - np.log(densities.shape[1])
        general = np.logaddexp(self.filler.log_densities(frames)[:, 0], any_sound)
        densities[:, -1] = np.maximum(densities[:, -1], general - _PAUSE_HANDICAP)
        return densities, general

    def _path(self, densities: Floats, prompts: Sequence[Sequence[int]]) -> Integers | None:
        if not prompts:
            path = decode(self.recogniser, [densities], _ENTRY_PENALTY)[0]
            owner = self.recogniser.owners[path[-1]]
            if path[-1] < self.recogniser.states_of(owner)[-1]:  # cut off in mid-word
                path[entries(self.recogniser, path)[-1] :] = self._pause
            return path
        found = [align_words(self.recogniser, densities, words) for words in prompts]
        score, path = max(found, key=lambda each: each[0])
        return path if np.isfinite(score) else None

    def _checked(self, frames: Floats, speech: Mask, prompts: Sequence[Sequence[int]]) -> Heard:
        densities, general = self._densities(frames)
        path = self._path(densities, prompts)
        assert path is not None, "whether a path exists depends only on the number of frames"
        starts = entries(self.recogniser, path)
        sizes, words = np.diff(starts, append=len(path)), path[starts] != self._pause
        fits = np.add.reduceat(densities[np.arange(len(path)), path] - general, starts) / sizes
        mean_fit = np.average(fits[words], weights=sizes[words]) if words.any() else -np.inf
        if prompts:
            free = decode(self.recogniser, [densities], _ENTRY_PENALTY)[0]
            lead = self._along(densities, free) - self._along(densities, path)
            agree = self.recogniser.owners[free] == self.recogniser.owners[path]
            confirmed = (np.add.reduceat(agree, starts) >= _LEAST_AGREEMENT * sizes)[words]
            deficits = _deficits(lead, starts[words], (starts + sizes)[words])
            kept, doubts = np.repeat(words, sizes), np.where(confirmed, 0, deficits - _SURE_DEFICIT)
            refuted = np.mean(doubts > GRAVE_DOUBT) > 0.5 or lead.mean() > _MOST_MEAN_LEAD
            if refuted or mean_fit < _LEAST_MEAN_FIT_OF_A_PROMPT:
                return unheard("does not seem to say its stated text")
        else:
            words &= fits > _LEAST_FIT
            kept, doubts = np.repeat(words, sizes), ((_SURE_FIT - fits) * sizes)[words]
            loud = speech & (frames[:, 0] > 0)
            if kept[loud].sum() <= _LEAST_EXPLAINED * loud.sum() or mean_fit < _LEAST_MEAN_FIT:
                return unheard("does not seem to consist of the vocabulary's words")
        return Heard(frames[kept], path[kept], np.maximum(doubts, 0))

    def _along(self, densities: Floats, path: Integers) -> Floats:
        """Each frame's ln density, less its share of the cost of entering its word."""
        starts = entries(self.recogniser, path)
        sizes = np.diff(starts, append=len(path))
        costs = np.repeat(_ENTRY_PENALTY * (path[starts] != self._pause) / sizes, sizes)
        scores: Floats = densities[np.arange(len(path)), path] - costs
        return scores

    @property
    def _pause(self) -> int:
        return len(self.recogniser.stay) - 1


def unheard(problem: str) -> Heard:
    return Heard(np.empty((0, 3 * STATIC), np.float32), np.empty(0, int), np.empty(0), problem)


def align_words(models: Hmms, densities: Floats, words: Sequence[int]) -> tuple[float, Integers]:
    """The best path through these words, with or without a pause around each."""
    pause = len(models.stay) - 1
    chain = np.concatenate([[pause], *(np.append(models.states_of(w), pause) for w in words)])
    score, places = align(densities[:, chain], models.stay[chain], chain == pause)
    return score, chain[places]


def without_offset(models: Hmms, frames: Floats, path: Integers) -> Floats:
    """The frames less their mean distance from their words' states.

    That takes out the channel as subtracting the mean would, but whichever words are said.
    """
    spoken = path < len(models.stay) - 1
    centres = np.einsum("sc,scf->sf", models.weights, models.means[..., :STATIC])
    shifted = frames.copy()
    if spoken.any():
        shifted[:, :STATIC] -= (frames[spoken, :STATIC] - centres[path[spoken]]).mean(axis=0)
    return shifted


def _deficits(lead: Floats, starts: Integers, ends: Integers) -> Floats:
    """The greatest sum of `lead` over any stretch between each word's neighbours."""
    sums = np.cumsum(np.r_[0, lead])
    reaches = zip([0, *ends[:-1]], [*starts[1:], len(lead)], strict=True)
    stretches = (sums[start : end + 1] for start, end in reaches)
    return np.array([(each - np.minimum.accumulate(each)).max() for each in stretches])
