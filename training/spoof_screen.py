"""Train the spoof screen: python -m training.spoof_screen SHARED CLIPS

CLIPS keeps the clips of `training.spoof_material` and their measures; missing ones are made first.
Only train splits are used. `benchmarks/spoofing.py` measures what `TESTED_ON` states.
"""

import argparse
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np

from training.forked import map_forked
from training.spoof_material import REFERENCE_SETS, listing
from voxweigh.audio.source import Source
from voxweigh.screening.screen_training import (
    FALSE_FLAGS,
    Example,
    examples_of,
    fit,
    held_out_scores,
)
from voxweigh.screening.synthetic import SCREEN_FILE, SCREEN_FORMAT, Screen
from voxweigh.storage import read_archive, write_archive

TESTED_ON = (
    "It was tested on classic vocoders, flite, eSpeak, Piper, and samples of ASVspoof 2019, "
    "VCC 2020 and three more conversion systems. At a lower threshold than today's, it flagged 76% "
    "of these fakes when trained on their generator and 31% when not, and 0.6% of natural "
    "recordings from another corpus. Of 370 clips of current voice cloning and conversion, it "
    "flagged 2."
)
# A flag refuses a trial, and a trial has two recordings: one false flag in 200 would be too many.
REFUSAL_MARGIN = 0.75

_MEASURES_FORMAT = ("voxweigh spoof measures", SCREEN_FORMAT[1])

Row = dict[str, str]


def training_examples(rows: list[Row], folder: Path) -> list[tuple[Row, Example]]:
    """The treated clips of the train splits, each with its row."""
    rows = [row for row in rows if row["split"] == "train"]

    def examples(at: int) -> list[Example]:
        row = rows[at]
        copies = 6 if row["corpus"] in REFERENCE_SETS else 2 if row["family"] else 1
        seed = zlib.crc32(f"{row['generator']} {Path(row['path']).name}".encode())
        return examples_of(Source(row["path"]), row["family"], row["speaker"], copies, seed)

    kept = folder / f"measures-{len(rows)}-{SCREEN_FORMAT[1]}.zip"
    if not kept.exists():
        found = enumerate(map_forked(examples, len(rows)))
        arrays = {
            f"{at}/{copy}/{kind}": values
            for at, each in found
            for copy, example in enumerate(each)
            for kind, values in example.measures.items()
        }
        write_archive(kept, *_MEASURES_FORMAT, {}, arrays)
    clips = defaultdict(dict)
    for name, values in read_archive(kept, *_MEASURES_FORMAT)[1].items():
        at, copy, kind = name.split("/")
        clips[int(at), copy][kind] = values
    return [
        (rows[at], Example(measures, rows[at]["family"], rows[at]["speaker"]))
        for (at, _), measures in clips.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds corpora/ and reference/")
    parser.add_argument("clips", type=Path)
    args = parser.parse_args()
    found = training_examples(listing(args.shared, args.clips), args.clips)
    examples = [example for _, example in found]
    natural = held_out_scores(examples)[[not each.family for each in examples]]
    threshold = round(float(np.quantile(natural, 1 - FALSE_FLAGS)), 2) + REFUSAL_MARGIN
    Screen("built-in", fit(examples), threshold, TESTED_ON).save(SCREEN_FILE)
    print(f"{len(examples)} clips, {len(natural)} of them natural; threshold {threshold}")


if __name__ == "__main__":
    main()
