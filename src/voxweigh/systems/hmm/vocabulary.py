"""A vocabulary's word models, and the recogniser that cuts an utterance into its words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from voxweigh.arrays import Arrays, Floats, Integers, Mask
from voxweigh.features.segments.sphinx import DIGITS
from voxweigh.features.segments.telephone_cepstra import STATIC
from voxweigh.features.segments.utterance import Utterance
from voxweigh.stats.models.hmm import Hmms, align, decode, entries
from voxweigh.storage import nested, under

MOST_WORDS = 200
IMPLAUSIBLE_MARGIN = 100.0  # a word that needs a larger one was probably not said

_ENTRY_PENALTY = 50.0
_PAUSE_PENALTY = 4.0  # a frame; a pause may hold any sound, such as a breath, at this cost
# A word's fit is its lead in ln likelihood a frame over speech in general.
_ACCEPTED_FIT, _LEAST_FIT = 0.0, -2.0
_LEAST_MEAN_FIT, _LEAST_MEAN_FIT_OF_A_PROMPT = 0.5, -0.5
_LEAST_EXPLAINED = 0.75  # of the louder speech
# A stated word's deficit is the word loop's lead in ln likelihood, there or in the pauses beside.
_ACCEPTED_DEFICIT = 80.0
_LEAST_AGREEMENT = 0.3  # the share of a stated word's frames in which the loop confirms it
_MOST_MEAN_LEAD = 3.0


@dataclass(frozen=True)
class Recognition:
    """The words that were recognised in an utterance, or the `problem` that leaves none.

    Attributes:
        frames: Those of the words, end to end, with the channel's offset taken out.
        states: Each frame's state.
        margins: For each word, the lead in ln likelihood that a speaker's own model of it must have
            over the background's for the word to be accepted. It is 0 where the recogniser is sure.
        problem: A clause that follows "the questioned speech".
    """

    frames: Floats
    states: Integers
    margins: Floats
    problem: str = ""


@dataclass(frozen=True)
class Vocabulary:
    """Word models. Every set of them has a model for each word, then a pause of one state.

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
        """Make a vocabulary from the arrays of `stored`."""
        recogniser, filler = (Hmms.of(under(name, stored)) for name in ("recogniser", "filler"))
        parts = (stored[name].astype(np.float32) for name in ("means", "variances"))
        backgrounds = (
            replace(recogniser, means=means, variances=variances)
            for means, variances in zip(*parts, strict=True)
        )
        return cls(tuple(stored["words"].tolist()), recogniser, tuple(backgrounds), filler)

    def stored(self) -> Arrays:
        """Return the models as named arrays, in half precision."""
        return {
            "words": np.array(self.words),
            "means": np.array([each.means for each in self.backgrounds], np.float16),
            "variances": np.array([each.variances for each in self.backgrounds], np.float16),
            **nested("recogniser", self.recogniser.stored()),
            **nested("filler", self.filler.stored()),
        }

    def recognise(self, utterance: Utterance) -> Recognition:
        """Find the words, by the stated prompt if there is one, or else by a loop of all words."""
        readings = [utterance.prompt] if utterance.prompt else []
        if readings and set(DIGITS) <= set(self.words):
            readings = self._numerals_spelt(utterance.prompt)
        if unknown := [word for each in readings for word in each if word not in self.words]:
            return unrecognised(
                f"has a text with {unknown[0][:30]!r}, which is not in the vocabulary"
            )
        if any(len(each) > MOST_WORDS for each in readings):
            return unrecognised(f"has a text of over {MOST_WORDS} words, the limit")
        prompts = [[self.words.index(word) for word in each] for each in readings]
        frames = utterance.frames
        path = self._path(self._densities(frames)[0], prompts)
        if path is None:
            return unrecognised("is too short for its stated text")
        frames = without_offset(self.recogniser, frames, path)
        return self._checked(frames, utterance.speech, prompts)

    def background_for(self, frames: Floats, states: Integers) -> Hmms:
        """Return the background models under which these aligned frames are likeliest."""
        rows = np.arange(len(states))
        return max(self.backgrounds, key=lambda b: b.log_densities(frames)[rows, states].sum())

    def _numerals_spelt(self, prompt: Sequence[str]) -> list[tuple[str, ...]]:
        """Return the readings of a prompt's numerals: `70` is seven zero, or seven oh."""
        readings: dict[tuple[str, ...], None] = {}
        for nought in [word for word in ("zero", "oh") if word in self.words]:
            names, words = (nought, *DIGITS[1:]), list[str]()
            for word in prompt:
                if word.isdecimal() and word not in self.words:
                    words += [names[int(digit)] for digit in word]
                else:
                    words.append(word)
            readings[tuple(words)] = None
        return list(readings)

    def _densities(self, frames: Floats) -> tuple[Floats, Floats]:
        """Return ln densities of each state (frames, states), and of speech in general.

        Speech in general includes the words' own sounds, in any order.
        """
        densities = self.recogniser.log_densities(frames)
        any_sound = densities.max(axis=1) - np.log(densities.shape[1])
        general = np.logaddexp(self.filler.log_densities(frames)[:, 0], any_sound)
        densities[:, -1] = np.maximum(densities[:, -1], general - _PAUSE_PENALTY)
        return densities, general

    def _path(self, densities: Floats, prompts: Sequence[Sequence[int]]) -> Integers | None:
        """Return each frame's state on the best path; None if a prompt needs more frames."""
        if not prompts:
            path = decode(self.recogniser, [densities], _ENTRY_PENALTY)[0]
            owner = self.recogniser.owners[path[-1]]
            if path[-1] < self.recogniser.states_of(owner)[-1]:  # cut off in mid-word
                path[entries(self.recogniser, path)[-1] :] = self._pause
            return path
        found = [align_words(self.recogniser, densities, words) for words in prompts]
        score, path = max(found, key=lambda each: each[0])
        return path if np.isfinite(score) else None

    def _checked(
        self, frames: Floats, speech: Mask, prompts: Sequence[Sequence[int]]
    ) -> Recognition:
        """Cut the frames into words, and check that they are the stated or any known words."""
        densities, general = self._densities(frames)
        path = self._path(densities, prompts)
        assert path is not None, "whether a path exists depends only on the number of frames"
        starts = entries(self.recogniser, path)
        sizes = np.diff(starts, append=len(path))
        words = path[starts] != self._pause
        fits = np.add.reduceat(densities[np.arange(len(path)), path] - general, starts) / sizes
        mean_fit = np.average(fits[words], weights=sizes[words]) if words.any() else -np.inf
        if prompts:
            free = decode(self.recogniser, [densities], _ENTRY_PENALTY)[0]
            lead = self._frame_scores(densities, free) - self._frame_scores(densities, path)
            agree = self.recogniser.owners[free] == self.recogniser.owners[path]
            confirmed = (np.add.reduceat(agree, starts) >= _LEAST_AGREEMENT * sizes)[words]
            deficits = _deficits(lead, starts[words], (starts + sizes)[words])
            kept = np.repeat(words, sizes)
            margins = np.where(confirmed, 0, deficits - _ACCEPTED_DEFICIT)
            refuted = np.mean(margins > IMPLAUSIBLE_MARGIN) > 0.5 or lead.mean() > _MOST_MEAN_LEAD
            if refuted or mean_fit < _LEAST_MEAN_FIT_OF_A_PROMPT:
                return unrecognised("does not seem to say its stated text")
        else:
            words &= fits > _LEAST_FIT
            kept = np.repeat(words, sizes)
            margins = ((_ACCEPTED_FIT - fits) * sizes)[words]
            loud = speech & (frames[:, 0] > 0)
            if kept[loud].sum() <= _LEAST_EXPLAINED * loud.sum() or mean_fit < _LEAST_MEAN_FIT:
                return unrecognised("does not seem to consist of the vocabulary's words")
        return Recognition(frames[kept], path[kept], np.maximum(margins, 0))

    def _frame_scores(self, densities: Floats, path: Integers) -> Floats:
        """Return each frame's ln density on a path, less its share of its word's entry cost."""
        starts = entries(self.recogniser, path)
        sizes = np.diff(starts, append=len(path))
        costs = np.repeat(_ENTRY_PENALTY * (path[starts] != self._pause) / sizes, sizes)
        scores: Floats = densities[np.arange(len(path)), path] - costs
        return scores

    @property
    def _pause(self) -> int:
        """The number of the pause's state."""
        return len(self.recogniser.stay) - 1


