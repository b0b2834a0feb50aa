"""The tasks that read, change and search a gallery."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import voxweigh
from voxweigh.audio.source import Source
from voxweigh.report.document import as_data, printable
from voxweigh.web.tasks import Form, Result
from voxweigh.web.worker import explained

VOICES_A_PAGE = 50


def voices(gallery: str, containing: str, page: int) -> Result:
    """Return a page of the voices whose names hold some text, and whether `more` follow."""
    with voxweigh.Gallery(gallery) as opened:
        skip = page * VOICES_A_PAGE
        found = opened.voices(containing=containing, skip=skip, most=VOICES_A_PAGE + 1)
        return {
            "count": len(opened),
            "profile": opened.profile_name,
            "voices": [asdict(voice) for voice in found[:VOICES_A_PAGE]],
            "more": len(found) > VOICES_A_PAGE,
        }


def enrolled(gallery: str, name: str) -> Result:
    """Return the recordings of one voice. There are none where its enrolment never began."""
    if not Path(gallery).exists():
        return {"recordings": []}
    with voxweigh.Gallery(gallery) as opened:
        found = opened.recordings(name) if opened.exhibits(name) else []
    return {"recordings": [asdict(recording) for recording in found]}


def enrol(gallery: str, name: str, recordings: Sequence[Form], trust_names: bool) -> Result:
    sources = [Source(**form) for form in recordings]
    # Uploads are named from the job's folder, which will not last.
    lasting = all(Path(source.name).is_absolute() for source in sources)
    done = voxweigh.enroll(gallery, name, [*sources], trust_names=trust_names, keep_paths=lasting)
    outcomes = [
        {
            "path": printable(each.path),
            "speaker": each.speaker,
            "status": each.status,
            "refused": each.error and printable(explained(each.error)),
            "code": each.finding and each.finding.code,
        }
        for each in done.files
    ]
    return {"outcomes": outcomes, "voices": done.voices, "notes": done.notes}


def rename(gallery: str, name: str, new_name: str) -> Result:
    with voxweigh.Gallery(gallery) as opened:
        opened.rename(name, new_name)
    return {}


def remove(gallery: str, name: str, number: int | None) -> Result:
    """Remove one recording of a voice or, without a `number`, the whole voice."""
    with voxweigh.Gallery(gallery) as opened:
        if number is None:
            opened.remove(name)
        else:
            opened.remove_recordings(name, number)
    return {}


def identify(gallery: str, cohort: str, recordings: Sequence[Form]) -> Result:
    from voxweigh.report.candidates import candidate_blocks

    found = voxweigh.identify(
        gallery, [Source(**form) for form in recordings], cohort=cohort or None
    )
    return {"blocks": as_data(list(candidate_blocks(found)), printable)}
