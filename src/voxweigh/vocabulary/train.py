"""A profile of the `hmm` system for the examiner's own words."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from voxweigh.audio.recording import read_audio
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.features.segments.words import words_of
from voxweigh.parallel import map_parallel
from voxweigh.population.basis import Population, as_population
from voxweigh.population.manifest import Session, read_population
from voxweigh.profiles.files import load_profile, save_profile
from voxweigh.profiles.profile import Profile
from voxweigh.profiles.weighing import uninformative
from voxweigh.storage import PathLike, claim_output
from voxweigh.systems import FALLBACK_PRIMARY
from voxweigh.systems.hmm.system import MOST_SPEECH_S, HmmSystem, english_digits
from voxweigh.systems.hmm.training import SPEEDS, Example, Lexicon, train_words
from voxweigh.systems.hmm.vocabulary import MOST_WORDS, Vocabulary
from voxweigh.tables import TableLike, table_inputs, table_name
from voxweigh.vocabulary.lexicon import read_lexicon
from voxweigh.vocabulary.strings import SessionStrings, Take, halves, strings
from voxweigh.vocabulary.validation import word_fusion

FEWEST_SPEAKERS = 8
MOST_TOKENS = 20_000

_MOST_VALIDATED_SPEAKERS = 100


def train_vocabulary(
    manifest: Population | TableLike,
    lexicon: PathLike,
    output: PathLike | None = None,
    *,
    overwrite: bool = False,
) -> Profile:
    """Train word models on a manifest with `text`, and calibrate and validate on its speakers.

    Args:
        manifest: Recordings with `path`, `speaker`, `session` and the `text` that each says.
        lexicon: A text file with a line for each word: the word, then its phones in any alphabet.
        output: Where to save the profile, if anywhere.
        overwrite: Replace `output` even if it is no earlier result.
    """
    listed, phones = as_population(manifest), read_lexicon(lexicon)
    if listed != Population(listed.manifest, where=listed.where, description=listed.description):
        raise InputError(
            "Word models are trained on the recordings as they are. With a lexicon, give only "
            "filters and a description of the population."
        )
    sessions = read_population(listed.manifest, listed.filters)
    _check_words(sessions, phones, listed.manifest, lexicon)
    if output is not None:
        sources = (source.name for session in sessions for source in session.sources)
        output = claim_output(
            output, [*table_inputs(listed.manifest), lexicon, *sources], overwrite=overwrite
        )
    examples, for_validation, within_session = _material(sessions)
    base, filler = load_profile("classic"), english_digits().filler

    def train_without(speakers: set[str]) -> Vocabulary:
        return train_words([e for e in examples if e.speaker not in speakers], phones, filler)

    names = sorted({each.speaker for each in for_validation})
    if len(names) < FEWEST_SPEAKERS:
        raise UnsuitableError(
            f"{listed.manifest}: holds speech of only {len(names)} speakers, and word models "
            f"need {FEWEST_SPEAKERS}. Check the recordings."
        )
    validated = np.random.default_rng(0).permutation(names)[:_MOST_VALIDATED_SPEAKERS]
    vocabulary = train_without(set())
    fusion = word_fusion(
        train_without,
        [each for each in for_validation if each.speaker in validated],
        f"strings from a vocabulary of {len(vocabulary.words)} words, as recorded",
        base.retention[FALLBACK_PRIMARY] if within_session else None,
    )
    population = ", ".join([table_name(listed.manifest), *listed.filters, f"{len(names)} speakers"])
    trained = Profile(
        name=Path(table_name(listed.manifest) if output is None else output).stem,
        population=": ".join(filter(None, [population, listed.description])),
        systems={
            FALLBACK_PRIMARY: base.systems[FALLBACK_PRIMARY],
            "hmm": HmmSystem.with_vocabulary(vocabulary),
        },
        fusions={(FALLBACK_PRIMARY,): base.fusions[FALLBACK_PRIMARY,], ("hmm",): fusion},
        chosen=("hmm",),
        retention={FALLBACK_PRIMARY: base.retention[FALLBACK_PRIMARY]},
    )
    if reason := uninformative(trained):
        raise UnsuitableError(reason)
    if output is None:
        return trained
    save_profile(trained, output)
    return load_profile(output)


def _check_words(
    sessions: Sequence[Session], phones: Lexicon, manifest: TableLike, lexicon: PathLike
) -> None:
    """Refuse a manifest whose texts are missing, unknown to the lexicon or past a limit."""
    said = Counter[str]()
    for session in sessions:
        for source in session.sources:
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
    if (count := len({each.speaker for each in sessions})) < FEWEST_SPEAKERS:
        raise UnsuitableError(
            f"{manifest}: lists {count} speakers, and word models need {FEWEST_SPEAKERS}. Add more."
        )


def _material(sessions: Sequence[Session]) -> tuple[list[Example], list[SessionStrings], bool]:
    """Return the training examples, the validation strings, and whether sessions were halved.

    They are halved where too few speakers have two.
    """
    session_names = defaultdict(set)
    for session in sessions:
        session_names[session.speaker].add(session.name)
    within_session = sum(len(each) > 1 for each in session_names.values()) < FEWEST_SPEAKERS
    seen: dict[object, object] = {}

    def takes(session: Session) -> list[Take]:
        found = []
        for source in session.sources:
            recording = read_audio(source)
            first_listed = seen.setdefault(recording.identity, source)
            if first_listed is not source:
                raise InputError(f"{source.name}: its audio is listed twice. List it once.")
            if sum(end - start for start, end in recording.spans) > MOST_SPEECH_S:
                raise InputError(f"{source.name}: is over {MOST_SPEECH_S} s, the limit. Cut it.")
            found.append(Take(recording.samples(), source.text or ""))
        return found

    def parts(session: Session) -> list[list[Example]]:
        spoken = takes(session)
        groups = halves(spoken) if within_session else (spoken,)
        return [
            [e for string in strings(group) for e in string.examples(session.speaker, session.sex)]
            for group in groups
        ]

    examples, for_validation = [], []
    for session, own in zip(sessions, map_parallel(parts, sessions, progress="words"), strict=True):
        for half, part in enumerate(filter(None, own)):
            examples += part
            spoken = [each.utterance for each in part[:: len(SPEEDS)]]
            label = f"{session.name}/{half}"
            for_validation.append(SessionStrings(session.speaker, session.sex, label, spoken))
    return examples, for_validation, within_session
