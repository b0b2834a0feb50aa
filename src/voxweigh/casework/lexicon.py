"""A pronouncing lexicon, as CMUdict and Kaldi write it: on each line a word, then its phones."""

import re

from voxweigh.errors import InputError
from voxweigh.features.utterance import words_of
from voxweigh.storage import PathLike, read_text

MOST_PHONES = 40

_VARIANT = re.compile(r"\(\d+\)$")


def read_lexicon(path: PathLike) -> dict[str, tuple[str, ...]]:
    """Each word's first pronunciation. Lines that start with ``#`` or ``;;;`` are comments."""
    lexicon: dict[str, tuple[str, ...]] = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not line.strip() or line.lstrip().startswith(("#", ";;;")):
            continue
        word, *phones = line.partition(" #")[0].split()
        if not 0 < len(phones) <= MOST_PHONES:
            raise InputError(
                f"{path}, line {number}: needs a word and then 1 to {MOST_PHONES} phones, with "
                "spaces between, as in: seven S EH V AH N."
            )
        if len(spelt := words_of(_VARIANT.sub("", word))) == 1:
            lexicon.setdefault(spelt[0], tuple(phones))
    if not lexicon:
        raise InputError(f"{path}: lists no words. Give each a line, as in: seven S EH V AH N.")
    return lexicon
