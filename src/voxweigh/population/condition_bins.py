"""A fixed grid of conditions. Simulation, cache and calibration are all keyed by its bins."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from voxweigh.audio.decoding import Format
from voxweigh.errors import InputError
from voxweigh.features.conditions import Conditions
from voxweigh.trials.exhibit import Exhibit
from voxweigh.trials.scoring import pooled_conditions

if TYPE_CHECKING:
    from voxweigh.audio.channels import Channel

SPEECH_S = (1.25, 2.5, 5, 10, 20, 40, 80)
SNRS_DB = (7, 13, 19, 25)
RT60S_S = (0.3, 0.6, 1.1)
CLARITIES_DB = (5, 11, 17)
TILTS_DB = (-8, 0, 8)
BANDS_HZ = {"telephone": 3700, "medium": 5600, "wide": 8000}
NOISE_SLOPES_DB = {"babble": 0, "rumble": -5.5, "hiss": -1.5}
CODEC_NAMES = ("none", "alaw", "gsm", "g723", "opus", "mp3", "aac")

_QUIET_SNR_DB, _DRY_CLARITY_DB = 27, 20
# A population's own recordings vary this much, so nothing is simulated to match it.
_FAINT_NOISE_SNR_DB, _VOICES_TILTS_DB = 23.5, (-6.5, 8)
_AMPLE_SPEECH_S = 20
_USUAL_SNR_DB, _USUAL_CLARITY_DB = 13, 11  # where noise or a room is stated without them
_LOW_BIT_RATE = 33_000
_TELEPHONE_CODECS = {
    "gsm": "gsm",
    "gsm_ms": "gsm",
    "amr_nb": "g723",
    "g723_1": "g723",
    "g729": "g723",
}
_WIDE_CODECS = {"opus": "opus", "amr_wb": "opus", "mp3": "mp3", "aac": "aac", "wmav2": "aac"}


@dataclass(frozen=True)
class ConditionBin:
    """One side's rounded conditions. With `as_recorded`, only the length is imposed."""

    speech_s: float
    band: str = "wide"
    bass_cut: bool = False
    tilt_db: int = 0
    noise: str = "none"
    snr_db: int = 0
    rt60_s: float = 0.0
    clarity_db: int = 0
    codec: str = "none"
    as_recorded: bool = False

    def __str__(self) -> str:
        length = f"{self.speech_s:g} s"
        if self.as_recorded:
            return f"{length}, as recorded"
        parts = [length, f"{self.band} band without bass" if self.bass_cut else f"{self.band} band"]
        if self.tilt_db:
            parts.append(f"tilted {self.tilt_db:+} dB an octave")
        if self.noise != "none":
            parts.append(f"{self.noise} at {self.snr_db} dB")
        if self.rt60_s:
            parts.append(f"a room of {self.rt60_s:g} s")
        if self.codec != "none":
            parts.append(f"{self.codec} coding")
        return ", ".join(parts)

    def channel(self, own: Conditions) -> "Channel":
        """What must be added to a recording in its `own` conditions to bring it into this bin."""
        from voxweigh.audio.channels import RESPONSE_HZ, Channel

        if self.as_recorded:
            return Channel()
        tilt = self.tilt_db - _channel_tilt(own.tilt_db)
        codec_there = {"gsm": own.gsm > 0.5, "g723": own.celp > 0.7, "none": True}.get(self.codec)
        channel = Channel(
            response_db=tuple(
                tilt * math.log2(min(max(hz, 400), 4000) / 1000) for hz in RESPONSE_HZ
            ),
            low_hz=270 if self.bass_cut else 0,
            high_hz=BANDS_HZ[self.band],
            codec=None if codec_there else self.codec,
        )
        if self.noise != "none" and own.snr_db > self.snr_db + 3:
            channel = replace(
                channel,
                snr_db=-10 * math.log10(10 ** (-self.snr_db / 10) - 10 ** (-own.snr_db / 10)),
                noise_slope_db=NOISE_SLOPES_DB[self.noise],
                babble_voices=6 * (self.noise == "babble"),
            )
        if self.rt60_s and own.clarity_db > self.clarity_db + 4:
            # The share of all energy that must be echo, for this much of it to come after 50 ms.
            echo = min(0.8, 10 ** (0.3 / self.rt60_s) / (1 + 10 ** (self.clarity_db / 10)))
            channel = replace(channel, rt60_s=self.rt60_s, direct_db=10 * math.log10(1 / echo - 1))
        return channel


def measured_bin(conditions: Conditions, file: Format | None = None) -> ConditionBin:
    band = min(BANDS_HZ, key=lambda name: abs(BANDS_HZ[name] - conditions.bandwidth_hz))
    found = ConditionBin(
        speech_s=_binned_length(conditions.speech_s),
        band=band,
        # A high voice has no bass of its own, so a wide band needs more to count as cut.
        bass_cut=conditions.low_hz > (100 if band == "telephone" else 230),
        tilt_db=_channel_tilt(conditions.tilt_db),
        codec=_codec(conditions, band, file),
    )
    if conditions.snr_db < _FAINT_NOISE_SNR_DB:
        steady = "rumble" if conditions.noise_slope_db < -3.5 else "hiss"
        babble = conditions.babble > 0.5
        snr_db = int(_nearest(conditions.snr_db, SNRS_DB[:-1]))
        found = replace(found, noise="babble" if babble else steady, snr_db=snr_db)
    if conditions.clarity_db < _DRY_CLARITY_DB:
        rt60_s = _nearest(max(conditions.rt60_s, 0.1), RT60S_S, ratio=True)
        found = replace(
            found,
            rt60_s=rt60_s,
            clarity_db=int(_nearest(conditions.clarity_db, CLARITIES_DB)),
        )
    return found


