"""The outcome of `validate`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from voxweigh.arrays import Floats
from voxweigh.encoders.protocol import identity
from voxweigh.population.acceptance import Criterion
from voxweigh.population.manifest import Session
from voxweigh.profiles.profile import Profile
from voxweigh.profiles.validation import Validation
from voxweigh.stats.search.identification import IdentificationRates
from voxweigh.storage import PathLike
from voxweigh.tables import Columns, Tabular, columns_of


@dataclass(frozen=True, kw_only=True)
class Validated(Tabular):
    """How well the method did on a manifest's speakers.

    Attributes:
        bounds: In log10. None for a test set, whose trials each have their own.
        breakdown: By column, then by value. A group with too few speakers has None.
        acceptance: Each of the laboratory's criteria, judged on all the trials.
        scores: A row for each trial: its log10 LR, and 1 if it is same-speaker.
        unbounded: Each trial's log10 LR before bounding.
        method: The profile that was validated.
        sessions: Those of the manifest that were used.
        filters, files: The manifest's filters, and the tables and other files that were read.
    """

    overall: Validation
    bounds: Sequence[float] | None
    profile: str
    population: str
    breakdown: Mapping[str, Mapping[str, Validation | None]]
    identification: Sequence[IdentificationRates]
    notes: Sequence[str]
    acceptance: Sequence[Criterion] = ()
    scores: Floats = field(repr=False)
    unbounded: Floats = field(repr=False)
    method: Profile = field(repr=False)
    sessions: Sequence[Session] = field(repr=False)
    filters: Sequence[str] = field(default=(), repr=False)
    files: Sequence[PathLike] = field(default=(), repr=False)

    @property
    def accepted(self) -> bool | None:
        """Whether every criterion was met; None where the laboratory stated none."""
        return all(each.passed for each in self.acceptance) if self.acceptance else None

    def to_dict(self) -> dict[str, Any]:
        breakdown = {
            column: {value: found and asdict(found) for value, found in groups.items()}
            for column, groups in self.breakdown.items()
        }
        return asdict(self.overall) | {
            "bounds": self.bounds,
            "profile": self.profile,
            "encoder": self.method.encoder and identity(self.method.encoder),
            "population": self.population,
            "breakdown": breakdown,
            "identification": [asdict(each) for each in self.identification],
            "acceptance": [asdict(each) for each in self.acceptance],
            "accepted": self.accepted,
            "notes": list(self.notes),
        }

    def columns(self) -> Columns:
        """Return a row for all the trials, and one for each group that has enough speakers."""
        groups = [("all", "", self.overall)]
        for column, values in self.breakdown.items():
            groups += [(column, value, found) for value, found in values.items() if found]
        names = ["cllr", "cllr_min", "eer", "misleading_same", "misleading_different"]
        names += ["same_trials", "different_trials", "speakers"]
        rows = (
            [column, value, *(getattr(found, name) for name in names), *found.cllr_interval]
            for column, value, found in groups
        )
        return columns_of(["by", "group", *names, "cllr_low", "cllr_high"], rows)

    def _facts(self) -> list[tuple[str, str]]:
        facts = [("Profile", self.profile), ("Population", self.population)]
        return facts + [("Note", note) for note in self.notes]
