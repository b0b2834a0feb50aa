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
from benchmarks.common import CACHE, CONDITIONS, CORPORA, header, manifest_rows, row, trials_folder
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.features.pitch import pitch_track
from voxweigh.features.style import Style
from voxweigh.parallel import map_parallel
from voxweigh.screening.style import check_styles
from voxweigh.tables import read_table, write_table
from voxweigh.trials.exhibit import examine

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


def kept_shares(pairs: list[list[Path]]) -> tuple[np.ndarray, dict[Path, Style]]:
    """What the check leaves of each trial's log LR, and the style of each usable file."""
    paths = list(dict.fromkeys(path for pair in pairs for path in pair))
    voices = map_parallel(lambda path: examine(path, {}).usable, paths)
    styles = {path: voice.style for path, voice in zip(paths, voices, strict=True) if voice}
    places = {path: place for place, path in enumerate(styles)}
    indices = np.array([[places.get(path, -1) for path in pair] for pair in pairs])
    kept = check_styles([*styles.values()], [*styles.values()], indices)[0]
    return np.where((indices < 0).any(axis=1), 1, kept), styles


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
    kept = kept_shares(pairs)[0]
    titles = ["System", "Neutral EER", "Cllr", "Angry EER", "Cllr", "Unchecked"]
    header(*titles, "Same speaker, LR under 0.1", "Unchecked")
    for each in systems:
        checked = np.nan_to_num(voxweigh.score(folder / "trials.csv", systems=each).log10_lr)
        both = checked, checked / kept
        calm, calm_raw = (voxweigh.evaluate(lr[~angry], same[~angry]) for lr in both)
        cross, cross_raw = (voxweigh.evaluate(lr[angry], same[angry]) for lr in both)
        cells = [f"{calm_raw.eer:.1%}", f"{calm.cllr:.2f}", f"{cross_raw.eer:.1%}"]
        cells += [f"{cross.cllr:.2f}", f"{cross_raw.cllr:.2f}"]
        row(f"`{each}`", *cells, *(f"{(lr[angry & same] < -1).mean():.0%}" for lr in both))
    print()
    for style, rows in zip(STYLES, (same & ~angry, same & angry), strict=True):
        print(
            f"{style}: {np.count_nonzero(kept[rows] < 1)} of {rows.sum()} same-speaker trials are "
            f"weakened; on average they keep {kept[rows].mean():.0%} of the log LR"
        )


def calm(split: str) -> None:
    """What the check costs among readers, and its F0 against Praat's on the clean audio."""
    folder = trials_folder("librispeech", split)
    praat_hz = {
        path.name: np.nanmedian(pitch_track(read_audio(path).samples()))
        for path in (folder / "clean" / "questioned").iterdir()
    }
    titles = ["Condition", "Same-speaker trials weakened", "Others", "Change in Cllr"]
    header(*titles, "Median F0 error (semitones)", "Over 2")
    for condition in CONDITIONS:
        table = read_table(folder / condition / "trials.csv", SIDES)
        pairs = [
            [*map(table.resolve, pair)] for pair in zip(*map(table.column, SIDES), strict=True)
        ]
        (kept, styles), same = kept_shares(pairs), table.numbers("same_speaker") == 1
        checked = np.nan_to_num(voxweigh.score(folder / condition / "trials.csv").log10_lr)
        with_check, without = (voxweigh.evaluate(lr, same).cllr for lr in (checked, checked / kept))
        ratios = [styles[q].f0_hz / praat_hz[q.name] for q in {q for q, _ in pairs} & {*styles}]
        errors = np.abs(12 * np.log2(ratios))
        shares = (f"{(kept[rows] < 1).mean():.1%}" for rows in (same, ~same))
        f0 = f"{np.median(errors):.1f}", f"{(errors > 2).mean():.0%}"
        row(f"`{condition}`", *shares, f"{with_check - without:+.4f}", *f0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", nargs="+", default=SYSTEMS)
    parser.add_argument("--split", choices=("train", "test"))
    parser.add_argument("--calm", action="store_true", help="the check's cost on librispeech")
    args = parser.parse_args()
    if args.calm:
        calm(args.split or "test")
    else:
        anger(args.systems, args.split or "all")


if __name__ == "__main__":
    main()
