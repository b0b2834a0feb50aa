"""Results as text for a terminal. Results go to standard output, and notes to standard error."""

from __future__ import annotations

import json
import os
import sys
import textwrap
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import voxweigh
from voxweigh.casework import verbal_scale
from voxweigh.errors import ChoiceError, InputError, VoxweighError
from voxweigh.report import phrases
from voxweigh.report.document import printable
from voxweigh.storage import PathLike, atomic_write

if TYPE_CHECKING:
    from voxweigh.casework.case_files import Reproduction
    from voxweigh.population.validate import Validated
    from voxweigh.profiles.validation import Validation
    from voxweigh.scores.calibrate import Calibrated
    from voxweigh.scores.evaluate import Evaluation
    from voxweigh.trials.exhibit import Exhibit

_WIDTH = 96


def result(args: Namespace, data: object, as_text: Callable[[], None]) -> None:
    with _even_if_closed(sys.stdout):
        if args.json:
            print(json.dumps(data, indent=2, allow_nan=False))
        else:
            as_text()


def note(text: str) -> None:
    with _even_if_closed(sys.stderr):
        _write(printable(text), sys.stderr)


def written(what: str, path: PathLike) -> None:
    note(f"{what} written to {path}")


def facts(rows: Iterable[tuple[str, object]]) -> None:
    rows = list(rows)
    indent = max(len(label) for label, _ in rows) + 2
    for label, value in rows:
        _wrapped(str(value), printable(label).ljust(indent), " " * indent)


def table(rows: Sequence[Sequence[str]]) -> None:
    """Aligned columns, after an empty line."""
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    print()
    for row in rows:
        _write(printable("  ".join(map(str.ljust, row, widths)).rstrip()), sys.stdout)


def error(found: VoxweighError) -> None:
    note(found.spelled(_option) if isinstance(found, ChoiceError) else str(found))


def _option(side: str, name: str, value: object) -> str:
    return f"--{side}-{name} {value}" if side else f"--{name} {value}"


def comparison(found: voxweigh.Comparison) -> None:
    assert found.log10_lr is not None and found.bounds and found.validation
    validation, record = found.validation, found.profile.record
    _wrapped(
        f"Likelihood ratio {verbal_scale.written(found.log10_lr)} (log10 {found.log10_lr:+.2f}): "
        f"{found.verbal}"
    )
    _wrapped(found.statement or "")
    print()
    alone = ", ".join(
        f"{name} {verbal_scale.written(part['log10_lr'])}" for name, part in found.systems.items()
    )
    rows = [
        ("Questioned", _summary(found.questioned)),
        *(("Known", _summary(each)) for each in found.known),
    ]
    rows += [
        (
            "Bounds",
            phrases.bounds_text(found.bounds)
            + "; the result is held at this limit" * found.at_bound,
        ),
        ("Profile", f"{found.profile.name} ({', '.join(found.profile.chosen)})"),
        *[("Each alone", alone)] * (len(found.systems) > 1),
        ("Population", found.profile.population),
        ("Matched to" if record else "Validated on", validation.conditions),
        ("Misleads in", phrases.misleading_text(validation)),
        (
            "Cllr",
            phrases.cllr_text(validation.cllr, validation.cllr_interval, 2)
            + f", EER {validation.eer:.1%}",
        ),
    ]
    facts(rows + [("Note", text) for text in found.notes])


def performance(found: Evaluation) -> None:
    facts(phrases.performance_rows(found) + phrases.refused_rows(found, "counted as LR 1"))


def validated(found: Validated) -> None:
    rows = phrases.basis_rows(found) + phrases.performance_rows(found.overall)
    facts(rows + [("Note", text) for text in found.notes])
    for column, groups in found.breakdown.items():
        lines = [[value, *phrases.breakdown_row(each)] for value, each in groups.items()]
        table([[column, *phrases.BREAKDOWN_HEADER], *lines])
    if found.identification:
        table(
            [phrases.IDENTIFICATION_HEADER, *map(phrases.identification_row, found.identification)]
        )


def trained(profile: voxweigh.Profile, validation: Validation) -> None:
    rows = [
        ("Profile", str(profile.path)),
        ("Population", profile.population),
        ("Conditions", validation.conditions),
    ]
    notes = [("Note", text) for text in (profile.record.notes if profile.record else ())]
    facts(rows + phrases.performance_rows(validation) + notes)


def calibrated(found: Calibrated) -> None:
    terms = "".join(f" {weight:+.6g} * {name}" for name, weight in found.weights.items())
    measured = (
        "cross-validated"
        if found.cross_validated
        else "on the training trials; name --speakers to cross-validate"
    )
    facts(
        [
            (
                "ln LR",
                f"{found.offset:.6g}{terms}"
                + ", then bi-Gaussianized" * (found.method == "bigaussian"),
            ),
            (
                "Bounds",
                phrases.bounds_text(found.bounds)
                + ", if the trials are independent" * (not found.cross_validated),
            ),
            ("Measured", measured),
            *phrases.performance_rows(found.metrics),
            *phrases.refused_rows(found.metrics, "left out"),
        ]
    )


def reproduction(found: Reproduction) -> None:
    now = found.comparison.log10_lr
    outcome = "refused again" if now is None else f"log10 LR {now:+.3f}, within {found.tolerance:g}"
    rows = [("Reproduced", f"yes: {outcome}" if found.reproduced else "no")]
    facts(
        rows
        + [("Differs", text) for text in found.differences]
        + [("Changed", text) for text in found.changes]
    )


def offer_download(url: str, declined: Path) -> None:
    """Ask once. Only a yes reaches the network."""
    note(f"The neural profile is far more accurate. Its weights (28 MB, Apache-2.0) are at {url}")
    print("Download them now? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() in ("y", "yes"):
        try:
            voxweigh.download_model()
        except InputError as error:
            note(str(error))
    else:
        with suppress(InputError), atomic_write(declined):
            pass


def _summary(found: Exhibit) -> str:
    assert found.conditions
    rows = phrases.condition_rows(found.conditions)
    room = f", reverberation {found.conditions.rt60_s:.1f} s" * bool(found.conditions.rt60_s)
    spoof = f"; spoof screen: {found.spoof.verdict}" if found.spoof else ""
    speech, band, noise = (rows[label] for label in ("Net speech", "Band", "Speech over noise"))
    return f"{found.recording.name}: {speech} of speech, {band}, SNR {noise}{room}{spoof}"


def _wrapped(text: str, first: str = "", rest: str = "") -> None:
    options = {
        "initial_indent": first,
        "subsequent_indent": rest,
        "break_long_words": False,
        "break_on_hyphens": False,
    }
    _write(textwrap.fill(printable(text), _WIDTH, **options), sys.stdout)  # type: ignore[arg-type]


@contextmanager
def _even_if_closed(stream: TextIO) -> Iterator[None]:
    """A reader such as `head` may leave early. The command must still write its files."""
    try:
        yield
        stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _write(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream)
