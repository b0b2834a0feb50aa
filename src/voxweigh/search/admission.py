"""Whether a recording may join a gallery under a name, given what the gallery holds."""

import numpy as np

from voxweigh.casework.compare import MAX_KNOWN
from voxweigh.findings import Finding, refusal, refuse
from voxweigh.population.basis import ProfileBasis
from voxweigh.profiles.profile import Profile
from voxweigh.profiles.weighing import weigh
from voxweigh.search.copies import with_fingerprints
from voxweigh.search.gallery import Gallery, name_key
from voxweigh.stats.search.identification import required_log10_lr
from voxweigh.trials.exhibit import Exhibit, check_pair

_RIVALS = 2  # the nearest other voices, among which a copy is sought


class Admission:
    """`notes` tell of names that may be one person.

    Both are enrolled: had one of two people who sound alike been refused, `identify` would give
    their recordings the other's name.
    """

    def __init__(
        self, gallery: Gallery, profile: Profile, *, trust_names: bool, keep_paths: bool = True
    ) -> None:
        self._gallery, self._primary, self._trust_names = gallery, profile.primary, trust_names
        self._basis = ProfileBasis(profile.using([profile.primary.name]))
        self._keep_paths = keep_paths
        # A recording that cannot be weighed has 0, and is taken at the user's word.
        self._least_log10_lr = min(0, profile.limits.one_voice_log10_lr(profile.primary))
        self._voices = len(gallery)
        self.notes: list[str] = []
        if not profile.calibrated:
            self.notes.append(
                "This encoder has no calibration yet, so no recording was checked against its name."
                " A search needs a population, and makes that check on the voices that it lists."
            )

    def add(self, name: str, new: Exhibit) -> Finding | None:
        """Enrol a recording, or return the finding that refuses it."""
        path, earlier = new.recording.name, self._gallery.exhibits(name)
        if len(earlier) >= MAX_KNOWN:
            return refuse("too_many_recordings", name=path, speaker=name, most=MAX_KNOWN)
        voices = self._rivals(name, new)
        if earlier:
            voices[name] = earlier
        log10_lrs = dict(zip(voices, self._weighed(new, [*voices.values()]), strict=True))
        # A copy sounds like its original, so the files of voices that do not are left unread.
        alike = {other: voices[other] for other in voices if other == name or log10_lrs[other] >= 0}
        if copied := self._copied(new, alike):
            return copied
        if earlier and not self._trust_names and log10_lrs[name] < self._least_log10_lr:
            return refuse("other_voice", name=path, speaker=name)
        if not earlier:
            self._voices += 1
            self.notes += [
                f"{name!r} sounds like {other!r}, and a search may then name neither. If they "
                "are one person, remove one name and enrol its recordings under the other."
                for other, log10_lr in log10_lrs.items()
                if log10_lr >= required_log10_lr(self._voices)
            ]
        model = self._primary.enrol([each.voice.sample for each in (*earlier, new)])
        self._gallery.add_recording(name, new, model["vector"], keep_path=self._keep_paths)
        return None

    def _rivals(self, name: str, new: Exhibit) -> dict[str, list[Exhibit]]:
        vector = self._primary.probe(new.voice.sample)["vector"]
        (nearest,) = self._gallery.nearest(vector[None], _RIVALS + 1)
        others = [other for other, _ in nearest if name_key(other) != name_key(name)][:_RIVALS]
        return {other: found for other in others if (found := self._gallery.exhibits(other))}

    def _weighed(self, new: Exhibit, voices: list[list[Exhibit]]) -> list[float]:
        """Unbounded log10 LRs, and 0 where there is none."""
        pairs = np.argwhere(np.ones((1, len(voices))))
        return list(weigh(self._basis, [new], voices, pairs, enrolled=True).unbounded)

    def _copied(self, new: Exhibit, voices: dict[str, list[Exhibit]]) -> Finding | None:
        held = self._gallery.parts_of(new.recording.sha256)
        for name, stored in voices.items():
            (read,) = with_fingerprints(self._gallery, self._primary.name, [new], [stored])
            held += [(name, each) for each in read]
        for name, other in held:
            if reason := refusal(check_pair(new, other)):
                return refuse("audio_enrolled", reason=reason, speaker=name)
        return None
