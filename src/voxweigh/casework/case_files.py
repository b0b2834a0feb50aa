"""Case files, which let anyone repeat a comparison, and exports for an opposing expert."""

import hashlib
import json
import math
import os
import wave
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from voxweigh.audio.recording import RATE_HZ
from voxweigh.audio.source import FILE_SETTINGS, SETTINGS, Source, format_times
from voxweigh.casework.compare import Case, Comparison, RefusedError, compare
from voxweigh.errors import InputError
from voxweigh.population.basis import Population, basis_files
from voxweigh.population.manifest import read_population
from voxweigh.profiles.files import BUILT_IN
from voxweigh.storage import (
    Output,
    PathLike,
    atomic_write,
    check_new_folder,
    claim_output,
    folder_sha256,
    relative_path,
    sha256,
)
from voxweigh.systems.phonetic import PhoneticSystem, listed_folders
from voxweigh.tables import write_table
from voxweigh.trials.exhibit import Exhibit
from voxweigh.trials.software import versions

CASE_FORMAT, CASE_VERSION = "voxweigh case", 1
TOLERANCE = 0.01  # in log10 LR

_RECOGNISERS = "recognisers"


@dataclass(frozen=True)
class Reproduction:
    """`differences` break the reproduction; `changes`, such as newer software, only might."""

    recorded_log10_lr: float | None
    comparison: Comparison
    differences: list[str]
    changes: list[str]
    tolerance: float

    @property
    def reproduced(self) -> bool:
        return not self.differences

    def to_dict(self) -> dict[str, Any]:
        parts = {name: value for name, value in vars(self).items() if name != "comparison"}
        return {"reproduced": self.reproduced, "log10_lr": self.comparison.log10_lr, **parts}


def input_files(comparison: Comparison) -> Iterator[PathLike]:
    for exhibit in (comparison.questioned, *comparison.known):
        yield from exhibit.recording.source.files
    yield from basis_files(comparison.profile, comparison.population)
    if comparison.screen:
        yield comparison.screen


def claim_for_case(comparison: Comparison, path: PathLike, *, overwrite: bool) -> Output:
    """Reserve a file for a result of these recordings under this case's number."""
    exhibits = comparison.questioned, *comparison.known
    return claim_output(
        path,
        [exhibit.recording.source.audio for exhibit in exhibits],
        protected=input_files(comparison),
        about=[comparison.case.identifier],
        overwrite=overwrite,
    )


def save_case(comparison: Comparison, path: PathLike, *, overwrite: bool = False) -> None:
    """Write the inputs, hashes, settings and result. Paths in it are relative to the file."""
    path = claim_for_case(comparison, path, overwrite=overwrite)
    record = _record(comparison, Path(path).parent)
    text = json.dumps(record, indent=1, allow_nan=False, default=np.generic.item)
    with atomic_write(path) as file:
        file.write(text.encode())


def reproduce(path: PathLike, *, tolerance: float = TOLERANCE) -> Reproduction:
    """Run a case file again, and name whatever differs."""
    from voxweigh.casework.case_records import read_record

    if not 0 <= tolerance < math.inf:
        raise InputError("The tolerance must be 0 or more.")
    folder, record = Path(path).parent, read_record(path, CASE_FORMAT, CASE_VERSION)
    sources = [_source(entry, folder) for entry in (record["questioned"], *record["known"])]
    settings, recorded = _settings(record, folder), record["result"]["log10_lr"]
    try:
        comparison = compare(*sources, **settings)
    except RefusedError as error:
        comparison = error.comparison
    again = _record(comparison, folder)
    # Facts are paired by place: one file can be there twice, with different selections.
    differences = [
        f"{name} was {was} and is now {value}."
        for (name, was), (_, value) in zip(_facts(record), _facts(again), strict=True)
        if was != value
    ]
    figures = _figures(record["result"]), _figures(again["result"])
    differences += [
        f"{name} was {was:.3f} and is now {value:.3f}."
        for (name, was), (_, value) in zip(*figures, strict=False)
        if abs(was - value) > tolerance
    ]
    now = comparison.log10_lr
    if (recorded is None) != (now is None) or abs((recorded or 0) - (now or 0)) > tolerance:
        said = ["a refusal" if value is None else f"{value:+.3f}" for value in (recorded, now)]
        differences.append(f"The log10 LR was {said[0]} and is now {said[1]}.")
    changes = [
        f"{name} was {record['versions'].get(name)} and is now {value}."
        for name, value in again["versions"].items()
        if record["versions"].get(name) != value
    ]
    return Reproduction(recorded, comparison, differences, changes, tolerance)


