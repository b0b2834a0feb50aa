"""When two things that people typed mean the same: names, labels, titles of columns and sexes."""

import re
import unicodedata
from collections.abc import Callable, Sequence

_ZERO_FRACTION = re.compile(r"^([+-]?\d+)[.,]0+$")
# No h: beside Spanish hombre, m is a woman.
_FEMALE = "f female w woman women girl weiblich frau femme féminin femenino feminino mujer vrouw 女"
_MALE = "m male man men boy männlich mann homme masculin masculino hombre 男"
_SEXES = {
    **dict.fromkeys(_FEMALE.split(), "f"),
    **dict.fromkeys(_MALE.split(), "m"),
    **dict.fromkeys(("", "-", "u", "unknown", "x", "o", "other", "d", "diverse", "c", "child"), ""),
    **dict.fromkeys(("nb", "nonbinary", "non-binary", "prefer not to say"), ""),
}


def name_key(name: str) -> str:
    """Equal for names that differ only in case, Unicode form, spacing or a final . or .0"""
    folded = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return _ZERO_FRACTION.sub(r"\1", folded).rstrip(".")


def label_key(label: str) -> str:
    """As `name_key`, except for symbols of one or two letters: in SAMPA, i is not I."""
    symbol = unicodedata.normalize("NFC", label).strip()
    is_symbol = sum(map(str.isalpha, symbol)) <= 2 and not any(map(str.isdigit, symbol))
    return symbol if is_symbol else name_key(label)


def unpadded_key(name: str) -> str:
    """As `name_key`, and equal for 007 and 7: a spreadsheet drops the zeros."""
    key = name_key(name)
    return (key.lstrip("0") or "0") if key.isdecimal() else key


def column_key(name: str) -> str:
    """R turns a title's spaces and brackets into full stops."""
    return re.sub(r"[\s_.()\[\]-]+", "_", name.strip().casefold()).rstrip("_")


def first_spellings(names: Sequence[str], key: Callable[[str], str] = name_key) -> list[str]:
    """Names with one `key` all take the spelling of the first."""
    first: dict[str, str] = {}
    spelled = {name: first.setdefault(key(name), name) for name in dict.fromkeys(names)}
    return [spelled[name] for name in names]


def sex_of(word: str) -> str | None:
    """``f``, ``m``, nothing for another or an unknown sex, and None for a word that is no sex."""
    return _SEXES.get(name_key(word))
