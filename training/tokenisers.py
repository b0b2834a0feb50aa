"""Train the tokenisers of the `phonetic` system: python -m training.tokenisers CORPORA"""

from collections.abc import Sequence

import numpy as np

from training.corpora import Talk, corpora_parser, excerpt, read_talks
from training.random_channels import random_channel
from voxweigh.arrays import Floats
from voxweigh.audio.channels import Channel, simulate
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.features.item import Item
from voxweigh.stats.models.gmm import train_mixture
from voxweigh.stats.models.hmm import Hmms, estimate
from voxweigh.storage import nested, write_archive
from voxweigh.systems.tokenisers import (
    BANDS,
    STATES_PER_UNIT,
    TOKENISERS_FILE,
    TOKENISERS_FORMAT,
    UNITS,
    band_frames,
    decode_pieces,
)

# Only dspspeech holds Mandarin words; speechocean is English read by speakers of Mandarin.
LANGUAGES = {
    "english": ("librispeech-background",),
    "german": ("emodb",),
    "mandarin": ("dspspeech", "speechocean"),
}
EXCERPTS, EXCERPT_S = 240, 10
ITERATIONS = 6
FIRST_FRAMES_PER_STATE = 2


def excerpts(talks: Sequence[Talk], rng: np.random.Generator) -> list[Item]:
    """Two in three are left as they were recorded, and the rest go through a random channel."""
    voices, items = [talk.samples for talk in talks], []
    for number in range(EXCERPTS):
        speech = excerpt(voices[number % len(voices)], EXCERPT_S * RATE_HZ, rng)[1]
        channel = random_channel(rng) if rng.random() < 1 / 3 else Channel()
        items.append(Item(read_audio((simulate(speech, channel, rng, voices=voices), RATE_HZ))))
    return [item for item in items if item.speech_s >= 1]


def self_organised(pieces: Sequence[Floats]) -> Hmms:
    """Cluster stretches of 60 ms, then decode and re-estimate in turn."""
    frames, lengths = np.concatenate(pieces), np.full(UNITS, STATES_PER_UNIT)
    whole = len(frames) - len(frames) % (STATES_PER_UNIT * FIRST_FRAMES_PER_STATE)
    stretches = frames[:whole].reshape(-1, STATES_PER_UNIT, FIRST_FRAMES_PER_STATE, frames.shape[1])
    shapes = stretches.mean(axis=2).reshape(len(stretches), -1)
    shapes /= shapes.std(axis=0)
    clusters = train_mixture(shapes, UNITS).log_densities(shapes).argmax(axis=1)
    states = (clusters[:, None] * STATES_PER_UNIT + np.arange(STATES_PER_UNIT)).ravel()
    units = estimate(lengths, frames[:whole], np.repeat(states, FIRST_FRAMES_PER_STATE))
    for _ in range(ITERATIONS):
        units = estimate(lengths, frames, decode_pieces(units, pieces))
    return units


def main() -> None:
    folder, names, arrays = corpora_parser(__doc__).parse_args().corpora, [], {}
    for language, corpora in LANGUAGES.items():
        talks = [talk for corpus in corpora for talk in read_talks(folder, corpus)]
        items = excerpts(talks, np.random.default_rng(0))
        for band in BANDS:
            pieces = [piece for item in items for part in band_frames(item, band) for piece in part]
            names.append(f"{language}-{band}")
            arrays |= nested(names[-1], self_organised(pieces).stored())
    write_archive(TOKENISERS_FILE, *TOKENISERS_FORMAT, {"names": names}, arrays)


if __name__ == "__main__":
    main()
