"""A profile of the `hmm` system for the examiner's own words."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from voxweigh.audio.recording import read_audio
from voxweigh.casework.basis import Population, as_population
from voxweigh.casework.lexicon import read_lexicon
from voxweigh.casework.population import Sitting, read_population
from voxweigh.casework.profile import Profile
from voxweigh.casework.profile_files import load_profile, save_profile
from voxweigh.casework.weighing import uninformative
from voxweigh.casework.word_strings import Occasion, Take, halves, strings
from voxweigh.casework.word_validation import word_fusion
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.features.words import words_of
from voxweigh.parallel import map_parallel
from voxweigh.storage import PathLike, check_output
from voxweigh.systems import GUIDE
from voxweigh.systems.hmm import MOST_SPEECH_S, HmmSystem, english_digits
from voxweigh.systems.hmm_training import SPEEDS, Example, Lexicon, train_words
from voxweigh.systems.hmm_words import MOST_WORDS, Vocabulary

FEWEST_SPEAKERS = 8
MOST_TOKENS = 20_000

_MOST_VALIDATED_SPEAKERS = 100


def train_vocabulary(
    manifest: Population | PathLike, lexicon: PathLike, output: PathLike | None = None
) -> Profile:
    """Word models from a manifest with `text`, calibrated and validated on its speakers.

    The lexicon has a line for each word: the word, then its phones in any alphabet.
    """
    listed, phones = as_population(manifest), read_lexicon(lexicon)
    if listed != Population(listed.manifest, where=listed.where, description=listed.description):
        raise InputError(
            "Word models are trained on the recordings as they are. With a lexicon, give only "
            "filters and a description of the population."
        )
    sittings = read_population(listed.manifest, listed.filters)
    _check_words(sittings, phones, listed.manifest, lexicon)
    if output is not None:
        sources = (source.name for sitting in sittings for source in sitting.sources)
        check_output(output, [listed.manifest, lexicon, *sources])
    examples, occasions, within_session = _material(sittings)
    base, filler = load_profile("classic"), english_digits().filler

    def train_without(speakers: set[str]) -> Vocabulary:
        return train_words([e for e in examples if e.speaker not in speakers], phones, filler)

    names = sorted({each.speaker for each in occasions})
    if len(names) < FEWEST_SPEAKERS:
        raise UnsuitableError(
            f"{listed.manifest}: holds speech of only {len(names)} speakers, and word models "
            f"need {FEWEST_SPEAKERS}. Check the recordings."
        )
    validated = np.random.default_rng(0).permutation(names)[:_MOST_VALIDATED_SPEAKERS]
    vocabulary = train_without(set())
    fusion = word_fusion(
        train_without,
        [each for each in occasions if each.speaker in validated],
        f"strings from a vocabulary of {len(vocabulary.words)} words, as recorded",
        base.retention[GUIDE] if within_session else None,
    )
    population = ", ".join([Path(listed.manifest).name, *listed.filters, f"{len(names)} speakers"])
    trained = Profile(
        name=Path(output or listed.manifest).stem,
        population=": ".join(filter(None, [population, listed.description])),
        systems={GUIDE: base.systems[GUIDE], "hmm": HmmSystem.with_vocabulary(vocabulary)},
        fusions={(GUIDE,): base.fusions[GUIDE,], ("hmm",): fusion},
        chosen=("hmm",),
        retention={GUIDE: base.retention[GUIDE]},
    )
    if reason := uninformative(trained):
        raise UnsuitableError(reason)
    if output is None:
        return trained
    save_profile(trained, output)
    return load_profile(output)


def _check_words(
    sittings: Sequence[Sitting], phones: Lexicon, manifest: PathLike, lexicon: PathLike
) -> None:
    said = Counter[str]()
    for sitting in sittings:
        for source in sitting.sources:
            if not (words := words_of(source.text or "")):
                raise InputError(f"{manifest}: gives no text for {source.name}. Fill in `text`.")
            if len(words) > MOST_WORDS:
                raise InputError(f"{source.name}: has over {MOST_WORDS} words, the limit. Cut it.")
            said.update(words)
    if missing := sorted(set(said) - set(phones)):
        raise InputError(f"{lexicon}: lacks {', '.join(map(repr, missing[:5]))}. Add each word.")
    if len(said) > MOST_WORDS or said.total() > MOST_TOKENS:
        raise InputError(
            f"{manifest}: is over the limit of {MOST_WORDS} different words, or {MOST_TOKENS:,} "
            "in all. Filter it."
        )
    if (count := len({each.speaker for each in sittings})) < FEWEST_SPEAKERS:
        raise UnsuitableError(
            f"{manifest}: lists {count} speakers, and word models need {FEWEST_SPEAKERS}. Add more."
        )


def _material(sittings: Sequence[Sitting]) -> tuple[list[Example], list[Occasion], bool]:
    """What trains, what validates, and whether too few speakers return so sessions are halved."""
    sessions = defaultdict(set)
    for sitting in sittings:
        sessions[sitting.speaker].add(sitting.session)
    within_session = sum(len(each) > 1 for each in sessions.values()) < FEWEST_SPEAKERS
    seen: dict[object, object] = {}

    def takes(sitting: Sitting) -> list[Take]:
        found = []
        for source in sitting.sources:
            recording = read_audio(source)
            if seen.setdefault(recording.identity, source) is not source:
                raise InputError(f"{source.name}: its audio is listed twice. List it once.")
            if sum(end - start for start, end in recording.spans) > MOST_SPEECH_S:
                raise InputError(f"{source.name}: is over {MOST_SPEECH_S} s, the limit. Cut it.")
            found.append(Take(recording.samples(), source.text or ""))
        return found

    def parts(sitting: Sitting) -> list[list[Example]]:
        return [
            [e for string in strings(part) for e in string.examples(sitting.speaker, sitting.sex)]
            for part in (halves(takes(sitting)) if within_session else [takes(sitting)])
        ]

    examples, occasions = [], []
    for sitting, own in zip(sittings, map_parallel(parts, sittings, progress="words"), strict=True):
        for half, part in enumerate(filter(None, own)):
            examples += part
            spoken = [each.utterance for each in part[:: len(SPEEDS)]]
            label = f"{sitting.session}/{half}"
            occasions.append(Occasion(sitting.speaker, sitting.sex, label, spoken))
    return examples, occasions, within_session
