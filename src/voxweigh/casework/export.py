"""The export for an opposing expert: the audio analysed, the scores, and a script to check them."""

import json
import wave
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from voxweigh.arrays import numbered
from voxweigh.audio.recording import RATE_HZ
from voxweigh.casework.combining import Combined
from voxweigh.casework.compare import Comparison, scored_trial
from voxweigh.casework.whole_case import CaseResult
from voxweigh.profiles.validation_trials import ValidationTrials
from voxweigh.stats.fusion import PopulationCalibration
from voxweigh.storage import PathLike, atomic_write, check_new_folder
from voxweigh.tables import Columns, write_table
from voxweigh.trials.exhibit import Exhibit

_SCRIPT = Path(__file__).with_name("recompute.py")
_SIDES = ("questioned", "known")


def export_case(result: Comparison | CaseResult, folder: PathLike) -> list[Path]:
    """Write what another expert needs to check a result, and return the files' paths.

    That is the exact audio analysed and where its speech lies; each validation trial's raw scores,
    unbounded LR, speakers and folds; each result's calibration; and `recompute.py`, which works
    out the LRs and the Cllr from those with NumPy alone.
    """
    check_new_folder(folder)  # another case's audio must not be disclosed with this one
    whole, folder = CaseResult.of(result), Path(folder)
    files = _export_recordings(whole, folder)
    entries: list[dict[str, Any]] = []
    tables: dict[object, str] = {}
    answers = list(_answers(whole))
    several = len({key for _, key, _ in answers}) > 1
    for names, key, answer in answers:
        if key not in tables:
            tables[key] = f"validation-{len(tables) + 1}.csv" if several else "validation.csv"
            _write_columns(folder / tables[key], _trial_columns(answer))
        assert answer.validation
        entries.append(
            names
            | {"log10_lr": answer.log10_lr, "bounds": answer.bounds}
            | _calibration(answer)
            | {"validation": tables[key], "cllr": answer.validation.cllr}
        )
    if entries:
        _write(folder / "results.json", json.dumps(entries, indent=1).encode())
        _write(folder / _SCRIPT.name, _SCRIPT.read_bytes())
        files += [*tables.values(), "results.json", _SCRIPT.name]
    return [folder / name for name in files]


def _export_recordings(whole: CaseResult, folder: Path) -> list[str]:
    counts = Counter[str]()
    one_questioned = sum(row.role == "questioned" for row in whole.rows) == 1
    listed, spans = [], []
    for row, exhibit in zip(whole.rows, whole.exhibits, strict=True):
        counts[row.role] += 1
        if isinstance(exhibit, str):
            continue
        name = f"{row.role}-{counts[row.role]}.wav"
        if row.role == "questioned" and one_questioned:
            name = "questioned.wav"
        _write_audio(folder / name, exhibit)
        listed.append((name, row.role, row.speaker, row.file_name, exhibit.recording.sha256))
        spans += [(name, *span) for span in exhibit.speech_spans]
    header = ["file", "role", "speaker", "original", "original_sha256"]
    write_table(folder / "recordings.csv", header, listed, private=True)
    write_table(folder / "speech.csv", ["file", "start_s", "end_s"], spans, private=True)
    return [*(name for name, *_ in listed), "recordings.csv", "speech.csv"]


def _answers(whole: CaseResult) -> Iterator[tuple[dict[str, Any], object, Comparison | Combined]]:
    """Yield each LR's names, a key that is equal where the validation is, and its result."""
    for each in whole.comparisons:
        if each.comparison and not each.refused:
            names = {"questioned": whole.rows[each.row].file_name, "known": each.known}
            yield names, each.comparison.validation, each.comparison
    for combined in whole.pooled:
        if combined.validation:
            names = {"questioned": f"the pool {combined.questioned}", "known": combined.known}
            yield names, combined.validation, combined
    for combined in whole.alternatives:
        if combined.validation:
            names = {
                "questioned": whole.rows[combined.rows[0]].file_name,
                "known": f"{combined.known} rather than {combined.alternative}",
            }
            yield names, combined.validation, combined


