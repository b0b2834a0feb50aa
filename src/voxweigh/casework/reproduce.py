"""Running a case file again, and naming whatever differs."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from voxweigh.audio.source import FILE_SETTINGS, Source
from voxweigh.casework.case_files import (
    CASE_FORMAT,
    CASE_VERSION,
    ROW_WORDS,
    case_record,
    moved_settings,
)
from voxweigh.casework.case_table import CaseRow
from voxweigh.casework.compare import Comparison, RefusedError, compare
from voxweigh.casework.examiner import Case
from voxweigh.casework.whole_case import CaseResult, compare_case
from voxweigh.encoders.choosing import recorded_encoder
from voxweigh.encoders.protocol import Encoder
from voxweigh.errors import InputError
from voxweigh.population.basis import Population
from voxweigh.population.cohort import Cohort
from voxweigh.profiles.files import BUILT_IN
from voxweigh.storage import PathLike
from voxweigh.tables import Columns, Records, Tabular

TOLERANCE = 0.01  # in log10 LR

_FIRST_RELEASE = "0.1.0"  # the only one that wrote version 1


@dataclass(frozen=True)
class Repeated:
    """One result as it was recorded and as it is now. None stands for a refusal."""

    name: str
    recorded_log10_lr: float | None
    log10_lr: float | None


@dataclass(frozen=True, kw_only=True)
class Reproduction(Tabular):
    """The outcome of `reproduce`.

    Attributes:
        comparison: The comparison, or the whole case, as it is now.
        results: Each likelihood ratio, then and now.
        differences: What breaks the reproduction.
        changes: What only might, such as newer software.
        method_changed: Says so where the file is from a release with another method.
    """

    comparison: Comparison | CaseResult = field(repr=False)
    results: list[Repeated]
    differences: list[str]
    changes: list[str]
    method_changed: str | None
    tolerance: float

    @property
    def reproduced(self) -> bool:
        return not self.differences

    @property
    def recorded_log10_lr(self) -> float | None:
        """That of a single comparison; None for a refusal or a whole case."""
        return self.results[0].recorded_log10_lr if self._is_single else None

    @property
    def _is_single(self) -> bool:
        return isinstance(self.comparison, Comparison)

    def columns(self) -> Columns:
        """Return a row for each likelihood ratio, then and now."""
        return Records(self.results).columns()

    def _facts(self) -> list[tuple[str, str]]:
        facts = [("Reproduced", "yes" if self.reproduced else "no")]
        facts += [("Differs", text) for text in self.differences]
        return facts + [("Changed", text) for text in self.changes]

    def to_dict(self) -> dict[str, Any]:
        return {
            "reproduced": self.reproduced,
            "log10_lr": self.results[0].log10_lr if self._is_single else None,
            "recorded_log10_lr": self.recorded_log10_lr,
            "results": [asdict(each) for each in self.results],
            "method_changed": self.method_changed,
            "differences": self.differences,
            "changes": self.changes,
            "tolerance": self.tolerance,
        }


def reproduce(path: PathLike, *, tolerance: float = TOLERANCE) -> Reproduction:
    """Run a case file again, and name whatever differs by more than `tolerance` in log10 LR."""
    from voxweigh.casework.case_records import read_record

    if not 0 <= tolerance < math.inf:
        raise InputError("The tolerance must be 0 or more.")
    folder, record = Path(path).parent, read_record(path, CASE_FORMAT, CASE_VERSION)
    result = _run(record, folder)
    again = case_record(result, folder)
    # Facts are paired by place: one file can be there twice, with different selections.
    differences = [
        f"{name} was {was} and is now {value}."
        for (name, was), (_, value) in zip(_facts(record), _facts(again), strict=True)
        if was != value
    ]
    before, after = list(_results(record)), list(_results(again))
    if len(before) != len(after):
        raise InputError(f"{path}: its results do not fit its recordings. Restore it from a copy.")
    results = []
    for (_, was), (name, now) in zip(before, after, strict=True):
        results.append(Repeated(name, was["log10_lr"], now["log10_lr"]))
        prefix = f"{name}: " if isinstance(result, CaseResult) else ""
        differences += [prefix + text for text in _result_differences(was, now, tolerance)]
    changes = [
        f"{name} was {record['versions'].get(name)} and is now {value}."
        for name, value in again["versions"].items()
        if record["versions"].get(name) != value
    ]
    return Reproduction(
        comparison=result,
        results=results,
        differences=differences,
        changes=changes,
        method_changed=_method_changed(record),
        tolerance=tolerance,
    )


def _run(record: Mapping[str, Any], folder: Path) -> Comparison | CaseResult:
    arguments = _arguments(record, folder)
    if "recordings" in record:
        rows = [
            CaseRow(_source(entry, folder), **{name: entry[name] for name in ROW_WORDS})
            for entry in record["recordings"]
        ]
        return compare_case(rows, **arguments)
    try:
        return compare(*(_source(entry, folder) for entry in _entries(record)), **arguments)
    except RefusedError as error:
        return error.comparison


def _entries(record: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    if "recordings" in record:
        return list(record["recordings"])
    return [record["questioned"], *record["known"]]


def _source(entry: Mapping[str, Any], folder: Path) -> Source:
    settings = entry["settings"]
    files = {name: folder / settings[name] for name in FILE_SETTINGS if settings.get(name)}
    return Source(folder / entry["path"], **settings | files)


def _arguments(record: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Return the keyword arguments with which the case was run."""
    population, profile = record["population"], record["profile"]
    if population:
        paths = {
            key: population[key] and folder / population[key] for key in ("manifest", "case_noise")
        }
        settings = moved_settings(population["settings"], folder.joinpath)
        population = Population(**population | paths | {"settings": settings})
    if not profile["path"] and profile["name"] not in BUILT_IN:
        raise InputError(
            f"The profile {profile['name']} was never saved, so the case cannot be run again."
        )
    scale = [(top or math.inf, word) for top, word in record["case"]["scale"]]
    return {
        "population": population,
        "cohort": _cohort(record.get("cohort"), folder),
        "profile": folder / profile["path"] if profile["path"] else profile["name"],
        "systems": record["systems"],
        "encoder": _encoder(record.get("encoder"), folder),
        "screen": folder / record["screen"] if record["screen"] else None,
        "case": Case(**record["case"] | {"scale": scale}),
    }