def export_case(comparison: Comparison, folder: PathLike) -> list[Path]:
    """Write the exact audio analysed, where its speech lies, and the validation scores."""
    exhibits = {"questioned": comparison.questioned}
    exhibits |= {f"known-{number}": each for number, each in enumerate(comparison.known, 1)}
    names = [*(f"{name}.wav" for name in exhibits), "speech.csv", "validation.csv"]
    paths = [Path(folder, name) for name in names[: None if comparison.validation else -1]]
    check_new_folder(folder)  # another case's audio must not be disclosed with this one
    for path, exhibit in zip(paths, exhibits.values(), strict=False):
        _write_audio(path, exhibit)
    spans = [
        (f"{name}.wav", *span) for name, each in exhibits.items() for span in each.speech_spans
    ]
    write_table(Path(folder, "speech.csv"), ["file", "start_s", "end_s"], spans, private=True)
    if comparison.validation:
        profile = comparison.profile
        scores = profile.fusion.scores[comparison.validation.conditions]
        header = ["log10_lr", "same_speaker"]
        rows = [[f"{value:.6f}", int(same)] for value, same in scores.tolist()]
        if record := profile.record:
            header += [
                f"{side}_{part}"
                for side in ("questioned", "known")
                for part in ("speaker", "session")
            ]
            for row, (first, second) in zip(rows, record.trials.tolist(), strict=True):
                row += [*record.sessions[first], *record.sessions[second]]
        write_table(paths[-1], header, compress(rows, np.isfinite(scores[:, 0])), private=True)
    return paths


def _write_audio(path: Path, exhibit: Exhibit) -> None:
    """32-bit samples, scaled down only where resampling or a float file overshoots full scale."""
    recording = exhibit.recording
    peak = max(1.0, *(float(np.abs(block).max(initial=0)) for block in recording.blocks()))
    with atomic_write(path, private=True) as file, wave.open(file, "wb") as out:
        out.setparams((1, 4, RATE_HZ, 0, "NONE", ""))
        for block in recording.blocks():
            out.writeframesraw(
                np.rint(block.astype(float) * (2**31 - 1) / peak).astype("<i4").tobytes()
            )


def _record(comparison: Comparison, folder: Path) -> dict[str, Any]:
    def relative(path: PathLike | None) -> str | None:
        return None if path is None else relative_path(path, folder)

    def entry(exhibit: Exhibit) -> dict[str, Any]:
        recording, source = exhibit.recording, exhibit.recording.source
        if isinstance(source.audio, np.ndarray):
            raise InputError(
                "A case file can name only recordings that are files. Save the array first."
            )
        settings = {name: getattr(source, name) for name in SETTINGS}
        settings |= {name: relative(getattr(source, name)) for name in FILE_SETTINGS}
        if source.times is not None and not isinstance(source.times, str):
            settings["times"] = format_times(source.times)
        spans = np.round(recording.spans, 2).tolist()
        return {
            "path": relative(source.audio),
            "sha256": recording.sha256,
            "spans_s": spans,
            "labels_sha256": source.labels and sha256(source.labels),
            "phones_sha256": source.phones and sha256(source.phones),
            "settings": settings,
        }

    profile, population = comparison.profile, comparison.population
    scale = [[top if math.isfinite(top) else None, word] for top, word in comparison.case.scale]
    return {
        "format": CASE_FORMAT,
        "version": CASE_VERSION,
        "case": asdict(comparison.case) | {"scale": scale},
        "questioned": entry(comparison.questioned),
        "known": [entry(exhibit) for exhibit in comparison.known],
        "profile": {"name": profile.name, "path": relative(profile.path), "sha256": profile.sha256},
        "systems": list(comparison.asked),
        "weights_sha256": profile.encoder and profile.encoder.sha256,
        "screen": relative(comparison.screen),
        "screen_sha256": comparison.screen and sha256(comparison.screen),
        "recognisers_sha256": [*map(folder_sha256, _recognisers(comparison))],
        "population": population
        and vars(population)
        | {
            "manifest": relative(_manifest_path(population)),
            "case_noise": relative(population.case_noise),
            "where": population.filters,
            "settings": _moved(population.settings, relative),
        },
        "population_sha256": profile.record and profile.record.digest,
        "population_labels_sha256": population and _labels_sha256(population),
        "versions": versions(),
        "result": comparison.to_dict(),
    }


