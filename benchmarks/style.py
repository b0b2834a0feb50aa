"""Each system's loss under a change of style: python -m benchmarks.style [--systems a b,c]

Known recordings are half of an emodb speaker's neutral sentences. Questioned ones are the other
sentences, neutral or angry. A refused trial counts as LR 1.
"""

import argparse
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
import soundfile

import voxweigh
from benchmarks.common import CACHE, CORPORA, header, manifest_rows, row
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.tables import write_table

STYLES = ("neutral", "anger")
SYSTEMS = ("neural", "gmm", "segmental", "formants", "phonetic", "prosody", "pattern")
SIDES = ("questioned", "known")
LONGEST_S = 12


def recordings(folder: Path, split: str) -> dict[tuple[str, str, str, int], Path]:
    """By speaker, sex, style and half. A sentence is in one half for all of a speaker's styles."""
    spoken = defaultdict(list)
    for each in manifest_rows("emodb", split):
        key = each["speaker"], each["sex"], each["session"].split("-")[1]
        spoken[key].append((each["text"], CORPORA / "emodb" / each["path"]))
    folder.mkdir(parents=True, exist_ok=True)
    files = {}
    for (speaker, sex, style), half in product(spoken, (0, 1)):
        if style in STYLES:
            first = sorted({text for text, _ in spoken[speaker, sex, "neutral"]})[::2]
            paths = [path for text, path in spoken[speaker, sex, style] if (text in first) == half]
            audio = np.concatenate([read_audio(path).samples() for path in paths])
            files[speaker, sex, style, half] = file = folder / f"{speaker}-{style}-{half}.wav"
            soundfile.write(file, audio[: LONGEST_S * RATE_HZ], RATE_HZ, "FLOAT")
    return files


def anger(systems: list[str], split: str) -> None:
    folder = CACHE / "trials" / "emodb-styles"
    files = recordings(folder, split)
    trials = [
        (q, k)
        for q, k in product(files, files)
        if k[2] == "neutral" and q[1] == k[1] and q[3] != k[3]
    ]
    pairs = [[files[side] for side in trial] for trial in trials]
    write_table(folder / "trials.csv", SIDES, [[path.name for path in pair] for pair in pairs])
    same, angry = np.array([(q[0] == k[0], q[2] == "anger") for q, k in trials]).T
    header("System", "Neutral EER", "Cllr", "Angry EER", "Cllr", "Same speaker, LR under 0.1")
    for each in systems:
        log10_lr = np.nan_to_num(voxweigh.score(folder / "trials.csv", systems=each).log10_lr)
        cells = []
        for rows in (~angry, angry):
            found = voxweigh.evaluate(log10_lr[rows], same[rows])
            cells += [f"{found.eer:.1%}", f"{found.cllr:.2f}"]
        row(f"`{each}`", *cells, f"{(log10_lr[angry & same] < -1).mean():.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", nargs="+", default=SYSTEMS)
    parser.add_argument("--split", choices=("train", "test"))
    args = parser.parse_args()
    anger(args.systems, args.split or "all")


if __name__ == "__main__":
    main()
