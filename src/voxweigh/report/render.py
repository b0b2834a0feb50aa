"""A Document as one self-contained HTML file, or as PDF/A."""

import base64
import json
import re
from pathlib import Path

from voxweigh.errors import InputError
from voxweigh.report.document import Document, as_data, printable
from voxweigh.storage import PathLike, atomic_write

_FOLDER = Path(__file__).parent
_MISSING_GLYPHS = re.compile(r'the text [`"]+(.+?)[`"]+ could not be displayed')


def write_document(document: Document, path: PathLike) -> None:
    if Path(path).suffix.lower() not in (".html", ".pdf"):
        raise InputError(f"{path}: a report's name must end in .html or .pdf.")
    content = _pdf(document) if Path(path).suffix.lower() == ".pdf" else _html(document).encode()
    with atomic_write(path) as file:
        file.write(content)


def _html(document: Document) -> str:
    import jinja2

    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(_FOLDER), autoescape=True)
    environment.filters["base64"] = lambda text: base64.b64encode(text.encode()).decode()
    return environment.get_template("report.html").render(as_data(document, printable))


def _pdf(document: Document) -> bytes:
    """PDF/A refuses a character that no installed font has, where plain PDF would print a box."""
    import typst

    missing = ""
    while True:
        data = json.dumps(as_data(document, lambda text: printable(text, missing)))  # noqa: B023
        try:
            return typst.compile(
                str(_FOLDER / "report.typ"), sys_inputs={"report": data}, pdf_standards="a-2b"
            )
        except typst.TypstError as error:
            said = f"{error} {getattr(error, 'diagnostic', '')}"
            found = re.sub(
                r"\\u\{(\w+)\}",
                lambda code: chr(int(code[1], 16)),
                "".join(_MISSING_GLYPHS.findall(said)),
            )
            new = {char for char in found if not char.isascii()} - set(missing)
            if not new:
                raise InputError(
                    f"The PDF cannot be made ({error}). Write the report as HTML."
                ) from error
            missing += "".join(new)
