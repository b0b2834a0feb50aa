"""The experiments of Jin, Toth, Black and Schultz: python -m benchmarks.lecture [--kal] [SYSTEMS]

Test speakers are audited with the sources next to them in the list. With --kal the source is
flite's diphone voice, and the attacks are built from the enrolment, as in the original.
"""

import argparse
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.special import logsumexp

from benchmarks.common import LIBRISPEECH, header, manifest_rows, row
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.audit.attacks import read_attacks
from voxweigh.audit.portions import by_speaker, share_out
from voxweigh.audit.vulnerability import audit_systems
from voxweigh.features.cepstra import cepstra
from voxweigh.features.item import Item
from voxweigh.population.manifest import read_population
from voxweigh.report.audit_tables import outcome_tables
from voxweigh.stats.models.gmm import Mixture, train_mixture

MANIFEST = LIBRISPEECH / "manifest.csv"


def frames_of(audio) -> np.ndarray:
    return np.vstack(list(cepstra(Item(read_audio(audio)), 30, 30)))


def detect_conversion(kept: Path, names: list[str], where: list[str]) -> str:
    """Train mixtures of natural and of converted speech, and test them on other speakers."""
    made = read_attacks(kept / "manifest.csv", names)
    converted, natural = defaultdict(list), {}
    for attempt in made:
        if attempt.attack == "conversion":
            converted[attempt.target].append(frames_of(attempt.audio))
    for sessions in by_speaker(read_population(MANIFEST, where)):
        speaker = sessions[0].speaker
        if speaker in converted:
            utterances = share_out(sessions).utterances
            natural[speaker] = [frames_of((each, RATE_HZ)) for each in utterances]

    speakers, detections, false_alarms = sorted(converted), [], []
    for tested in (speakers[::2], speakers[1::2]):
        natural_model = mixture_without(natural, tested)
        converted_model = mixture_without(converted, tested)
        for clips, decisions in ((converted, detections), (natural, false_alarms)):
            for frames in (frames for speaker in tested for frames in clips[speaker]):
                decisions.append(
                    mean_fit(converted_model, frames) > mean_fit(natural_model, frames)
                )
    return (
        f"A GMM calls {sum(detections)} of {len(detections)} conversions and {sum(false_alarms)} "
        f"of {len(false_alarms)} natural utterances converted."
    )


def mixture_without(clips: dict[str, list[np.ndarray]], speakers: list[str]) -> Mixture:
    """Train a mixture on the clips of all but these speakers."""
    kept = [frames for speaker, own in clips.items() if speaker not in speakers for frames in own]
    return train_mixture(np.vstack(kept), 32)


def mean_fit(mixture: Mixture, frames: np.ndarray) -> float:
    """Return the mean ln density of a frame."""
    return logsumexp(mixture.log_densities(frames), axis=1).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", nargs="?", default="neural,gmm,phonetic")
    parser.add_argument("--kal", action="store_true")
    parser.add_argument("--speakers", type=int, default=24)
    args = parser.parse_args()
    rows = manifest_rows("librispeech", "test")
    men_first = list(
        dict.fromkeys(r["speaker"] for r in sorted(rows, key=lambda r: r["sex"] != "m"))
    )
    where = [f"speaker={','.join(men_first[: args.speakers])}"]
    with tempfile.TemporaryDirectory() as folder:
        kept, kal, options = Path(folder, "kept"), Path(folder, "kal.wav"), {}
        if args.kal:
            text = " ".join(" ".join(each["text"] for each in rows).lower().split()[:300])
            subprocess.run(["flite", "-voice", "kal16", "-t", text, "-o", kal], check=True)
            options = {"source": [kal], "insider": True, "attacks": "conversion"}
        started = time.perf_counter()
        result = audit_systems(MANIFEST, where=where, systems=args.systems, keep=kept, **options)
        print(f"{result.speakers} speakers in {time.perf_counter() - started:.0f} s\n")
        tables = outcome_tables(result)
        header("System", *next(iter(tables.values())).header)
        for system, table in tables.items():
            for cells in table.rows:
                row(system, *cells)
        print(f"\nFlagged by the spoof screen: {result.flagged}")
        print(detect_conversion(kept, men_first, where), *result.notes, sep="\n")


if __name__ == "__main__":
    main()
