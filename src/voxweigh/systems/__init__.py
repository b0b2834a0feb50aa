"""Methods of comparing voices, all behind one protocol."""

from collections.abc import Callable

from voxweigh.arrays import Arrays
from voxweigh.systems.gmm import GmmSystem
from voxweigh.systems.neural.system import NeuralSystem
from voxweigh.systems.protocol import System

SYSTEMS: dict[str, Callable[[Arrays], System]] = {"neural": NeuralSystem, "gmm": GmmSystem}