def _recognisers(comparison: Comparison) -> list[str]:
    """The folders of acoustic models that the case names, or that its profile was trained with."""
    if comparison.population and (
        named := listed_folders(comparison.population.settings.get(_RECOGNISERS, ""))
    ):
        return named
    system = comparison.profile.active.get("phonetic")
    return (
        listed_folders(system.setting(_RECOGNISERS)) if isinstance(system, PhoneticSystem) else []
    )


def _moved(settings: Mapping[str, str], move: Callable[[str], object]) -> dict[str, str]:
    moved = "|".join(str(move(each)) for each in listed_folders(settings.get(_RECOGNISERS, "")))
    return {**settings, _RECOGNISERS: moved} if moved else dict(settings)


def _manifest_path(population: Population) -> PathLike:
    if not isinstance(population.manifest, str | os.PathLike):
        raise InputError(
            "A case file names its population's manifest, and this one is a frame. Save it as CSV, "
            "and compare again with that file."
        )
    return population.manifest


def _labels_sha256(population: Population) -> str | None:
    sessions = read_population(population.manifest, population.filters)
    files = [f for each in sessions for s in each.sources for f in (s.labels, s.phones) if f]
    hashes = [sha256(file) if Path(file).is_file() else "" for file in dict.fromkeys(files)]
    return hashlib.sha256(",".join(hashes).encode()).hexdigest() if files else None


def _source(entry: Mapping[str, Any], folder: Path) -> Source:
    settings = entry["settings"]
    return Source(
        folder / entry["path"],
        **settings | {name: folder / settings[name] for name in FILE_SETTINGS if settings[name]},
    )


def _settings(record: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    population, profile = record["population"], record["profile"]
    if population:
        paths = {
            key: population[key] and folder / population[key] for key in ("manifest", "case_noise")
        }
        settings = _moved(population["settings"], folder.joinpath)
        population = Population(**population | paths | {"settings": settings})
    if not profile["path"] and profile["name"] not in BUILT_IN:
        raise InputError(
            f"The profile {profile['name']} was never saved, so the case cannot be run again."
        )
    scale = [(top or math.inf, word) for top, word in record["case"]["scale"]]
    return {
        "population": population,
        "profile": folder / profile["path"] if profile["path"] else profile["name"],
        "systems": record["systems"],
        "screen": folder / record["screen"] if record["screen"] else None,
        "case": Case(**record["case"] | {"scale": scale}),
    }


def _facts(record: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
    for entry in (record["questioned"], *record["known"]):
        yield f"The SHA-256 of {entry['path']}", entry["sha256"]
        yield f"The SHA-256 of the label file of {entry['path']}", entry["labels_sha256"]
        yield f"The SHA-256 of the phone labels of {entry['path']}", entry["phones_sha256"]
        yield (
            f"The selection from {entry['path']} {entry['settings']['times'] or ''}".strip(),
            entry["spans_s"],
        )
    yield "The profile's SHA-256", record["profile"]["sha256"]
    yield "The neural weights' SHA-256", record["weights_sha256"]
    yield "The spoof screen's SHA-256", record["screen_sha256"]
    yield "The population's SHA-256", record["population_sha256"]
    yield "The SHA-256 of the population's label files", record["population_labels_sha256"]
    yield "The SHA-256 of the further recognisers", record["recognisers_sha256"]


def _figures(result: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    """An LR that is held at its bound can stay the same while what stands behind it changes."""
    if result["validation"] and result["bounds"]:
        yield "The lower bound", float(result["bounds"][0])
        yield "The upper bound", float(result["bounds"][1])
        yield "The validation's Cllr", float(result["validation"]["cllr"])
