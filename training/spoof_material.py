"""Natural and generated clips for the spoof screen: python -m training.spoof_material SHARED OUT

Each generator fills one subfolder of OUT with a manifest of its own, and is skipped once that
exists. A copy keeps the split of its speaker. Synthesisers read the sentences of that split.
"""

import argparse
import csv
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

import av
import numpy as np

from training import generators
from training.corpora import Talk, excerpt, peak_scaled, read_talks
from voxweigh.arrays import Floats
from voxweigh.audio.decoding import Block, as_frame
from voxweigh.audio.recording import RATE_HZ
from voxweigh.audit import vocoder
from voxweigh.audit.conversion import train_conversion
from voxweigh.audit.synthesis import Utterance, parametric, transcribed, unit_selection
from voxweigh.tables import write_table

# The share of the clips that each corpus gives. an4 and AMI stay out, as test material.
CORPORA = {
    "train": {
        "librispeech": 0.3,
        "librispeech-background": 0.37,
        "speechocean": 0.15,
        "emodb": 0.1,
        "dspspeech": 0.06,
        "fsdd": 0.02,
    },
    "test": {"librispeech": 0.7, "speechocean": 0.2, "emodb": 0.1},
}
REFERENCE_SETS = ("asvspoof2019", "vcc2020", "vctk")
COLUMNS = ("path", "speaker", "label", "generator", "family", "corpus", "split")
CLIP = int(4.5 * RATE_HZ)
DONORS, DONATED, SOUNDS = {"train": 24, "test": 12}, 30 * RATE_HZ, 48
KEEP_WAVEFORM = ("", "psola", "unit-selection", "distorted")
LOSSLESS = ("emodb", "fsdd")

Make = Callable[[Talk, np.random.Generator], Floats]


