"""A fusion as a profile file holds it: an entry of the header, and numbered arrays."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from voxweigh.arrays import Arrays
from voxweigh.profiles.fusions import capped_by_sex
from voxweigh.profiles.profile import Fusion, PopulationRecord
from voxweigh.profiles.validation import Validation
from voxweigh.profiles.validation_trials import ValidationTrials
from voxweigh.profiles.version_1 import Version1Calibration
from voxweigh.stats.calibration import Calibration, Calibrator, StackedCalibration
from voxweigh.stats.fusion import PopulationCalibration
from voxweigh.storage import nested, under


def fusion_entry(
    fusion: Fusion, number: int, *, with_trials: bool
) -> tuple[dict[str, Any], Arrays]:
    arrays = nested(f"calibrations/{number}", _calibration_arrays(fusion.calibration))
    arrays[f"scores/{number}"] = np.stack([fusion.scores[name] for name in fusion.validations])
    if with_trials:
        for place, trials in enumerate(fusion.trials.values()):
            arrays |= nested(f"trials/{number}/{place}", vars(trials))
    by_sex = {sex: _record_entry(own) for sex, own in fusion.by_sex.items()}
    return _record_entry(fusion) | {"by_sex": by_sex}, arrays


def fusion_from(
    entry: dict[str, Any], number: int, arrays: Arrays, record: PopulationRecord | None
) -> Fusion:
    """Read what `fusion_entry` wrote, or what version 1 did. Raises ValueError if it is unsound."""
    own = under(f"calibrations/{number}", arrays)
    if not all(np.isfinite(each).all() for each in own.values()):
        raise ValueError("a calibration is not finite")
    fusion = _with_record(Fusion(_calibration(own), np.empty(0), {}, {}), entry)
    stored = under(f"trials/{number}", arrays)
    trials = {
        conditions: ValidationTrials(**columns)
        for place, conditions in enumerate(fusion.validations)
        if (columns := under(str(place), stored))
    }
    scores = dict(zip(fusion.validations, arrays[f"scores/{number}"], strict=True))
    fusion = replace(fusion, scores=scores, trials=trials)
    if not record:
        return fusion
    if "by_sex" not in entry:
        return capped_by_sex(fusion, dict(record.sexes))
    by_sex = {}
    for sex, own_entry in entry["by_sex"].items():
        by_sex[sex] = _with_record(fusion, own_entry)
        if len(record.trial_sexes):
            rows = record.trial_sexes == sex
            by_sex[sex] = replace(
                by_sex[sex],
                scores={name: each[rows] for name, each in scores.items()},
                trials={name: each.of(rows) for name, each in trials.items()},
            )
    return replace(fusion, by_sex=by_sex)


def _record_entry(fusion: Fusion) -> dict[str, Any]:
    validations = [asdict(validation) for validation in fusion.validations.values()]
    return {"bounds": fusion.bounds.tolist(), "validations": validations}


def _with_record(fusion: Fusion, entry: dict[str, Any]) -> Fusion:
    validations = {
        each["conditions"]: Validation(**each | {"cllr_interval": tuple(each["cllr_interval"])})
        for each in entry["validations"]
    }
    bounds = np.array(entry["bounds"], float)
    numbers = [number for each in validations.values() for number in _numbers(each)]
    if bounds.shape[1] != 3 or not np.isfinite(np.append(bounds, numbers)).all():
        raise ValueError("a validation is not finite")
    return replace(fusion, bounds=bounds, validations=validations)


def _numbers(validation: Validation) -> list[float]:
    fields = vars(validation).items()
    single = [value for name, value in fields if name not in ("conditions", "cllr_interval")]
    return [*single, *validation.cllr_interval]


def _calibration_arrays(calibration: Calibrator) -> Arrays:
    if isinstance(calibration, Version1Calibration):
        return calibration.arrays
    if isinstance(calibration, StackedCalibration):
        arrays: Arrays = {"weights": calibration.weights}
        for number, part in enumerate(calibration.parts):
            arrays |= nested(str(number), vars(part))
        return arrays
    if isinstance(calibration, PopulationCalibration):
        arrays = {"coefficients": calibration.coefficients, "knots": calibration.knots}
        if calibration.built_in:
            arrays |= nested("built_in", vars(calibration.built_in))
        return arrays
    return vars(calibration)


def _calibration(arrays: Arrays) -> Calibrator:
    if "caution" in arrays or "0/caution" in arrays:
        return Version1Calibration(arrays)
    if "weights" in arrays:
        parts = [Calibration(**under(str(at), arrays)) for at in range(len(arrays["weights"]))]
        return StackedCalibration(parts, arrays["weights"])
    if "knots" in arrays:
        pooled = under("built_in", arrays)
        built_in = Calibration(**pooled) if pooled else None
        return PopulationCalibration(arrays["coefficients"], arrays["knots"], built_in)
    return Calibration(**arrays)
