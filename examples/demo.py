"""Compare two of the example clips, and write demo.pdf: python examples/demo.py

It first fetches the pretrained models where it can, and goes on without them where it cannot.
"""

import subprocess
import sys
from pathlib import Path

import voxweigh

REPOSITORY = Path(__file__).parents[1]
WITHOUT = {
    "neural": "the much weaker `classic` profile is used",
    "segmentation": "a short turn of a second voice is more easily missed",
}


def fetch_models() -> None:
    """Try to download the models, and say which of them are there."""
    print("Fetching any pretrained model that is missing (34 MB in all).", flush=True)
    try:
        voxweigh.download_model()
    except voxweigh.InputError as error:
        print(error)
    for model in voxweigh.list_models():
        if not model.default:
            continue
        if model.installed:
            print(f"The {model.name} model is installed.")
        else:
            print(f"Going on without the {model.name} model, so {WITHOUT[model.name]}.")


def demonstrate() -> int:
    """Run the demonstration, and return the comparison's exit status."""
    fetch_models()
    report = Path("demo.pdf").resolve()
    arguments = ["compare", "examples/questioned.m4a", "examples/known.wav"]
    print("\n$ voxweigh", *arguments, "--report", report.name, flush=True)
    command = [sys.executable, "-m", "voxweigh", *arguments, "--report", report, "--overwrite"]
    status = subprocess.run(command, cwd=REPOSITORY).returncode
    if status == 0:
        print(f"\nOpen {report} to read the report.")
    return status


if __name__ == "__main__":
    sys.exit(demonstrate())
