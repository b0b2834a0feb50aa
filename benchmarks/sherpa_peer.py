"""The peer: sherpa-onnx with the same weights, from files to bare cosines.

python -m benchmarks.sherpa_peer MODEL.onnx PROCESSES THREADS (TRIALS.csv | FILE FILE)
"""

import csv
import multiprocessing
import sys
from functools import cache
from pathlib import Path

import numpy as np
import sherpa_onnx
import soundfile


@cache
def _extractor() -> sherpa_onnx.SpeakerEmbeddingExtractor:
    settings = sherpa_onnx.SpeakerEmbeddingExtractorConfig(sys.argv[1], int(sys.argv[3]))
    return sherpa_onnx.SpeakerEmbeddingExtractor(settings)


def _embed(path: Path) -> np.ndarray:
    samples, rate = soundfile.read(path, dtype="float32")
    stream = _extractor().create_stream()
    stream.accept_waveform(rate, samples)
    stream.input_finished()
    embedding = np.array(_extractor().compute(stream))
    return embedding / np.linalg.norm(embedding)


def main() -> None:
    processes, inputs = int(sys.argv[2]), [Path(name) for name in sys.argv[4:]]
    pairs = [inputs]
    if len(inputs) == 1:
        with inputs[0].open(newline="") as file:
            rows = list(csv.DictReader(file))
        pairs = [[inputs[0].parent / row[side] for side in ("questioned", "known")] for row in rows]
    paths = sorted({path for pair in pairs for path in pair})
    if processes > 1:
        with multiprocessing.Pool(processes) as pool:
            embeddings = dict(zip(paths, pool.map(_embed, paths, 4), strict=True))
    else:
        embeddings = {path: _embed(path) for path in paths}
    print(np.mean([embeddings[first] @ embeddings[second] for first, second in pairs]))


if __name__ == "__main__":
    main()
