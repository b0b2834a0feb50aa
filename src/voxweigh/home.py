"""The folder that holds models and cache."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    """`VOXWEIGH_HOME`, or the platform's folder for application data."""
    chosen = os.environ.get("VOXWEIGH_HOME")
    return Path(chosen) if chosen else platformdirs.user_data_path("voxweigh", appauthor=False)


def models_folder() -> Path:
    return home() / "models"


def cache_folder() -> Path:
    return home() / "cache"
