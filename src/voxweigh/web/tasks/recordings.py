"""Tasks on single recordings: what labels pick, who speaks when, and measurements."""

from collections.abc import Sequence

import voxweigh
from voxweigh.audio.decoding import Format, decode
from voxweigh.audio.source import Source
from voxweigh.web.tasks import Form, Result


def probe(source: Form) -> Result:
    """Fail unless the file begins with audio."""
    next(decode(Source(**source), 1, Format()))
    return {}


def stretches(source: Form) -> Result:
    return {"spans": Source(**source).spans()}


def turns(source: Form, speakers: int | None, gallery: str) -> Result:
    """Return each speaker's turns, and the `times` at which that speaker talks alone."""
    found = voxweigh.diarize(Source(**source), speakers=speakers, gallery=gallery or None)
    listed = [
        {
            "name": each.speaker,
            "spans": [(t.start_s, t.end_s) for t in found.turns if t.label == each.speaker],
            "times": found.times(each.speaker, alone=True),
        }
        for each in found.speakers
    ]
    return {"speakers": listed, "notes": found.notes}


def inspect(
    recordings: Sequence[Form], pitch_range: Sequence[float] | None, formant_ceiling: float | None
) -> Result:
    from voxweigh.phonetics import inspection
    from voxweigh.report.inspection import inspection_document
    from voxweigh.web.tasks.reporting import alerts, reported

    sources = [Source(**form) for form in recordings]
    found = inspection.inspect_series(
        sources,
        pitch_range=(pitch_range[0], pitch_range[1]) if pitch_range else None,
        formant_ceiling=formant_ceiling,
    )
    findings = [finding for each in found.recordings for finding in each.findings]
    return reported(inspection_document(found)) | {"alerts": alerts(findings)}
