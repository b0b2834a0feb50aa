"""Spoken digits, from speakers on whom the word models were not trained."""

from functools import cache

import numpy as np

from tests.material import SHARED, corpus, samples
from tests.voices import speak

NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
# FSDD's test speakers, and the generated ones who stand in where that corpus is missing.
FIRST, SECOND = ("theo", "yweweler") if SHARED.is_dir() else ("m103", "m110")


def spoken(speaker, digits, take, *, pause=0):
    """Return the samples of a text such as `7689`, with `pause` zeros around each digit."""
    return np.concatenate([np.pad(_digit(speaker, digit, take), pause) for digit in digits])


@cache
def _digit(speaker, digit, take):
    if SHARED.is_dir():
        return samples(_paths()[f"{digit}_{speaker}_{take:02}"])
    return speak(speaker, 0, take, text=NAMES[int(digit)])


@cache
def _paths():
    return {row["path"].stem: row["path"] for row in corpus("fsdd", "test")}
