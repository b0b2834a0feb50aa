"""Train the several-voices guard: python -m training.turns CORPORA

It also learns the mean embedding in each condition, which diarization takes off. Train the voice
sketch and the built-in profiles first.
"""

import math
from dataclasses import replace

import numpy as np

from training.conversations import TELEPHONE, Conversation, by_speaker, splice
from training.corpora import Talk, corpora_parser, excerpt, read_talks
from training.random_channels import random_channel
from voxweigh.arrays import Floats
from voxweigh.audio.channels import Channel, simulate
from voxweigh.audio.labels import Interval
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.audio.source import Source
from voxweigh.features.item import Item
from voxweigh.findings import refusal
from voxweigh.profiles.files import load_profile
from voxweigh.screening.speech import check_speech
from voxweigh.screening.turns import TURNS_FILE, TURNS_FORMAT, parameters
from voxweigh.screening.voices import LEAST_CHECKED_FRAMES, closer_look, first_look
from voxweigh.stats.logistic import fit_logistic
from voxweigh.stats.normalisation import ridge
from voxweigh.storage import write_archive
from voxweigh.systems.neural import coarse_track
from voxweigh.systems.vectors import condition_terms
from voxweigh.trials.exhibit import embedder_for

COUNTS = {"one": 1000, "two": 300, "many": 30}
# Shares of the unspliced single voices that get a closer look, and that get a note or a refusal.
SUSPECTED, NOTED = {"neural": 0.03, "classic": 0.08}, 0.004
JOINED_WEIGHT = 0.4
CORPORA = {"librispeech": 0.7, "speechocean": 0.2, "emodb": 0.1}


def recording(talks: list[Talk], kind: str, number: int) -> Conversation:
    """Seeded recording `number` of a kind: "one" voice, "two" of one sex, or "many"."""
    rng = np.random.default_rng([len(kind), ord(kind[0]), number])
    corpus = rng.choice([*CORPORA], p=[*CORPORA.values()])
    speakers = by_speaker([talk for talk in talks if talk.corpus == corpus])
    first, *others = (speakers[name] for name in rng.permutation([*speakers]))
    length_s = math.exp(rng.uniform(math.log(5 if kind == "one" else 12), math.log(45)))
    chosen = [first[n] for n in rng.permutation(len(first))]
    if kind == "one" and (len(first) == 1 or rng.random() < 0.7):
        samples = excerpt(chosen[0].samples, int(length_s * RATE_HZ), rng)[1]
        made = Conversation(samples, [Interval(0, len(samples) / RATE_HZ, chosen[0].speaker)])
    elif kind == "one":  # two sessions, or two moods, are still one voice
        made = splice(chosen[:2], [0.7 * length_s, 0.3 * length_s], rng, (4, 20))
    elif kind == "two":
        other = next(each[0] for each in others if each[0].sex == first[0].sex)
        length_s = min(length_s, len(chosen[0].samples) / RATE_HZ / 0.8)
        made = splice([chosen[0], other], [0.8 * length_s, 0.2 * length_s], rng)
    else:
        chosen = [each[0] for each in [first, *others][: rng.integers(2, 7)]]
        made = splice(chosen, rng.uniform(7, 28, len(chosen)).tolist(), rng)
    channel = (Channel(), TELEPHONE, random_channel(rng), random_channel(rng))[number % 4]
    channel = replace(channel, snr_db=channel.snr_db + 4)
    crowd = [each[0].samples for each in others[6:] or others]
    return replace(made, samples=simulate(made.samples, channel, rng, voices=crowd))


def material(talks: list[Talk]) -> list[tuple[str, Item]]:
    """Items, each with its kind; "joined" is one voice from two sessions."""
    found = []
    for kind, count in COUNTS.items():
        for number in range(count):
            made = recording(talks, kind, number)
            item = Item(read_audio((made.samples, RATE_HZ)))
            least_s = min(
                sum(turn.end_s - turn.start_s for turn in made.turns if turn.label == label)
                for label in {turn.label for turn in made.turns}
            )
            enough = len(item.speech_indices) >= LEAST_CHECKED_FRAMES and least_s >= 2
            if enough and not refusal(check_speech(item)):
                coarse_track(item, exact=False)
                item.recording = replace(item.recording, held=None, source=Source(""))
                found.append(("joined" if kind == "one" and len(made.turns) > 1 else kind, item))
    return found


def learn(found: list[tuple[str, Item]]) -> None:
    kinds, items = np.array([kind for kind, _ in found]), [item for _, item in found]
    several, plain = np.isin(kinds, ("two", "many")), kinds == "one"
    terms = np.stack([condition_terms(item.conditions) for item in items])
    means = np.stack([coarse_track(item, exact=False).mean(axis=0) for item in items])
    learnt = {"centres": ridge(terms, means)}
    write_archive(TURNS_FILE, *TURNS_FORMAT, {}, learnt)
    parameters.cache_clear()

    def fitted(name: str, signs: list[Floats | None], share: float) -> Floats:
        """A regression whose zero lets `share` of the plain single voices through."""
        rows = np.array([each is not None for each in signs])
        inputs = np.array([each for each in signs if each is not None])
        weights = np.where(kinds == "joined", JOINED_WEIGHT, 1)[rows]
        learnt[name] = fit_logistic(inputs, several[rows], weights=weights, doubt=1e-3)
        scores = np.full(len(items), -1e3)
        scores[rows] = inputs @ learnt[name]
        threshold = np.quantile(scores[plain], 1 - share)
        learnt[name][0] -= threshold
        shares = {kind: np.mean(scores[kinds == kind] >= threshold) for kind in sorted(set(kinds))}
        print(name, ", ".join(f"{kind} {value:.1%}" for kind, value in shares.items()))
        return scores - threshold

    for name, suspected in SUSPECTED.items():
        embedder = embedder_for(load_profile(name).active, exact=False)
        looks = [first_look(item, embedder) for item in items]
        suspicions = fitted(f"{name}/first", [look.signs for look in looks], suspected)
        each = zip(items, looks, suspicions, strict=True)
        divisions = [closer_look(*parts, embedder) if parts[2] >= 0 else None for parts in each]
        fitted(f"{name}/closer", [division and division.signs for division in divisions], NOTED)
    write_archive(TURNS_FILE, *TURNS_FORMAT, {}, learnt)


if __name__ == "__main__":
    corpora = corpora_parser(__doc__).parse_args().corpora
    learn(material([talk for name in CORPORA for talk in read_talks(corpora, name)]))
