"""The work behind the workbench's buttons. Each task runs in its job's folder, by `worker`."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeAlias

import voxweigh
from voxweigh.arrays import Span
from voxweigh.audio.source import SETTINGS, Source, SourceLike
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.report.document import Document, as_data, printable
from voxweigh.report.render import write_document
from voxweigh.storage import atomic_write
from voxweigh.tables import write_table
from voxweigh.web.worker import report

Form: TypeAlias = Mapping[str, Any]
Result: TypeAlias = dict[str, Any]

_MOST_VOICES_LISTED = 200
_GRAVE = ("synthetic", "several_voices", "perhaps_several_voices")


def compare(
    questioned: Form, known: Sequence[Form], method: Form, population: Form, case: Form
) -> Result:
    from voxweigh.report.case import case_document

    report(stage="Reading and comparing the recordings")
    if (stated := _filled(population)) and "manifest" not in stated:
        raise InputError("Filters and a description need a population. Name one, or clear them.")
    try:
        result = voxweigh.compare(
            Source(**questioned),
            _sources(known),
            population=voxweigh.Population(**stated) if stated else None,
            case=voxweigh.Case(**_filled(case)),
            **_filled(method),
        )
    except voxweigh.RefusedError as error:
        result = error.comparison
    report(stage="Drawing the report", done=0, total=0)
    shown = _reported(case_document(result))
    shown["files"]["case"] = _case_file(result)
    return shown | {"result": result.to_dict(), "alerts": [*map(printable, _alerts(result))]}


def _alerts(result: voxweigh.Comparison) -> Iterator[str]:
    """What may void the result goes above it, and a refusal's remedy in the page's own terms."""
    for exhibit in (result.questioned, *result.known):
        yield from (f.message for f in exhibit.findings if f.code in _GRAVE and not f.refuses)
        if exhibit.turns:
            yield (
                f"{exhibit.recording.name} holds several voices. Choose a speaker under its "
                "picture, and compare again."
            )


def inspect(sources: Sequence[Form]) -> Result:
    from voxweigh.phonetics import inspection
    from voxweigh.report.inspection import inspection_document

    first, *more = _sources(sources)
    found = inspection.inspect_series([first, *more]) if more else inspection.inspect(first)
    return _reported(inspection_document(found))


def stretches(source: Form) -> Result:
    return {"spans": Source(**source).spans()}


def turns(source: Form, speakers: int | None, gallery: str) -> Result:
    found = voxweigh.diarize(Source(**source), speakers=speakers, gallery=gallery or None)
    spans: dict[str, list[Span]] = {each.speaker: [] for each in found.speakers}
    for turn in found.turns:
        spans[turn.label].append((turn.start_s, turn.end_s))
    listed = [{"name": name, "spans": own} for name, own in spans.items()]
    return {"speakers": listed, "notes": found.notes}


def voices(gallery: str) -> Result:
    if not Path(gallery).exists():
        return {"gallery": gallery, "count": 0, "voices": []}
    with voxweigh.Gallery(gallery) as opened:
        found = opened.voices()
    listed = [asdict(voice) for voice in found[:_MOST_VOICES_LISTED]]
    return {"gallery": gallery, "count": len(found), "voices": listed}


def enrol(gallery: str, name: str, sources: Sequence[Form]) -> Result:
    return voxweigh.enroll(gallery, name, _sources(sources)).to_dict() | voices(gallery)


def forget(gallery: str, name: str) -> Result:
    with voxweigh.Gallery(gallery) as opened:
        opened.remove(name)
    return voices(gallery)


def identify(gallery: str, sources: Sequence[Form]) -> Result:
    from voxweigh.report.candidates import candidate_blocks

    found = voxweigh.identify(gallery, _sources(sources))
    return {"blocks": as_data(list(candidate_blocks(found)), printable)}


def feedback(attempt: Form, target: Sequence[Form]) -> Result:
    """The score that `imitation` reports: it keeps rising where an LR is held at its bound."""
    from voxweigh.audit.scores import unbounded_scores
    from voxweigh.findings import refusal
    from voxweigh.trials.exhibit import examine

    profile = voxweigh.load_profile()
    own, *targets = (examine(source, profile.active) for source in _sources([attempt, *target]))
    for exhibit in (own, *targets):
        if reason := refusal(exhibit.findings):
            raise UnsuitableError(reason)
    score = unbounded_scores(profile, [own], [targets]).item()
    if math.isnan(score):
        raise UnsuitableError("No score: the target's own recording may have been picked up.")
    return {"score": score}


def imitation(takes: Sequence[Form]) -> Result:
    from voxweigh.audit.imitation import imitation
    from voxweigh.report.imitation import imitation_document

    return _reported(imitation_document(imitation(collect(takes)["manifest"])))


def collect(takes: Sequence[Form]) -> Result:
    """List a practice session's recordings as `imitation` reads them."""
    names = [name for name in SETTINGS if any(name in take["source"] for take in takes)]
    rows = (
        [take["source"]["audio"], take["stage"], *(take["source"].get(name, "") for name in names)]
        for take in takes
    )
    manifest = _unused("manifest.csv")
    write_table(manifest, ["path", "stage", *names], rows)
    return {"manifest": manifest}


def _reported(document: Document) -> Result:
    files = {kind: _unused(f"report.{kind}") for kind in ("html", "pdf")}
    for name in files.values():
        write_document(document, name)
    return {"blocks": as_data(document.blocks, printable), "files": files}


def _case_file(result: voxweigh.Comparison) -> str:
    """It is moved away from here, so only the uploads may be named by relative paths."""
    name = _unused("case.json")
    voxweigh.save_case(result, name)
    record = json.loads(Path(name).read_bytes())
    for part, key in (
        (record["population"], "manifest"),
        (record["profile"], "path"),
        (record, "screen"),
    ):
        if part and part[key]:
            part[key] = str(Path(part[key]).resolve())
    with atomic_write(name) as file:
        file.write(json.dumps(record, indent=1).encode())
    return name


def _sources(forms: Sequence[Form]) -> list[SourceLike]:
    return [Source(**form) for form in forms]


def _unused(name: str) -> str:
    return _unused(f"new-{name}") if Path(name).exists() else name


def _filled(form: Form) -> dict[str, Any]:
    return {name: value for name, value in form.items() if value}
