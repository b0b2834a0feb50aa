"""The results of `compare`, `case` and `reproduce` as text for a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from voxweigh.casework import verbal_scale
from voxweigh.cli import show
from voxweigh.report import phrases

if TYPE_CHECKING:
    from voxweigh.casework.compare import Comparison
    from voxweigh.casework.examiner import Case
    from voxweigh.casework.reproduce import Reproduction
    from voxweigh.casework.whole_case import CaseResult
    from voxweigh.trials.exhibit import Exhibit


def comparison(found: Comparison) -> None:
    assert found.log10_lr is not None and found.bounds and found.validation
    validation = found.validation
    show.paragraph(
        f"Likelihood ratio {verbal_scale.written(found.log10_lr)} (log10 {found.log10_lr:+.2f}): "
        f"{found.verbal}"
    )
    show.paragraph(found.statement or "")
    print()
    rows = _wording_rows(found.case)
    rows.append(("Questioned", _summary(found.questioned)))
    rows += [("Known", _summary(each)) for each in found.known]
    bounds = phrases.bounds_text(found.bounds)
    if found.at_bound:
        bounds += "; the result is held at this limit"
    rows.append(("Bounds", bounds))
    rows.append(("Profile", f"{found.profile.name} ({', '.join(found.profile.chosen)})"))
    rows += phrases.encoder_rows(found.profile)
    if len(found.systems) > 1:
        alone = (
            f"{name} {verbal_scale.written(s['log10_lr'])}" for name, s in found.systems.items()
        )
        rows.append(("Each alone", ", ".join(alone)))
    cllr = phrases.cllr_text(validation.cllr, validation.cllr_interval, 2)
    rows += [
        ("Population", found.profile.population),
        ("Matched to" if found.profile.record else "Validated on", validation.conditions),
        ("Misleads in", phrases.misleading_text(validation)),
        ("Cllr", f"{cllr}, EER {validation.eer:.1%}"),
    ]
    show.facts(rows + [("Note", text) for text in found.notes])


def case(found: CaseResult) -> None:
    rows = [("Profile", f"{found.method.profile.name} ({', '.join(found.method.profile.chosen)})")]
    rows += phrases.encoder_rows(found.method.profile)
    if found.weighed:
        rows.append(("Population", found.weighed[0].profile.population))
        rows.append(("Alternative", found.method.tested_propositions[1]))
    show.facts(rows + _wording_rows(found.case))
    results = [
        [each.questioned, each.known, *phrases.result_cells(each.comparison)]
        for each in found.comparisons
    ]
    results += [
        [f"{each.questioned} (pooled)", each.known, *phrases.result_cells(each)]
        for each in found.pooled
    ]
    results += [
        [each.questioned, f"{each.known} or {each.alternative}", *phrases.result_cells(each)]
        for each in found.alternatives
    ]
    show.table([["Questioned", "Known", "LR", "In words"], *results])
    print()
    refusals = [each.refused for each in found.comparisons]
    refusals += [each.refused for each in found.combined]
    notes = [note for each in found.given for note in each.notes]
    remarks = [("Agreement", text) for text in phrases.agreement_sentences(found.agreement)]
    remarks += [("Refused", text) for text in dict.fromkeys(refusals) if text]
    remarks += [("Note", text) for text in dict.fromkeys(notes)]
    show.facts(remarks)


def reproduction(found: Reproduction) -> None:
    rows = [("Reproduced", f"yes, within {found.tolerance:g}" if found.reproduced else "no")]
    if found.method_changed:
        rows.append(("Method", found.method_changed))
    for each in found.results:
        both = f"recorded {_lr_text(each.recorded_log10_lr)}; now {_lr_text(each.log10_lr)}"
        rows.append(("LR", f"{each.name}: {both}" if len(found.results) > 1 else both))
    rows += [("Differs", text) for text in found.differences]
    rows += [("Changed", text) for text in found.changes]
    show.facts(rows)


def _lr_text(log10_lr: float | None) -> str:
    if log10_lr is None:
        return "a refusal"
    return f"{verbal_scale.written(log10_lr)} (log10 {log10_lr:+.3f})"


def _wording_rows(words: Case) -> list[tuple[str, str]]:
    return [
        ("Your wording", f"{name} speaker: “{text}”. It was not tested, and changes no number.")
        for name, text in words.own_propositions.items()
    ]


def _summary(found: Exhibit) -> str:
    assert found.conditions
    rows = phrases.condition_rows(found.conditions)
    speech, band, noise = (rows[label] for label in ("Net speech", "Band", "Speech over noise"))
    summary = f"{found.recording.name}: {speech} of speech, {band}, SNR {noise}"
    if found.conditions.rt60_s:
        summary += f", reverberation {found.conditions.rt60_s:.1f} s"
    return summary
