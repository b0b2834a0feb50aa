"""A transcript's words and runs of words, as hashes."""

import re
import unicodedata
import zlib
from collections.abc import Sequence

import numpy as np

from voxweigh.arrays import Floats, Integers, unit_length

SKETCH_SIZE = 256

_WORD = re.compile(r"[^\s']+(?:'[^\s']+)*")
_UNSPACED = re.compile(r"([\u3040-\u9fff])")


def words_of(text: str) -> tuple[str, ...]:
    """Return the words in lower case, without punctuation except an apostrophe within them."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    # A regular expression's word would end at each vowel sign of an Indian script.
    kept = (c if c in "'_" or unicodedata.category(c)[0] in "LMN" else " " for c in folded)
    return tuple(_WORD.findall("".join(kept)))


def counted_words(text: str) -> tuple[str, ...]:
    """Return the words to count. In Chinese and Japanese, each character counts as one."""
    return words_of(_UNSPACED.sub(r" \1 ", unicodedata.normalize("NFKC", text)))


def hashed_ngrams(words: Sequence[str], length: int) -> Integers:
    """Return a 32-bit hash of each run of `length` words."""
    ngrams = (" ".join(words[i : i + length]) for i in range(len(words) - length + 1))
    return np.array([zlib.crc32(ngram.encode()) for ngram in ngrams], np.uint32)


def script_sketch(trigrams: Integers) -> Floats:
    """Return a unit vector. The cosine of two is about the share of trigrams in both texts."""
    # Multiplying mixes the bits, which in a CRC are linear in the text's.
    mixed = (np.unique(trigrams).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> 40).astype(
        int
    )
    signs = 1 - 2 * (mixed // SKETCH_SIZE % 2)
    return unit_length(np.bincount(mixed % SKETCH_SIZE, signs, SKETCH_SIZE).astype(np.float32))