def _cohort(entry: Mapping[str, Any] | None, folder: Path) -> Cohort | None:
    if not entry:
        return None
    settings = dict(entry)
    recordings = settings.pop("recordings")
    if isinstance(recordings, str):
        return Cohort(folder / recordings, **settings)
    return Cohort([_source(each, folder) for each in recordings], **settings)


def _encoder(entry: Mapping[str, Any] | None, folder: Path) -> Encoder | None:
    """Return the encoder of a case that ran a network's file, and None for the built-in one."""
    if not entry or not entry["path"]:
        return None
    try:
        return recorded_encoder({**entry, "path": folder / entry["path"]})
    except (KeyError, TypeError):
        raise InputError("The case file's encoder is damaged. Restore it from a copy.") from None


def _facts(record: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
    for entry in _entries(record):
        yield f"The SHA-256 of {entry['path']}", entry["sha256"]
        yield f"The SHA-256 of the label file of {entry['path']}", entry["labels_sha256"]
        yield f"The SHA-256 of the phone labels of {entry['path']}", entry["phones_sha256"]
        times = entry["settings"].get("times") or ""
        yield f"The selection from {entry['path']} {times}".strip(), entry["spans_s"]
    yield "The profile's SHA-256", record["profile"]["sha256"]
    yield "The neural weights' SHA-256", record["weights_sha256"]
    yield "The spoof screen's SHA-256", record["screen_sha256"]
    yield "The population's SHA-256", record["population_sha256"]
    yield "The SHA-256 of the population's label files", record["population_labels_sha256"]
    yield "The cohort's SHA-256", record.get("cohort_sha256")
    yield "The SHA-256 of the further recognisers", record["recognisers_sha256"]


def _results(record: Mapping[str, Any]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Yield the name and the content of each result in a case file."""
    result = record["result"]
    if "recordings" not in record:
        yield "the comparison", result
        return
    for each in (*result["comparisons"], *result["pooled"]):
        yield f"{each['questioned']} against {each['known']}", each
    for each in result["alternatives"]:
        yield f"{each['questioned']}, {each['known']} or {each['alternative']}", each


def _result_differences(
    was: Mapping[str, Any], now: Mapping[str, Any], tolerance: float
) -> Iterator[str]:
    # An LR that is held at its bound can stay the same while what stands behind it changes.
    if all(each["validation"] and each["bounds"] for each in (was, now)):
        for name, before, after in (
            ("The lower bound", was["bounds"][0], now["bounds"][0]),
            ("The upper bound", was["bounds"][1], now["bounds"][1]),
            ("The validation's Cllr", was["validation"]["cllr"], now["validation"]["cllr"]),
        ):
            if abs(before - after) > tolerance:
                yield f"{name} was {before:.3f} and is now {after:.3f}."
    before, after = was["log10_lr"], now["log10_lr"]
    if before is None and after is None:
        return
    if before is None or after is None or abs(before - after) > tolerance:
        said = ["a refusal" if value is None else f"{value:+.3f}" for value in (before, after)]
        yield f"The log10 LR was {said[0]} and is now {said[1]}."


def _method_changed(record: Mapping[str, Any]) -> str | None:
    if record["version"] > 1:
        return None
    return (
        f"Release {_FIRST_RELEASE} wrote this case file, and the method has changed between "
        "releases: its calibration, bounds and checks are not those of today. So a different "
        "likelihood ratio need not mean that the evidence changed. To repeat the recorded one, "
        f"run the file with voxweigh {_FIRST_RELEASE}."
    )
