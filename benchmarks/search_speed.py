"""The speed and memory of a gallery beside faiss, and of diarization beside two peers.

python -m benchmarks.search_speed [gallery] [senko] [sherpa] [hours] [--scale FRACTION]
"""

import argparse
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

import voxweigh
from benchmarks.common import CACHE, SHARED, manifest_rows, row, timed
from training.conversations import splice
from training.corpora import Talk
from voxweigh.arrays import unit_length
from voxweigh.audio.recording import RATE_HZ, read_audio

WIDTH, BATCH, QUERIES = 192, 10_000, 50
ONE_QUERY = """
import sys, numpy, voxweigh
with voxweigh.Gallery(sys.argv[1]) as gallery:
    gallery.profile, gallery.nearest(numpy.ones((1, 192), "f4"), 10)
"""


def synthetic_vectors(batch: int, count: int = BATCH) -> np.ndarray:
    return unit_length(np.random.default_rng(batch).standard_normal((count, WIDTH), np.float32))


def gallery(scale: float) -> None:
    batches = round(100 * scale)
    path = CACHE / f"synthetic-{batches * BATCH}.gallery"
    with voxweigh.Gallery(path, profile=voxweigh.load_profile("neural")) as voices:
        for batch in range(len(voices) // BATCH, batches):
            names = [f"synthetic {batch * BATCH + number:07}" for number in range(BATCH)]
            voices.put_voices(names, synthetic_vectors(batch))
        cold_s, memory_gb = timed(sys.executable, "-c", ONE_QUERY, path)
        import faiss

        flat = faiss.IndexFlatIP(WIDTH)
        for batch in range(batches):
            flat.add(synthetic_vectors(batch))
        searches = {
            "voxweigh": lambda query: [int(name[-7:]) for name, _ in voices.nearest(query, 10)[0]],
            "faiss IndexFlatIP": lambda query: flat.search(query, 10)[1][0].tolist(),
        }
        row(f"{flat.ntotal:,} synthetic voices", "Median query", "CPU time", "Same top 10")
        row(*["---"] * 4)
        queries = synthetic_vectors(batches, QUERIES)[:, None]
        runs = {name: [_clocked(f, query) for query in queries] for name, f in searches.items()}
        for name, found in runs.items():
            same = sum(a[0] == b[0] for a, b in zip(found, runs["faiss IndexFlatIP"], strict=True))
            medians_ms = 1000 * np.median([each[1:] for each in found], axis=0)
            row(name, *(f"{each:.1f} ms" for each in medians_ms), f"{same} of {QUERIES}")
    print(
        f"\nA new process opens the gallery and answers in {cold_s:.1f} s and {memory_gb:.2f} GB."
    )


def senko(scale: float) -> None:
    from benchmarks.senko_peer import run_senko

    def seconds(short: Path, long: Path) -> tuple[float, float]:
        found = run_senko([short, long])[1]
        return found["wall_s"], found["cpu_s"]

    _beside("Senko", seconds, scale)


def sherpa(scale: float) -> None:
    from benchmarks.sherpa_diarizer import sherpa_diarizer

    def seconds(short: Path, long: Path) -> tuple[float, float]:
        diarizer = sherpa_diarizer()
        runs = [_clocked(diarizer.process, read_audio(path).samples()) for path in (short, long)]
        return runs[1][1:]

    _beside("sherpa-onnx", seconds, scale)


def _beside(peer: str, peer_seconds, scale: float) -> None:
    """`peer_seconds` warms up on a short file, and gives the wall and CPU time of a long one."""
    with TemporaryDirectory() as folder:
        short, long = (_talk(Path(folder, f"{s}.wav"), s) for s in (20, round(600 * scale)))
        voxweigh.diarize(short)  # both sides have loaded their models before they are timed
        ours = _clocked(voxweigh.diarize, long)[1:]
        theirs = peer_seconds(short, long)
        length_s = soundfile.info(long).duration
    row(f"{length_s / 60:.0f} minutes", "Times real time", "Per second of CPU time")
    row(*["---"] * 3)
    for name, seconds in (("voxweigh", ours), (peer, theirs)):
        row(name, *(f"{length_s / each:.0f}" for each in seconds))


def hours(scale: float) -> None:
    with TemporaryDirectory() as folder:
        path = _talk(Path(folder, "long.wav"), round(4 * 3600 * scale))
        command = sys.executable, "-m", "voxweigh", "diarize", path, "-o", Path(folder, "a.rttm")
        seconds, memory_gb = timed(*command)
        voices = {line.split()[7] for line in Path(folder, "a.rttm").read_text().splitlines()}
    print(f"{4 * scale:g} h, 6 speakers: {len(voices)} found, {seconds:.0f} s, {memory_gb:.2f} GB.")


def _talk(path: Path, seconds: int) -> Path:
    """Six test speakers, whose recordings are cut and shuffled anew until the time is full."""
    rng = np.random.default_rng(0)
    first = {each["speaker"]: each["path"] for each in manifest_rows("librispeech", "test")}
    talks = [
        Talk("", name, "", "", read_audio(SHARED / "corpora" / "librispeech" / file).samples())
        for name, file in list(first.items())[:6]
    ]
    with soundfile.SoundFile(path, "w", RATE_HZ, 1, "PCM_16") as file:
        while (left := seconds * RATE_HZ - file.frames) > 0:
            file.write(splice(talks, [20] * len(talks), rng).samples[:left].clip(-1, 0.999))
    return path


def _clocked(work, argument) -> tuple:
    start, cpu = time.perf_counter(), time.process_time()
    return work(argument), time.perf_counter() - start, time.process_time() - cpu


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["hours", "gallery", "senko", "sherpa"])
    parser.add_argument("--scale", type=float, default=1.0)
    args = parser.parse_args()
    for part in args.parts:
        {"gallery": gallery, "senko": senko, "sherpa": sherpa, "hours": hours}[part](args.scale)
        print()
