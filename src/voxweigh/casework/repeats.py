"""Audio that a population holds twice, or shares with a case."""

from collections.abc import Hashable, Sequence

from voxweigh.casework.exhibit import Exhibit
from voxweigh.casework.matching import Matched
from voxweigh.casework.population import Sitting
from voxweigh.features.fingerprint import Fingerprint, shared_moment

_REMEDY = "in the population hold the same audio. List each recording once."


class Repeats:
    """Hears the sittings pass by, speaker by speaker: their fingerprints are too large to keep.

    A recording that is listed twice would pass for a perfect same-speaker trial. `problem` tells
    of the first such.
    """

    def __init__(self) -> None:
        self.problem = ""
        self._files: dict[str, str] = {}
        self._own: list[tuple[Sitting, Fingerprint]] = []
        self._heard: set[Sitting] = set()
        self._sought: dict[Hashable, Fingerprint] = {}
        self._holders: dict[Hashable, str] = {}

    def seek(self, exhibits: Sequence[Exhibit]) -> None:
        """Look for these in the next pass."""
        for exhibit in exhibits:
            if (
                len(exhibit.voice.fingerprint.landmarks)
                and exhibit.recording.identity not in self._holders
            ):
                self._sought[exhibit.recording.identity] = exhibit.voice.fingerprint

    def hear(self, matched: Matched, fingerprint: Fingerprint) -> None:
        for audio, sought in self._sought.items():
            if audio not in self._holders and shared_moment(sought, fingerprint):
                self._holders[audio] = matched.sitting.speaker
        if not (self.problem or matched.sitting in self._heard):
            self._heard.add(matched.sitting)
            self.problem = self._same_file(matched) or self._copy(matched.sitting, fingerprint)

    def end_pass(self) -> None:
        self._holders = dict.fromkeys(self._sought, "") | self._holders
        self._sought, self._own = {}, []

    def holder(self, exhibit: Exhibit) -> str:
        """The population's speaker under whom an exhibit's audio was found, if any."""
        return self._holders.get(exhibit.recording.identity, "")

    def _same_file(self, matched: Matched) -> str:
        keys = map(repr, zip(matched.hashes, matched.selections, strict=True))
        for source, key in zip(matched.sitting.sources, keys, strict=True):
            if key in self._files:
                return f"{self._files[key]} and {source.name} {_REMEDY}"
            self._files[key] = source.name
        return ""

    def _copy(self, sitting: Sitting, fingerprint: Fingerprint) -> str:
        earlier = [each for each in self._own if each[0].speaker == sitting.speaker]
        self._own = [*earlier, (sitting, fingerprint)]
        for other, theirs in earlier:
            # One session may be listed once for each side, as a call and its microphone copy.
            if other.session != sitting.session and shared_moment(theirs, fingerprint):
                sessions = f"{other.session} and {sitting.session}"
                return f"The sessions {sessions} of {sitting.speaker} {_REMEDY}"
        return ""