def unrecognised(problem: str) -> Recognition:
    """Return a recognition without words, for this reason."""
    return Recognition(
        np.empty((0, 3 * STATIC), np.float32), np.empty(0, int), np.empty(0), problem
    )


def align_words(models: Hmms, densities: Floats, words: Sequence[int]) -> tuple[float, Integers]:
    """Return the ln likelihood and states of the best path through words and optional pauses."""
    pause = len(models.stay) - 1
    chain = np.concatenate([[pause], *(np.append(models.states_of(w), pause) for w in words)])
    score, places = align(densities[:, chain], models.stay[chain], chain == pause)
    return score, chain[places]


def without_offset(models: Hmms, frames: Floats, path: Integers) -> Floats:
    """Return the frames less their mean distance from their words' states.

    That takes out the channel as subtracting the mean would, but whichever words are said.
    """
    spoken = path < len(models.stay) - 1
    centres = np.einsum("sc,scf->sf", models.weights, models.means[..., :STATIC])
    shifted = frames.copy()
    if spoken.any():
        shifted[:, :STATIC] -= (frames[spoken, :STATIC] - centres[path[spoken]]).mean(axis=0)
    return shifted


def _deficits(lead: Floats, starts: Integers, ends: Integers) -> Floats:
    """Return for each word the greatest sum of `lead` over any stretch between its neighbours."""
    sums = np.cumsum(np.r_[0, lead])
    reaches = zip([0, *ends[:-1]], [*starts[1:], len(lead)], strict=True)
    stretches = (sums[start : end + 1] for start, end in reaches)
    return np.array([(each - np.minimum.accumulate(each)).max() for each in stretches])
