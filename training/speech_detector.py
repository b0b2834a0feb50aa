"""Train the speech detector: python -m training.speech_detector CORPORA MUSIC_FOLDER

Speech labels come from Silero; the condition labels come from the simulation itself.
The an4 and AMI corpora and Asterisk's hold music stay out, as the detector's test material.
"""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from training import nonspeech
from training.corpora import corpora_parser, excerpt, peak_scaled, read_talks
from training.forked import map_forked
from training.random_channels import random_channel
from training.silero import silero_probability
from voxweigh.audio.channels import Channel, babble, simulate
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.audio.source import Source
from voxweigh.features import speech
from voxweigh.features.filterbank import BANDS, HOP, WINDOW, bands_between, log_mel
from voxweigh.parallel import map_parallel
from voxweigh.storage import write_archive

# The share of the speech clips that each corpus gives.
CORPORA = {
    "librispeech": 0.3,
    "librispeech-background": 0.3,
    "speechocean": 0.16,
    "emodb": 0.1,
    "dspspeech": 0.11,
    "fsdd": 0.03,
}
UNKNOWN_ROOMS = ("dspspeech",)
CLIPS, STEPS, EPOCHS, BATCH, WIDTH = 9000, 150, 26, 32, 96
LENGTH = (STEPS * speech.FRAMES_PER_STEP - 1) * HOP + WINDOW
STEP_TIMES_S = ((np.arange(STEPS) * speech.FRAMES_PER_STEP + 1.5) * HOP + WINDOW / 2) / RATE_HZ
BEST_SNR_DB, BEST_CLARITY_DB = 40, 30
LOSS_WEIGHTS = torch.tensor([1, 0.05, 0.04, 0.04, 0.3, 0.05, 0.1, 0.2])


