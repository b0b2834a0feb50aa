"""Kaldi's files are written by kaldiio, so that the reader is checked against another's writer."""

import kaldiio
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.material import write_rows
from voxweigh import InputError
from voxweigh.encoders.embedding_files import read_embeddings
from voxweigh.encoders.kaldi_vectors import read_ark

NAMES = ["anna-1", "anna-2", "björn-1"]
MATRIX = np.random.default_rng(0).normal(size=(3, 12)).astype(np.float32)
VECTORS = dict(zip(NAMES, MATRIX, strict=True))


def assert_read(given):
    found = read_embeddings(given).vectors
    assert list(found) == NAMES
    np.testing.assert_allclose(list(found.values()), MATRIX, rtol=1e-6)


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("change", [np.float32, np.float64, np.atleast_2d])
def test_kaldi_archives_and_scripts_are_read_after_a_move(tmp_path, text, change):
    made = tmp_path / "made"
    made.mkdir()
    vectors = {name: change(vector) for name, vector in VECTORS.items()}
    kaldiio.save_ark(str(made / "x.ark"), vectors, scp=str(made / "x.scp"), text=text)
    moved = made.rename(tmp_path / "moved")
    assert_read(moved / "x.ark")
    assert_read(moved / "x.scp")


def test_numpy_archives_and_dicts(tmp_path):
    np.savez(tmp_path / "each.npz", **VECTORS)
    np.savez_compressed(tmp_path / "rows.npz", ids=NAMES, speakers=list("aab"), embeddings=MATRIX)
    for each in (tmp_path / "each.npz", tmp_path / "rows.npz", VECTORS):
        assert_read(each)
    assert_read({"id": NAMES, "embedding": list(MATRIX)})


def test_other_numbers_in_a_table_are_no_dimensions(tmp_path):
    rows = [
        {"": row, "id": name, "speaker": 7, "take1": 3}
        | {f"e{at}": vector[at] for at in sorted(range(12), key=str)}
        for row, (name, vector) in enumerate(VECTORS.items())
    ]
    assert_read(write_rows(tmp_path / "wide.csv", rows))
    rows = [{"path": name, "embedding": vector.tolist()} for name, vector in VECTORS.items()]
    assert_read(write_rows(tmp_path / "listed.csv", rows))


def test_files_that_would_run_code_or_mislead_are_refused(tmp_path):
    np.savez(tmp_path / "objects.npz", names=np.array(NAMES, object), vectors=MATRIX)
    np.savez(tmp_path / "unnamed.npz", MATRIX)
    np.savez(tmp_path / "twice.npz", names=["a", "a", "b"], vectors=MATRIX)
    np.savez(tmp_path / "mixed.npz", a=np.ones(3), b=np.ones(4))
    kaldiio.save_ark(str(tmp_path / "features.ark"), {"a": MATRIX})
    kaldiio.save_ark(str(tmp_path / "pickled.ark"), VECTORS, write_function="pickle")
    kaldiio.save_ark(str(tmp_path / "x.ark"), VECTORS, scp=str(tmp_path / "stale.scp"))
    kaldiio.save_ark(str(tmp_path / "x.ark"), dict(reversed(VECTORS.items())))
    (tmp_path / "cut.ark").write_bytes((tmp_path / "x.ark").read_bytes()[:-5])
    (tmp_path / "command.scp").write_text("a copy-vector x.ark - |\n")
    for name, cause in {
        "objects.npz": "Python objects",
        "unnamed.npz": "not one vector",
        "twice.npz": "two embeddings are named 'a'",
        "mixed.npz": "from one engine",
        "features.ark": "not features",
        "pickled.ark": "not one uncompressed vector",
        "stale.scp": "where its scp file says",
        "cut.ark": "cut short",
        "command.scp": "never run",
    }.items():
        with pytest.raises(InputError, match=cause):
            read_embeddings(tmp_path / name)


@given(st.lists(st.sampled_from([b"a ", b"\0BFV \4", b"\2\0\0\0", b"\xff" * 4, b"[", b" 1", b"]"])))
def test_an_archive_gives_vectors_or_a_message(pieces):
    try:
        assert all(vector.ndim == 1 for _, vector in read_ark("x.ark", b"".join(pieces)))
    except InputError as error:
        assert str(error).startswith("x.ark: ")


def test_a_path_finds_its_stem_only_where_no_other_path_would():
    embeddings = read_embeddings({"one": [1, 0], "two": [0, 1], "b/three": [1, 1]})
    cells = ["a\\one.wav", "a/two.wav", "b/two.wav", "a/three.wav", "./b/three.flac"]
    assert embeddings.names_for(cells) == {"a\\one.wav": "one", "./b/three.flac": "b/three"}
