"""Methods of comparing voices, all behind one protocol."""

from importlib import import_module

from voxweigh.arrays import Arrays
from voxweigh.systems.protocol import System

# Each name's module and maker, strongest first, and those with a vector before the others.
# A module is imported only when it is used.
SYSTEMS = {
    "neural": ("neural", "neural_system"),
    "gmm": ("gmm", "GmmSystem"),
    "segmental": ("segmental", "SegmentalSystem"),
    "phonetic": ("phonetic", "PhoneticSystem"),
    "formants": ("formants", "FormantsSystem"),
    "pattern": ("pattern", "PatternSystem"),
    "prosody": ("prosody", "ProsodySystem"),
    "hmm": ("hmm.system", "HmmSystem"),
}
# Systems without a vector lean on this one to know how familiar a recording is.
FALLBACK_PRIMARY = "gmm"
READ_PHONE_LABELS = ("segmental", "formants")


def make_system(name: str, parameters: Arrays) -> System:
    module, kind = SYSTEMS[name]
    system: System = getattr(import_module(f"{__name__}.{module}"), kind)(parameters)
    return system
