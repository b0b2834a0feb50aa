from dataclasses import replace

import numpy as np
import pytest

from tests.material import read_rows
from voxweigh import InputError, Source
from voxweigh.audio.recording import read_audio
from voxweigh.features.annotation import Annotation
from voxweigh.features.item import Item
from voxweigh.stats.metrics import measure
from voxweigh.systems.formants import FormantsSystem
from voxweigh.systems.protocol import Member, Sample
from voxweigh.systems.segmental import SegmentalSystem


@pytest.fixture(scope="module")
def items(people):
    rows = read_rows(people)[:40]
    return [(row, Item(read_audio(Source(row["path"], times="0-6")))) for row in rows]


def sample(system, item):
    return Sample(item.conditions, {system.name: system.extract(item, exact=True)})


def fitted(system, items):
    members = [Member(sample(system, i), r["speaker"], r["session"], r["sex"]) for r, i in items]
    system = system.fit(members)
    return system, [system.enrol([member.sample]) for member in members]


@pytest.mark.parametrize(
    "system",
    [
        FormantsSystem({}),
        SegmentalSystem({}),
        SegmentalSystem({}).configured({"cepstra": "mel", "coefficients": "choose"}),
        SegmentalSystem({}).configured({"cepstral_band": "500-6000", "coefficients": "1-3,5,7"}),
        SegmentalSystem({}).configured({"sounds": "nasals, s", "cepstral_band": "300-3400"}),
    ],
)
def test_every_stream_tells_speakers_apart_and_each_trial_stands_alone(system, items):
    system, models = fitted(system, items)
    scores, alone = system.score(models[::2], models[1::2]), system.score(models[:1], models[3:4])
    for name, matrix in scores.items():
        scored = np.isfinite(matrix)
        eer = measure(matrix[scored], np.eye(len(matrix), dtype=bool)[scored]).eer
        assert scored.mean() > 0.5 and eer < (0.25 if "long-term" in name else 0.42), name
        assert alone[name][0, 0] == pytest.approx(matrix[0, 1], abs=1e-3, nan_ok=True)


def test_without_tokens_only_the_sounds_abstain(items):
    system, models = fitted(SegmentalSystem({}), items)
    probe = system.probe(sample(system, Item(items[0][1].recording, Annotation(phones=[]))))
    silent = {name for name, s in system.score([probe], models).items() if np.isnan(s).all()}
    assert silent == {"segmental sibilants mvkd", "segmental sibilants gmm"}
    assert system.abstention(probe, models[0]) == "the questioned speech has no sibilants"


def test_a_sound_that_the_population_lacks_abstains(items):
    system, models = fitted(SegmentalSystem({}).configured({"sounds": "ʘ"}), items)
    assert np.isnan(system.score(models, models)["segmental ʘ mvkd"]).all()
    assert "population" in system.abstention(models[0], models[1])


def test_telephone_speech_is_compared_in_its_own_band_only(items):
    item = items[0][1].only(items[0][1].speech_indices)
    item.conditions = replace(item.conditions, bandwidth_hz=3400)
    for band, speaks in (("auto", True), ("2000-7000", False)):
        system, models = fitted(SegmentalSystem({}).configured({"cepstral_band": band}), items)
        probe = system.probe(sample(system, item))
        found = system.score([probe], models)["segmental long-term mvkd"]
        assert np.isfinite(found).all() == speaks
    assert "band" in system.abstention(probe, models[0])


@pytest.mark.parametrize(
    "settings",
    [
        {"sounds": " , "},
        {"cepstra": "plp"},
        {"cepstral_band": "3400-300"},
        {"cepstral_band": "wide"},
        {"coefficients": "0,13"},
    ],
)
def test_a_bad_setting_is_refused_at_once(settings):
    with pytest.raises(InputError):
        SegmentalSystem({}).configured(settings)
