import gzip
import io
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import voxweigh
from tests.material import KNOWN, OTHER, QUESTIONED, samples, write_audio
from voxweigh import Gallery, Source
from voxweigh.audio.codecs import transcode
from voxweigh.profiles.files import save_profile
from voxweigh.search.database import VERSION


@pytest.fixture
def cut(tmp_path):
    """A re-encoded part of KNOWN, whose voice is a synthesiser's."""
    path = write_audio(tmp_path / "cut.wav", transcode(samples(KNOWN, 8)[16_000:], "gsm"))
    return Source(path, overrule="synthetic")


@pytest.fixture
def old_gallery(tmp_path):
    """Release 0.1.0 enrolled KNOWN as A and OTHER as B. Its 9 MB profile is put back here."""
    path = tmp_path / "old.db"
    path.write_bytes(gzip.decompress(Path(__file__).with_name("gallery-0.1.0.db.gz").read_bytes()))
    save_profile(voxweigh.load_profile("neural"), tmp_path / "profile")
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE profile SET archive = ?", [(tmp_path / "profile").read_bytes()])
        for number, original in enumerate((KNOWN, OTHER), 1):
            place = json.dumps(str(shutil.copy(original, tmp_path)))
            connection.execute("UPDATE recordings SET path = ? WHERE id = ?", (place, number))
    return path


def version(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def test_a_copy_is_noticed_after_the_enrolled_file_is_gone(tmp_path, cut):
    path, upload = tmp_path / "g.db", Path(shutil.copy(KNOWN, tmp_path))
    voxweigh.enroll(path, "A", upload, keep_paths=False)
    upload.unlink()
    assert "same audio" in str(voxweigh.enroll(path, "B", cut).files[0].error)
    copy, fresh = voxweigh.identify(path, cut, QUESTIONED)
    assert copy.shares_audio_with == ["A"] and copy.candidates[0].log10_lr is None
    assert not fresh.shares_audio_with and "is gone" not in " ".join(fresh.notes)
    with Gallery(path) as gallery:
        assert [each.path for each in gallery.recordings()] == [KNOWN.name]


def test_a_version_1_gallery_is_searched_unchanged_and_upgraded_whole(cli, old_gallery, cut):
    before = old_gallery.read_bytes()
    copy, fresh = voxweigh.identify(old_gallery, cut, QUESTIONED)
    assert copy.shares_audio_with == ["A"] and old_gallery.read_bytes() == before

    old_gallery.with_name(OTHER.name).unlink()
    assert OTHER.name in cli("gallery", old_gallery, "upgrade").err
    assert version(old_gallery) == VERSION
    old_gallery.with_name(KNOWN.name).unlink()
    later = write_audio(old_gallery.with_name("later.wav"), samples(OTHER))
    copy, again, unchecked = voxweigh.identify(old_gallery, cut, QUESTIONED, later)
    assert copy.shares_audio_with == ["A"] and again.candidates == fresh.candidates
    assert "without a fingerprint" in " ".join(unchecked.notes)


def test_enrolling_migrates_a_version_1_gallery(old_gallery):
    assert voxweigh.enroll(old_gallery, "A", QUESTIONED).files[0].status == "enrolled"
    with Gallery(old_gallery) as gallery:
        listed = [(each.speaker, each.has_fingerprint) for each in gallery.recordings()]
    assert listed == [("A", False), ("A", True), ("B", False)] and version(old_gallery) == VERSION


def test_a_wrong_recording_is_removed_as_if_never_enrolled(cli, tmp_path):
    path = tmp_path / "g.db"

    def vectors():
        with Gallery(path) as gallery:
            gallery.export(exported := tmp_path / "vectors.npz")
        found = np.load(io.BytesIO(exported.read_bytes()))["vectors"]
        exported.unlink()
        return found

    voxweigh.enroll(path, "A", KNOWN)
    alone = vectors()
    voxweigh.enroll(path, "A", OTHER, trust_names=True)
    first, wrong = cli("gallery", path, "recordings", "a", "--json").data["recordings"]
    assert wrong["path"] == str(OTHER) and not np.allclose(vectors(), alone, atol=0.01)
    with Gallery(path) as gallery:
        trace = gallery.fingerprint(gallery.exhibit(wrong["number"]).recording).patches.tobytes()
    assert trace[:64] in path.read_bytes()

    assert "no recording 9" in cli("gallery", path, "remove-recording", "A", 2, 9, status=2).err
    assert OTHER.name in cli("gallery", path, "recordings").out
    cli("gallery", path, "remove-recording", "A", wrong["number"])
    assert np.allclose(vectors(), alone, atol=1e-6) and trace[:64] not in path.read_bytes()
    last = cli("gallery", path, "remove-recording", "A", first["number"], "--json")
    assert last.data["voices"] == []
