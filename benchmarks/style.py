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
from benchmarks.common import CACHE, SHARED, row
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.casework.exhibit import examine
from voxweigh.features.style import Style
from voxweigh.screening.style import check_styles
from voxweigh.tables import read_table, write_table

STYLES = ("neutral", "anger")
SYSTEMS = ("neural", "gmm", "segmental", "formants", "phonetic", "prosody", "pattern")
LONGEST_S = 12


def recordings(folder: Path, split: str) -> dict[tuple[str, str, str, int], Path]:
    """By speaker, sex, style and half. A sentence is in one half for all of a speaker's styles."""
    columns = ("path", "speaker", "sex", "session", "text", "split")
    table = read_table(SHARED / "corpora" / "emodb" / "manifest.csv", columns)
    spoken = defaultdict(list)
    for path, speaker, sex, session, text, own in zip(*map(table.column, columns), strict=True):
        if split in (own, "all"):
            spoken[speaker, sex, session.split("-")[1]].append((text, table.resolve(path)))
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", nargs="+", default=SYSTEMS)
    parser.add_argument("--split", default="all", choices=("train", "test", "all"))
    args, folder = parser.parse_args(), CACHE / "trials" / "emodb-styles"
    files = recordings(folder, args.split)
    trials = [
        (q, k)
        for q, k in product(files, files)
        if k[2] == "neutral" and q[1] == k[1] and q[3] != k[3]
    ]
    names = [[files[side].name for side in trial] for trial in trials]
    write_table(folder / "trials.csv", ["questioned", "known"], names)
    same, angry = np.array([(q[0] == k[0], q[2] == "anger") for q, k in trials]).T
    styles: dict[tuple, Style] = {key: examine(path, {}).voice.style for key, path in files.items()}
    sides = ([styles[key] for key in side] for side in zip(*trials, strict=True))
    kept = check_styles(*sides, np.arange(len(trials))[:, None].repeat(2, 1))[0]

    titles = ["System", "Neutral EER", "Cllr", "Angry EER", "Cllr", "Cllr without the check"]
    row(*titles, "Angry same-speaker LRs under 0.1", "Without the check")
    row(*["---"] * (len(titles) + 2))
    for systems in args.systems:
        checked = np.nan_to_num(voxweigh.score(folder / "trials.csv", systems=systems).log10_lr)
        both = checked, checked / kept
        calm, calm_raw = (voxweigh.evaluate(each[~angry], same[~angry]) for each in both)
        cross, cross_raw = (voxweigh.evaluate(each[angry], same[angry]) for each in both)
        cells = [f"{calm_raw.eer:.1%}", f"{calm.cllr:.2f}", f"{cross_raw.eer:.1%}"]
        cells += [f"{cross.cllr:.2f}", f"{cross_raw.cllr:.2f}"]
        row(f"`{systems}`", *cells, *(f"{(each[angry & same] < -1).mean():.0%}" for each in both))
    print()
    for style, rows in zip(STYLES, (same & ~angry, same & angry), strict=True):
        print(
            f"{style}: {np.count_nonzero(kept[rows] < 1)} of {rows.sum()} same-speaker trials are "
            f"weakened; on average they keep {kept[rows].mean():.0%} of the log LR"
        )


if __name__ == "__main__":
    main()
