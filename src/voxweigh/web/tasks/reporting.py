"""What tasks hand to a page: a report's blocks, its files, and the findings to act on."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from voxweigh.audio.source import SETTINGS
from voxweigh.findings import Finding
from voxweigh.report.document import Document, as_data, printable
from voxweigh.report.render import write_document
from voxweigh.tables import write_table
from voxweigh.web.tasks import Form, Result
from voxweigh.web.worker import report

# These may void a result, so a page shows them above it although they refuse nothing.
_GRAVE = ("synthetic", "several_voices", "perhaps_several_voices")


def reported(document: Document) -> Result:
    """Write a report as HTML and PDF, and return its `blocks` and `files`."""
    report(doing="Writing the report", stage=None)
    files = {kind: unused_name(f"report.{kind}") for kind in ("html", "pdf")}
    for name in files.values():
        write_document(document, name)
    return {"blocks": as_data(document.blocks, printable), "files": files}


def alerts(findings: Iterable[Finding]) -> list[Result]:
    """Return the refusals and the grave notes, each once. Pages advise by their codes."""
    shown = {each.message: each for each in findings if each.refuses or each.code in _GRAVE}
    return [each.to_dict() | {"message": printable(text)} for text, each in shown.items()]


def write_manifest(entries: Sequence[Form], column: str) -> str:
    """Write a table of entries that each have a `source` and that `column`. Return its name."""
    sources = [entry["source"] for entry in entries]
    settings = [name for name in SETTINGS if any(name in source for source in sources)]
    rows = (
        [source["audio"], entry[column], *(source.get(name, "") for name in settings)]
        for entry, source in zip(entries, sources, strict=True)
    )
    name = unused_name("manifest.csv")
    write_table(name, ["path", column, *settings], rows)
    return name


def unused_name(name: str) -> str:
    """Return a name for a result that no upload in the job's folder has."""
    while Path(name).exists():
        name = f"new-{name}"
    return name
