"""Generated speakers, so that tests need no corpus.

A speaker is flite's diphone voice with a vocal tract, a pitch and a pace of its own. A session is
a room, a microphone and a slight change of the voice. Every take says other words. All of this
follows from the names alone, so that every run hears the same audio.

The encoder tells these speakers apart, but they are far more alike than real people, so a built-in
profile often takes two of them for one. It does not hear the women as clearly female. flite's other
voices are of no use here, because the spoof screen flags them.
"""

import subprocess
import zlib
from io import BytesIO
from itertools import product

import numpy as np
import soundfile
from scipy import fft, signal

from tests.material import write_audio, write_rows
from voxweigh.audio.channels import RESPONSE_HZ, Channel, simulate
from voxweigh.audio.recording import RATE_HZ

PEOPLE = "farmer cousin sailor teacher nurse judge baker driver child thief painter doctor"
QUALITIES = "quiet yellow frozen heavy small curious rusty smooth cheap noisy southern fresh"
ACTIONS = "carried measured washed sold found pushed chose mended loaned shook weighed hid"
THINGS = "basket ladder cushion violin engine jacket mirror shovel orange letter wheel spoon"
PLACES = "station garden bridge church market harbour school kitchen forest garage zoo mill"
RELATIONS = "behind near beside inside above beyond"

# The ranges of the mean F0 in Hz, and of the factor by which the formants are raised.
F0_HZ = {"m": (85, 140), "f": (195, 260)}
FORMANT_FACTOR = {"m": (0.86, 1.08), "f": (1.24, 1.42)}

_WARP_KNOTS_HZ = np.array([0, 350, 750, 1300, 2000, 2800, 3800, 5200, 8000])
_WARP_DEVIATION = 0.12  # of the natural logarithm of each knot's frequency
# A speaker's cepstrum moves by a random matrix times its first coefficients. Each speech sound is
# thus coloured in its own way, which survives the removal of the mean spectrum.
_COLOURING, _COLOURED_BY = 0.1, 6
_FRAME, _ENVELOPE_COEFFICIENTS = 512, 36


def speak(speaker, session=0, take=0, *, seconds=7.0, text=None):
    """Return samples at 16 kHz of a speaker such as `f3` or `m12`, whose letter is the sex.

    The words are drawn to fill `seconds`, unless a `text` is given.
    """
    person, day, moment = _rng(speaker), _rng(speaker, session), _rng(speaker, session, take)
    factor = person.uniform(*FORMANT_FACTOR[speaker[0]])
    f0_hz = person.uniform(*F0_HZ[speaker[0]]) * day.uniform(0.96, 1.04)
    pace = person.uniform(0.95, 1.15) * moment.uniform(0.97, 1.03)
    shifts = person.normal(0, _WARP_DEVIATION, len(_WARP_KNOTS_HZ))
    shifts += day.normal(0, _WARP_DEVIATION / 10, len(_WARP_KNOTS_HZ))

    colouring = person.normal(0, _COLOURING, (_ENVELOPE_COEFFICIENTS, _COLOURED_BY))

    words = text or " ".join(_sentence(moment) for _ in range(int(seconds / 2.5) + 1))
    # Playing it faster raises the pitch and the pace with the formants, so flite undoes that.
    speech = _flite(words, f0_hz / factor, pace * factor)
    speech = signal.resample_poly(speech, 100, round(100 * factor))
    if text is None:
        speech = speech[: round(seconds * RATE_HZ)]
    room = Channel(
        rt60_s=day.uniform(0.18, 0.25),
        direct_db=day.uniform(1, 3),
        snr_db=day.uniform(34, 42),
        noise_slope_db=-5,
        response_db=tuple(day.normal(0, 1.5, len(RESPONSE_HZ))),
    )
    return simulate(_reshape(speech, shifts, colouring), room, moment)


def record(folder, speaker, session=0, take=0, **settings):
    """Write what `speak` returns into a folder, unless it is there already, and return its path."""
    path = folder / f"{speaker}-{session}-{take}.flac"
    if not path.exists():
        write_audio(path, speak(speaker, session, take, **settings))
    return path


def write_readings(folder, numbers, takes_s):
    """Write two sessions of men and women, and return rows as a corpus's manifest has them.

    Each session holds one recording for each length in `takes_s`.
    """
    rows = []
    for number, sex, session in product(numbers, "mf", range(2)):
        speaker = f"{sex}{number}"
        for take, seconds in enumerate(takes_s):
            path = record(folder, speaker, session, take, seconds=seconds)
            names = {"speaker": speaker, "session": f"{speaker}-{session}", "sex": sex}
            rows.append({"path": path, "duration_s": seconds} | names)
    return rows


def write_population(folder, *, each_sex=13, first=0, sessions=2, seconds=7.0):
    """Write recordings of speakers numbered from `first`, and return their manifest's path."""
    rows = []
    for sex in "fm":
        for number in range(first, first + each_sex):
            speaker = f"{sex}{number}"
            for session in range(sessions):
                path = record(folder, speaker, session, seconds=seconds)
                rows.append({"path": path, "speaker": speaker, "session": session, "sex": sex})
    return write_rows(folder / "people.csv", rows)


def _rng(*names):
    return np.random.default_rng(zlib.crc32(repr(names).encode()))


def _sentence(rng):
    parts = PEOPLE, ACTIONS, QUALITIES, THINGS, RELATIONS, PLACES
    words = [rng.choice(part.split()) for part in parts]
    return "My {} {} some {} {}s {} the {}.".format(*words)


def _flite(text, f0_hz, stretch):
    settings = {
        "int_f0_target_mean": f0_hz,
        "int_f0_target_stddev": 0.15 * f0_hz,
        "duration_stretch": stretch,
    }
    command = ["flite", "-voice", "kal16", "-t", text, "-o", "/dev/stdout"]
    for name, value in settings.items():
        command += ["--setf", f"{name}={value}"]
    wav = subprocess.run(command, check=True, capture_output=True).stdout
    return soundfile.read(BytesIO(wav), dtype="float32")[0]


def _reshape(speech, log_shifts, colouring):
    """Colour and warp each frame's spectral envelope, and leave its harmonics in place."""
    hertz, _, spectra = signal.stft(speech, RATE_HZ, nperseg=_FRAME, noverlap=_FRAME * 3 // 4)
    cepstra = fft.dct(np.log(np.abs(spectra) + 1e-6), axis=0)
    cepstra[_ENVELOPE_COEFFICIENTS:] = 0
    envelopes = fft.idct(cepstra, axis=0)
    shapes = cepstra[1 : 1 + _COLOURED_BY]
    cepstra[:_ENVELOPE_COEFFICIENTS] += colouring @ (shapes - shapes.mean(axis=1, keepdims=True))
    origins = hertz * np.exp(np.interp(hertz, _WARP_KNOTS_HZ, log_shifts))
    bins = np.minimum(np.rint(origins / hertz[1]).astype(int), len(hertz) - 1)
    warped = spectra * np.exp(fft.idct(cepstra, axis=0)[bins] - envelopes)
    return signal.istft(warped, nperseg=_FRAME, noverlap=_FRAME * 3 // 4)[1][: len(speech)]
