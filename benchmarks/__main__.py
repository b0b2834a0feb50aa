"""Whole groups of benchmarks in one run: python -m benchmarks speed|papers|accuracy"""

import argparse
import subprocess
import sys

GROUPS = {
    "speed": [
        "speed",
        "interfaces",
        "search_speed gallery hours",
        "scale",
        "whole_case",
        "spoof_speed",
        "workbench",
        "lecture",
        "gmm_speed",
        "hmm_speed",
    ],
    "papers": ["rose", "zetterholm", "jin", "stassen", "lecture", "imitation"],
    "accuracy": [
        *(f"accuracy {table}" for table in ("built-in", "population", "systems", "unseen")),
        "peer_accuracy",
        "accuracy traps",
        "accuracy two-as-one",
        "speech_detection",
        "same_audio",
        "style",
        "identification",
        "diarization conversations guard",
        "spoofing",
    ],
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("group", choices=GROUPS)
for name in GROUPS[parser.parse_args().group]:
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", *f"benchmarks.{name}".split()], check=True)
