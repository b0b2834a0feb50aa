"""The experiments of Jin, Toth, Black and Schultz: python -m benchmarks.lecture [--kal] [SYSTEMS]

Test speakers are audited with the sources next to them in the list. With --kal the source is
flite's diphone voice, and the attacks are built from the enrolment, as in the original.
"""

import argparse
import subprocess
import tempfile
import time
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
from voxweigh.stats.gmm import train_mixture

MANIFEST = LIBRISPEECH / "manifest.csv"


def frames_of(audio) -> np.ndarray:
    return np.vstack(list(cepstra(Item(read_audio(audio)), 30, 30)))


def detect_conversion(kept: Path, names: list[str], where: list[str]) -> str:
    """One mixture for natural and one for converted speech, tried on the other half's speakers."""
    made = read_attacks(kept / "manifest.csv", names)
    clips = [(a.target, True, frames_of(a.audio)) for a in made if a.attack == "conversion"]
    speakers = sorted({speaker for speaker, *_ in clips})
    for sessions in by_speaker(read_population(MANIFEST, where)):
        if (name := sessions[0].speaker) in speakers:
            said = share_out(sessions).utterances
            clips += [(name, False, frames_of((each, RATE_HZ))) for each in said]
    called = {True: [], False: []}
    for half in (speakers[::2], speakers[1::2]):
        natural, converted = (
            train_mixture(np.vstack([f for s, k, f in clips if k == kind and s not in half]), 32)
            for kind in (False, True)
        )
        for kind, frames in ((k, f) for s, k, f in clips if s in half):
            fits = [logsumexp(m.log_densities(frames), axis=1).mean() for m in (natural, converted)]
            called[kind].append(fits[1] > fits[0])
    return "A GMM calls {} of {} conversions and {} of {} natural utterances converted.".format(
        *(f(called[kind]) for kind in (True, False) for f in (sum, len))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", nargs="?", default="neural,gmm,phonetic")
    parser.add_argument("--kal", action="store_true")
    parser.add_argument("--speakers", type=int, default=24)
    args = parser.parse_args()
    rows = manifest_rows("librispeech", "test")
    men_first = dict.fromkeys(r["speaker"] for r in sorted(rows, key=lambda r: r["sex"] != "m"))
    where = [f"speaker={','.join([*men_first][: args.speakers])}"]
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
        print(detect_conversion(kept, [*men_first], where), *result.notes, sep="\n")


if __name__ == "__main__":
    main()
