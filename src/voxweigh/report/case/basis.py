"""What a case's likelihood ratios rest on, and how the method did in each validation."""

from collections.abc import Iterator, Sequence

from voxweigh.casework.combining import Combined
from voxweigh.casework.compare import Comparison
from voxweigh.casework.whole_case import CaseResult
from voxweigh.population.fidelity import sessions_simulated
from voxweigh.profiles.profile import CohortRecord, PopulationRecord, Profile
from voxweigh.report import phrases
from voxweigh.report.case.names import Names
from voxweigh.report.curves import Plotted
from voxweigh.report.document import Block, Bullets, Facts, Heading, Paragraph, Table
from voxweigh.report.performance import CLLR_MEANING, performance_figures
from voxweigh.stats.crossvalidation import fold_count

SIMULATED_CLLR = (
    "This Cllr is a simulation, and no measurement: too few speakers have two sessions, so "
    "same-speaker scores from within one session were lowered to stand in for another day."
)
_MEASURED = "Measured on the cohort: how alike strangers sound, in each pair of conditions below."
_COHORT_HEADER = (
    "As questioned",
    "As known",
    "Voices used",
    "Repeats left out",
    "Strangers' score",
)
_MOST_PLOTTED = 12


def basis_blocks(whole: CaseResult, names: Names) -> Iterator[Block]:
    profile = whole.weighed[0].profile
    yield Heading("What the result rests on")
    if profile.record:
        yield Facts(population_rows(profile, profile.record))
        records = (each.profile.record for each in whole.weighed)
        notes = dict.fromkeys(note for record in records if record for note in record.notes)
        if notes:
            yield Bullets([names.without_folders(note) for note in notes])
    elif cohort := profile.cohort:
        yield Facts([("Basis", f"The examiner's cohort: {cohort.name}")])
        cohorts = [each.profile.cohort for each in whole.weighed if each.profile.cohort]
        sentences = [each.measured for each in cohorts] if names.single else [_MEASURED]
        sentences += [cohort.borrowed, *(note for each in cohorts for note in each.notes)]
        yield Bullets([names.without_folders(each) for each in dict.fromkeys(sentences)])
        yield Table(
            _COHORT_HEADER, list(dict.fromkeys(map(_cohort_row, cohorts))), (3, 3, 1, 1, 1.2)
        )
    elif profile.chosen == ("hmm",):
        yield Paragraph(
            f"The word models were trained and calibrated on {profile.population}. That "
            "population was not matched to this case, and the calibration is the same in all "
            "conditions."
        )
    else:
        yield Paragraph(
            f"The basis is the built-in profile {profile.name}, which was trained on "
            f"{profile.population}. Its calibration allows for each side's measured conditions. "
            "Only its audiobook readers were recorded in two sessions. The other speakers' "
            "same-speaker scores were lowered to stand in for another day, so the Cllr is partly a "
            "simulation. That population is general, and casework needs a relevant one in the "
            "conditions of the case."
        )


def _cohort_row(cohort: CohortRecord) -> tuple[str, ...]:
    return (*cohort.bins, str(cohort.voices), str(cohort.repeats), f"{cohort.stranger_level:.2f}")


def population_rows(profile: Profile, record: PopulationRecord) -> list[tuple[str, str]]:
    calibration = "regularised logistic regression"
    if record.method == "bigaussian":
        calibration += ", bi-Gaussianized"
    speakers = f"{record.sexes.get('f', 0)} female and {record.sexes.get('m', 0)} male speakers"
    pairs = "Every pair is of one sex."
    if unknown := record.sexes.get("", 0):
        speakers += f", {unknown} of unknown sex"
        pairs = "Speakers of unknown sex were paired with each other."
    return [
        ("Basis", f"The examiner's population: {profile.population}"),
        (
            "Size",
            f"{speakers}, {len(record.sessions)} sessions, {len(record.hashes)} recordings",
        ),
        ("Calibration", calibration),
        (
            "Cross-validation",
            f"{fold_count(record.speakers)} folds of speakers. Both speakers of a trial were left "
            f"out of its adaptation and its calibration. {pairs}",
        ),
    ]


def validation_blocks(whole: CaseResult, names: Names) -> Iterator[Block]:
    yield Heading("Validation")
    yield Paragraph(CLLR_MEANING)
    record = whole.weighed[0].profile.record
    if record and sessions_simulated(record):
        yield Paragraph(SIMULATED_CLLR)
    for number, (validation, label) in enumerate(names.validations.items()):
        served = [each for each in whole.given if each.validation == validation]
        first = served[0]
        yield Heading(f"{label}: {validation.conditions}", 2)
        rows = phrases.performance_rows(validation)
        if isinstance(first, Combined):
            if first.alternative:
                rows.append(("Same speaker", "here means that the first-named person speaks"))
            yield Facts(rows)
        else:
            yield from _comparisons_validation(first, rows)
        if number < _MOST_PLOTTED:
            plots = performance_figures(validation_trials(served), brief=len(names.validations) > 1)
            yield from plots


def _comparisons_validation(found: Comparison, rows: list[tuple[str, str]]) -> Iterator[Block]:
    record = found.profile.record
    if not record:
        yield Facts(rows)
        return
    adaptations = (f"{name}: {record.adaptations[name]}" for name in found.profile.chosen)
    rows.append(("Adaptation", "; ".join(adaptations)))
    for side, stated in zip(("questioned", "known"), record.stated, strict=True):
        if stated:
            rows.append((f"Stated for {side}", stated))
    rows.append(("Copies", "The table gives the medians measured on each side's copies."))
    yield Facts(rows)
    titles = ("Questioned", "Known")
    yield phrases.conditions_table(list(zip(titles, record.conditions, strict=True)))


def validation_trials(served: Sequence[Comparison | Combined]) -> Plotted:
    """Return the trials of the validation that these results share."""
    first, marked = served[0], [each.log10_lr for each in served if each.log10_lr is not None]
    assert first.validation
    if isinstance(first, Combined):
        assert first.calibration and first.calibration.trials  # or it shares a comparison's
        trials = first.calibration.trials
    elif kept := first.profile.trials(first.validation):
        trials = kept.scored()
    else:
        log10_lr, same = first.profile.fusion.scored(first.validation).T
        return Plotted(log10_lr, same == 1, marked=marked)
    return Plotted(trials.log10_lr, trials.same, trials.unbounded, first.bounds, marked)
