import resource
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import numpy as np
import pytest

import voxweigh
from tests.material import (
    KNOWN,
    OTHER,
    QUESTIONED,
    read_rows,
    real_speech,
    samples,
    write_audio,
    write_rows,
)
from tests.voices import record
from voxweigh import Gallery, InputError, Source
from voxweigh.arrays import unit_length
from voxweigh.audio.codecs import transcode
from voxweigh.stats.search.index import quantised

# Commits after each file, and says which it has acknowledged.
ENROLLING = """
import sys, voxweigh, voxweigh.search.enroll as module
module._COMMIT_EVERY_S = -1
try:
    print(voxweigh.enroll_manifest(*sys.argv[1:], profile="classic").to_dict()["enrolled"])
except voxweigh.InputError as error:
    sys.exit(str(error))
"""


def names(path):
    with Gallery(path) as opened:
        return [voice.name for voice in opened.voices()]


def is_sound(path):
    with closing(sqlite3.connect(path)) as connection, Gallery(path) as opened:
        vectors = [
            opened.profile.primary.enrol([e.voice.sample for e in opened.exhibits(name)])["vector"]
            for name in names(path)
        ]
        found = [each[0][0] for each in opened.nearest(np.array(vectors), 1)]
        checked = connection.execute("PRAGMA integrity_check").fetchall()
    return checked == [("ok",)] and found == names(path)


def strangers(path, part):
    speakers = [f"m{number}" for number in range(60)][part]
    rows = [{"path": record(path.parent, name, seconds=4), "speaker": name} for name in speakers]
    return write_rows(path, rows)


def enrolling(gallery, manifest, **options):
    command = [sys.executable, "-c", ENROLLING, gallery, manifest]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def test_the_commands_enrol_list_rename_export_and_remove(cli, tmp_path):
    path, name = tmp_path / "g.db", '=Zoë "O\'Neil"; DROP TABLE voices'
    cli("enroll", path, name, KNOWN, "--profile", "classic")
    assert cli("enroll", path, name.upper(), KNOWN, "--json").data["already"] == 1
    cli("enroll", path, "B", OTHER, "--times", "0-5")
    assert "already holds" in cli("gallery", path, "rename", name, "b", status=2).err
    cli("gallery", path, "rename", "b", "Bea")
    assert "Bea 1 " in cli("gallery", "list", path).text
    cli("gallery", path, "export", tmp_path / "list.csv")
    assert read_rows(tmp_path / "list.csv")[0]["speaker"] == f"'{name}"
    cli(
        "enroll", tmp_path / "again.db", "--manifest", tmp_path / "list.csv", "--profile", "classic"
    )
    for each in ("g", "again"):
        cli("gallery", tmp_path / f"{each}.db", "export", tmp_path / f"{each}.npz")
    first, second = (np.load(tmp_path / f"{each}.npz") for each in ("g", "again"))
    assert second["names"].tolist() == [name, "Bea"]
    assert np.array_equal(first["vectors"], second["vectors"])
    assert cli("gallery", path, "remove", name, "bea", "--json").data["voices"] == []
    assert "holds no voices" in cli("identify", path, KNOWN, status=2).err
    assert path.stat().st_mode & 0o077 == 0


def test_a_removed_voice_leaves_no_byte(gallery, cast):
    name = list(cast)[1]
    with Gallery(gallery) as opened:
        (exhibit,) = opened.exhibits(name)
        vector = opened.profile.primary.enrol([exhibit.voice.sample])["vector"]
        arrays = (
            vector,
            quantised(vector[None])[0],
            exhibit.voice.sample.features["neural"]["vector"],
        )
        traces = [
            name.encode(),
            exhibit.recording.sha256.encode(),
            *(a.tobytes()[:48] for a in arrays),
        ]
        assert all(trace in gallery.read_bytes() for trace in traces)
        opened.remove(name)
        assert name not in dict(opened.nearest(vector[None], 10)[0])
    assert not any(trace in gallery.read_bytes() for trace in traces)
    assert list(gallery.parent.iterdir()) == [gallery] and is_sound(gallery)


@real_speech
def test_bad_files_and_wrong_names_are_refused_one_by_one(gallery, cast, tmp_path):
    (name, own), (other_name, other) = list(cast.items())[:2]
    files = [
        tmp_path / "missing.wav",
        Source(other[0][0], times="0-12"),
        Source(other[1][0], times="0-8"),
    ]
    files += [Source(own[0][0], times="2-9"), Source(own[1][0], times="0-8")]
    reasons = [each["refused"] for each in voxweigh.enroll(gallery, name, files).to_dict()["files"]]
    expected = "cannot be opened", f"enrolled as '{other_name}'", "another speaker", "same audio"
    assert all(part in reason for part, reason in zip(expected, reasons, strict=False))
    assert reasons[4] is None
    assert voxweigh.enroll(gallery, name, files[2], trust_names=True).files[0].status == "enrolled"
    with pytest.raises(InputError, match="was made with the profile neural"):
        voxweigh.enroll(gallery, name, KNOWN, profile="classic")


