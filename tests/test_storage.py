import io
import zipfile

import numpy as np
import pytest

from voxweigh.errors import InputError
from voxweigh.storage import atomic_write, check_output, read_archive, write_archive


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "result"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [(each.name, each.read_bytes()) for each in tmp_path.iterdir()] == [("result", b"old")]


def test_an_input_is_never_an_output_even_through_a_link(tmp_path):
    (tmp_path / "in").write_text("evidence")
    (tmp_path / "link").symlink_to(tmp_path / "in")
    with pytest.raises(InputError, match="never changed"):
        check_output(tmp_path / "link", [tmp_path / "in"])


def test_an_archive_reads_back_and_names_a_newer_version(tmp_path):
    write_archive(tmp_path / "a", "thing", 2, {"note": "x"}, {"v": np.arange(3)})
    header, arrays = read_archive(tmp_path / "a", "thing", 2)
    assert header["note"] == "x" and arrays["v"].tolist() == [0, 1, 2]
    with pytest.raises(InputError, match="version 2"):
        read_archive(tmp_path / "a", "thing", 1)


def test_an_archive_with_a_pickle_is_refused(tmp_path):
    write_archive(tmp_path / "a", "thing", 1, {}, {})
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}], object))
    with zipfile.ZipFile(tmp_path / "a", "a") as archive:
        archive.writestr("v.npy", pickled.getvalue())
    with pytest.raises(InputError, match="damaged"):
        read_archive(tmp_path / "a", "thing", 1)
