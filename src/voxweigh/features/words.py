"""A transcript's words and runs of words, as hashes."""

import re
import unicodedata
import zlib

import numpy as np

from voxweigh.arrays import Floats, Integers, unit_length

SKETCH_SIZE = 256

# Chinese and Japanese are written without spaces, so each of their characters is one word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+(?:'[^\W\u3040-\u9fff]+)*")


def words_of(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold().replace("’", "'"))


def hashed_ngrams(words: list[str], length: int) -> Integers:
    """A 32-bit hash of each run of `length` words."""
    ngrams = (" ".join(words[i : i + length]) for i in range(len(words) - length + 1))
    return np.array([zlib.crc32(ngram.encode()) for ngram in ngrams], np.uint32)


def script_sketch(trigrams: Integers) -> Floats:
    """A unit vector; the cosine of two is about the share of word triples that both texts hold."""
    # Multiplying mixes the bits, which in a CRC are linear in the text's.
    mixed = (np.unique(trigrams).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> 40).astype(
        int
    )
    signs = 1 - 2 * (mixed // SKETCH_SIZE % 2)
    return unit_length(np.bincount(mixed % SKETCH_SIZE, signs, SKETCH_SIZE).astype(np.float32))