class Material:
    def __init__(self, shared: Path) -> None:
        self.shared = shared
        self._voices: dict[str, Utterance] = {}
        self.talks = cache(lambda corpus, split: read_talks(shared / "corpora", corpus, split))

    def generators(self, split: str) -> dict[str, tuple[str, int, Make]]:
        """Each generator's family, its number of training clips, and how it makes one."""

        def copy(make: Callable) -> Make:
            return lambda talk, rng: make(excerpt(talk.samples, CLIP, rng)[1], rng)

        def say(make: Callable) -> Make:
            return lambda _, rng: make(self.sentence(split, rng), rng)

        def piper(voice: str) -> Make:
            return say(lambda text, _: generators.piper(voice, text))

        def convert(talk: Talk, rng: np.random.Generator) -> Floats:
            source = self.talk(split, rng).samples[: 15 * RATE_HZ]
            own, wanted = vocoder.analyse(source), vocoder.analyse(talk.samples[: 15 * RATE_HZ])
            said = vocoder.analyse(excerpt(source, CLIP, rng)[1])
            return vocoder.synthesise(train_conversion(own, wanted)(said), rng)

        def resay(speak: Callable) -> Make:
            def make(talk: Talk, rng: np.random.Generator) -> Floats:
                script = self.voice(self.donor(split, rng))
                at = rng.integers(max(1, len(script.labels) - SOUNDS))
                part = {name: getattr(script, name)[at:][:SOUNDS] for name in ("labels", "spans")}
                return speak(self.voice(talk), replace(script, **part), rng)

            return make

        return {
            "natural": ("", 2000, copy(lambda samples, _: samples)),
            "ljspeech": ("piper", 130, piper("ljspeech")),
            "john": ("piper", 130, piper("john")),
            "griffin-lim": ("griffin-lim", 240, copy(generators.griffin_lim_copy)),
            "psola": ("psola", 160, copy(generators.psola_copy)),
            "lpc-copy": ("lpc", 90, copy(generators.lpc_copy)),
            "conversion": ("lpc", 50, convert),
            "flite": ("flite", 140, say(generators.flite)),
            "espeak": ("espeak", 60, say(generators.espeak)),
            "world": ("world", 200, copy(generators.world_copy)),
            "parametric": ("lpc", 60, resay(parametric)),
            "unit-selection": ("unit-selection", 120, resay(lambda t, s, _: unit_selection(t, s))),
            "distorted": ("distorted", 300, copy(generators.distorted)),
            "cori": ("piper", 30, piper("cori")),
        }

    def talk(self, split: str, rng: np.random.Generator) -> Talk:
        talks = self.talks(rng.choice([*CORPORA[split]], p=[*CORPORA[split].values()]), split)
        return talks[rng.integers(len(talks))]

    def donor(self, split: str, rng: np.random.Generator) -> Talk:
        """One of the few long talks that synthesisers are built from: recognition is slow."""
        talks = {t.speaker: t for t in self.talks("librispeech", split) if len(t.samples) > DONATED}
        return [*talks.values()][rng.integers(DONORS[split])]

    def voice(self, talk: Talk) -> Utterance:
        if talk.speaker not in self._voices:
            self._voices[talk.speaker] = transcribed(talk.samples[:DONATED])
        return self._voices[talk.speaker]

    def sentence(self, split: str, rng: np.random.Generator) -> str:
        rows = _rows(self.shared / "corpora" / "librispeech" / "manifest.csv")
        texts = [row["text"].split() for row in rows if row["split"] == split]
        words = texts[rng.choice([at for at, text in enumerate(texts) if len(text) > 20])]
        return " ".join(words[rng.integers(len(words) - 13) :][:13]).capitalize() + "."

    def write(self, folder: Path) -> None:
        for name in self.generators("train"):
            if not (folder / name / "manifest.csv").exists():
                (folder / name).mkdir(parents=True, exist_ok=True)
                rows = [row for split in CORPORA for row in self._clips(folder / name, split)]
                write_table(folder / name / "manifest.csv", COLUMNS, rows)
                print(name, len(rows), flush=True)

    def _clips(self, folder: Path, split: str):
        family, count, make = self.generators(split)[folder.name]
        for number in range(count if split == "train" else max(count // 5, 12)):
            rng = np.random.default_rng(zlib.crc32(f"{folder.name} {split} {number}".encode()))
            built = folder.name in ("parametric", "unit-selection")
            talk = (self.donor if built else self.talk)(split, rng)
            # Most corpora are stored as Opus. New waveforms pass through it as often, or the
            # screen would learn that its traces mean natural speech.
            keeps_traces = family in KEEP_WAVEFORM or talk.corpus in LOSSLESS
            name = f"{split}-{number}.{'flac' if keeps_traces else 'opus'}"
            _save(folder / name, make(talk, rng), folder.name)
            speaks = family in ("piper", "flite", "espeak")
            speaker, corpus = (folder.name, family) if speaks else (talk.speaker, talk.corpus)
            yield (
                name,
                speaker,
                "spoof" if family else "bonafide",
                folder.name,
                family,
                corpus,
                split,
            )


def listing(shared: Path, folder: Path) -> list[dict[str, str]]:
    """The rows of the generated clips and of the reference sets, with whole paths."""
    Material(shared).write(folder)
    rows = [row for manifest in sorted(folder.glob("*/manifest.csv")) for row in _located(manifest)]
    for name in REFERENCE_SETS:
        for row in _located(shared / "reference" / "spoof" / name / "manifest.csv"):
            rows.append(row | {"corpus": name, "family": name * (row["label"] == "spoof")})
    return rows


def _located(manifest: Path) -> list[dict[str, str]]:
    return [row | {"path": str(manifest.parent / row["path"])} for row in _rows(manifest)]


@cache
def _rows(manifest: Path) -> list[dict[str, str]]:
    with manifest.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _save(path: Path, samples: Floats, generator: str) -> None:
    scaled = peak_scaled(samples)
    with av.open(str(path), "w") as container:
        if generator != "natural":
            container.metadata["comment"] = f"Synthetic speech: {generator}"
        codec = "libopus" if path.suffix == ".opus" else "flac"
        stream = container.add_stream(codec, RATE_HZ, layout="mono", bit_rate=40_000)
        container.mux(stream.encode(as_frame(Block(scaled[:, None], RATE_HZ))))
        container.mux(stream.encode(None))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds corpora/ and reference/")
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    Material(args.shared).write(args.out)
