"""Writing case files, which let anyone repeat a comparison or a whole case.

docs/reference/formats.md describes the file.
"""

import hashlib
import json
import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from voxweigh.audio.source import FILE_SETTINGS, SETTINGS, Source, format_times
from voxweigh.casework.compare import Comparison
from voxweigh.casework.method import Method
from voxweigh.casework.whole_case import CaseResult
from voxweigh.encoders.protocol import describe
from voxweigh.errors import InputError
from voxweigh.population.basis import Population
from voxweigh.population.cohort import Cohort
from voxweigh.population.manifest import read_population
from voxweigh.profiles.profile import Profile
from voxweigh.storage import (
    Output,
    PathLike,
    atomic_write,
    claim_output,
    folder_sha256,
    relative_path,
    sha256,
)
from voxweigh.systems.phonetic import PhoneticSystem, listed_folders
from voxweigh.trials.exhibit import Exhibit
from voxweigh.trials.software import versions

CASE_FORMAT, CASE_VERSION = "voxweigh case", 2
ROW_WORDS = ("role", "speaker", "pool", "alternative_to", "name")

_RECOGNISERS = "recognisers"


def claim_for_case(result: Comparison | CaseResult, path: PathLike, *, overwrite: bool) -> Output:
    """Reserve a file for a result of these recordings under this case's number."""
    whole = CaseResult.of(result)
    return claim_output(
        path,
        [row.source.audio for row in whole.rows],
        protected=whole.files(),
        about=[whole.case.identifier],
        overwrite=overwrite,
    )


def save_case(result: Comparison | CaseResult, path: PathLike, *, overwrite: bool = False) -> None:
    """Write the inputs, hashes, settings and result. Paths in it are relative to the file."""
    path = claim_for_case(result, path, overwrite=overwrite)
    record = case_record(result, Path(path).parent)
    text = json.dumps(record, indent=1, allow_nan=False, default=np.generic.item)
    with atomic_write(path) as file:
        file.write(text.encode())


def case_record(result: Comparison | CaseResult, folder: Path) -> dict[str, Any]:
    """Return the content of a case file that is to lie in `folder`."""
    whole = CaseResult.of(result)
    entries = [
        _recording_entry(row.source, exhibit, folder)
        for row, exhibit in zip(whole.rows, whole.exhibits, strict=True)
    ]
    recordings: dict[str, Any]
    if isinstance(result, Comparison):
        recordings = {"questioned": entries[0], "known": entries[1:]}
    else:
        words = [{name: getattr(row, name) for name in ROW_WORDS} for row in whole.rows]
        recordings = {"recordings": [own | e for own, e in zip(words, entries, strict=True)]}
    scale = [[top if math.isfinite(top) else None, word] for top, word in whole.case.scale]
    return {
        "format": CASE_FORMAT,
        "version": CASE_VERSION,
        "case": asdict(whole.case) | {"scale": scale},
        **recordings,
        **_method_entries(whole.method, folder),
        "population_sha256": population_digest(whole),
        "cohort_sha256": cohort_digest(whole),
        "versions": versions(),
        "result": result.to_dict(),
    }


def population_digest(result: CaseResult) -> str | None:
    """Return one hash of the population's speakers and audio, as the comparisons used them."""
    return _joint_digest(each.record.digest for each in _profiles(result) if each.record)


def cohort_digest(result: CaseResult) -> str | None:
    """Return one hash of the cohort's audio, as the comparisons used it."""
    return _joint_digest(each.cohort.digest for each in _profiles(result) if each.cohort)


def _profiles(result: CaseResult) -> list[Profile]:
    return [each.comparison.profile for each in result.comparisons if each.comparison]


def _joint_digest(digests: Iterable[str]) -> str | None:
    distinct = sorted(set(digests))
    if len(distinct) > 1:  # a recording can be unusable in some conditions only
        return hashlib.sha256(",".join(distinct).encode()).hexdigest()
    return distinct[0] if distinct else None


def moved_settings(settings: Mapping[str, str], move: Callable[[str], object]) -> dict[str, str]:
    """Return a population's system settings, with `move` applied to the folders among them."""
    moved = "|".join(str(move(each)) for each in listed_folders(settings.get(_RECOGNISERS, "")))
    return {**settings, _RECOGNISERS: moved} if moved else dict(settings)


