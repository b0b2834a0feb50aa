"""The software on which a result depends."""

import platform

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
    from importlib.metadata import version  # slow to import, and a plain comparison needs none

    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
