"""Trains the voice sketch: python -m training.sketch CORPORA

It learns to name the speaker of a second of speech through random channels. The corpora on which
`training/turns.py` sets its thresholds are kept out.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from training.corpora import Talk, excerpt, read_talks
from training.random_channels import random_channel
from voxweigh.audio.channels import simulate
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.features.filterbank import BANDS
from voxweigh.features.item import Item
from voxweigh.features.sketch import DEPTH, LAYERS, SKETCH_FILE, SKETCH_FORMAT, sketch_input
from voxweigh.storage import write_archive

CORPORA = ("librispeech-background", "an4", "dspspeech")
WIDTH, DIMENSIONS = 128, 48
COPIES, LONGEST_S = 4, 20
UPDATES, BATCH, STEPS = 7000, 128, 24


def examples(talks: list[Talk]) -> list[tuple[str, np.ndarray]]:
    rng, voices, found = np.random.default_rng(0), [talk.samples for talk in talks], []
    for talk in talks:
        for copy in range(COPIES):
            heard = excerpt(talk.samples, LONGEST_S * RATE_HZ, rng)[1]
            if copy:
                channel = random_channel(rng, narrow=copy > 1)
                codec = channel.codec if channel.codec == "gsm" else None
                channel = replace(channel, codec=codec, snr_db=channel.snr_db + 5)
                heard = simulate(heard, channel, rng, voices=voices)
            item = Item(read_audio((heard, RATE_HZ)))
            if item.speech_s > 2:
                found.append((talk.speaker, sketch_input(item).astype(np.float16)))
    return found


def train(found: list[tuple[str, np.ndarray]]) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    names, labels = np.unique([speaker for speaker, _ in found], return_inverse=True)
    frames = torch.from_numpy(np.concatenate([steps for _, steps in found]))
    lengths = torch.tensor([len(steps) for _, steps in found])
    starts, labels = lengths.cumsum(0) - lengths, torch.from_numpy(labels)
    layers = nn.ModuleList(nn.Linear(WIDTH if n else 2 * BANDS, WIDTH) for n in range(LAYERS))
    output = nn.Linear(WIDTH, DIMENSIONS)
    speakers = nn.Parameter(0.1 * torch.randn(len(names), DIMENSIONS))
    parameters = [*layers.parameters(), *output.parameters(), speakers]
    optimiser = torch.optim.AdamW(parameters, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=UPDATES)
    ripples = torch.cos(torch.outer(torch.arange(6.0), torch.linspace(0, torch.pi, BANDS)))
    for _ in range(UPDATES):
        chosen = torch.randint(len(found), (BATCH,))
        first = starts[chosen] + (torch.rand(BATCH) * (lengths[chosen] - STEPS)).long()
        colour = (0.35 * torch.randn(BATCH, len(ripples))) @ ripples
        inputs = frames[first[:, None] + torch.arange(STEPS)].float() + colour[:, None, None]
        hidden = (inputs.clamp(min=-DEPTH).flatten(2) + DEPTH / 2) / 3
        with torch.autocast("cpu", torch.bfloat16):
            for layer in layers:
                hidden = layer(hidden).relu()
        vectors = functional.normalize(output(hidden.mean(1).float()))
        cosines = vectors @ functional.normalize(speakers).T
        margins = 0.1 * functional.one_hot(labels[chosen], len(names))
        optimiser.zero_grad()
        functional.cross_entropy(16 * (cosines - margins), labels[chosen]).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():  # the input's scaling becomes part of the first layer
        layers[0].weight /= 3
        layers[0].bias += layers[0].weight.sum(1) * DEPTH / 2
    return {
        f"{name}/{part}": getattr(layer, part).detach().numpy().T.astype(np.float16, order="C")
        for name, layer in [*enumerate(layers), ("output", output)]
        for part in ("weight", "bias")
    }


def main(talks: list[Talk]) -> None:
    write_archive(SKETCH_FILE, *SKETCH_FORMAT, {}, train(examples(talks)))


if __name__ == "__main__":
    main([talk for corpus in CORPORA for talk in read_talks(Path(sys.argv[1]), corpus)])
