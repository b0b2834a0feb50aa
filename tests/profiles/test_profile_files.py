import numpy as np
import pytest

from voxweigh.errors import InputError
from voxweigh.profiles.files import (
    PROFILE_FORMAT,
    load_profile,
    read_profile,
    save_profile,
)
from voxweigh.storage import read_archive, write_archive


def test_a_fusion_of_built_in_systems_is_saved_with_its_parts(tmp_path):
    profile = load_profile(systems="gmm,pattern")
    before = profile.fusion.calibration
    save_profile(profile, tmp_path / "p")
    assert (tmp_path / "p").stat().st_mode & 0o077 == 0
    after = read_profile(tmp_path / "p").fusion.calibration
    np.testing.assert_equal(after.weights, before.weights)
    np.testing.assert_equal([*map(vars, after.parts)], [*map(vars, before.parts)])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda header, _: header.update(chosen=["hmm"]),
        lambda header, _: header["fusions"][0].update(bounds=[[0, None, 3]]),
        lambda header, _: header["fusions"][0]["validations"][0].update(cllr="low"),
        lambda _, arrays: arrays["calibrations/0/threshold"].fill(np.nan),
    ],
)
def test_an_edited_profile_that_could_give_no_number_is_refused(tmp_path, spoil):
    save_profile(load_profile("neural"), tmp_path / "p")
    header, arrays = read_archive(tmp_path / "p", *PROFILE_FORMAT)
    spoil(header, arrays)
    write_archive(tmp_path / "p", *PROFILE_FORMAT, header, arrays)
    with pytest.raises(InputError, match="incomplete profile"):
        read_profile(tmp_path / "p")
