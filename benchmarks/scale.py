"""Time and memory against the size of a population or gallery: python -m benchmarks.scale [PART...]

The voices are synthetic: mixtures of real speakers' features, with noise. They take the place of
feature extraction, and the real commands do everything else. Further `--systems`, such as
`gmm,phonetic`, get the features of real recordings drawn at random. `--limits` adds the largest
sizes, which take about 6 minutes with `neural`.
"""

import argparse
import resource
import subprocess
import sys
import time
import zlib
from copy import deepcopy
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import soundfile

import voxweigh
from benchmarks.common import LIBRISPEECH, VOXWEIGH, header, row, run_parts, timed, two_sessions
from voxweigh.arrays import unit_length
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.casework import method
from voxweigh.cli import main
from voxweigh.features.fingerprint import Fingerprint
from voxweigh.population import simulation
from voxweigh.population.manifest import MAX_RECORDINGS, MAX_SPEAKERS
from voxweigh.search import enroll
from voxweigh.storage import nested, sha256
from voxweigh.tables import write_table
from voxweigh.trials.batches import examine_each

SESSION_FRAMES, SEEDS, ADDED = 4500, 16, 100
SYNTHETIC = (
    "import sys, benchmarks.scale as s; sys.exit(s.Synthetic(*sys.argv[1:3]).command(sys.argv[3:]))"
)
CAP_BYTES, CAP_S = 2 * 10**9, 10


class Synthetic:
    """A voice for each speaker's name. The real features behind them are kept in `folder`."""

    def __init__(self, folder: Path | str, systems: str) -> None:
        self.profile, self.voice = voxweigh.load_profile(systems=systems), cache(self._voice)
        sources = [voxweigh.Source(path, times="0-8") for path in firsts("train")[:SEEDS]]
        found = examine_each(self.profile.active, sources, exact=False, resume=Path(folder, "real"))
        self.real, self.name = [each for each in found if each.usable], self.profile.primary.name
        self.vectors = np.array([e.voice.sample.features[self.name]["vector"] for e in self.real])

    def _voice(self, speaker: str) -> np.ndarray:
        rng, mean = generator(speaker), self.vectors.mean(axis=0)
        mixed = rng.normal(0, 0.6 / len(self.real) ** 0.5, len(self.real)) @ (self.vectors - mean)
        return (mean + mixed + 0.6 * unit_length(rng.standard_normal(len(mean)))).astype("f4")

    def exhibit(self, speaker: str, source: voxweigh.Source, digest: str, *part: object):
        rng, voice = generator(digest, *part), self.voice(speaker)
        real = self.real[rng.integers(len(self.real))]
        noise = unit_length(rng.standard_normal(len(voice), "f4")) * rng.uniform(0.5, 1.6)
        features = deepcopy(real.voice.sample.features)
        features[self.name]["vector"] = unit_length(voice + noise)
        usable = replace(real.voice, sample=replace(real.voice.sample, features=features))
        recording = replace(real.recording, source=source, sha256=digest)
        return replace(real, recording=recording, usable=usable)

    def fill(self, path: Path, size: int) -> None:
        gallery = voxweigh.Gallery(path, profile=self.profile)
        with gallery, gallery.transaction(write=True):
            for name in map("voice {}".format, range(len(gallery), size)):
                made = self.exhibit(name, voxweigh.Source(path.with_name(name)), name)
                model = self.profile.primary.enrol([made.voice.sample])
                gallery.add_recording(name, made, model["vector"])

    def command(self, arguments: list[str]) -> int:
        simulation.cached = lambda folder, key, make: make()
        simulation.Joined = lambda session, *_: SimpleNamespace(audio=session, by_words=False)
        simulation._survey, simulation.Simulator._copies = self._survey, self._copies
        enroll.examine_each, method.examine = self._examined, self._case_recording
        return main([*arguments, "--systems", ",".join(self.profile.chosen)])

    def _survey(self, session, *_: object):
        conditions = replace(self.real[0].conditions, speech_s=SESSION_FRAMES / 100)
        arrays = nested("fingerprint", vars(fingerprint(session.sources[0].name)))
        return {"problem": "", "conditions": asdict(conditions)}, arrays | {"speech": None}

    def _copies(self, simulated, target, *_: object):
        session, parts, arrays = simulated.session, {}, {}
        for part in map(str, range(target.most_parts)):
            made = self.exhibit(
                session.speaker, session.sources[0], *simulated.hashes, target, part
            )
            parts[part] = asdict(replace(made.conditions, speech_s=target.condition_bin.speech_s))
            for name, features in made.voice.sample.features.items():
                arrays |= nested(f"{part}/{name}", features)
        return {"parts": parts}, arrays

    def _case_recording(self, source, *_: object, **__: object):
        return next(self._examined(None, [source]))

    def _examined(self, systems, sources, **_: object):
        for source in sources:
            made = self.exhibit(Path(source.name).parent.name, source, sha256(source.name))
            yield replace(made, usable=replace(made.voice, fingerprint=fingerprint(source.name)))


