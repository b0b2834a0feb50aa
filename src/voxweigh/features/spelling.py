"""A rough English pronunciation from spelling, which holds an unknown word's place in alignment."""

import re
import unicodedata

_SOUNDS = {
    "tion": "SH AH N",
    "tch": "CH",
    "sch": "SH",
    "igh": "AY",
    **{"ch": "CH", "sh": "SH", "th": "TH", "ph": "F", "ng": "NG", "qu": "K W", "ck": "K"},
    **{"ee": "IY", "ea": "IY", "oo": "UW", "ou": "AW", "ai": "EY", "ay": "EY", "oi": "OY"},
    **{"er": "ER", "ir": "ER", "ur": "ER"},
    **{"a": "AE", "e": "EH", "i": "IH", "o": "AA", "u": "AH", "y": "IY"},
    **{"c": "K", "h": "HH", "j": "JH", "q": "K", "x": "K S"},
    **{letter: letter.upper() for letter in "bdfgklmnprstvwz"},
}
_LETTERS = re.compile("|".join(_SOUNDS))  # the longer spellings come first
_SOFT_C = re.compile("c(?=[eiy])")
_DOUBLED = re.compile(r"([^aeiou])\1+")
_SILENT = re.compile(r"(?<=[aeiouy][^aeiouy])e$|h$(?<![cpst]h)")


def guessed_phones(word: str) -> list[str]:
    """Return ARPAbet phones for a word in lower case; none for one without Latin letters."""
    letters = unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()
    letters = _SILENT.sub("", _DOUBLED.sub(r"\1", _SOFT_C.sub("s", letters)))
    return " ".join(_SOUNDS[each] for each in _LETTERS.findall(letters)).split()
