"""The spoof screen on test speakers: python -m benchmarks.spoofing [CLIPS]

Each family of generators is left out of training in turn; a reference set goes with its natural
speech. Flags use the shipped threshold. The clips are made on first use, which takes minutes.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.common import CACHE, SHARED, header, manifest_rows, row
from training.spoof_material import REFERENCE_SETS, listing
from training.spoof_screen import training_examples
from voxweigh.audio.channels import Channel, simulate
from voxweigh.audio.recording import read_audio
from voxweigh.parallel import map_parallel
from voxweigh.screening.screen_training import fit
from voxweigh.screening.synthetic import Measures, load_screen, synthetic_odds
from voxweigh.screening.training_clips import measured
from voxweigh.stats.metrics import convex_hull

TELEPHONE = Channel(low_hz=300, high_hz=3400, codec="alaw")
WHOLE_FILES = {
    "an4, left out of training": ("an4", "all"),
    "AMI, left out of training": ("ami", "all"),
    "LibriSpeech, whole recordings": ("librispeech", "test"),
}
FEWEST_FOR_RATE = 20


def whole_rows() -> list[dict[str, str]]:
    return [
        {"path": SHARED / "corpora" / corpus / each["path"], "corpus": name, "family": ""}
        for name, (corpus, split) in WHOLE_FILES.items()
        for each in manifest_rows(corpus, split)
    ]


def both_copies(listed: dict[str, str]) -> list[Measures]:
    """Return the measures of a listed recording as it is, and through a telephone."""
    samples = read_audio(listed["path"]).samples()
    return [measured(samples), measured(simulate(samples, TELEPHONE, np.random.default_rng(0)))]


def eer(fake: np.ndarray, natural: np.ndarray) -> float:
    return convex_hull(*(np.sort(each[np.isfinite(each)]) for each in (fake, natural))).eer


def flags(scores: np.ndarray) -> str:
    """Say how many clips were flagged. One that was too short to screen does not count."""
    count, of = int((scores > 0).sum()), int(np.isfinite(scores).sum())
    if of < FEWEST_FOR_RATE:
        return f"{count} of {of}"
    return f"{count} of {of} ({count / of:.1%})"


def cells(fake: np.ndarray, natural: np.ndarray) -> list[str]:
    """Return the EER and the flags as recorded, and then by telephone."""
    enough = min(len(fake), len(natural)) >= FEWEST_FOR_RATE
    return [
        cell
        for own, other in zip(fake.T, natural.T, strict=True)
        for cell in (f"{eer(own, other):.1%}" if enough else "–", flags(own))
    ]


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else CACHE / "spoof-clips"
    listed, shipped = listing(SHARED, folder), load_screen()
    examples = training_examples(listed, folder)
    rows = [r for r in listed if r["split"] == "test" and r["family"] != "distorted"]
    rows += whole_rows()
    measures = map_parallel(both_copies, rows)
    family, corpus = (np.array([each[key] for each in rows]) for key in ("family", "corpus"))
    ours = (family == "") & ~np.isin(corpus, [*REFERENCE_SETS, *WHOLE_FILES])

    def scores(network: dict, chosen: np.ndarray) -> np.ndarray:
        found = [
            [synthetic_odds(network, copy) if copy else np.nan for copy in measures[at]]
            for at in np.flatnonzero(chosen)
        ]
        return np.array(found) - shipped.threshold

    header("Natural speech", "Flagged", "Telephone copy")
    groups = {name: corpus == name for name in WHOLE_FILES} | {"training corpora, 4.5 s": ours}
    for name, chosen in (groups | {"reference sets": np.isin(corpus, REFERENCE_SETS)}).items():
        row(name, *map(flags, scores(shipped.network, chosen & (family == "")).T))

    own_families = sorted(set(family) - {"", *REFERENCE_SETS})
    for title in ("In training", "Left out"):
        header(title, "EER", "Flagged", "Telephone EER", "Telephone flagged")
        for names in (own_families, REFERENCE_SETS):
            found = []
            for name in names:
                rest = [e for r, e in examples if name not in (r["family"], r["corpus"])]
                network = shipped.network if title == "In training" else fit(rest, members=2)
                natural = (corpus == name) & (family == "") if name in REFERENCE_SETS else ours
                found.append((scores(network, family == name), scores(network, natural)))
                row(name, *cells(*found[-1]))
            fake, natural = map(np.vstack, zip(*found, strict=True))
            if names == REFERENCE_SETS:
                row("**reference sets, pooled**", *cells(fake, natural))
            else:
                usable = [each for each in found if len(each[0]) >= FEWEST_FOR_RATE]
                means = [np.mean([eer(a[:, k], b[:, k]) for a, b in usable]) for k in (0, 1)]
                totals = [cell for k in (0, 1) for cell in (f"{means[k]:.1%}", flags(fake[:, k]))]
                row("**own generators, mean**", *totals)


if __name__ == "__main__":
    main()
