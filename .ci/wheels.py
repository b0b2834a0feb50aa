"""Check that voxweigh installs from wheels alone on each supported system: `make wheels`.

pip evaluates a requirement's markers for the Python that runs it, whatever --python-version says,
so this script evaluates them for the target.
"""

import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

PYTHONS = ("3.11", "3.12", "3.13", "3.14")
PLATFORMS = {
    "linux": ["manylinux2014_x86_64", *(f"manylinux_2_{glibc}_x86_64" for glibc in range(17, 29))],
    "win32": ["win_amd64"],
    "darwin": ["macosx_14_0_arm64"],
}


def requirements(python: str, system: str) -> list[str]:
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    target = {"python_version": python, "sys_platform": system}
    return [
        f"{each.name}{each.specifier}"
        for each in map(Requirement, project["project"]["dependencies"])
        if each.marker is None or each.marker.evaluate(target)
    ]


def has_wheels(python: str, system: str, folder: str) -> bool:
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary", ":all:"]
    command += ["--dest", folder, "--python-version", python]
    command += [f"--platform={platform}" for platform in PLATFORMS[system]]
    return subprocess.run([*command, *requirements(python, system)], check=False).returncode == 0


def main() -> int:
    missing = 0
    with tempfile.TemporaryDirectory() as folder:
        for system in PLATFORMS:
            for python in PYTHONS:
                found = has_wheels(python, system, folder)
                print(system, python, "has every wheel" if found else "LACKS A WHEEL", flush=True)
                missing += not found
    return 1 if missing else 0


if __name__ == "__main__":
    sys.exit(main())
