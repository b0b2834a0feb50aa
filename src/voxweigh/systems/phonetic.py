"""The `phonetic` system: what several different recognisers hear in a voice.

`phones` and `units` are Jin, Schultz and Waibel's (2002) bigram perplexities, from pocketsphinx and
from the tokenisers. `states` compares how long the tokenisers dwell in each of their states, with
the directions shrunk in which one speaker's recordings differ (after Campbell et al. 2004).
"""

import zlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from voxweigh.arrays import Arrays, Floats, Integers, as_int8, numbered, unit_length
from voxweigh.audio.labels import Interval
from voxweigh.errors import InputError
from voxweigh.features.item import Item
from voxweigh.features.segments.phones import frame_range, phone_loop, phone_loop_of
from voxweigh.stats.models.bigrams import background_bigram, log_perplexity_gains
from voxweigh.stats.models.hmm import entries
from voxweigh.stats.normalisation import Whitening, within_groups
from voxweigh.storage import folder_sha256, nested, under
from voxweigh.systems.back_ends.cohort import CohortSystem
from voxweigh.systems.protocol import Member, Sample, Scores
from voxweigh.systems.tokenisers import state_paths, tokenisers

FEWEST_SOUNDS = 5
RELEVANCE = 100.0
NUISANCE_RANK = 30

_BIGRAM_STREAMS = ("phones", "units")
_MOST_SYMBOLS = 255  # with one more for the rest, a token fits in a byte
_PAUSE_S = 0.1


def listed_folders(setting: object) -> list[str]:
    """Return the folders in a setting that separates them by `|`."""
    return [name.strip() for name in str(setting).split("|") if name.strip()]


