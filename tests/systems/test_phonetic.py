import numpy as np
import pytest
from pocketsphinx import get_model_path

from tests.material import KNOWN
from voxweigh.audio.recording import read_audio
from voxweigh.audio.source import Source
from voxweigh.errors import InputError
from voxweigh.features.item import Item
from voxweigh.systems.phonetic import PhoneticSystem
from voxweigh.systems.protocol import Member, Sample
from voxweigh.trials.caching import front_end_digest


@pytest.fixture(scope="module")
def item():
    return Item(read_audio(Source(KNOWN, times="0-4")))


def babbler(speaker, session, tokens=400):
    """Tokens from a speaker's own chain of habits, as `extract` would give them."""
    habits = np.random.default_rng(speaker).dirichlet(np.ones(12), 12).cumsum(axis=1)
    said = [0]
    for draw in np.random.default_rng([speaker, session]).random(tokens):
        said.append(np.searchsorted(habits[said[-1]], draw))
    said = np.array(said, np.uint32)
    states = np.bincount(said[:-1] * 12 + said[1:], minlength=144)
    return Sample(None, {"phonetic": {"phones/0": said * 7, "units/a": said, "states": states}})


@pytest.mark.parametrize("sessions", [1, 2])
def test_every_stream_finds_a_speakers_habits(sessions):
    people = [(s, n) for s in range(20) for n in range(sessions)]
    system = PhoneticSystem({}).fit([Member(babbler(s, n), f"{s}", f"{n}", "") for s, n in people])
    probes = [system.probe(babbler(speaker, 0)) for speaker in range(50, 55)]
    models = [system.enrol([babbler(speaker, 1), babbler(speaker, 2)]) for speaker in range(50, 55)]
    scores = system.score(probes, models)
    assert list(scores) == ["phones", "units", "states"]
    assert all(found.argmax(axis=1).tolist() == [0, 1, 2, 3, 4] for found in scores.values())
    brief = system.probe(babbler(50, 0, tokens=2))
    assert all(np.isnan(found).all() for found in system.score([brief], models).values())
    assert "questioned speech" in system.abstention(brief, models[0])


def test_only_the_chosen_speech_is_tokenised(item):
    part = item.only(item.speech_indices[:100])
    whole, first = (PhoneticSystem({}).extract(each, exact=True) for each in (item, part))
    assert first["states"].sum() == 6 * 100
    assert 0 < len(first["phones/0"]) < len(whole["phones/0"]) / 2


def test_a_further_recogniser_adds_its_own_tokens(item):
    system = PhoneticSystem({}).configured({"recognisers": get_model_path("en-us/en-us")})
    features = system.extract(item, exact=True)
    assert len(features["phones/1"]) > 10
    assert features["phones/1"].tolist() != features["phones/0"].tolist()


def test_a_folder_without_a_model_is_named(item, tmp_path):
    with pytest.raises(InputError, match="not a pocketsphinx acoustic model"):
        PhoneticSystem({}).configured({"recognisers": str(tmp_path)}).extract(item, exact=True)


def test_a_changed_recogniser_changes_the_cache_key_and_stops_a_profile(tmp_path):
    def configured(content):
        (tmp_path / "means").write_text(content)
        return PhoneticSystem({}).configured({"recognisers": str(tmp_path)})

    before, after = configured("1"), configured("2")
    assert front_end_digest(before.parameters) != front_end_digest(after.parameters)
    with pytest.raises(InputError, match="has changed"):
        before.extract(None, exact=True)
