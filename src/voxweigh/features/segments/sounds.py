"""Classes of speech sounds, and their labels in ARPAbet, IPA and SAMPA."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from voxweigh.audio.labels import Interval

# Each ARPAbet sound with the IPA and (X-)SAMPA symbols that are nearest to it.
_SPELLINGS = {
    "S": "s",
    "Z": "z",
    "SH": r"ʃ ɕ ʂ S s\ s`",
    "ZH": r"ʒ ʑ ʐ Z z\ z`",
    "CH": r"tʃ ʧ tɕ ʨ tS ts\ ",
    "JH": r"dʒ ʤ dʑ ʥ dZ dz\ ",
    "M": "m ɱ",
    "N": "n ɲ ɳ J n`",
    "NG": "ŋ ɴ N",
    "L": "l ɫ ɭ ʎ 5 L l`",
    "IY": "i",
    "IH": "ɪ I",  # noqa: RUF001
    "EY": "eɪ ej eI",  # noqa: RUF001
    "EH": "ɛ e E",
    "AE": "æ a {",
    "AA": "ɑ ɒ A Q",  # noqa: RUF001
    "AO": "ɔ O",
    "OW": "o oʊ əʊ ow oU @U",
    "UH": "ʊ U",
    "UW": "u ʉ }",
    "AH": "ʌ ə ɐ V @ 6",
    "ER": "ɜ ɝ ɚ 3 3` @`",
    "AY": "aɪ aj aI",  # noqa: RUF001
    "AW": "aʊ aw aU",
    "OY": "ɔɪ ɔj OI",
}
_FROM_SYMBOL = {symbol: sound for sound, known in _SPELLINGS.items() for symbol in known.split()}
_OTHER_CONSONANTS = "B D DH F G HH K P R T TH V W Y"
_ARPABET = {*_SPELLINGS, *_OTHER_CONSONANTS.split()}
_LENGTH_STRESS_AND_TIES = re.compile("[:\"%'=\u02c8\u02cc\u02d0\u02d1\u02b0\u02b2\u0300-\u036f]")

VOWELS = tuple(_SPELLINGS)[list(_SPELLINGS).index("IY") :]  # the table lists the consonants first
CLASSES = {
    "sibilants": ("S", "Z", "SH", "ZH", "CH", "JH"),
    "nasals": ("M", "N", "NG"),
    "laterals": ("L",),
    "vowels": VOWELS,
}


def bare(label: str) -> str:
    """Return the label without surrounding space or ARPAbet's stress digit."""
    return re.sub(r"(?<=[A-Za-z]{2})[012]$", "", unicodedata.normalize("NFC", label).strip())


@lru_cache(1024)
def canonical(label: str, *, arpabet: bool = True) -> str:
    """Return the ARPAbet name of a sound, or its own label if it has none.

    `arpabet` settles the capitals that SAMPA uses for other sounds, such as S and N.
    """
    label = bare(label)
    if arpabet and label in _ARPABET:
        return label
    symbol = _LENGTH_STRESS_AND_TIES.sub("", unicodedata.normalize("NFD", label))
    return _FROM_SYMBOL.get(symbol, label.upper() if label.upper() in _ARPABET else label)


def canonical_labels(intervals: Sequence[Interval]) -> list[str]:
    """Return each interval's `canonical` name, in the alphabet that most labels suggest."""
    used = {bare(each.label) for each in intervals}
    arpabet = len(used & _ARPABET) > len(used & _FROM_SYMBOL.keys() - _ARPABET)
    return [canonical(each.label, arpabet=arpabet) for each in intervals]
