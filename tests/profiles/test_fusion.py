import numpy as np
import pytest

import voxweigh
from tests.material import pdf_text, read_rows, write_rows
from voxweigh import Population, RefusedError, Source


@pytest.fixture(scope="module")
def pair(man):
    return Source(man[0][0], times="0-10"), Source(man[1][0], times="0-12")


def test_every_system_has_its_part_in_the_result_and_the_report(pair, tmp_path):
    found = voxweigh.compare(*pair, systems="all")
    assert len(found.systems) == 7 and 1 < found.log10_lr <= found.bounds[1]
    voxweigh.write_report(found, tmp_path / "case.pdf")
    text = pdf_text(tmp_path / "case.pdf")
    assert "Fused" in text and all(name in text for name in found.systems)


def test_the_rest_are_fused_as_if_an_abstaining_system_were_not_there(pair):
    without = voxweigh.compare(*pair, systems="gmm,pattern")
    found = voxweigh.compare(*pair, systems="hmm,pattern,gmm")
    assert found.log10_lr == without.log10_lr and found.validation == without.validation
    assert any("hmm system abstains" in note for note in found.notes)
    with pytest.raises(RefusedError, match="hmm system abstains"):
        voxweigh.compare(*pair, systems="hmm")


def test_a_system_without_a_vector_is_trained_and_validated_on_a_population(people, man, tmp_path):
    longer = write_rows(tmp_path / "p.csv", [row | {"times": "0-13"} for row in read_rows(people)])
    trained = voxweigh.train(longer, tmp_path / "lab.profile", systems="gmm,prosody")
    assert set(trained.fusions) == {("gmm",), ("prosody",), ("gmm", "prosody")}
    sides = [Source(session[0], times="0-7") for session in man[:2]]
    found = voxweigh.compare(*sides, profile=tmp_path / "lab.profile")
    assert set(found.systems) == {"gmm", "prosody"} and np.isfinite(found.log10_lr)
    assert found.validation.cllr < trained.fusions["prosody",].validations.popitem()[1].cllr


def test_a_setting_needs_its_system(pair, people):
    with pytest.raises(voxweigh.InputError, match="sounds belongs to none"):
        voxweigh.compare(*pair, population=Population(people, settings={"sounds": "nasals"}))