class Clips:
    """Makes clip number `seed`: the detector's input, and its targets with NaN where unknown."""

    def __init__(self, corpora: Path, music: Path) -> None:
        self.talks = {corpus: read_talks(corpora, corpus) for corpus in CORPORA}
        self.voices = [talk.samples for talk in self.talks["librispeech-background"]]
        paths = [path for path in sorted(music.rglob("*.ogg")) if path.stat().st_size > 400_000]
        self.music = map_parallel(lambda path: read_audio(Source(path, channel=1)).samples(), paths)

    def __call__(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng(seed)
        channel = random_channel(rng) if rng.random() < 0.9 else Channel()
        targets = np.full((STEPS, len(speech.OUTPUTS)), np.nan, np.float32)
        if rng.random() < 0.3:
            other = replace(channel, babble_voices=0, snr_db=channel.snr_db + 10)
            heard = simulate(self._other_sound(rng), other, rng)
            targets[:, 0] = 0
        else:
            heard = self._speech(channel, targets, rng)
        if rng.random() < 0.7:
            heard = np.round(heard * 32768 * 10 ** rng.uniform(-1.3, 0)) / 32768
        return speech.detector_input(log_mel(heard)).astype(np.float16), targets / speech.SCALES

    def _speech(self, channel: Channel, targets: np.ndarray, rng: np.random.Generator):
        corpus = rng.choice([*CORPORA], p=[*CORPORA.values()])
        talk = self.talks[corpus][rng.integers(len(self.talks[corpus]))]
        clean = peak_scaled(excerpt(_retuned(talk.samples, 0.15, rng), LENGTH, rng)[1])
        clean = np.pad(clean, (0, LENGTH - len(clean)))
        gap = np.zeros(LENGTH, bool)
        if rng.random() < 0.35:
            gap[: int(rng.uniform(0.1, 0.7) * LENGTH)] = True
            gap = np.roll(gap, rng.choice([0, -gap.sum(), rng.integers(LENGTH)]))
        clean[gap] = 0
        teacher = silero_probability(clean, STEP_TIMES_S)
        own_snr_db = _own_snr_db(clean, teacher)
        if rng.random() < 0.5:
            clean[gap] = self._other_sound(rng)[gap] * 10 ** rng.uniform(-2, 0)
        unusual = math.isfinite(channel.snr_db) and rng.random() < 0.2
        noise = self._other_sound(rng) if unusual else None
        heard = simulate(clean, channel, rng, voices=self.voices, noise=noise)
        in_gap = gap[(STEP_TIMES_S * RATE_HZ).astype(int)] & (teacher < 0.5)
        # Silero on the clean clip says what is foreground, and on the degraded one what is
        # audible. In babble it takes other voices for speech, which a comparison must not.
        in_babble = channel.babble_voices and math.isfinite(channel.snr_db)
        audible = teacher if in_babble else silero_probability(heard, STEP_TIMES_S)
        targets[:, 0] = np.where(in_gap, 0, (teacher + audible) / 2)
        targets[teacher > 0.5, 1:] = _condition_targets(channel, own_snr_db, unusual, corpus)
        return heard

    def _other_sound(self, rng: np.random.Generator) -> np.ndarray:
        if rng.random() < 0.08:
            return peak_scaled(babble(self.voices, rng.integers(6, 20), LENGTH, rng))
        makers = (None, nonspeech.noise, nonspeech.tones, nonspeech.dtmf, nonspeech.tune)
        if maker := makers[rng.choice(5, p=(0.5, 0.16, 0.2, 0.03, 0.11))]:
            return peak_scaled(maker(LENGTH, rng))
        piece = _retuned(self.music[rng.integers(len(self.music))], 0.6, rng)
        return peak_scaled(np.resize(excerpt(piece, LENGTH, rng)[1], LENGTH))


def _retuned(samples: np.ndarray, octaves: float, rng: np.random.Generator) -> np.ndarray:
    """Half the time, an excerpt played faster or slower by up to `octaves`."""
    if rng.random() < 0.5:
        return samples
    rate = 500 * round(RATE_HZ * 2 ** rng.uniform(-octaves, octaves) / 500)
    return read_audio((excerpt(samples, LENGTH * rate // RATE_HZ + HOP, rng)[1], rate)).samples()


def _own_snr_db(clean: np.ndarray, teacher: np.ndarray) -> float:
    """The noise that the corpus recording already had, from its quietest frames."""
    power = np.exp(log_mel(clean)[:, bands_between(300, 3400)]).sum(axis=1)
    spoken = np.repeat(teacher > 0.5, speech.FRAMES_PER_STEP)
    if not spoken.any():
        return BEST_SNR_DB
    return 10 * math.log10(power[spoken].mean() / np.quantile(power[power > 1e-10], 0.04)) - 2


def _condition_targets(channel: Channel, own_snr_db: float, unusual: bool, corpus: str) -> list:
    ratios = (channel.snr_db, own_snr_db, BEST_SNR_DB)
    snr_db = -10 * math.log10(sum(10 ** (-ratio / 10) for ratio in ratios))
    noise_known = channel.snr_db < min(25, own_snr_db) and not unusual
    late = 0.0
    if channel.rt60_s:
        echo = 10 ** (-channel.direct_db / 10)
        late = echo * 10 ** (-6 * 0.05 / channel.rt60_s) / (1 + echo)
    clarity_db = -10 * math.log10(late / (1 - late) + 10 ** (-BEST_CLARITY_DB / 10))
    room_known = corpus not in UNKNOWN_ROOMS
    return [
        channel.babble_voices > 0 if noise_known else np.nan,
        channel.codec == "gsm",
        channel.codec in ("g723", "opus-narrow"),
        snr_db,
        channel.noise_slope_db if noise_known and not channel.babble_voices else np.nan,
        channel.rt60_s if room_known and channel.rt60_s else np.nan,
        clarity_db if room_known else np.nan,
    ]


class Detector(nn.Module):
    """The network of `voxweigh.features.speech`, with batch normalisation to fold away."""

    def __init__(self) -> None:
        super().__init__()
        self.input = nn.Sequential(
            nn.Linear(speech.FRAMES_PER_STEP * BANDS, WIDTH, bias=False), nn.BatchNorm1d(WIDTH)
        )
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Linear(3 * WIDTH, WIDTH, bias=False), nn.BatchNorm1d(WIDTH))
            for _ in speech.DILATIONS
        )
        self.output = nn.Linear(WIDTH, len(speech.OUTPUTS))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        shape = (*inputs.shape[:2], WIDTH)
        hidden = self.input(inputs.flatten(0, 1)).relu().view(shape)
        for layer, step in zip(self.layers, speech.DILATIONS, strict=True):
            padded = nn.functional.pad(hidden, (0, 0, step, step))
            taps = torch.cat([padded[:, : -2 * step], hidden, padded[:, 2 * step :]], dim=2)
            hidden = hidden + layer(taps.flatten(0, 1)).relu().view(shape)
        return self.output(hidden)

    def arrays(self) -> dict[str, np.ndarray]:
        blocks = {"input": self.input} | {f"layer{i}": layer for i, layer in enumerate(self.layers)}
        fused = {name: nn.utils.fuse_linear_bn_eval(*block) for name, block in blocks.items()}
        arrays = {}
        for name, linear in (fused | {"output": self.output}).items():
            weight = np.ascontiguousarray(linear.weight.detach().numpy().T)
            arrays[f"{name}/weight"] = weight.reshape(3, WIDTH, -1) if "layer" in name else weight
            arrays[f"{name}/bias"] = linear.bias.detach().numpy()
        return arrays


def _losses(outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    known, targets = ~targets.isnan(), targets.nan_to_num()
    binary = binary_cross_entropy_with_logits(outputs[..., :4], targets[..., :4], reduction="none")
    graded = smooth_l1_loss(outputs[..., 4:], targets[..., 4:], reduction="none", beta=0.5)
    return (torch.cat([binary, graded], dim=2) * known).sum((0, 1)) / known.sum((0, 1)).clamp(min=1)


def train(inputs: torch.Tensor, targets: torch.Tensor) -> Detector:
    torch.manual_seed(0)
    detector = Detector()
    batches = len(inputs) // BATCH
    optimiser = torch.optim.AdamW(detector.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, EPOCHS * batches, pct_start=0.1)
    for epoch in range(EPOCHS):
        total = torch.zeros(len(speech.OUTPUTS))
        for batch in torch.randperm(len(inputs))[: batches * BATCH].view(batches, BATCH):
            # Varied lengths teach the edges of short files; a gain per band, other microphones.
            first = int(torch.randint(STEPS - 25, ())) if torch.rand(()) < 0.2 else 0
            gains = 0.08 * torch.randn(BATCH, 1, BANDS).repeat(1, 1, speech.FRAMES_PER_STEP)
            with torch.autocast("cpu", torch.bfloat16):
                outputs = detector(inputs[batch, first:].float() + gains * torch.rand(BATCH, 1, 1))
            losses = _losses(outputs.float(), targets[batch, first:])
            optimiser.zero_grad()
            (losses @ LOSS_WEIGHTS).backward()
            optimiser.step()
            schedule.step()
            total += losses.detach()
        print(f"epoch {epoch + 1}: {(total / batches).numpy().round(3)}", flush=True)
    return detector.eval()


def main() -> None:
    parser = corpora_parser(__doc__)
    parser.add_argument("music", type=Path, help="a folder of .ogg files without singing")
    args = parser.parse_args()
    clips = map_forked(Clips(args.corpora, args.music), CLIPS)
    inputs, targets = (torch.from_numpy(np.stack(part)) for part in zip(*clips, strict=True))
    arrays = train(inputs, targets).arrays()
    write_archive(speech.DETECTOR_FILE, *speech.DETECTOR_FORMAT, {}, arrays)


if __name__ == "__main__":
    main()
