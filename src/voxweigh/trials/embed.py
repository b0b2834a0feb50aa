"""`embed`: recordings as speaker embeddings, for work outside voxweigh."""

from collections.abc import Sequence

import numpy as np

from voxweigh.arrays import Floats, unit_length
from voxweigh.audio.source import Source, SourceLike, as_source, each_recording
from voxweigh.encoders.choosing import BUILT_IN_ENCODER, EncoderLike, load_encoder
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.features.item import Item
from voxweigh.findings import refusal
from voxweigh.parallel import map_parallel
from voxweigh.screening.speech import check_speech
from voxweigh.screening.voices import read_voice
from voxweigh.trials.exhibit import embedder_for


def embed(
    recordings: SourceLike | Sequence[SourceLike],
    *,
    encoder: EncoderLike | None = None,
    exact: bool = True,
) -> Floats:
    """Return a speaker embedding of each recording's speech, at unit length.

    The product of two rows is their cosine. It is a score and no likelihood ratio: a shared
    channel or accent raises it too. Recordings are not checked for several voices.

    Args:
        recordings: One or several, each a path, a `(samples, rate)` pair or a `Source`.
        encoder: An ONNX file, or what `load_encoder` returns; by default the built-in one.
        exact: Compute in float32. Otherwise a faster precision may be used.

    Returns:
        An array of shape (recordings, dimensions), in float32.

    Raises:
        InputError: A file cannot be read, or the encoder is not installed.
        UnsuitableError: A recording has no speech, or too little.

    Example:
        >>> first, second = voxweigh.embed(["questioned.m4a", "known.wav"])  # doctest: +SKIP
        >>> cosine = first @ second  # doctest: +SKIP
    """
    sources = [as_source(each) for each in each_recording(recordings)]
    if not sources:
        raise InputError("Give at least one recording.")
    chosen = BUILT_IN_ENCODER if encoder is None else load_encoder(encoder)
    chosen.check()
    chosen.warm_up(exact=exact, bulk=len(sources) > 2)
    embedder = embedder_for({}, exact=True)

    def embedding(source: Source) -> Floats:
        item = Item(read_voice(source, embedder))
        if reason := refusal(check_speech(item)):
            raise UnsuitableError(reason)
        return chosen.encode(item, exact=exact).embedding

    return unit_length(np.stack(map_parallel(embedding, sources, progress="recordings")))
