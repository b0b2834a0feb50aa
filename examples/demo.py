"""Compare two of the example clips, and write demo.pdf: python examples/demo.py

It first fetches the pretrained models where it can, and goes on without them where it cannot.
"""

import shlex
import subprocess
import sys
from pathlib import Path

import voxweigh

EXAMPLES = Path(__file__).parent
REPORT = Path("demo.pdf")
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
    clips = [str(EXAMPLES / name) for name in ("questioned.m4a", "known.wav")]
    arguments = ["compare", *clips, "--report", str(REPORT), "--overwrite"]
    print(f"\n$ voxweigh {shlex.join(arguments)}", flush=True)
    status = subprocess.run([sys.executable, "-m", "voxweigh", *arguments]).returncode
    if status == 0:
        print(f"\nOpen {REPORT.resolve()} to read the report.")
    return status


if __name__ == "__main__":
    sys.exit(demonstrate())
