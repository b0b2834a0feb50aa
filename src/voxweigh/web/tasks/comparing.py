"""The tasks that give likelihood ratios for a report."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import voxweigh
from voxweigh.audio.source import Source
from voxweigh.casework.case_table import CaseRow
from voxweigh.report.case import case_document
from voxweigh.storage import atomic_write
from voxweigh.web.tasks import Form, Result
from voxweigh.web.tasks.reporting import alerts, reported, unused_name
from voxweigh.web.worker import report


def compare(questioned: Form, known: Sequence[Form], **weighing: Any) -> Result:
    report(doing="Reading and comparing the recordings")
    try:
        result = voxweigh.compare(
            Source(**questioned),
            [Source(**form) for form in known],
            **_settings(**weighing),
        )
    except voxweigh.RefusedError as error:
        result = error.comparison
    shown = reported(case_document(result))
    shown["files"]["case"] = _case_file(result)
    return shown | {"alerts": alerts(result.findings)}


def whole_case(questioned: Sequence[Form], known: Sequence[Form], **weighing: Any) -> Result:
    report(doing="Reading and comparing the recordings")
    rows = [CaseRow(Source(**row["source"]), "questioned", pool=row["pool"]) for row in questioned]
    rows += [
        CaseRow(
            Source(**row["source"]),
            "known",
            speaker=row["speaker"],
            alternative_to=row["alternative_to"],
        )
        for row in known
    ]
    result = voxweigh.compare_case(rows, **_settings(**weighing))
    shown = reported(case_document(result))
    shown["files"]["case"] = _case_file(result)
    compared = (each.comparison for each in result.comparisons if each.comparison)
    findings = [finding for comparison in compared for finding in comparison.findings]
    return shown | {"alerts": alerts(findings)}


def _settings(
    method: Form, population: Form | None, cohort: Form | None, case: Form
) -> dict[str, Any]:
    """Return the arguments that `compare` and `compare_case` share."""
    words = _filled(case)
    files = [words.pop("settings")] if "settings" in words else []
    settings = _filled(method) | {"case": voxweigh.Case.read(*files, **words)}
    if population:
        stated = _filled(population)
        settings["population"] = voxweigh.Population(stated.pop("path"), **stated)
    if cohort:
        stated = _filled(cohort)
        settings["cohort"] = voxweigh.Cohort(stated.pop("path"), **stated)
    return settings


def _case_file(result: voxweigh.Comparison | voxweigh.CaseResult) -> str:
    """It is moved away from here, so only the uploads may be named by relative paths."""
    name = unused_name("case.json")
    voxweigh.save_case(result, name)
    record = json.loads(Path(name).read_bytes())
    for key in record.keys() - {"case", "result"}:
        record[key] = _with_absolute_paths(record[key])
    with atomic_write(name) as file:
        file.write(json.dumps(record, indent=1).encode())
    return name


def _with_absolute_paths(part: Any) -> Any:
    """Return a part of a case file, with each path that leaves the job's folder made absolute."""
    if isinstance(part, dict):
        return {key: _with_absolute_paths(value) for key, value in part.items()}
    if isinstance(part, list):
        return [_with_absolute_paths(each) for each in part]
    if isinstance(part, str) and part.startswith("../"):
        return str(Path(part).resolve())
    return part


def _filled(form: Form) -> dict[str, Any]:
    return {name: value for name, value in form.items() if value}
