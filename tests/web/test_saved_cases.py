import json
from contextlib import closing

import pytest

from tests.material import KNOWN, OTHER
from voxweigh import InputError
from voxweigh.web.jobs import Jobs
from voxweigh.web.saved_cases import INDEX, Case, open_case_folder, save_case_folder
from voxweigh.web.workspace import Workspace


@pytest.fixture
def workspace():
    with closing(Workspace(10)) as made:
        yield made


def save(folder, workspace, replacing=None):
    recordings = [
        {"audio": {"name": "audio.wav", "id": workspace.copy_in(path).parent.name}}
        for path in (KNOWN, OTHER)
    ]
    case = Case(questioned=recordings, speakers=[], method={}, words={})
    return save_case_folder(
        folder, case, workspace, replacing=replacing, result=None, outdated=False
    )


def opened_files(folder, workspace):
    opened = open_case_folder(folder, workspace, Jobs(workspace))
    return [each["audio"] for each in opened["case"]["questioned"]]


def change_index(folder, change):
    record = json.loads((folder / INDEX).read_text())
    change(record)
    (folder / INDEX).write_text(json.dumps(record))


def test_a_case_replaces_only_its_own_last_state(workspace, tmp_path):
    folder = tmp_path / "case"
    first = save(folder, workspace)
    assert folder.stat().st_mode & 0o077 == 0
    save(folder, workspace, replacing=first)
    for stale in (first, None):
        with pytest.raises(InputError, match="saved from elsewhere"):
            save(folder, workspace, replacing=stale)
    with pytest.raises(InputError, match="not an empty folder"):
        save(tmp_path, workspace)


def test_a_changed_recording_is_named_and_the_rest_opens(workspace, tmp_path):
    save(tmp_path, workspace)
    next(tmp_path.glob(f"recordings/*/{KNOWN.name}")).write_bytes(b"other")
    changed, intact = opened_files(tmp_path, workspace)
    assert changed["id"] is None and "has changed" in changed["error"]
    assert workspace.upload(intact["id"]).read_bytes() == OTHER.read_bytes()


def test_a_case_reads_nothing_beyond_its_folder(workspace, tmp_path):
    save(tmp_path, workspace)
    change_index(tmp_path, lambda r: r["case"]["questioned"][0]["audio"].update(path=str(KNOWN)))
    assert "outside" in opened_files(tmp_path, workspace)[0]["error"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [({"version": 2}, "Upgrade"), ({"format": "other"}, "damaged"), ({"case": []}, "damaged")],
)
def test_other_files_are_refused(workspace, tmp_path, changes, words):
    save(tmp_path, workspace)
    change_index(tmp_path, lambda record: record.update(changes))
    with pytest.raises(InputError, match=words):
        opened_files(tmp_path, workspace)
