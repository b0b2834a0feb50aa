"""Train, calibrate and validate the English digits of `hmm`: python -m training.digits CORPORA"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from training.corpora import corpora_parser, excerpt, read_talks
from training.random_channels import random_channel
from voxweigh.audio.channels import simulate
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.features.filterbank import HOP
from voxweigh.features.segments.sphinx import DIGITS
from voxweigh.features.segments.utterance import utterance_of
from voxweigh.features.segments.words import words_of
from voxweigh.population.manifest import read_population
from voxweigh.profiles.files import FURTHER_FILES, load_profile, save_profile
from voxweigh.profiles.profile import Profile
from voxweigh.stats.models.hmm import Hmms, entries, estimate
from voxweigh.storage import write_archive
from voxweigh.systems import FALLBACK_PRIMARY
from voxweigh.systems.hmm.system import DIGITS_FILE, DIGITS_FORMAT, HmmSystem
from voxweigh.systems.hmm.training import train_words
from voxweigh.systems.hmm.vocabulary import Vocabulary, align_words, without_offset
from voxweigh.vocabulary.lexicon import read_lexicon
from voxweigh.vocabulary.strings import SessionStrings, Take, halves, strings
from voxweigh.vocabulary.validation import word_fusion

WORDS = (*DIGITS, "oh")
FILLER_COMPONENTS, FILLER_EXCERPT_S = 64, 3
MOST_VALIDATED_TAKES = 60  # of a speaker: fsdd has 200, and an4 about 25
MARGIN = 4  # frames of pause that a cut word keeps


def read_takes(corpora: Path, corpus: str, split: str) -> dict[tuple[str, str], list[Take]]:
    """By speaker and sex, in the manifest's order."""
    takes = defaultdict(list)
    for session in read_population(corpora / corpus / "manifest.csv", [f"split={split}"]):
        for source in session.sources:
            samples = read_audio(source).samples()
            takes[session.speaker, session.sex].append(Take(samples, source.text))
    return takes


def general_speech(corpora: Path) -> Hmms:
    rng, pieces = np.random.default_rng(0), []
    for talk in read_talks(corpora, "librispeech-background"):
        samples = excerpt(talk.samples, FILLER_EXCERPT_S * RATE_HZ, rng)[1]
        utterance = utterance_of(Take(samples, "").item())
        pieces.append(utterance.frames[utterance.speech])
    frames = np.concatenate(pieces)
    return estimate(np.array([1]), frames, np.zeros(len(frames), int), FILLER_COMPONENTS)


def cut_digits(take: Take, vocabulary: Vocabulary) -> Iterator[Take]:
    """an4 has few strings of digits alone, so those for validation are pieced together."""
    item, models = take.item(), vocabulary.recogniser
    frames = utterance_of(item.only(np.arange(len(item.frames)))).frames
    words = [vocabulary.words.index(word) for word in words_of(take.text)]
    for _ in range(3):
        path = align_words(models, models.log_densities(frames), words)[1]
        frames = without_offset(models, frames, path)
    starts = entries(models, path)
    names = np.array([*vocabulary.words, ""])[models.owners[path]]
    for start, end in zip(starts, [*starts[1:], len(path)], strict=True):
        if names[start] in WORDS:
            first = start - np.count_nonzero(names[max(0, start - MARGIN) : start] == "")
            last = end + np.count_nonzero(names[end : end + MARGIN] == "")
            yield Take(take.samples[first * HOP : last * HOP], str(names[start]))


def main() -> None:
    corpora, rng = corpora_parser(__doc__).parse_args().corpora, np.random.default_rng(0)
    lexicon = read_lexicon(corpora / "an4" / "lexicon.txt") | {"one": ("W", "AH", "N")}
    filler, isolated = general_speech(corpora), read_takes(corpora, "fsdd", "train")
    connected = {
        who: [take for take in takes if set(words_of(take.text)) & set(WORDS)]
        for who, takes in read_takes(corpora, "an4", "train").items()
    }
    spoken = connected | {who: list(strings(takes)) for who, takes in isolated.items()}
    voices = [take.samples for takes in connected.values() for take in takes]

    def degraded(take: Take) -> Take:
        channel = random_channel(rng)
        return replace(take, samples=simulate(take.samples, channel, rng, voices=voices))

    examples = [
        example
        for who, takes in spoken.items()
        for take in takes
        for example in take.examples(*who) + degraded(take).examples(*who)[:1]
    ]

    def train_without(speakers: set[str]) -> Vocabulary:
        others = [each for each in examples if each.speaker not in speakers]
        return train_words(others, lexicon, filler, keep=WORDS)

    cutter, strings_by_session = train_words(examples, lexicon, filler), []
    for who, takes in connected.items():
        isolated[who] = [digit for take in takes for digit in cut_digits(take, cutter)]
    for who, takes in isolated.items():
        chosen = [takes[at] for at in rng.permutation(len(takes))[:MOST_VALIDATED_TAKES]]
        for half, part in enumerate(filter(None, halves(chosen))):
            recorded, channel = list(strings(part)), random_channel(rng)
            heard = [simulate(each.samples, channel, rng, voices=voices) for each in recorded]
            copies = [replace(t, samples=s) for t, s in zip(recorded, heard, strict=True)]
            for version in (recorded, copies):
                utterances = [utterance_of(each.item()) for each in version]
                if audible := [each for each in utterances if each.speech.any()]:
                    strings_by_session.append(SessionStrings(*who, str(half), audible))
    vocabulary = train_without(set())
    write_archive(DIGITS_FILE, *DIGITS_FORMAT, {}, vocabulary.stored())
    conditions = "strings of up to four English digits, as recorded and through simulated channels"
    retention = load_profile("classic").retention[FALLBACK_PRIMARY]
    fusion = word_fusion(train_without, strings_by_session, conditions, retention)
    systems = {"hmm": HmmSystem.with_vocabulary(vocabulary)}
    profile = Profile("digits", "an4 and fsdd", systems, {("hmm",): fusion}, ("hmm",), {})
    save_profile(profile, FURTHER_FILES[1])
    print(*fusion.validations.values(), fusion.bounds, sep="\n")


if __name__ == "__main__":
    main()
