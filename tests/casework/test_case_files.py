import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import voxweigh
from tests.material import KNOWN, QUESTIONED
from voxweigh.casework import reproduce

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    labels = tmp_path_factory.mktemp("case") / "turns.rttm"
    labels.write_text("SPEAKER known 1 0 9 <NA> <NA> Ann <NA> <NA>\n")
    known = voxweigh.Source(EXAMPLES / "known.wav", labels=labels, overrule="synthetic")
    return voxweigh.compare(EXAMPLES / "questioned.m4a", known, profile="classic"), labels


def test_changed_outside_files_are_named_after_a_move(labelled, tmp_path, monkeypatch):
    comparison, labels = labelled
    (tmp_path / "a" / "german").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "a")
    Path("german/means").write_text("1")
    Path("words.TextGrid").write_text("1")
    Path("people.csv").write_text("path,speaker,phones\nx.wav,Bo,words.TextGrid\n")
    Path("screen").write_text("1")
    population = voxweigh.Population("people.csv", settings={"recognisers": "german"})

    def with_files(*_, population, screen, **__):
        method = replace(comparison.method, population=population, screen=screen)
        return replace(comparison, method=method)

    voxweigh.save_case(with_files(population=population, screen="screen"), "case.json")
    monkeypatch.chdir(tmp_path)
    shutil.copytree("a", "b")
    monkeypatch.setattr(reproduce, "compare", with_files)
    assert voxweigh.reproduce("b/case.json").reproduced
    for path in (Path("b/german/means"), Path("b/words.TextGrid"), Path("b/screen"), labels):
        path.write_text(path.read_text() + "\n")
    found = voxweigh.reproduce("b/case.json").differences
    for text, part in zip(
        found, ["label file of", "screen", "population's label", "recognisers"], strict=True
    ):
        assert part in text


@pytest.mark.parametrize(
    ("part", "key", "value"),
    [("result", "log10_lr", float("nan")), ("case", "scale", []), ("questioned", "path", 7)],
)
def test_a_damaged_part_is_named(labelled, tmp_path, part, key, value):
    voxweigh.save_case(labelled[0], path := tmp_path / "case.json")
    record = json.loads(path.read_text())
    record[part][key] = value
    path.write_text(json.dumps(record))
    with pytest.raises(voxweigh.InputError, match=f"damaged at '{part}.{key}'"):
        voxweigh.reproduce(path)


def test_an_export_is_not_mixed_with_an_earlier_one(labelled, tmp_path):
    (tmp_path / "known-2.wav").touch()
    with pytest.raises(voxweigh.InputError, match="not an empty folder"):
        voxweigh.export_case(labelled[0], tmp_path)


def test_numbers_from_a_data_frame_make_no_unreadable_case_file(tmp_path):
    questioned = voxweigh.Source(QUESTIONED, channel=np.int64(1))
    voxweigh.save_case(voxweigh.compare(questioned, KNOWN, profile="classic"), tmp_path / "c")
    assert voxweigh.reproduce(tmp_path / "c").reproduced
    with pytest.raises(voxweigh.InputError, match="must be text"):
        voxweigh.Case(identifier=123)