class PhoneticSystem(CohortSystem):
    """Compares the sequences of sounds that several recognisers find."""

    name = "phonetic"
    description = "N-grams of phones and states from several recognisers (after Jin et al. 2002)"
    defaults: ClassVar[Mapping[str, str]] = {"recognisers": ""}
    cohort_size = 80

    def configured(self, settings: Mapping[str, str]) -> Self:
        """Also keep the recognisers' hashes, so that a cache or profile notices a change."""
        folders = listed_folders(settings.get("recognisers", ""))
        if not folders:
            return super().configured(settings)
        whole = "|".join(str(Path(folder).resolve()) for folder in folders)
        system = super().configured({**settings, "recognisers": whole})
        hashes = np.array([*map(folder_sha256, folders)])
        return type(self)(system.parameters | {"background_recognisers": hashes})

    @cached_property
    def _folders(self) -> list[str]:
        """The folders of the further recognisers, checked against their hashes."""
        folders = listed_folders(self.setting("recognisers"))
        hashes = self.parameters.get("background_recognisers", ())
        for folder, trained_with in zip(folders, hashes, strict=True):
            if folder_sha256(folder) != trained_with:
                raise InputError(f"{folder}: has changed since training. Restore it.")
        return folders

    def extract(self, item: Item, *, exact: bool) -> Arrays:
        features: Arrays = {
            f"phones/{number}": _symbols(item.feature(loop), item)
            for number, loop in enumerate([phone_loop, *map(phone_loop_of, self._folders)])
        }
        occupancies = []
        for name, path in state_paths(item).items():
            units = tokenisers()[name]
            features[f"units/{name}"] = units.owners[path[entries(units, path)]].astype(np.uint8)
            occupancies.append(np.bincount(path, minlength=len(units.stay)))
        return features | {"states": np.concatenate(occupancies).astype(np.uint32)}

    def learn(self, population: Sequence[Member]) -> Arrays:
        features = [member.sample.features[self.name] for member in population]
        learnt: Arrays = {}
        for name in [name for name in features[0] if name.startswith(_BIGRAM_STREAMS)]:
            joined = np.concatenate([each[name] for each in features]).astype(np.uint32)
            symbols, counts = np.unique(joined, return_counts=True)
            symbols = np.sort(symbols[np.argsort(-counts, kind="stable")[:_MOST_SYMBOLS]])
            bigram = background_bigram([_places(joined, symbols)], len(symbols) + 1)
            learnt[f"symbols/{name}"] = symbols
            learnt[f"ln_bigrams/{name}"] = np.log(bigram).astype(np.float16)
        roots = unit_length(np.sqrt([each["states"] for each in features], dtype=np.float32))
        centre = roots.mean(axis=0)
        speakers = numbered([member.speaker for member in population])
        whitening = _whitening(unit_length(roots - centre), speakers)
        states = {"centre": centre, "axes": whitening.axes, "removed": whitening.removed}
        return learnt | nested("states", {k: v.astype(np.float16) for k, v in states.items()})

    def enrol(self, samples: Sequence[Sample]) -> Arrays:
        features = [sample.features[self.name] for sample in samples]
        model: Arrays = {
            name: _places(np.concatenate([each[name] for each in features]), symbols)
            for name, symbols in under("symbols", self.parameters).items()
        }
        roots = np.sqrt(np.sum([each["states"] for each in features], axis=0), dtype=np.float32)
        centre, whitening = self._states
        return model | {"states": as_int8(whitening(unit_length(roots) - centre))}

    def raw_scores(self, probes: Sequence[Arrays], models: Sequence[Arrays]) -> Scores:
        scores = {stream: self._bigram_scores(stream, probes, models) for stream in _BIGRAM_STREAMS}
        first = unit_length(np.array([probe["states"] for probe in probes], float))
        second = unit_length(np.array([model["states"] for model in models], float))
        scores["states"] = first @ second.T
        scorable = np.outer(
            [_has_enough_sounds(probe) for probe in probes],
            [_has_enough_sounds(model) for model in models],
        )
        return {stream: np.where(scorable, found, np.nan) for stream, found in scores.items()}

    def abstention(self, probe: Arrays, model: Arrays) -> str:
        if _has_enough_sounds(probe) and _has_enough_sounds(model):
            return "too few of the population's recordings hold recognisable sounds"
        side = "known" if _has_enough_sounds(probe) else "questioned"
        return f"fewer than {FEWEST_SOUNDS} sounds were recognised in the {side} speech"

    def _bigram_scores(
        self, stream: str, probes: Sequence[Arrays], models: Sequence[Arrays]
    ) -> Floats:
        """Return the gain in ln perplexity (probes, models), averaged over the recognisers."""
        gains = [
            log_perplexity_gains(
                [each[f"{stream}/{name}"] for each in probes],
                [each[f"{stream}/{name}"] for each in models],
                np.exp(ln_bigram, dtype=np.float32),
                RELEVANCE,
            )
            for name, ln_bigram in under(f"ln_bigrams/{stream}", self.parameters).items()
        ]
        mean: Floats = np.mean(gains, axis=0)
        return mean

    @cached_property
    def _states(self) -> tuple[Floats, Whitening]:
        own = {k: v.astype(np.float32) for k, v in under("states", self.parameters).items()}
        return own["centre"], Whitening(own["axes"], own["removed"])


def _symbols(sounds: Sequence[Interval], item: Item) -> Integers:
    """Return a hash of each label in the item's speech, in any alphabet, and 0 for a pause."""
    symbols: list[int] = []
    last_s = np.inf
    for sound in sounds:
        if item.speech[slice(*frame_range(sound))].any():
            if sound.start_s - last_s > _PAUSE_S:
                symbols.append(0)
            symbols.append(zlib.crc32(sound.label.encode()))
            last_s = sound.end_s
    return np.array(symbols, np.uint32)


def _places(sequence: Integers, symbols: Integers) -> Integers:
    """Return each token's place in the sorted `symbols`. All others share one further place."""
    places = np.searchsorted(symbols, sequence)
    known = np.append(symbols, 0)[places] == sequence
    return np.where(known, places, len(symbols)).astype(np.uint8)


def _whitening(vectors: Floats, speakers: Integers) -> Whitening:
    """Fit a whitening against each speaker's own variation; the identity if none is seen."""
    rank = min(NUISANCE_RANK, (len(speakers) - int(speakers.max()) - 1) // 3)
    nuisance = within_groups(vectors, speakers)
    if rank < 1 or np.abs(nuisance).max() < 1e-4:
        return Whitening.identity(vectors.shape[1])
    return Whitening.fit(nuisance, rank, shrinkage=0.01)


def _has_enough_sounds(prepared: Arrays) -> bool:
    return len(prepared["phones/0"]) >= FEWEST_SOUNDS
