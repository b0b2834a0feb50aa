"""From a gallery's index to the enrolled recordings that a probe is then weighed against."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voxweigh.arrays import Integers
from voxweigh.encoders.choosing import EncoderLike
from voxweigh.errors import InputError
from voxweigh.findings import refusal
from voxweigh.profiles.files import BUILT_IN, load_profile
from voxweigh.profiles.profile import Profile
from voxweigh.search.copies import with_fingerprints
from voxweigh.search.gallery import Gallery
from voxweigh.storage import PathLike
from voxweigh.trials.batches import examine_each
from voxweigh.trials.caching import front_end_digest
from voxweigh.trials.exhibit import Exhibit


def search_profile(
    gallery: Gallery,
    profile: Profile | PathLike | None,
    systems: str | Sequence[str] | None,
    encoder: EncoderLike | None = None,
) -> Profile:
    """The gallery's own profile, unless another is named or only the built-in has the systems."""
    if (
        profile is None
        and systems
        and gallery.profile_name in BUILT_IN
        and gallery.profile.calibrated
    ):
        wanted = load_profile(gallery.profile_name, systems, encoder)
        if wanted.chosen not in gallery.profile.fusions:
            return wanted
    return load_profile(profile or gallery.profile, systems, encoder)


class Shortlists:
    """`systems` are those whose features a probe needs: the profile's, and the index's.

    `unavailable` says why a listed voice cannot be weighed by those systems.
    """

    def __init__(self, gallery: Gallery, profile: Profile, *, exact: bool) -> None:
        own = gallery.profile
        if own.encoder and not profile.encoder:  # the index needs it all the same
            own.encoder.check()
        for name in own.active.keys() & profile.active.keys():
            stored, wanted = (front_end_digest(p.systems[name].parameters) for p in (own, profile))
            if stored != wanted:
                raise InputError(
                    f"{gallery.path}: its {name} features do not fit the profile {profile.name}. "
                    "Export the gallery, and enrol it anew with that profile."
                )
        self._gallery, self._primary, self._exact = gallery, own.primary, exact
        self._missing = {k: v for k, v in profile.active.items() if k not in own.active}
        self._completed: dict[str, list[Exhibit]] = {}
        self.unavailable: dict[str, str] = {}
        self.systems = {own.primary.name: own.primary} | profile.active

    def __call__(
        self, probes: Sequence[Exhibit], count: int
    ) -> tuple[list[str], list[list[Exhibit]], Integers]:
        """Names, their recordings, and pairs of a probe and a name, nearest first."""
        vectors = np.array([self._primary.probe(each.voice.sample)["vector"] for each in probes])
        with self._gallery.transaction():
            lists = self._gallery.nearest(vectors, count)
            names = list(dict.fromkeys(name for each in lists for name, _ in each))
            voices = {name: self._gallery.exhibits(name) for name in names}
        if self._missing:
            self._complete({k: v for k, v in voices.items() if k not in self._completed})
            voices = {name: self._completed[name] for name in names}
        places, known = {name: at for at, name in enumerate(names)}, [*voices.values()]
        # The nearest voice of each probe is listed again, ready for a check against copies.
        nearest = [each[0][0] for each in lists]
        groups = [voices[name] for name in nearest]
        known += with_fingerprints(self._gallery, self._primary.name, probes, groups)
        pairs = [
            (probe, places[name] if rank else len(names) + probe)
            for probe, each in enumerate(lists)
            for rank, (name, _) in enumerate(each)
        ]
        return names + nearest, known, np.array(pairs, int).reshape(-1, 2)

    def _complete(self, voices: dict[str, list[Exhibit]]) -> None:
        """Read these voices' files again, for the systems that the gallery was made without."""
        sources = [
            replace(each.recording.source, voice=0) for group in voices.values() for each in group
        ]
        results = iter(list(examine_each(self._missing, sources, exact=self._exact)))
        for name, group in voices.items():
            joined = [self._joined(each, next(results)) for each in group]
            self._completed[name] = group
            if reason := next((each for each in joined if isinstance(each, str)), None):
                self.unavailable[name] = reason
            else:
                self._completed[name] = [each for each in joined if isinstance(each, Exhibit)]

    def _joined(self, stored: Exhibit, again: Exhibit | InputError) -> Exhibit | str:
        if isinstance(again, InputError) or again.recording.sha256 != stored.recording.sha256:
            return (
                f"{self._gallery.path}: was made without {', '.join(self._missing)}, and "
                f"{stored.recording.name} is gone or changed. Restore it, or use other systems."
            )
        if reason := refusal(again.findings):
            return f"{self._gallery.path} holds {reason}"
        sample = stored.voice.sample
        sample = replace(sample, features={**sample.features, **again.voice.sample.features})
        return replace(stored, usable=replace(stored.voice, sample=sample))
