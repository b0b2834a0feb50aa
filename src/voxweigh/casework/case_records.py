"""Reading a case file. It may come from the other side, so each part is checked before use."""

import json
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from voxweigh.audio.source import SETTINGS
from voxweigh.casework.examiner import TEXTS
from voxweigh.errors import InputError
from voxweigh.storage import PathLike
from voxweigh.text_files import read_text

_MOST_BYTES = 50_000_000


class _Part(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class _Arguments(_Part):
    """A part that is passed on by its names."""

    model_config = ConfigDict(extra="forbid")


# A setting that is newer than the file is absent from it.
_FIELDS: dict[str, Any] = {name: (kind | None, None) for name, kind in SETTINGS.items()}
_Settings = create_model("_Settings", __base__=_Arguments, **_FIELDS)


class _Source(_Part):
    path: str
    settings: _Settings  # type: ignore[valid-type]


class _Recording(_Source):
    sha256: str | None
    spans_s: list[tuple[float, float]]
    labels_sha256: str | None
    phones_sha256: str | None


class _Row(_Recording):
    role: Literal["questioned", "known"]
    speaker: str
    pool: str
    alternative_to: str
    name: str


_WORDS: dict[str, Any] = dict.fromkeys(TEXTS, (str, ""))
_Case = create_model(
    "_Case",
    __base__=_Arguments,
    scale=(list[tuple[float | None, str]], Field(min_length=1)),
    acceptance=(dict[str, float], {}),
    **_WORDS,
)


class _Profile(_Part):
    name: str
    path: str | None
    sha256: str


class _Encoder(_Part):
    path: str | None


class _Population(_Arguments):
    manifest: str = Field(min_length=1)
    where: list[str]
    description: str | None
    questioned_conditions: str | None
    known_conditions: str | None
    as_recorded: bool
    case_noise: str | None
    calibration: str
    settings: dict[str, str]


class _Cohort(_Arguments):
    recordings: str | list[_Source]
    where: list[str]
    description: str | None
    questioned_conditions: str | None
    known_conditions: str | None
    as_recorded: bool


class _Validation(_Part):
    cllr: float


class _Result(_Part):
    log10_lr: float | None
    bounds: tuple[float, float] | None
    validation: _Validation | None


class _NamedResult(_Result):
    questioned: str
    known: str


class _Alternative(_NamedResult):
    alternative: str


class _Results(_Part):
    comparisons: list[_NamedResult]
    pooled: list[_NamedResult]
    alternatives: list[_Alternative]


class _Record(_Part):
    case: _Case  # type: ignore[valid-type]
    profile: _Profile
    systems: list[str]
    weights_sha256: str | None
    encoder: _Encoder | None = None
    screen: str | None
    screen_sha256: str | None
    recognisers_sha256: list[str]
    population: _Population | None
    population_sha256: str | None
    population_labels_sha256: str | None
    cohort: _Cohort | None = None
    cohort_sha256: str | None = None
    versions: dict[str, str]


class _ComparisonRecord(_Record):
    questioned: _Recording
    known: list[_Recording] = Field(min_length=1)
    result: _Result


class _CaseRecord(_Record):
    recordings: list[_Row]
    result: _Results


def read_record(path: PathLike, kind: str, version: int) -> dict[str, Any]:
    """Return the content of a case file of this `version` or an earlier one."""
    text, where = read_text(path, most_bytes=_MOST_BYTES), ""
    try:
        record: dict[str, Any] = json.loads(text)
        if record["format"] == kind:
            if record["version"] not in range(1, version + 1):
                stated = repr(record["version"])[:20]
                raise InputError(f"{path}: is a case file of version {stated}. Upgrade voxweigh.")
            model = _CaseRecord if "recordings" in record else _ComparisonRecord
            model.model_validate_json(text)
            return record
    except ValidationError as error:
        where = f" at {'.'.join(map(str, error.errors()[0]['loc']))[:80]!r}"
    except json.JSONDecodeError as error:
        where = f" at line {error.lineno}"
    except (KeyError, TypeError, ValueError, RecursionError):
        pass
    raise InputError(f"{path}: is damaged{where}, or is not a case file. Restore it from a copy.")
