"""Attacks on enrolled speakers: made here as test signals, or brought by the user."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.audio.recording import RATE_HZ
from voxweigh.audio.source import Source
from voxweigh.audit import vocoder
from voxweigh.audit.conversion import train_conversion
from voxweigh.audit.listing import listed_sources
from voxweigh.audit.portions import Portions
from voxweigh.audit.synthesis import parametric, transcribed, unit_selection
from voxweigh.parallel import in_process, map_parallel
from voxweigh.screening.screen_training import is_natural
from voxweigh.storage import PathLike, atomic_write
from voxweigh.tables import Table, name_key, read_table, write_table

ATTACKS = {
    "conversion": "GMM voice conversion from a source speaker",
    "parametric": "statistical parametric synthesis",
    "unit-selection": "unit selection from the target's own recordings",
}
MAX_BROUGHT = 5000
TAG = "Synthetic speech: a test signal made by voxweigh audit"


@dataclass(frozen=True)
class Attempt:
    """Audio that claims to be `target`. `source` is who spoke it, or empty where unknown."""

    attack: str
    target: str
    source: str
    audio: Source


def sources_for(people: Sequence[Portions]) -> list[Portions]:
    """Return for each speaker the next of the same sex, or simply the next if there is none."""
    chosen = []
    for at, target in enumerate(people):
        others = [*people[at + 1 :], *people[:at]]
        same_sex = [each for each in others if each.sex == target.sex]
        chosen.append(same_sex[0] if same_sex else others[0])
    return chosen


def make_attacks(
    targets: Sequence[Portions], sources: Sequence[Portions], names: Sequence[str], *, insider: bool
) -> list[Attempt]:
    """Make each of the attacks in `names` on each target, saying what its source says.

    An `insider` builds them from the very recordings that the system enrolled.
    """
    if not names:
        return []

    def attack(at: int) -> list[Attempt]:
        target, source = targets[at], sources[at]
        heard = target.enrolment if insider else target.overheard
        made = in_process(_generate, heard, source.overheard, source.utterances, names)
        return [
            Attempt(name, target.speaker, source.speaker, Source(samples, rate=RATE_HZ))
            for name, samples in made
        ]

    found = map_parallel(attack, range(len(targets)), progress="attacks")
    return [attempt for attempts in found for attempt in attempts]


def _generate(
    target_audio: Floats, source_audio: Floats, utterances: Sequence[Floats], names: Sequence[str]
) -> list[tuple[str, Floats]]:
    """Return each attack's name and samples, for each of the source's `utterances`."""
    rng = np.random.default_rng(0)
    # Conversion needs no phones, and an empty list spares their recognition.
    phones = () if set(names) == {"conversion"} else None
    target = transcribed(target_audio, phones)
    scripts = [transcribed(utterance, phones) for utterance in utterances]
    speakable = [script for script in scripts if min(len(script.labels), len(target.labels)) > 1]
    made = []
    if "conversion" in names:
        convert = train_conversion(vocoder.analyse(source_audio), target.speech)
        made += [("conversion", vocoder.synthesise(convert(s.speech), rng)) for s in scripts]
    if "parametric" in names:
        made += [("parametric", parametric(target, script, rng)) for script in speakable]
    if "unit-selection" in names:
        made += [("unit-selection", unit_selection(target, script)) for script in speakable]
    return made


def read_attacks(path: PathLike | Table, speakers: Sequence[str]) -> list[Attempt]:
    """Read a table of `path` and the target's `speaker`, and optionally `attack` and `source`.

    Rows whose `label` says that they are natural speech are passed over.
    """
    table = read_table(path, ["path", "speaker"], MAX_BROUGHT)
    spelled = {name_key(speaker): speaker for speaker in speakers}
    kinds = table.names("attack" if table.has("attack") else "generator")
    targets, sources, labels = map(table.column, ("speaker", "source", "label"))
    attempts = []
    for row, audio in enumerate(listed_sources(table)):
        if is_natural(labels[row]):
            continue
        if name_key(targets[row]) not in spelled:
            raise table.error(row, "its target is no speaker of the manifest. Correct it.")
        attempts.append(
            Attempt(
                attack=kinds[row] or "recorded",
                target=spelled[name_key(targets[row])],
                source=spelled.get(name_key(sources[row]), ""),
                audio=audio,
            )
        )
    return attempts


def save_attacks(attempts: Sequence[Attempt], folder: PathLike) -> None:
    """Write FLAC files that their name and comment mark as synthetic, and their manifest."""
    import soundfile

    rows = []
    for number, each in enumerate(attempts, 1):
        name = f"synthetic-{each.attack}-{number:04}.flac"
        with (
            atomic_write(Path(folder, name), private=True) as file,
            soundfile.SoundFile(file, "w", RATE_HZ, 1, format="FLAC") as sound,
        ):
            sound.comment = f"{TAG} ({ATTACKS[each.attack]})"
            sound.write(np.clip(np.asarray(each.audio.audio), -1, 0.9999))
        rows.append([name, each.target, each.source, each.attack, "spoof"])
    write_table(
        Path(folder, "manifest.csv"),
        ["path", "speaker", "source", "attack", "label"],
        rows,
        private=True,
    )
