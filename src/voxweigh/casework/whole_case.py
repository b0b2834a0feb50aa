"""A whole case: several questioned recordings against several known speakers."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from voxweigh.casework.agreement import Agreement, check_agreement, odd_ones_out
from voxweigh.casework.case_table import CaseRow, read_case
from voxweigh.casework.combining import Combined, against_alternative, pooled
from voxweigh.casework.compare import Comparison, compare_exhibits
from voxweigh.casework.examiner import Case
from voxweigh.casework.method import Method
from voxweigh.encoders.choosing import EncoderLike
from voxweigh.errors import ChoiceError, InputError
from voxweigh.population.basis import Population
from voxweigh.population.cohort import CohortLike
from voxweigh.profiles.profile import Profile
from voxweigh.storage import PathLike
from voxweigh.tables import Columns, TableLike, Tabular, columns_of
from voxweigh.trials.exhibit import Exhibit

UNNAMED_SPEAKER = "the known speaker"  # of a single comparison


@dataclass(frozen=True, kw_only=True)
class CaseComparison:
    """One questioned recording against one known speaker.

    Attributes:
        questioned, known: The recording's name, and the speaker's.
        row: The recording's place among the case's rows, from 0.
        comparison: What `compare` gives. It is None where a file could not be read.
    """

    questioned: str
    known: str
    row: int
    refused: str | None
    comparison: Comparison | None = field(repr=False)

    @property
    def log10_lr(self) -> float | None:
        return self.comparison.log10_lr if self.comparison else None

    def to_dict(self) -> dict[str, Any]:
        details = self.comparison.to_dict() if self.comparison else {}
        own = ("questioned", "known", "row", "log10_lr", "refused")
        shared = ("bounds", "verbal", "statement", "matched", "systems", "validation", "notes")
        return {key: getattr(self, key) for key in own} | {key: details.get(key) for key in shared}


@dataclass(frozen=True, kw_only=True)
class CaseResult(Tabular):
    """The outcome of `compare_case`.

    Attributes:
        rows, exhibits: Each recording as it was given, and as it was examined. One that could not
            be read has the reason in place of its exhibit.
        comparisons: Each questioned recording against each known speaker.
        pooled: Each pool of questioned recordings against each known speaker.
        alternatives: For each questioned recording, each speaker against their alternative.
        agreement: Each pair of questioned recordings, and each pair of one speaker's.
        tables: The files that the rows were read from.
    """

    rows: Sequence[CaseRow] = field(repr=False)
    exhibits: Sequence[Exhibit | str] = field(repr=False)
    comparisons: Sequence[CaseComparison]
    pooled: Sequence[Combined] = ()
    alternatives: Sequence[Combined] = ()
    agreement: Sequence[Agreement] = ()
    case: Case = field(repr=False)
    method: Method = field(repr=False)
    tables: Sequence[PathLike] = field(default=(), repr=False)

    @classmethod
    def of(cls, result: "CaseResult | Comparison") -> "CaseResult":
        """Return a comparison as a case of one pair, and a case as it is."""
        if isinstance(result, CaseResult):
            return result
        speaker = UNNAMED_SPEAKER
        rows = [CaseRow(result.questioned.recording.source, "questioned")]
        rows += [CaseRow(each.recording.source, "known", speaker=speaker) for each in result.known]
        only = CaseComparison(
            questioned=rows[0].title,
            known=speaker,
            row=0,
            refused=result.refused,
            comparison=result,
        )
        return cls(
            rows=rows,
            exhibits=[result.questioned, *result.known],
            comparisons=[only],
            case=result.case,
            method=result.method,
        )

    @property
    def weighed(self) -> list[Comparison]:
        """The comparisons that gave a likelihood ratio."""
        return [
            each.comparison for each in self.comparisons if each.comparison and not each.refused
        ]

    @property
    def combined(self) -> list[Combined]:
        """The pooled results, and then the named alternatives."""
        return [*self.pooled, *self.alternatives]

    @property
    def given(self) -> list[Comparison | Combined]:
        """Every result that has a likelihood ratio."""
        return [*self.weighed, *(each for each in self.combined if not each.refused)]

    def files(self) -> Iterator[PathLike]:
        """Yield every file that was read, which no output may replace."""
        yield from self.tables
        for row in self.rows:
            yield from row.source.files
        yield from self.method.files()

    def columns(self) -> Columns:
        header = ("questioned", "known", "log10_lr", "refused")
        return columns_of(header, ([getattr(e, key) for key in header] for e in self.comparisons))

    def _facts(self) -> list[tuple[str, str]]:
        notes = dict.fromkeys(note for each in self.weighed for note in each.notes)
        return [("Basis", self.method.rests_on), *(("Note", note) for note in notes)]

    def to_dict(self) -> dict[str, Any]:
        recordings = [
            {
                "name": row.title,
                "role": row.role,
                "speaker": row.speaker or None,
                "unreadable": exhibit if isinstance(exhibit, str) else None,
                "examined": None if isinstance(exhibit, str) else exhibit.to_dict(),
            }
            for row, exhibit in zip(self.rows, self.exhibits, strict=True)
        ]
        return {
            "comparisons": [each.to_dict() for each in self.comparisons],
            "pooled": [each.to_dict() for each in self.pooled],
            "alternatives": [each.to_dict() for each in self.alternatives],
            "agreement": [asdict(each) | {"verdict": each.verdict} for each in self.agreement],
            "recordings": recordings,
            "basis": self.method.rests_on,
            "profile": self.method.profile.name,
        }


def compare_case(
    table: TableLike | Sequence[CaseRow],
    *,
    population: Population | TableLike | None = None,
    cohort: CohortLike | None = None,
    profile: Profile | PathLike | None = None,
    systems: str | Sequence[str] | None = None,
    encoder: EncoderLike | None = None,
    screen: PathLike | None = None,
    case: Case | None = None,
) -> CaseResult:
    """Compare each questioned recording of a case with each known speaker, as `compare` would.

    A recording that is refused, or cannot be read, costs only its own comparisons.

    Args:
        table: A list of `CaseRow`, or a table with the columns `path`, `role` and `speaker`. It
            may have the selection columns, `pool` and `alternative_to`.
        population, cohort, profile, systems, encoder, screen, case: As for `compare`.

    Raises:
        InputError: The table makes no case, or the population or profile cannot be read.
    """
    rows, tables = read_case(table)
    case = case or Case()
    method = Method.of(
        population=population,
        cohort=cohort,
        profile=profile,
        systems=systems,
        encoder=encoder,
        screen=screen,
    )
    basis = method.basis()
    exhibits = [
        _unreadable(found) if isinstance(found, InputError) else found
        for found in method.examine(basis, [(row.source, row.role) for row in rows])
    ]
    read = {number: each for number, each in enumerate(exhibits) if isinstance(each, Exhibit)}
    questioned = [number for number, row in enumerate(rows) if row.role == "questioned"]
    speakers = _rows_by_name({n: row.speaker for n, row in enumerate(rows) if row.role == "known"})

    probes = [number for number in questioned if number in read]
    models = [name for name, own in speakers.items() if all(number in read for number in own)]
    compared = compare_exhibits(
        method,
        basis,
        [read[number] for number in probes],
        [[read[number] for number in speakers[name]] for name in models],
        np.argwhere(np.ones((len(probes), len(models)))),
        case,
    )
    by_pair = dict(zip(product(probes, models), compared, strict=True))

    def comparison(number: int, speaker: str) -> CaseComparison:
        found = by_pair.get((number, speaker))
        own = (exhibits[each] for each in (number, *speakers[speaker]))
        return CaseComparison(
            questioned=rows[number].title,
            known=speaker,
            row=number,
            refused=found.refused if found else next(e for e in own if isinstance(e, str)),
            comparison=found,
        )

    names = [row.title for row in rows]
    agreement = check_agreement(basis, read, names, [(None, questioned), *speakers.items()])
    weighed = {pair: each for pair, each in by_pair.items() if not each.refused}
    return CaseResult(
        rows=rows,
        exhibits=exhibits,
        comparisons=[comparison(*pair) for pair in product(questioned, speakers)],
        pooled=list(_pools(rows, list(speakers), weighed, agreement)),
        alternatives=list(_alternatives(rows, questioned, weighed)),
        agreement=agreement,
        case=case,
        method=method,
        tables=tables,
    )


def _unreadable(error: InputError) -> str:
    if isinstance(error, ChoiceError):
        return error.spelled(lambda _, name, value: f"{name} {value} on its row")
    return str(error)


def _rows_by_name(names: Mapping[int, str]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for number, name in names.items():
        groups[name].append(number)
    return dict(groups)


def _pools(
    rows: Sequence[CaseRow],
    speakers: Sequence[str],
    weighed: Mapping[tuple[int, str], Comparison],
    agreement: Sequence[Agreement],
) -> Iterator[Combined]:
    pools = _rows_by_name({number: row.pool for number, row in enumerate(rows) if row.pool})
    for (pool, members), speaker in product(pools.items(), speakers):
        used = [number for number in members if (number, speaker) in weighed]
        question = Combined(
            questioned=pool,
            rows=used,
            known=speaker,
            comparisons=[weighed[number, speaker] for number in used],
        )
        odd = [rows[number] for number in odd_ones_out(agreement, used)]
        unsupported = [row for row in odd if "two_known_voices" not in row.source.overruled]
        if unsupported:
            reason = (
                f"{unsupported[0].title}: does not sound like the rest of the pool {pool}. Take it "
                "out or, if you know that all hold one voice, overrule `two_known_voices` for it."
            )
            yield replace(question, refused=reason)
            continue
        notes = [
            f"{row.title}: does not sound like the rest of the pool {pool}. The examiner overruled "
            "this, and states that all hold one voice."
            for row in odd
        ]
        notes += [
            f"{rows[number].title}: is left out of the pool {pool}, as it has no likelihood ratio."
            for number in members
            if number not in used
        ]
        yield pooled(replace(question, notes=notes))


def _alternatives(
    rows: Sequence[CaseRow],
    questioned: Sequence[int],
    weighed: Mapping[tuple[int, str], Comparison],
) -> Iterator[Combined]:
    rivals = dict.fromkeys((row.alternative_to, row.speaker) for row in rows if row.alternative_to)
    for number, speakers in product(questioned, rivals):
        question = Combined(
            questioned=rows[number].title,
            rows=[number],
            known=speakers[0],
            alternative=speakers[1],
            comparisons=[weighed[number, name] for name in speakers if (number, name) in weighed],
        )
        yield against_alternative(question)
