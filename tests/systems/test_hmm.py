"""The `hmm` system with its English digits, on speakers that it was not trained on."""

from functools import cache

import numpy as np
import pytest

from tests.digits import FIRST, SECOND, spoken
from tests.material import corpus, real_speech, samples
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.features.annotation import Annotation
from voxweigh.features.item import Item
from voxweigh.features.segments.telephone_cepstra import slopes, telephone_cepstra
from voxweigh.features.segments.utterance import utterance_of
from voxweigh.features.segments.words import words_of
from voxweigh.systems.hmm.system import HmmSystem
from voxweigh.systems.protocol import Sample
from voxweigh.vocabulary.strings import Take

SYSTEM = HmmSystem({})


def sample(audio, text="", verbatim=True):
    item = Item(read_audio((audio, RATE_HZ)), Annotation(text, verbatim=verbatim))
    return Sample(item.conditions, {"hmm": SYSTEM.extract(item, exact=True)})


@cache
def model(speaker, digits="0123456789"):
    return SYSTEM.enrol([sample(spoken(speaker, digits, take), digits) for take in (0, 1, 2)])


def outcome(questioned, known):
    probe = SYSTEM.probe(questioned)
    score = SYSTEM.score([probe], [known])["hmm"].item()
    return SYSTEM.abstention(probe, known) if np.isnan(score) else score


def test_the_front_end_ignores_level_and_what_lies_outside_the_band():
    noise = np.random.default_rng(0).normal(0, 0.05, RATE_HZ).astype(np.float32)
    whistle = 0.1 * np.sin(2 * np.pi * 6000 * np.arange(RATE_HZ) / RATE_HZ, dtype=np.float32)
    plain = telephone_cepstra(noise)
    assert plain.shape == (99, 39)
    assert telephone_cepstra(noise / 100) == pytest.approx(plain, abs=1e-3)
    assert telephone_cepstra(noise + whistle)[6:-7] == pytest.approx(plain[6:-7], abs=0.02)


def test_slopes_of_a_ramp():
    assert slopes(3.0 * np.arange(9)[:, None])[2:-2] == pytest.approx(3)


def test_words_lose_case_and_punctuation():
    assert words_of("Seven, SIX-eight.  北京。") == ("seven", "six", "eight", "北京")


@pytest.mark.parametrize("text", ["seven six eight nine", "7689", ""])
@real_speech
def test_the_right_speaker_scores_above_another(text):
    questioned = sample(spoken(FIRST, "7689", 10), text)
    assert outcome(questioned, model(FIRST)) > 0.5
    assert outcome(questioned, model(SECOND, "0123456789")) < 0.3


@real_speech
def test_the_word_loop_hears_the_digits():
    probe = SYSTEM.probe(sample(spoken(FIRST, "4071", 11), "nonsense", verbatim=False))
    assert [SYSTEM.vocabulary.words[w] for w in probe["words"]] == ["four", "zero", "seven", "one"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("1234", "does not seem to say its stated text"),
        pytest.param(
            "seven six eight zero", "may hold other words in the place of 'zero'", marks=real_speech
        ),
        ("seven apples", "'apples', which is not in the vocabulary"),
        ("7" * 100, "too short for its stated text"),
        ("7" * 10_000, "over 200 words"),
    ],
    ids=range(5),
)
def test_wrong_words_from_the_right_speaker_get_no_score(text, reason):
    assert reason in outcome(sample(spoken(FIRST, "7689", 10), text), model(FIRST))


def test_words_that_the_known_speaker_never_said_get_no_score():
    found = outcome(sample(spoken(FIRST, "1239", 10), "1239"), model(FIRST, "1234"))
    assert found == "the known speaker was not heard to say 'nine'"


def test_other_speech_gets_no_score_on_either_side(man):
    prose, digits = sample(samples(man[0][0], 5)), sample(spoken(FIRST, "7689", 10), "7689")
    assert "questioned speech does not seem to consist" in outcome(prose, model(FIRST))
    assert "known speech does not seem to consist" in outcome(digits, SYSTEM.enrol([prose]))


def test_a_score_does_not_depend_on_the_batch():
    probes = [SYSTEM.probe(sample(spoken(FIRST, d, 12), d)) for d in ("7689", "99012")]
    models = [model(FIRST), model(FIRST, "1234"), model(SECOND, "0123456789")]
    alone = [[SYSTEM.score([p], [m])["hmm"].item() for m in models] for p in probes]
    np.testing.assert_allclose(SYSTEM.score(probes, models)["hmm"], alone, atol=1e-4)


def test_the_background_follows_the_speakers_sex():
    vocabulary, right = SYSTEM.vocabulary, []
    for row in corpus("an4", "test"):
        if set(words_of(row["text"])) <= set(vocabulary.words) and len(right) < 30:
            heard = vocabulary.recognise(
                utterance_of(Take(samples(row["path"]), row["text"]).item())
            )
            chosen = vocabulary.background_for(heard.frames, heard.states)
            right.append(chosen is vocabulary.backgrounds["fm".index(row["sex"])])
    assert np.mean(right) > 0.85