def _calibration(answer: Comparison | Combined) -> dict[str, Any]:
    """Return the raw scores, and the numbers from which ln LR is `terms @ coefficients`."""
    if isinstance(answer, Combined):
        assert answer.calibration
        coefficients = answer.calibration.fuser.coefficients.tolist()
        terms = [1, answer.score]
        return {"scores": [answer.score], "terms": terms, "coefficients": coefficients, "knots": []}
    profile = answer.profile
    calibration = profile.fusion.calibration
    evidence = scored_trial(profile, answer.questioned, answer.known).evidence(profile.chosen)
    knots = getattr(calibration, "knots", np.empty(0))
    scores, terms = evidence.scores[0].tolist(), calibration.terms(evidence)[0].tolist()
    if isinstance(calibration, PopulationCalibration) and calibration.built_in:
        scores.append(terms[-1])  # the built-in ln LR, which is its trials' last score too
    return {
        "scores": scores,
        "terms": terms,
        "coefficients": calibration.coefficients.tolist(),
        "knots": knots.tolist() if knots.size else [],
    }


def _trial_columns(answer: Comparison | Combined) -> Columns:
    if isinstance(answer, Combined):
        assert answer.calibration and answer.calibration.trials  # or it shares a comparison's
        return _columns(answer.calibration.trials)
    assert answer.validation
    profile = answer.profile
    trials = profile.trials(answer.validation)
    if trials is None:  # an older profile kept only the bounded LRs
        rows = profile.fusion.scores[answer.validation.conditions].astype(float)
        scored = np.isfinite(rows[:, 0])
        columns: Columns = {
            "log10_lr": rows[scored, 0],
            "same_speaker": rows[scored, 1].astype(int),
        }
    else:
        scored = np.isfinite(trials.unbounded)
        columns = _columns(trials.scored())
    if profile.record:
        names, sessions = np.array(profile.record.sessions), profile.record.trials
        if trials is not None:
            # The record has both sexes' trials, and the validation perhaps only the case's.
            own = np.isin(numbered(names[:, 0])[sessions[:, 1]], trials.speakers[:, 1])
            sessions = sessions[own]
        for place, side in enumerate(_SIDES):
            columns[f"{side}_speaker"], columns[f"{side}_session"] = names[
                sessions[scored, place]
            ].T
    return columns


def _columns(trials: ValidationTrials) -> Columns:
    columns = {"log10_lr": trials.log10_lr, "same_speaker": trials.same.astype(int)}
    for place, side in enumerate(_SIDES):
        columns[f"{side}_speaker"] = trials.speakers[:, place]
        columns[f"{side}_session"] = trials.sessions[:, place]
    for place, side in enumerate(_SIDES):
        columns[f"{side}_fold"] = trials.folds[:, place]
    columns["unbounded_log10_lr"] = trials.unbounded
    columns["lower_bound"], columns["upper_bound"] = trials.bounds.T
    return columns | {f"score_{n}": scores for n, scores in enumerate(trials.scores.T, 1)}


def _write_columns(path: Path, columns: Columns) -> None:
    cells = [
        [f"{value:.6f}" for value in column] if column.dtype.kind == "f" else column.tolist()
        for column in columns.values()
    ]
    write_table(path, list(columns), zip(*cells, strict=True), private=True)


def _write(path: Path, content: bytes) -> None:
    with atomic_write(path, private=True) as file:
        file.write(content)


def _write_audio(path: Path, exhibit: Exhibit) -> None:
    """32-bit samples, scaled down only where resampling or a float file overshoots full scale."""
    recording = exhibit.recording
    peak = max(1.0, *(float(np.abs(block).max(initial=0)) for block in recording.blocks()))
    with atomic_write(path, private=True) as file, wave.open(file, "wb") as out:
        out.setparams((1, 4, RATE_HZ, 0, "NONE", ""))
        for block in recording.blocks():
            out.writeframesraw(
                np.rint(block.astype(float) * (2**31 - 1) / peak).astype("<i4").tobytes()
            )
