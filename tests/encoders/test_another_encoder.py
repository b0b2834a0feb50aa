"""The whole chain, with CAM++ exported to ONNX as a network that voxweigh knows nothing of."""

import shutil

import numpy as np
import pytest

import voxweigh
from tests.encoders.networks import write_network
from tests.material import KNOWN, OTHER, QUESTIONED, write_rows
from training.reference_encoder import onnx_export
from voxweigh.storage import sha256


@pytest.fixture(scope="module")
def trained(tmp_path_factory, people):
    """A profile whose encoder is no longer where it was trained."""
    folder = tmp_path_factory.mktemp("trained")
    network = shutil.copy(onnx_export(), folder / "lab.onnx")
    voxweigh.train(people, folder / "lab.profile", encoder=network)
    network.unlink()
    return folder / "lab.profile"


@pytest.fixture(scope="module")
def three(man, other_man):
    """Two sessions of one man, and one of another."""
    paths = man[0][0], man[1][0], other_man[0][0]
    return [voxweigh.Source(path, times="0-7") for path in paths]


def test_it_hears_what_the_built_in_encoder_hears():
    own, exported = (
        voxweigh.embed([QUESTIONED, KNOWN, OTHER], encoder=each) for each in (None, onnx_export())
    )
    assert own.shape == (3, 192) and own[0] @ own[1] > own[0] @ own[2] + 0.2
    assert np.vecdot(own, exported).min() > 0.9


def test_without_a_population_it_says_why_there_is_no_ratio(tmp_path, cli):
    given = "--encoder", write_network(tmp_path / "net.onnx", ("feats", "embs"))
    found = cli("compare", QUESTIONED, KNOWN, *given, "--json", status=3).data
    assert found["log10_lr"] is None and "net.onnx without a population" in found["refused"]
    trials = write_rows(tmp_path / "t.csv", [{"questioned": QUESTIONED, "known": KNOWN}])
    assert "population" in cli("score", trials, "-o", tmp_path / "o.csv", *given, status=3).err


def test_a_trained_profile_takes_only_its_own_encoder(trained, tmp_path):
    with pytest.raises(voxweigh.InputError, match=sha256(onnx_export())):
        voxweigh.load_profile(trained)
    for other in (
        "neural",
        write_network(tmp_path / "lab.onnx", ("feats", "embs")),
        voxweigh.load_encoder(onnx_export(), front_end="wespeaker"),
    ):
        with pytest.raises(voxweigh.InputError, match="network or its front end differs"):
            voxweigh.load_profile(trained, encoder=other)
    (validation,) = voxweigh.load_profile(
        trained, encoder=onnx_export()
    ).fusion.validations.values()
    assert validation.cllr < 0.5


def test_a_case_is_weighed_reported_and_reproduced(trained, three, tmp_path):
    method = {"profile": trained, "encoder": onnx_export()}
    same = voxweigh.compare(three[0], three[1], **method)
    assert voxweigh.compare(three[0], three[2], **method).log10_lr < -0.5 < 0.5 < same.log10_lr
    voxweigh.write_report(same, tmp_path / "case.html")
    assert sha256(onnx_export()) in (tmp_path / "case.html").read_text()
    voxweigh.save_case(same, tmp_path / "case.json")
    assert voxweigh.reproduce(tmp_path / "case.json").reproduced


def test_known_recordings_of_two_people_are_refused(three, people):
    population = voxweigh.Population(people, as_recorded=True)
    with pytest.raises(voxweigh.RefusedError) as refusal:
        voxweigh.compare(*three, population=population, encoder=onnx_export())
    assert "two_known_voices" in {each.code for each in refusal.value.comparison.findings}


def test_a_gallery_keeps_to_its_encoder(trained, three, tmp_path):
    gallery, network = tmp_path / "voices.db", onnx_export()
    assert "no calibration" in voxweigh.enroll(gallery, "a", three[1], encoder=network).notes[0]
    voxweigh.enroll(gallery, "b", three[2])
    with pytest.raises(voxweigh.UnsuitableError, match="without a population"):
        voxweigh.identify(gallery, three[0])
    with pytest.raises(voxweigh.InputError, match="do not fit"):
        voxweigh.identify(gallery, three[0], profile="neural")
    with pytest.raises(voxweigh.InputError, match="differs"):
        voxweigh.enroll(gallery, "c", KNOWN, encoder="neural")
    [found] = voxweigh.identify(gallery, three[0], profile=trained, encoder=network)
    assert [each.speaker for each in found.candidates] == ["a", "b"]
    assert found.candidates[0].log10_lr > 0 > found.candidates[1].log10_lr
