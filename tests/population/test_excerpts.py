import numpy as np
import pytest

from voxweigh import Source
from voxweigh.population.excerpts import Joined
from voxweigh.population.manifest import Session
from voxweigh.trials.exhibit import embedder_for


def parts(texts, systems):
    """Recording n lasts 1 s, and each of its samples is n / 10."""
    sources = tuple(
        Source(np.full(16_000, n / 10, "f4"), rate=16_000, text=text)
        for n, text in enumerate(texts)
    )
    joined = Joined(Session("A", "", "", "", (), sources), embedder_for({}, exact=True), systems)
    speech, rng = np.ones(100 * len(texts), bool), np.random.default_rng(0)
    return list(joined.excerpts(speech, 220, rng, halve=True, labelled=True))


@pytest.mark.parametrize("texts", ["aaabbb", "ababab"])
def test_words_are_compared_in_whole_recordings_with_their_text(texts):
    first, second = parts(texts, ["hmm"])
    for _, audio, said in (first, second):
        assert len(audio) == 32_000 and (said.text, said.verbatim) == ("a b", True)
        assert [texts[round(10 * each)] for each in audio[::16_000]] == ["a", "b"]
    assert not set(first[1]) & set(second[1])


def test_other_systems_get_the_length_that_is_wanted():
    for _, audio, said in parts("aaabbb", ["gmm"]):
        assert len(audio) == pytest.approx(2.2 * 16_000, abs=400) and not said.verbatim
