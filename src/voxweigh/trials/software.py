"""The software on which a result depends."""

import platform
from contextlib import suppress

_PACKAGES = (
    "voxweigh",
    "numpy",
    "scipy",
    "av",
    "openvino",
    "soundfile",
    "pocketsphinx",
    "praat-parselmouth",
)


def versions() -> dict[str, str]:
    # Slow to import, and a plain comparison needs none.
    from importlib.metadata import PackageNotFoundError, version

    found = {"python": platform.python_version()}
    for name in _PACKAGES:
        with suppress(PackageNotFoundError):  # pocketsphinx is optional on the newest Python
            found[name] = version(name)
    return found
