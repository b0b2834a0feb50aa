"""Train the network that estimates F0 from the filterbank: python -m training.f0_sketch CORPORA

It hears speech through simulated channels, and learns what Praat measured on the clean speech.
"""

import numpy as np
import torch
from scipy.signal import resample_poly
from torch import nn

from training.corpora import corpora_parser, excerpt, read_talks
from training.random_channels import random_channel
from voxweigh.audio.channels import simulate
from voxweigh.audio.recording import RATE_HZ
from voxweigh.features import f0_sketch
from voxweigh.features.filterbank import log_mel
from voxweigh.features.phonetic.pitch import pitch_track
from voxweigh.storage import write_archive

CLIP_S, COPIES = 10, 3
# Replay speeds, in twentieths. The fast ones stand in for the raised voices that readers lack.
SLOWEST, FASTEST = 16, 32
WIDTHS, BATCH, EPOCHS = (128, 96), 512, 16


def examples(voices: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The network's input for loud, voiced frames, and their F0 as a place among its classes."""
    rng, inputs, targets = np.random.default_rng(0), [], []
    for voice in voices:
        clean = excerpt(voice, CLIP_S * RATE_HZ, rng)[1]
        f0_hz = pitch_track(clean)
        f0_hz[np.abs(np.log2(f0_hz / np.nanmedian(f0_hz))) > 0.9] = np.nan
        for copy in range(COPIES):
            speed = int(rng.integers(SLOWEST, FASTEST + 1) if copy else rng.integers(17, 22))
            heard = simulate(
                resample_poly(clean, 20, speed), random_channel(rng), rng, voices=voices
            )
            frames = log_mel(heard)[:, f0_sketch.HARMONIC_BANDS]
            loud = f0_sketch.louder_half(frames)
            original = (
                np.rint((loud + 1.25) * speed / 20 - 1.25).astype(int).clip(0, len(f0_hz) - 1)
            )
            places = 12 * np.log2(f0_hz[original] * speed / 20 / f0_sketch.F0_CLASSES_HZ[0])
            inputs.append(f0_sketch.sketch_input(frames[loud])[np.isfinite(places)])
            targets.append(places[np.isfinite(places)].clip(0, len(f0_sketch.F0_CLASSES_HZ) - 1))
    return np.concatenate(inputs), np.concatenate(targets).astype(np.float32)


def train(inputs: torch.Tensor, places: torch.Tensor) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    sizes = (inputs.shape[1], *WIDTHS, len(f0_sketch.F0_CLASSES_HZ))
    layers = [nn.Linear(*sizes[n : n + 2]) for n in range(3)]
    network = nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])
    batches = len(inputs) // BATCH
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, EPOCHS * batches, pct_start=0.1)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(inputs))[: batches * BATCH].view(batches, BATCH):
            targets = (1 - (places[batch, None] - torch.arange(sizes[-1])).abs()).relu()
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(inputs[batch]), targets).backward()
            optimiser.step()
            schedule.step()
    return {
        f"{number}/{name}": np.ascontiguousarray(values.detach().numpy().T)
        for number, layer in enumerate(layers)
        for name, values in layer.named_parameters()
    }


def main() -> None:
    talks = read_talks(corpora_parser(__doc__).parse_args().corpora, "librispeech-background")
    arrays = train(*map(torch.from_numpy, examples([talk.samples for talk in talks])))
    write_archive(f0_sketch.SKETCH_FILE, *f0_sketch.SKETCH_FORMAT, {}, arrays)


if __name__ == "__main__":
    main()
