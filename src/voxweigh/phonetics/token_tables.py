"""Each vowel token's F0 and formants, as a table that `mvkd` takes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from voxweigh.errors import InputError
from voxweigh.features.phonetic.pitch import PitchRange
from voxweigh.features.segments.sphinx import check_installed
from voxweigh.parallel import map_parallel
from voxweigh.phonetics.inspection import Inspection, inspect
from voxweigh.population.manifest import Session, read_population
from voxweigh.storage import PathLike, claim_output
from voxweigh.tables import Columns, TableLike, Tabular, columns_of, table_files, write_table

_WHOSE = ("sample", "speaker", "session", "sex")
_MEASURED = ("vowel", "start_s", "end_s", "f0_hz", "f1_hz", "f2_hz", "f3_hz")
_HEADER = (*_WHOSE, *_MEASURED, "origin", "formant_settings")


@dataclass(frozen=True)
class Tokens(Tabular):
    """A row for each vowel token, with the medians over its steady part.

    Attributes:
        rows: In the order of `columns`. Times are seconds of the file.
        notes: Which recordings gave no token, and why.
    """

    rows: list[list[object]]
    notes: list[str]

    def columns(self) -> Columns:
        return columns_of(_HEADER, self.rows)

    def write(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a CSV file. Without `overwrite`, it replaces only the same tokens, unaltered."""
        output = claim_output(path, (), about=[repr(self.rows)], overwrite=overwrite)
        write_table(output, _HEADER, self.rows)


def tokens_of(inspections: Sequence[Inspection]) -> Tokens:
    """Return the tokens of recordings whose speakers are not named. Each is a sample of its own."""
    return _tabled([(each, None) for each in inspections], [])


def measure_tokens(
    manifest: TableLike,
    output: PathLike | None = None,
    *,
    where: Sequence[str] = (),
    pitch_range: PitchRange | None = None,
    formant_ceiling: float | None = None,
    overwrite: bool = False,
) -> Tokens:
    """Measure the vowels of a manifest's recordings, as samples or as a background for `mvkd`.

    Args:
        manifest: A table with `path` and `speaker`, and perhaps `session`, `sex` and the selection
            columns; or a folder of speakers. With `text` or `phones` the vowels are found better.
        output: A CSV file to write.
        where: Filters on the manifest's columns.
        pitch_range, formant_ceiling: As for `inspect`.
    """
    sessions = read_population(manifest, where, limited=False)
    recordings = [(source, session) for session in sessions for source in session.sources]
    if output is not None:
        files = [*table_files(manifest), *(file for s, _ in recordings for file in s.files)]
        output = claim_output(output, files, about=where, overwrite=overwrite)

    def measured(number: int) -> Inspection | InputError:
        try:
            source = recordings[number][0]
            found = inspect(source, pitch_range=pitch_range, formant_ceiling=formant_ceiling)
            found.acoustics  # noqa: B018  # measured here, on this thread
        except InputError as error:
            return error.with_traceback(None)
        return found

    results = map_parallel(measured, range(len(recordings)), progress="recordings")
    errors = [each for each in results if isinstance(each, InputError)]
    if len(errors) == len(results):
        raise errors[0]
    read = [
        (each, session)
        for each, (_, session) in zip(results, recordings, strict=True)
        if isinstance(each, Inspection)
    ]
    tokens = _tabled(read, [str(error) for error in errors])
    if output is not None:
        tokens.write(output)
    return tokens


def _tabled(recordings: Sequence[tuple[Inspection, Session | None]], notes: list[str]) -> Tokens:
    rows, seen = [], Counter[str]()
    for inspection, session in recordings:
        sample = Path(inspection.recording.name).stem
        seen[sample.casefold()] += 1
        if (count := seen[sample.casefold()]) > 1:
            sample += f" ({count})"
        who = [session.speaker, session.name, session.sex] if session else ["", "", ""]
        if any(each.code == "several_voices" and each.refuses for each in inspection.findings):
            notes.append(f"{inspection.recording.name}: holds several voices, so it is left out.")
        elif own := [[sample, *who, *token] for token in _token_cells(inspection)]:
            rows += own
        else:
            notes.append(f"{inspection.recording.name}: has no vowel that could be measured.")
    if len({row[-1] for row in rows}) > 1:
        notes.append(
            "The formants were not all measured alike, as the recordings' bands differ. Give all "
            "one formant ceiling before you compare them."
        )
    return Tokens(rows, notes)


def _token_cells(inspection: Inspection) -> Iterator[list[object]]:
    acoustics, recording = inspection.acoustics, inspection.recording
    if not acoustics:
        return
    if acoustics.vowel_origin == "unavailable":
        check_installed()
    settings = f"{acoustics.formants_sought} under {acoustics.formant_ceiling_hz:.0f} Hz"
    for token in acoustics.tokens:
        times_s = [round(recording.file_time(time_s), 3) for time_s in token.span]
        hertz = [round(value, 1) for value in (token.f0_hz, *token.formants_hz)]
        yield [token.label, *times_s, *hertz, acoustics.vowel_origin, f"up to {settings}"]
