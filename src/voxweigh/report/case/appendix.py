"""What someone needs to repeat a case: every stretch that was used, and every setting."""

from collections.abc import Iterator

from voxweigh.casework.case_files import cohort_digest, population_digest
from voxweigh.casework.reproduce import TOLERANCE
from voxweigh.casework.whole_case import CaseResult
from voxweigh.report import phrases
from voxweigh.report.case.names import Names
from voxweigh.report.case.recordings import MOST_STRETCHES_IN_PLACE
from voxweigh.report.document import Block, Facts, Heading, Paragraph
from voxweigh.report.folders import file_name
from voxweigh.storage import sha256
from voxweigh.tables import table_name
from voxweigh.trials.exhibit import Exhibit


def appendix(whole: CaseResult, names: Names) -> Iterator[Block]:
    many = {
        number: each.recording.spans
        for number, each in enumerate(whole.exhibits)
        if isinstance(each, Exhibit) and len(each.recording.spans) > MOST_STRETCHES_IN_PLACE
    }
    if many:
        yield Heading("Appendix: the stretches used")
    for number, spans in many.items():
        yield Heading(names.recording(number), 2)
        yield Paragraph(phrases.exact_spans_text(spans))
    yield Heading("Appendix: versions and settings")
    yield Facts(list(_settings(whole, names)))


def _settings(whole: CaseResult, names: Names) -> Iterator[tuple[str, str]]:
    method, scale = whole.method, whole.case.scale
    yield from phrases.profile_rows(method.profile)
    if population := method.population:
        yield "Population", ", ".join([table_name(population.manifest), *population.filters])
        if population.settings:
            stated = (f"{name} {_without_folders(v)}" for name, v in population.settings.items())
            yield "System settings", "; ".join(stated)
        if population.case_noise:
            yield "Noise", "taken from the case's own pauses"
    if digest := population_digest(whole):
        yield "Population SHA-256", digest
    if digest := cohort_digest(whole):
        yield "Cohort SHA-256", digest
    if method.screen:
        yield "Spoof screen", f"{file_name(method.screen)}, SHA-256 {sha256(method.screen)}"
    bands = "; ".join(f"{word} support up to {top:,.0f}" for top, word in scale[:-1])
    yield "Verbal scale", f"{bands}; then {scale[-1][1]} support"
    yield "Precision", f"float32; repeatable within {TOLERANCE} in log10 LR; rounded toward 1"
    yield "Software", phrases.software_text()


def _without_folders(setting: str) -> str:
    """A setting may list the folders of recognisers."""
    return "|".join(map(file_name, setting.split("|")))
