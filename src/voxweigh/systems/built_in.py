"""The built-in systems that tell voices apart while a recording is screened."""

from functools import cache

from voxweigh.storage import DATA_FOLDER, read_archive, under
from voxweigh.systems import make_system
from voxweigh.systems.protocol import System

PROFILE_FORMAT = ("voxweigh profile", 2)
BUILT_IN_FILE = DATA_FOLDER / "built-in.profile"


@cache
def built_in_system(name: str) -> System:
    """Return one system of the built-in profiles, without its calibration."""
    arrays = read_archive(BUILT_IN_FILE, *PROFILE_FORMAT)[1]
    parameters = {
        key: array.astype("f4") if array.dtype == "f2" else array
        for key, array in under(f"systems/{name}", arrays).items()
    }
    return make_system(name, parameters)
