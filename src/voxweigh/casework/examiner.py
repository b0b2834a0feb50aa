"""The examiner's own words, and the settings files in which a laboratory keeps them."""

import tomllib
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any

from voxweigh.casework import verbal_scale
from voxweigh.errors import InputError
from voxweigh.population.acceptance import check_limits
from voxweigh.storage import PathLike
from voxweigh.text_files import read_text

_LONGEST_TEXT = 50_000  # characters
_MOST_BYTES = 500_000


@dataclass(frozen=True)
class Case:
    """The examiner's own words. None of them changes the number.

    Attributes:
        identifier: The case's number or name.
        examiner, checked_by: Who signs the report, and who checks it.
        same, different: The two propositions as the examiner words them. A report prints them
            beside the propositions that were tested, and never in their place.
        scale: The verbal bands as pairs of an upper LR and a word, rising to infinity.
        letterhead: The laboratory's name on the first line, then its address.
        instructions: What the examiner was asked to do, and by whom.
        continuity: How the exhibits were received, kept and copied.
        listening: What the examiner heard.
        qualifications, declaration: The examiner's own, which end the report.
        scope: What the laboratory means to use the method for, in a validation report.
        acceptance: The laboratory's criteria for a validation, such as `{"cllr": 0.3}`.
    """

    _: KW_ONLY
    identifier: str = ""
    examiner: str = ""
    same: str = verbal_scale.SAME
    different: str = verbal_scale.DIFFERENT
    scale: verbal_scale.Scale = verbal_scale.VERBAL_SCALE
    checked_by: str = ""
    letterhead: str = ""
    instructions: str = ""
    continuity: str = ""
    listening: str = ""
    qualifications: str = ""
    declaration: str = ""
    scope: str = ""
    acceptance: Mapping[str, float] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        for name in TEXTS:  # or a case file could not be read back
            text = getattr(self, name)
            if not isinstance(text, str):
                raise InputError(f"A case's {name} must be text. Put it in quotes.")
            if len(text) > _LONGEST_TEXT:
                raise InputError(f"A case's {name} has over {_LONGEST_TEXT:,} characters.")
        if not isinstance(self.acceptance, Mapping):
            raise InputError("The acceptance criteria must be a table of names and limits.")
        check_limits(self.acceptance)

    @classmethod
    def read(cls, *paths: PathLike, **words: Any) -> "Case":
        """Return the words in TOML files, whose keys are the attributes' names.

        A later file overrides an earlier one, so give the laboratory's before the case's.
        `words` override both. In a file, `scale` is text such as `"2=no,10=weak,strong"`.
        """
        stated: dict[str, Any] = {}
        for path in paths:
            stated |= _read_settings(path)
        return cls(**stated | words)

    @property
    def own_propositions(self) -> dict[str, str]:
        """The examiner's wording of `same` and `different`, where they gave any."""
        usual = {"same": verbal_scale.SAME, "different": verbal_scale.DIFFERENT}
        worded = {name: getattr(self, name).strip() for name in usual}
        return {name: text for name, text in worded.items() if text not in ("", usual[name])}


TEXTS = tuple(each.name for each in fields(Case) if each.type is str)


def _read_settings(path: PathLike) -> dict[str, Any]:
    try:
        settings = tomllib.loads(read_text(path, most_bytes=_MOST_BYTES))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f'{path}: cannot be read as TOML: {error}. Write lines such as examiner = "A. Name", '
            "and put longer text between three single quotes."
        ) from None
    names = [each.name for each in fields(Case)]
    if unknown := set(settings) - set(names):
        raise InputError(f"{path}: there is no setting {min(unknown)!r}. Use {', '.join(names)}.")
    try:
        if "scale" in settings:
            settings["scale"] = verbal_scale.parse_scale(str(settings["scale"]))
        Case(**settings)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return settings
