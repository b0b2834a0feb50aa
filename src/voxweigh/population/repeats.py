"""Audio that a population holds twice, or shares with a case."""

from collections.abc import Hashable, Sequence

from voxweigh.features.fingerprint import Fingerprint, shared_moment
from voxweigh.population.manifest import Session
from voxweigh.population.simulation import SimulatedSession
from voxweigh.trials.exhibit import Exhibit

_REMEDY = "in the population hold the same audio. List each recording once."


class Repeats:
    """Hears the sessions pass by, speaker by speaker: their fingerprints are too large to keep.

    A recording that is listed twice would pass for a perfect same-speaker trial. `problem` tells
    of the first such.
    """

    def __init__(self) -> None:
        self.problem = ""
        self._files: dict[str, str] = {}
        self._own: list[tuple[Session, Fingerprint]] = []
        self._heard: set[Session] = set()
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

    def hear(self, simulated: SimulatedSession, fingerprint: Fingerprint) -> None:
        for audio, sought in self._sought.items():
            if audio not in self._holders and shared_moment(sought, fingerprint):
                self._holders[audio] = simulated.session.speaker
        if not (self.problem or simulated.session in self._heard):
            self._heard.add(simulated.session)
            self.problem = self._same_file(simulated) or self._copy(simulated.session, fingerprint)

    def end_pass(self) -> None:
        self._holders = dict.fromkeys(self._sought, "") | self._holders
        self._sought, self._own = {}, []

    def holder(self, exhibit: Exhibit) -> str:
        """The population's speaker under whom an exhibit's audio was found, if any."""
        return self._holders.get(exhibit.recording.identity, "")

    def _same_file(self, simulated: SimulatedSession) -> str:
        keys = map(repr, zip(simulated.hashes, simulated.selections, strict=True))
        for source, key in zip(simulated.session.sources, keys, strict=True):
            if key in self._files:
                return f"{self._files[key]} and {source.name} {_REMEDY}"
            self._files[key] = source.name
        return ""

    def _copy(self, session: Session, fingerprint: Fingerprint) -> str:
        earlier = [each for each in self._own if each[0].speaker == session.speaker]
        self._own = [*earlier, (session, fingerprint)]
        for other, theirs in earlier:
            # One session may be listed once for each side, as a call and its microphone copy.
            if other.name != session.name and shared_moment(theirs, fingerprint):
                both = f"{other.name} and {session.name}"
                return f"The sessions {both} of {session.speaker} {_REMEDY}"
        return ""
