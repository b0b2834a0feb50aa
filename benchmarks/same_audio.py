"""How well copies are told from distinct recordings: python -m benchmarks.same_audio"""

from itertools import combinations

import numpy as np

import voxweigh
from benchmarks.common import CORPORA, header, manifest_rows, row
from voxweigh.audio.channels import Channel, simulate
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.trials.exhibit import check_pair, examine

COPIES = {
    "cut": Channel(),
    "cut, through GSM": Channel(low_hz=300, high_hz=3400, codec="gsm"),
    "cut, with noise at 15 dB": Channel(snr_db=15),
    "cut, played in a room": Channel(rt60_s=0.5, direct_db=3),
}


def found(pairs) -> str:
    """Say how many of the usable pairs of exhibits were taken for the same audio."""
    usable = [pair for pair in pairs if all(each.usable for each in pair)]
    return f"{sum(bool(check_pair(*pair)) for pair in usable)} of {len(usable):,}"


def main() -> None:
    header("Pairs", "Taken for the same audio")
    read = {
        corpus: [
            (each, examine(CORPORA / corpus / each["path"], {}))
            for each in manifest_rows(corpus, "test")[:most]
        ]
        for corpus, most in (("librispeech", 60), ("emodb", None), ("an4", None))
    }
    books = [exhibit for _, exhibit in read["librispeech"]]
    row("Distinct audiobook recordings", found(combinations(books, 2)))
    for corpus in ("emodb", "an4"):
        pairs = combinations(read[corpus], 2)
        own = ((a, b) for (x, a), (y, b) in pairs if x["speaker"] == y["speaker"])
        row(f"One speaker's utterances, repeats included ({corpus})", found(own))
    rng = np.random.default_rng(0)
    cuts = [
        read_audio(voxweigh.Source(each.recording.name, times="2.013-8")).samples()
        for each in books
    ]
    for name, channel in COPIES.items():
        copies = [examine((simulate(cut, channel, rng), RATE_HZ), {}) for cut in cuts]
        row(f"A copy of 6 s: {name}", found(zip(books, copies, strict=True)))


if __name__ == "__main__":
    main()
