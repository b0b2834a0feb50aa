"""The words for a calibration of anyone's scores, in the terminal and in its report."""

from voxweigh.casework import verbal_scale
from voxweigh.report import phrases
from voxweigh.scores.calibrate import Calibrated

_ROWS_IN_THE_TERMINAL = 10


def calibration_rows(found: Calibrated) -> list[tuple[str, str]]:
    """Return what the terminal shows, with the LRs of a short table that it was applied to."""
    rows = method_rows(found) + phrases.performance_rows(found.bounded)
    rows.append(("Cllr, unbounded", f"{found.metrics.cllr:.3f}"))
    rows += phrases.refused_rows(found.metrics, "left out")
    if found.applied and len(found.log10_lr) <= _ROWS_IN_THE_TERMINAL:
        for row, value in enumerate(found.log10_lr.tolist()):
            if found.refused[row]:
                text = f"no LR. {found.refused[row]}"
            else:
                text = f"LR {lr_text(value, found.bounds)}; log10 LR {value:+.2f}"
            rows.append((place(found, row).capitalize(), text))
    return rows


def method_rows(found: Calibrated) -> list[tuple[str, str]]:
    formula = f"{found.offset:.6g}"
    for name, weight in found.weights.items():
        formula += f" {weight:+.6g} * {name}"
    if found.method == "bigaussian":
        formula += ", then bi-Gaussianized"
    bounds = phrases.bounds_text(found.bounds)
    if found.cross_validated:
        measured = f"cross-validated over {found.speakers:,} speakers"
    else:
        if found.speakers:
            bounds += f", for the table's {found.speakers:,} speakers"
        else:
            bounds += ", if the trials are independent"
        measured = "on the training trials; name each trial's speakers to cross-validate"
    return [("ln LR", formula), ("Bounds", bounds), ("Measured", measured)]


def place(found: Calibrated, row: int) -> str:
    table = found.rows.table
    return f"{table.row_word} {table.lines[row]}"


def lr_text(log10_lr: float, bounds: tuple[float, float]) -> str:
    """Return an LR as it is written, and say so where a bound holds it."""
    written = verbal_scale.written(log10_lr)
    return written if bounds[0] < log10_lr < bounds[1] else f"{written}, held at the bound"
