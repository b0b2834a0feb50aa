"""The speech detector against Silero, and on sounds that are not speech.

python -m benchmarks.speech_detection
"""

from pathlib import Path

import numpy as np

from benchmarks.common import header, row, trials_folder
from training import nonspeech
from training.silero import silero_probability
from voxweigh.audio.channels import Channel, simulate
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.features.item import Item
from voxweigh.parallel import map_parallel

SIDES = {
    "clean": "clean/known",
    "telephone": "phone-3s/known",
    "GSM with babble": "case/questioned",
    "room with rumble": "case/known",
}
HOLD_MUSIC = Path("/usr/share/asterisk/moh")  # Debian's asterisk-moh-opsound-wav
TELEPHONE = Channel(low_hz=300, high_hz=3600, codec="gsm")


def agreement(path: Path) -> np.ndarray:
    """Return for each frame of a file whether Silero makes the same decision."""
    recording = read_audio(path)
    ours = Item(recording).speech
    times_s = 0.0125 + np.arange(len(ours)) / 100
    return ours == (silero_probability(recording.samples(), times_s) > 0.5)


def passed(sounds: list[np.ndarray]) -> list[str]:
    """Return the share of the sounds that passed as speech: as they are, and by telephone."""
    rng = np.random.default_rng(0)
    shares = []
    for channel in (Channel(), TELEPHONE):
        items = [Item(read_audio((simulate(sound, channel, rng), RATE_HZ))) for sound in sounds]
        shares.append(f"{np.concatenate([item.speech for item in items]).mean():.2%}")
    return shares


def main() -> None:
    header("Copy", "Frames that agree with Silero")
    for name, folder in SIDES.items():
        agreed = map_parallel(agreement, sorted((trials_folder("an4", "all") / folder).iterdir()))
        row(name, f"{np.concatenate(agreed).mean():.1%}")
    header("Sound", "Passed as speech", "Through a telephone")
    rng = np.random.default_rng(2**40)  # far from the seeds of the training clips
    for maker in (nonspeech.noise, nonspeech.tones, nonspeech.dtmf):
        row(maker.__name__, *passed([maker(10 * RATE_HZ, rng) for _ in range(40)]))
    music = [read_audio(path).samples() for path in sorted(HOLD_MUSIC.glob("*.wav"))]
    row("hold music", *passed(music))


if __name__ == "__main__":
    main()