def bin_of_side(exhibits: Sequence[Exhibit]) -> ConditionBin:
    """Return the bin of a typical one of a side's recordings."""
    conditions = pooled_conditions([exhibit.voice.sample.conditions for exhibit in exhibits])
    conditions = replace(conditions, speech_s=conditions.speech_s / len(exhibits))
    longest = max(exhibits, key=lambda exhibit: exhibit.speech_s)
    return measured_bin(conditions, longest.recording.format)


def restated_bin(measured: ConditionBin, stated: str | None, *, as_recorded: bool) -> ConditionBin:
    """Return the bin to simulate for one side, once the examiner's settings are applied."""
    if as_recorded:
        measured = ConditionBin(measured.speech_s, as_recorded=True)
    return stated_bin(measured, stated) if stated else measured


def stated_bin(found: ConditionBin, text: str) -> ConditionBin:
    """`bin` with the settings of a text such as ``"band=telephone, noise=babble, snr=12"``."""
    choices: dict[str, tuple[str, Sequence[Any]]] = {
        "speech": ("speech_s", SPEECH_S),
        "band": ("band", [*BANDS_HZ]),
        "bass": ("bass_cut", ("full", "cut")),
        "tilt": ("tilt_db", TILTS_DB),
        "noise": ("noise", ["none", *NOISE_SLOPES_DB]),
        "snr": ("snr_db", SNRS_DB),
        "rt60": ("rt60_s", (0.0, *RT60S_S)),
        "clarity": ("clarity_db", CLARITIES_DB),
        "codec": ("codec", CODEC_NAMES),
    }
    stated: dict[str, Any] = {}
    for part in text.lower().split(","):
        name, _, value = (word.strip() for word in part.partition("="))
        if name not in choices:
            raise InputError(
                f"Cannot read the condition {part!r}. State any of {', '.join(choices)}."
            )
        field, grid = choices[name]
        if isinstance(grid[0], str) and value in grid:
            stated[field] = value == "cut" if name == "bass" else value
        elif not isinstance(grid[0], str) and re.fullmatch(r"[+-]?\d+\.?\d*", value):
            stated[field] = _nearest(float(value), grid)
            if name == "snr" and float(value) >= _QUIET_SNR_DB:
                stated["noise"] = "none"
        else:
            raise InputError(f"The condition {name} must be like {', '.join(map(str, grid))}.")
    if stated.get("band") == "telephone":
        stated.setdefault("bass_cut", True)
    if "snr_db" in stated and found.noise == "none":
        stated.setdefault("noise", "rumble")
    found = replace(
        found,
        as_recorded=found.as_recorded and set(stated) == {"speech_s"},
        **stated,
    )
    if found.noise == "none":
        found = replace(found, snr_db=0)
    elif not found.snr_db:
        found = replace(found, snr_db=_USUAL_SNR_DB)
    if not found.rt60_s:
        found = replace(found, clarity_db=0)
    elif not found.clarity_db:
        found = replace(found, clarity_db=_USUAL_CLARITY_DB)
    return found


def mismatches(case: Conditions, reference: Conditions, stated: str) -> dict[str, bool]:
    """The ways in which a case lies far from the conditions that were validated.

    Each is True where the examiner's `stated` conditions account for it.
    """
    lengths = min(case.speech_s, SPEECH_S[-1]), reference.speech_s
    checks = {
        f"a bandwidth of {case.bandwidth_hz:.0f} Hz against {reference.bandwidth_hz:.0f} Hz": (
            abs(case.bandwidth_hz - reference.bandwidth_hz) > 3000
        ),
        f"speech {case.snr_db:.0f} dB over the noise against {reference.snr_db:.0f} dB": (
            abs(min(case.snr_db, 30) - min(reference.snr_db, 30)) > 13
        ),
        f"a clarity of {case.clarity_db:.0f} dB against {reference.clarity_db:.0f} dB": (
            abs(min(case.clarity_db, 22) - min(reference.clarity_db, 22)) > 12
        ),
        # Past 10 s, more speech changes the scores little.
        f"{case.speech_s:.1f} s of speech against {reference.speech_s:.1f} s": (
            min(10, max(lengths)) > 3.2 * min(lengths)
        ),
    }
    names = set(re.findall(r"(\w+)\s*=", stated.lower()))
    settings = ({"band"}, {"noise", "snr"}, {"rt60", "clarity"}, {"speech"})
    found = zip(checks.items(), settings, strict=True)
    return {cause: bool(names & own) for (cause, far), own in found if far}


def _binned_length(speech_s: float) -> float:
    """Round to the grid, but downward where more speech costs much time and changes little."""
    if speech_s < _AMPLE_SPEECH_S:
        return _nearest(speech_s, SPEECH_S, ratio=True)
    return max(length for length in SPEECH_S if length <= speech_s)


def _channel_tilt(tilt_db: float) -> int:
    """Return the tilt of the grid, which is 0 wherever a voice alone could account for it."""
    if _VOICES_TILTS_DB[0] < tilt_db < _VOICES_TILTS_DB[1]:
        return 0
    return int(_nearest(tilt_db, TILTS_DB))


def _codec(conditions: Conditions, band: str, file: Format | None) -> str:
    if band == "telephone":
        heard = "gsm" if conditions.gsm > 0.5 else "g723" if conditions.celp > 0.8 else "alaw"
        return _TELEPHONE_CODECS.get(file.codec, heard) if file else heard
    if file and file.bit_rate and file.bit_rate < _LOW_BIT_RATE:
        return _WIDE_CODECS.get(file.codec, "none")
    return "none"


def _nearest(value: float, grid: Sequence[float], *, ratio: bool = False) -> float:
    return min(grid, key=lambda point: abs(math.log(value / point) if ratio else value - point))
