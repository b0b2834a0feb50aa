"""A diarization as a picture."""

import io
import warnings
from pathlib import Path

from matplotlib import figure, ticker

from voxweigh.findings import clock
from voxweigh.report.document import printable
from voxweigh.report.figures import styled
from voxweigh.report.phrases import shortened
from voxweigh.search.diarize import Diarization
from voxweigh.storage import PathLike, atomic_write

# Okabe and Ito's colours. Each speaker also has a row, so colour alone tells nothing.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
_LONGEST_LABEL = 28


def write_timeline(found: Diarization, path: PathLike) -> None:
    """As ``.svg`` or ``.png``, by the name's ending."""
    picture = _drawn(found, Path(path).suffix.lower().lstrip("."))
    with atomic_write(path) as file:
        file.write(picture)


@styled
def _drawn(found: Diarization, kind: str) -> bytes:
    rows = max(1, len(found.speakers))
    drawing = figure.Figure((7, 0.6 + 0.32 * rows), layout="constrained")
    axes, labels = drawing.add_subplot(), []
    for row, each in enumerate(found.speakers):
        own = [(t.start_s, t.end_s - t.start_s) for t in found.turns if t.label == each.speaker]
        axes.broken_barh(own, (row - 0.35, 0.7), color=_COLOURS[row % len(_COLOURS)], linewidth=0)
        name = shortened(printable(each.speaker), _LONGEST_LABEL)
        labels.append(f"{each.number}. {name} ({each.speech_s:.0f} s)")
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    axes.set(xlim=(0, found.recording.format.duration_s), ylim=(rows - 0.5, -0.5))
    axes.set_xlabel("Time in the file (minutes:seconds)")
    axes.xaxis.set_major_locator(ticker.MaxNLocator(steps=[1, 3, 6, 10]))
    axes.xaxis.set_major_formatter(lambda seconds, _: clock(seconds).removesuffix(".0"))
    axes.tick_params(axis="y", length=0)
    picture, metadata = io.BytesIO(), {"Creator": "voxweigh", "Date": None}
    # A script that the font lacks is drawn as boxes; the number before the name still tells.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        drawing.savefig(picture, format=kind, dpi=200, metadata=metadata)
    return picture.getvalue()
