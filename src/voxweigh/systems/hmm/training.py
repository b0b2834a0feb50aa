"""Training a vocabulary's word models from utterances whose words, but not times, are known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from voxweigh.arrays import Floats, Integers
from voxweigh.features.segments.utterance import Utterance
from voxweigh.stats.models.hmm import Hmms, estimate
from voxweigh.systems.hmm.vocabulary import Vocabulary, align_words, without_offset

Lexicon: TypeAlias = Mapping[str, Sequence[str]]

STATES_PER_PHONE = 2
COMPONENTS = 4
FEWEST_OF_A_SEX = 4
SPEEDS = (1.0, 0.9, 1.1)  # each example is heard at all of these (Ko et al. 2015)

# Words share their phones' states at first, which lets rare words be placed by common ones.
_SHARED_ROUNDS, _ROUNDS = 3, 6
_POOLING = 0.5
_SEX_RELEVANCE, _SEX_FLOOR = 30.0, 0.8


@dataclass(frozen=True)
class Example:
    """An utterance with its prompt, to train on. `sex` is `f`, `m` or empty."""

    utterance: Utterance
    speaker: str
    sex: str


def train_words(
    examples: Sequence[Example], lexicon: Lexicon, filler: Hmms, *, keep: Sequence[str] = ()
) -> Vocabulary:
    """Train a model of each word that the examples say, by Viterbi training from a flat start.

    Args:
        examples: The utterances.
        lexicon: The phones of every word in their prompts.
        filler: A model of speech in general.
        keep: If given, only these words are kept in the result.
    """
    words = sorted({word for each in examples for word in each.utterance.prompt})
    lengths = np.array([*(STATES_PER_PHONE * len(lexicon[word]) for word in words), 1])
    parts = [(p, part) for word in words for p in lexicon[word] for part in range(STATES_PER_PHONE)]
    numbers = {part: number for number, part in enumerate(dict.fromkeys(parts))}
    shared = np.array([*(numbers[part] for part in parts), len(numbers)])
    prompts = [[words.index(word) for word in each.utterance.prompt] for each in examples]
    frames = [each.utterance.frames for each in examples]
    paths = [_even_path(e.utterance, p, lengths) for e, p in zip(examples, prompts, strict=True)]
    for done in range(_ROUNDS):
        joined, states = np.concatenate(frames), np.concatenate(paths)
        if done < _SHARED_ROUNDS:
            phones = estimate(np.array([len(numbers) + 1]), joined, shared[states], 1, _POOLING)
            models = replace(phones.chain(shared), lengths=lengths)
        else:
            models = estimate(lengths, joined, states, 1, _POOLING)
        for index, prompt in enumerate(prompts):
            score, path = align_words(models, models.log_densities(frames[index]), prompt)
            if np.isfinite(score):
                frames[index], paths[index] = without_offset(models, frames[index], path), path
    joined, states = np.concatenate(frames), np.concatenate(paths)
    models = estimate(lengths, joined, states, COMPONENTS, _POOLING)
    sexes = np.repeat([each.sex for each in examples], [len(path) for path in paths])
    backgrounds = _by_sex(models, joined, states, sexes) if _has_both_sexes(examples) else [models]
    kept = [number for number, word in enumerate(words) if not keep or word in keep]
    kept_models = [*kept, len(words)]  # and the pause
    trained = Vocabulary(
        words=tuple(words[number] for number in kept),
        recogniser=_only(models, kept_models),
        backgrounds=tuple(_only(each, kept_models) for each in backgrounds),
        filler=filler,
    )
    return Vocabulary.of(trained.stored())  # rounded as a file will round it


def _even_path(utterance: Utterance, words: Sequence[int], lengths: Integers) -> Integers:
    """Return a first alignment, which shares the speech evenly among the words' states."""
    ends = np.cumsum(lengths)
    chain = np.concatenate([np.arange(ends[word] - lengths[word], ends[word]) for word in words])
    path, count = np.full(len(utterance.frames), ends[-1] - 1), utterance.speech.sum()
    path[utterance.speech] = chain[np.arange(count) * len(chain) // max(1, count)]
    return path


def _has_both_sexes(examples: Sequence[Example]) -> bool:
    speakers = ({each.speaker for each in examples if each.sex == sex} for sex in "fm")
    return min(map(len, speakers)) >= FEWEST_OF_A_SEX


def _by_sex(models: Hmms, frames: Floats, states: Integers, sexes: Integers) -> list[Hmms]:
    """Return the models adapted to the women's frames, and to the men's."""
    return [
        models.adapted(frames[sexes == sex], states[sexes == sex], _SEX_RELEVANCE, _SEX_FLOOR)
        for sex in "fm"
    ]


def _only(models: Hmms, numbers: Sequence[int]) -> Hmms:
    """Return only the models with these numbers."""
    states = np.flatnonzero(np.isin(models.owners, numbers))
    return replace(models.chain(states), lengths=models.lengths[list(numbers)])
