"""What every design comes to: trials, the clips that they use, and each listener's steps."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from voxweigh.errors import InputError
from voxweigh.listening.material import Clip
from voxweigh.listening.store import Step

OPENING = (Step("consent"), Step("questionnaire"), Step("instructions"))


@dataclass
class Plan:
    """A study before it is written.

    Attributes:
        clips: The file name of each stretch of speech.
        trials: The facts of each trial, by its name.
        scoring: The rows of a table of trials for `score`.
        sessions: Each listener's steps.
    """

    clips: dict[Clip, str] = field(default_factory=dict)
    trials: dict[str, dict[str, str]] = field(default_factory=dict)
    scoring: list[dict[str, str]] = field(default_factory=list)
    sessions: list[list[Step]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def name(self, clip: Clip) -> str:
        """Return a clip's file name, and add the clip if it is new."""
        return self.clips.setdefault(clip, f"{len(self.clips) + 1:05}.wav")

    def add_trial(self, facts: dict[str, str]) -> str:
        """Add a trial with these facts, and return its name."""
        trial = str(len(self.trials) + 1)
        self.trials[trial] = facts
        return trial


def check_ranges(settings: object, ranges: Mapping[str, tuple[float, float]]) -> None:
    """Refuse any attribute of `settings` that lies outside its range. None passes."""
    for name, (least, most) in ranges.items():
        value = getattr(settings, name)
        if value is not None and not least <= value <= most:
            raise InputError(f"{name.replace('_', '-')} is {value}. Choose {least} to {most:,}.")