def test_no_audio_is_enrolled_twice(gallery, cast, tmp_path):
    name, sessions = next(iter(cast.items()))
    copy = write_audio(tmp_path / "copy.flac", samples(sessions[0][0], 5))
    call = write_audio(tmp_path / "call.wav", transcode(samples(copy)[16_000:], "gsm"))
    part = Source(sessions[0][0], times="10-14")
    for who, again in ((name, copy), ("Another", part), ("Another", call)):
        reason = str(voxweigh.enroll(gallery, who, again, trust_names=True).files[0].error)
        assert "same audio" in reason and f"enrolled as '{name}'" in reason


@real_speech
def test_one_voice_under_two_names_is_told_of_and_is_no_stranger(gallery, cast):
    name, sessions = next(iter(cast.items()))
    assert not voxweigh.enroll(
        gallery, "New", Source(list(cast.values())[5][0][0], times="0-8")
    ).notes
    twice = voxweigh.enroll(gallery, "Alias", Source(sessions[0][1], times="0-12"))
    assert twice.files[0].status == "enrolled" and f"sounds like '{name}'" in twice.notes[0]
    (found,) = voxweigh.identify(gallery, Source(sessions[1][0], times="0-10"))
    assert all(part in found.decision for part in (name, "Alias", "two names"))


def test_the_index_in_memory_follows_writes_and_rollbacks(gallery):
    with Gallery(gallery) as opened:
        vectors = unit_length(np.random.default_rng(0).standard_normal((1200, 192), "f4"))
        for part in (slice(0, 300), slice(300, 1200)):  # within the loaded block, and past it
            opened.nearest(vectors[:1], 1)
            opened.put_voices([*map(str, range(1200)[part])], vectors[part])
            assert opened.nearest(vectors[part][-1:], 1)[0][0][0] == str(part.stop - 1)
        with pytest.raises(InputError, match="no voice named"):
            opened.remove("7", "nobody")
        assert opened.nearest(vectors[7:8], 1)[0][0][0] == "7"


def test_swapped_files_fakes_and_files_for_names_are_not_enrolled(cli, gallery, tmp_path):
    rows = [
        {"path": KNOWN, "speaker": "Swapped", "sha256": "0" * 64, "label": ""},
        {"path": OTHER, "speaker": "Fake", "sha256": "", "label": "spoof"},
    ]
    before, manifest = names(gallery), write_rows(tmp_path / "m.csv", rows)
    assert "sha256" in cli("enroll", gallery, "--manifest", manifest, status=3).err
    assert "fakes are not enrolled" in voxweigh.enroll_manifest(gallery, manifest).notes[0]
    assert "NAME" in cli("enroll", gallery, KNOWN, OTHER, status=2).err
    assert names(gallery) == before


def test_other_files_are_never_taken_for_galleries(cli, gallery, tmp_path):
    audio, other = tmp_path / "audio.wav", tmp_path / "other.db"
    audio.write_bytes(KNOWN.read_bytes())
    with closing(sqlite3.connect(other)) as connection:
        connection.execute("CREATE TABLE notes (text)")
    for path in (audio, other):
        before = path.read_bytes()
        assert "not a voxweigh gallery" in cli("enroll", path, "A", QUESTIONED, status=2).err
        assert path.read_bytes() == before
    assert "cannot be opened" in cli("gallery", tmp_path / "none.db", status=2).err
    with closing(sqlite3.connect(gallery)) as connection:
        connection.execute("PRAGMA user_version = 99")
    assert "Upgrade" in cli("gallery", gallery, status=2).err


def test_a_killed_enrolment_keeps_what_it_committed_and_resumes(tmp_path):
    path, manifest, seen = tmp_path / "g.db", strangers(tmp_path / "m.csv", slice(60)), []
    with enrolling(path, manifest) as process:
        while len(seen) < 2 and process.poll() is None:
            time.sleep(0.005)
            with suppress(InputError):
                seen = names(path)
        process.kill()
    kept = names(path)
    assert set(seen) <= set(kept) and is_sound(path)
    resumed = voxweigh.enroll_manifest(path, manifest).to_dict()
    assert resumed["already"] == len(kept) and resumed["voices"] == 60 - resumed["refused"] > 55


def test_a_full_disk_loses_nothing(tmp_path):
    path = tmp_path / "g.db"
    voxweigh.enroll(path, "A", KNOWN, profile="classic")
    room = (path.stat().st_size + 200_000,) * 2
    manifest = strangers(tmp_path / "m.csv", slice(8))
    process = enrolling(
        path, manifest, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, room)
    )
    assert "is full" in process.communicate()[1]
    assert "A" in names(path) and 1 < len(names(path)) < 9 and is_sound(path)


def test_two_processes_make_and_fill_one_gallery(tmp_path):
    path = tmp_path / "g.db"
    manifests = [strangers(tmp_path / f"{n}.csv", slice(n, n + 12)) for n in (0, 8)]
    added = [int(each.communicate()[0]) for each in [enrolling(path, m) for m in manifests]]
    assert sum(added) == len(names(path)) >= 19 and is_sound(path)