def _source_entry(source: Source, folder: Path) -> dict[str, Any]:
    if isinstance(source.audio, np.ndarray):
        raise InputError(
            "A case file can name only recordings that are files. Save the array first."
        )
    settings = {name: getattr(source, name) for name in SETTINGS}
    settings |= {name: _relative(getattr(source, name), folder) for name in FILE_SETTINGS}
    if source.times is not None and not isinstance(source.times, str):
        settings["times"] = format_times(source.times)
    return {"path": relative_path(source.audio, folder), "settings": settings}


def _recording_entry(source: Source, exhibit: Exhibit | str, folder: Path) -> dict[str, Any]:
    entry = _source_entry(source, folder)
    if isinstance(exhibit, Exhibit):
        entry["sha256"] = exhibit.recording.sha256
        entry["spans_s"] = np.round(exhibit.recording.spans, 2).tolist()
    else:
        entry |= {"sha256": _digest(source.name), "spans_s": []}
    return entry | {
        "labels_sha256": _digest(source.labels),
        "phones_sha256": _digest(source.phones),
    }


def _method_entries(method: Method, folder: Path) -> dict[str, Any]:
    profile, population = method.profile, method.population
    return {
        "profile": {
            "name": profile.name,
            "path": _relative(profile.path, folder),
            "sha256": profile.sha256,
        },
        "systems": list(profile.chosen),
        "weights_sha256": profile.encoder and profile.encoder.sha256,
        "encoder": profile.encoder
        and describe(profile.encoder) | {"path": _relative(profile.encoder.path, folder)},
        "screen": _relative(method.screen, folder),
        "screen_sha256": _digest(method.screen),
        "recognisers_sha256": [folder_sha256(each) for each in _recognisers(method)],
        "population": population and _population_entry(population, folder),
        "population_labels_sha256": population and _labels_sha256(population),
        "cohort": method.cohort and _cohort_entry(method.cohort, folder),
    }


def _cohort_entry(cohort: Cohort, folder: Path) -> dict[str, Any]:
    """A folder or table is named. A list or a frame has no file, so its recordings are listed."""
    if isinstance(cohort.recordings, str | os.PathLike):
        path = relative_path(cohort.recordings, folder)
        return vars(cohort) | {"recordings": path, "where": cohort.filters}
    listed = [_source_entry(source, folder) for source in cohort.sources()]
    return vars(cohort) | {"recordings": listed, "where": []}


def _population_entry(population: Population, folder: Path) -> dict[str, Any]:
    if not isinstance(population.manifest, str | os.PathLike):
        raise InputError(
            "A case file names its population's manifest, and this one is a frame. Save it as CSV, "
            "and compare again with that file."
        )
    return vars(population) | {
        "manifest": relative_path(population.manifest, folder),
        "case_noise": _relative(population.case_noise, folder),
        "where": population.filters,
        "settings": moved_settings(population.settings, lambda path: relative_path(path, folder)),
    }


def _recognisers(method: Method) -> list[str]:
    """The folders of acoustic models that the case names, or that its profile was trained with."""
    settings = method.population.settings if method.population else {}
    if named := listed_folders(settings.get(_RECOGNISERS, "")):
        return named
    system = method.profile.active.get("phonetic")
    if isinstance(system, PhoneticSystem):
        return listed_folders(system.setting(_RECOGNISERS))
    return []


def _labels_sha256(population: Population) -> str | None:
    sessions = read_population(population.manifest, population.filters)
    files = [f for each in sessions for s in each.sources for f in (s.labels, s.phones) if f]
    hashes = [_digest(file) or "" for file in dict.fromkeys(files)]
    return hashlib.sha256(",".join(hashes).encode()).hexdigest() if files else None


def _relative(path: PathLike | None, folder: Path) -> str | None:
    return None if path is None else relative_path(path, folder)


def _digest(path: PathLike | None) -> str | None:
    """Return a file's SHA-256, or None if there is no such file."""
    return sha256(path) if path and Path(path).is_file() else None