def generator(*key: object) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(repr(key).encode()))


def fingerprint(name: str) -> Fingerprint:
    """As large as that of a session."""
    rng, landmarks = generator(Path(name).parts[-2:]), np.arange(0, SESSION_FRAMES, 25)
    patches = unit_length(rng.standard_normal((len(landmarks), 64), "f4"))
    return Fingerprint(landmarks, patches, rng.integers(-99, 99, (SESSION_FRAMES, 40), np.int8))


def firsts(split: str, session: int = 0) -> list[Path]:
    """A recording of each real speaker, from their first or their second session."""
    rows = two_sessions(split)
    paths = {each["speaker"]: each["path"] for each in (rows if session else rows[::-1])}
    return [LIBRISPEECH / path for path in paths.values()]


def manifest(folder: Path, speakers: int, sessions: int, *, files: bool = True) -> Path:
    """Each file holds only its own name."""
    rows = [
        [f"{speaker:06}/{session}", f"{speaker:06}", session, "m" if speaker % 2 else "f"]
        for speaker in range(speakers)
        for session in range(sessions)
    ]
    if files:
        for name, *_ in rows:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(name)
    write_table(folder / "people.csv", ["path", "speaker", "session", "sex"], rows)
    return folder / "people.csv"


def cost(folder: str, systems: str, *arguments: object) -> str:
    return shown(timed(sys.executable, "-c", SYNTHETIC, folder, systems, *arguments))


def shown(found: tuple[float, float]) -> str:
    return "{:.1f} s, {:.2f} GB".format(*found)


def populations(args: argparse.Namespace) -> None:
    header("Synthetic speakers", "Sessions", "`compare`, PDF", "`validate`, PDF", "`train`")
    sizes = [(speakers, 3) for speakers in args.speakers]
    if args.limits:
        sizes.append((MAX_SPEAKERS, MAX_RECORDINGS // MAX_SPEAKERS))
    case = firsts("train")[0], firsts("train", 1)[-1]
    with TemporaryDirectory() as folder:
        Synthetic(folder, args.systems)
        for speakers, sessions in sizes:
            people, report = manifest(Path(folder), speakers, sessions), Path(folder, "report.pdf")
            commands = (
                ["compare", *case, "--population", people, "--report", report],
                ["validate", people, "--by", "sex", "--report", report],
                ["train", people, "-o", Path(folder, "trained.profile")],
            )
            costs = (cost(folder, args.systems, *command, "--overwrite") for command in commands)
            row(f"{speakers:,}", f"{speakers * sessions:,}", *costs)


def galleries(args: argparse.Namespace) -> None:
    jobs = (
        f"`enroll` {ADDED} more",
        "`identify` 10 files",
        "`gallery`",
        "`diarize --gallery`, 1 min",
    )
    header("Synthetic voices", *jobs)
    with TemporaryDirectory() as folder:
        voices, path, talk = (
            Synthetic(folder, args.systems),
            Path(folder, "g"),
            Path(folder, "t.wav"),
        )
        turns = [read_audio(each).samples(15) for each in firsts("test")[:4]]
        soundfile.write(talk, np.concatenate(turns).clip(-1, 0.999), RATE_HZ)
        people = manifest(Path(folder), ADDED, 1)
        sizes = [100, 1000, 10_000]
        if args.limits:
            sizes.append(100_000)
        for size in sizes:
            voices.fill(path, size)
            row(
                f"{size:,}",
                cost(folder, args.systems, "enroll", path, "--manifest", people),
                shown(timed(VOXWEIGH, "identify", path, *firsts("test")[:10])),
                shown(timed(VOXWEIGH, "gallery", path)),
                shown(timed(VOXWEIGH, "diarize", talk, "--gallery", path)),
            )
            with voxweigh.Gallery(path) as gallery:
                gallery.remove(*(f"{speaker:06}" for speaker in range(ADDED)))


def refusals(args: argparse.Namespace) -> None:
    header("Past a limit", f"`validate` refuses, capped at {CAP_BYTES / 1e9:g} GB and {CAP_S} s")

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))

    for speakers, sessions in ((MAX_SPEAKERS + 1, 1), (MAX_SPEAKERS, 40)):
        with TemporaryDirectory() as folder:
            command = [
                VOXWEIGH,
                "validate",
                manifest(Path(folder), speakers, sessions, files=False),
            ]
            start = time.perf_counter()
            done = subprocess.run(command, capture_output=True, timeout=CAP_S, preexec_fn=cap)
        assert done.returncode == 2 and b"the limit" in done.stderr, done.stderr
        size = f"{speakers:,} speakers, {speakers * sessions:,} recordings"
        row(size, f"{time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", default="neural", help="`gmm` is the profile `classic`")
    parser.add_argument("--speakers", type=int, nargs="+", default=[70, 700], help="of populations")
    parser.add_argument("--limits", action="store_true")
    run_parts(parser, populations, galleries, refusals)
