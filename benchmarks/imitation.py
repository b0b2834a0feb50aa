"""`imitation` on speech moved toward a real target: python -m benchmarks.imitation

No impersonator is recorded. A test speaker's F0 and formants are moved by known factors, half
and all of the way to those of another speaker of the same sex.
The vowels are those of the aligned text.
"""

import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import soundfile
from praatio.textgrid import IntervalTier, Textgrid

from benchmarks.common import LIBRISPEECH, header, row
from benchmarks.moved_speech import moved
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.audit.imitation import imitation
from voxweigh.audit.portions import by_speaker
from voxweigh.audit.vowels import FORMANTS
from voxweigh.features.item import Item
from voxweigh.features.segments.phones import phones
from voxweigh.population.manifest import read_population
from voxweigh.tables import write_table

SHARES = {"natural": 0, "training": 0.5, "evaluation": 1}


def ratios(stage, other) -> list[float]:
    """Return one stage's mean F0 over another's, then each formant's median ratio over vowels."""
    found = [stage.f0_mean_hz / other.f0_mean_hz]
    for formant in FORMANTS:
        by_vowel = []
        for vowel, own in stage.vowels_hz.items():
            theirs = other.vowels_hz.get(vowel, {})
            if own.get(formant) and theirs.get(formant):
                by_vowel.append(own[formant] / theirs[formant])
        found.append(np.median(by_vowel) if by_vowel else np.nan)
    return found


def study(folder: Path, voice, target):
    """Move a voice toward a target. Return the factors of F0 and formants, and the analysis."""
    table, listed = folder / "study.csv", [[target.name, "target", target.text]]
    write_table(table, ["path", "stage", "text"], [*listed, [voice.name, "natural", voice.text]])
    f0, *formants = ratios(*imitation(table).stages)
    scale = float(np.mean(formants[:3]))
    item, grid = Item(read_audio(voice)), Textgrid()
    sounds = [(each.start_s, each.end_s, each.label) for each in item.feature(phones)]
    grid.addTier(IntervalTier("phones", sounds, 0, len(item.audio) / RATE_HZ + 1))
    grid.save(str(folder / "voice.TextGrid"), "short_textgrid", includeBlankSpaces=True)
    rows = [[*listed[0], "", ""]]
    for stage, share in SHARES.items():
        soundfile.write(
            folder / f"{stage}.wav", moved(item.audio, f0**share, scale**share), RATE_HZ
        )
        for times in ("0-6", "6-12", "12-"):
            rows.append([f"{stage}.wav", stage, "", times, "voice.TextGrid"])
    write_table(table, ["path", "stage", "text", "times", "phones"], rows)
    return f0, scale, imitation(table)


def main() -> None:
    manifest = LIBRISPEECH / "manifest.csv"
    pairs = []
    for sex in "fm":
        people = by_speaker(read_population(manifest, ["split=test", f"sex={sex}"]))
        pairs += pairwise(each[0].sources[0] for each in people[:4])
    names = [f"{name} moved / found" for name in ("F0", "F1", "F2", "F3", "F4")]
    header(*names, "Score: natural, half, whole", "r of F2")
    for voice, target in pairs:
        with tempfile.TemporaryDirectory() as folder:
            f0, scale, result = study(Path(folder), voice, target)
        _, natural, *_, last = result.stages
        both = zip([f0, scale, scale, scale, scale], ratios(last, natural), strict=True)
        scores = ", ".join(f"{stage.score:+.1f}" for stage in result.stages[1:])
        found = [f"{known - 1:+.1%} / {measured - 1:+.1%}" for known, measured in both]
        row(*found, scores, f"{result.correlations['f2'].r:+.2f}")


if __name__ == "__main__":
    main()
