"""Methods of comparing voices, all behind one protocol."""

from voxweigh.systems.gmm import GmmSystem
from voxweigh.systems.neural.system import NeuralSystem
from voxweigh.systems.protocol import System

SYSTEMS: dict[str, type[System]] = {"neural": NeuralSystem, "gmm": GmmSystem}
