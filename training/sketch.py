"""Train the voice sketch: python -m training.sketch CORPORA

It learns to name the speaker of a second of speech through random channels. The corpora on which
`training/turns.py` sets its thresholds are kept out.
"""

from dataclasses import replace

import numpy as np
import torch
from scipy import linalg
from torch import nn
from torch.nn import functional

from training.corpora import Talk, corpora_parser, excerpt, read_talks
from training.random_channels import random_channel
from voxweigh.arrays import Arrays, Floats
from voxweigh.audio.channels import simulate
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.features.filterbank import BANDS
from voxweigh.features.item import Item
from voxweigh.features.sketch import (
    CELL_STEPS,
    DEPTH,
    LAYERS,
    SKETCH_FILE,
    SKETCH_FORMAT,
    cell_features,
    sketch_input,
)
from voxweigh.stats.search.speaker_groups import CHUNK
from voxweigh.storage import write_archive

CORPORA = ("librispeech-background", "an4", "dspspeech")
WIDTH, DIMENSIONS = 128, 48
COPIES, LONGEST_S = 4, 20
UPDATES, BATCH, STEPS = 3000, 128, 24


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


def train(found: list[tuple[str, np.ndarray]]) -> Arrays:
    torch.manual_seed(0)
    names, labels = np.unique([speaker for speaker, _ in found], return_inverse=True)
    frames = torch.from_numpy(np.concatenate([steps for _, steps in found]))
    lengths = torch.tensor([len(steps) for _, steps in found])
    starts, labels = lengths.cumsum(0) - lengths, torch.from_numpy(labels)
    layers = nn.ModuleList(nn.Linear(WIDTH if n else 2 * BANDS, WIDTH) for n in range(LAYERS))
    output, warps = nn.Linear(WIDTH, DIMENSIONS), _warps()
    speakers = nn.Parameter(0.1 * torch.randn(len(names) * len(warps), DIMENSIONS))
    parameters = [*layers.parameters(), *output.parameters(), speakers]
    optimiser = torch.optim.AdamW(parameters, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=UPDATES)
    ripples = torch.cos(torch.outer(torch.arange(6.0), torch.linspace(0, torch.pi, BANDS)))
    for _ in range(UPDATES):
        chosen, warp = torch.randint(len(found), (BATCH,)), torch.randint(len(warps), (BATCH,))
        first = starts[chosen] + (torch.rand(BATCH) * (lengths[chosen] - STEPS)).long()
        inputs = frames[first[:, None] + torch.arange(STEPS)].float().flatten(1, 2) @ warps[warp]
        inputs += ((0.2 * torch.randn(BATCH, len(ripples))) @ ripples)[:, None]
        hidden = (inputs.clamp(min=-DEPTH).view(BATCH, STEPS, -1) + DEPTH / 2) / 3
        with torch.autocast("cpu", torch.bfloat16):
            for layer in layers:
                hidden = layer(hidden).relu()
        vectors = functional.normalize(output(hidden.mean(1).float()))
        cosines = vectors @ functional.normalize(speakers).T
        optimiser.zero_grad()
        functional.cross_entropy(16 * cosines, labels[chosen] * len(warps) + warp).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():  # the input's scaling becomes part of the first layer
        layers[0].weight /= 3
        layers[0].bias += layers[0].weight.sum(1) * DEPTH / 2
    return {
        f"{number}/{part}": getattr(layer, part).detach().numpy().T
        for number, layer in enumerate(layers)
        for part in ("weight", "bias")
    }


def discriminants(found: list[tuple[str, np.ndarray]], weights: Arrays) -> Floats:
    """The axes on which recordings differ most, against how one varies from second to second."""
    seconds = []
    for _, steps in found:
        whole = steps[: len(steps) // (CHUNK * CELL_STEPS) * CHUNK * CELL_STEPS]
        cells = cell_features(whole.astype(np.float32), weights)
        seconds.append(cells.reshape(-1, CHUNK, cells.shape[1]).mean(axis=1))
    within = np.cov(np.vstack([each - each.mean(axis=0) for each in seconds]).T)
    within += 0.02 * np.diag(within.diagonal() + 0.01 * within.diagonal().mean())
    ratios, axes = linalg.eigh(np.cov(np.stack([each.mean(axis=0) for each in seconds]).T), within)
    worth = (ratios / (1 + ratios))[-DIMENSIONS:]
    return axes[:, -DIMENSIONS:] * np.sqrt(worth / worth.sum())


def _warps() -> torch.Tensor:
    """Five lengths of vocal tract, as matrices on the bands. Each makes a new speaker."""
    bands = np.arange(BANDS)
    places = [bands + 1.6 * step * np.minimum(bands / 25, 1) for step in range(-2, 3)]
    matrices = [[np.interp(each, bands, row) for row in np.eye(BANDS)] for each in places]
    return torch.tensor(np.array(matrices, np.float32))


def learn(found: list[tuple[str, np.ndarray]]) -> None:
    weights = train(found)
    weights["output"] = discriminants(found, weights)
    stored = {name: array.astype(np.float16, order="C") for name, array in weights.items()}
    write_archive(SKETCH_FILE, *SKETCH_FORMAT, {}, stored)


if __name__ == "__main__":
    corpora = corpora_parser(__doc__).parse_args().corpora
    learn(examples([talk for name in CORPORA for talk in read_talks(corpora, name)]))
