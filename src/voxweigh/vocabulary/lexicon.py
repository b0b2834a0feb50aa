"""A pronouncing lexicon, as CMUdict and Kaldi write it: on each line a word, then its phones."""

import re
from itertools import dropwhile

from voxweigh.errors import InputError
from voxweigh.features.segments.words import words_of
from voxweigh.storage import PathLike
from voxweigh.text_files import read_text, text_lines

MOST_PHONES, MAX_LEXICON_BYTES = 40, 50_000_000

_VARIANT = re.compile(r"\(\d+\)$")
# Kaldi and the Montreal Forced Aligner put some before the phones. 2 and 9 are SAMPA vowels.
_PROBABILITY = re.compile(r"\d\.\d+(e-\d+)?|\de-\d+")


def read_lexicon(path: PathLike) -> dict[str, tuple[str, ...]]:
    """Read each word's first pronunciation. Lines that start with `#` or `;;;` are comments."""
    lexicon: dict[str, tuple[str, ...]] = {}
    punctuated: dict[str, tuple[str, ...]] = {}  # CMUdict lists 'cause before cause
    for number, line in enumerate(text_lines(read_text(path, most_bytes=MAX_LEXICON_BYTES)), 1):
        entry = line.partition(" #")[0].strip()
        if not entry or entry.startswith(("#", ";;;")):
            continue
        separator = "\t" if "\t" in entry else None  # before a tab, an entry may hold spaces
        word, *rest = entry.split(separator, 1)
        word = _VARIANT.sub("", word)
        phones = list(dropwhile(_PROBABILITY.fullmatch, " ".join(rest).split()))
        if not 0 < len(phones) <= MOST_PHONES:
            raise InputError(
                f"{path}, line {number}: needs a word and then 1 to {MOST_PHONES} phones, with "
                "spaces between, as in: seven S EH V AH N."
            )
        spelt = words_of(word)
        if len(spelt) != 1:
            continue
        if spelt[0] == word.casefold():
            lexicon.setdefault(spelt[0], tuple(phones))
        else:
            punctuated.setdefault(spelt[0], tuple(phones))
    lexicon = punctuated | lexicon
    if not lexicon:
        raise InputError(f"{path}: lists no words. Give each a line, as in: seven S EH V AH N.")
    return lexicon
