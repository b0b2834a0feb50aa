"""A listener's way through a study. Nothing that it hands out depends on the right answer."""

import json
from collections.abc import Mapping
from typing import Any

from voxweigh.errors import InputError
from voxweigh.listening import sounds
from voxweigh.listening.store import AUDIO, Step, Store

BUTTONS = 10  # 0 is "different, certain" and 9 is "same, certain"
QUESTIONS = ("age", "sex", "language", "hearing", "playback")
CHOICES = {
    "sex": ("f", "m", "other"),
    "hearing": ("normal", "impaired"),
    "playback": ("headphones", "loudspeakers"),
}
CONSENT = (
    "You will hear short recordings of speech and judge the voices. Your answers, the time that "
    "they take and a short questionnaire are stored for research, under a number and not your "
    "name.\n\n"
    "Taking part is voluntary. You can stop at any time by closing this page, and carry on later "
    "from the same link. To have your answers removed, tell the person who sent you the link."
)

_LONGEST_TEXT, _LONGEST_WAIT_MS = 200, 7 * 24 * 3_600_000


class Sessions:
    """Every listener of one open study."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def current(self, listener: str) -> dict[str, Any]:
        """Return what the listener's page shows next."""
        position, settings = self.store.position(listener), self.store.settings
        step = self.store.step(listener, position) or Step("done")
        done, total = self.store.progress(listener, position)
        shown = {"position": position, "kind": step.kind, "done": done, "trials": total}
        shown |= {name: settings[name] for name in ("design", "title", "rest_s")}
        if step.kind == "consent":
            shown["consent"] = settings["consent"]
        if step.kind in ("trial", "practice"):
            shown["onsets_s"] = sounds.onsets(settings["clip_s"], len(step.clips))
        shown["training"] = self._training_in_force(listener, position)
        return shown

    def audio(self, listener: str, position: int) -> bytes:
        """Return the sound of the current step, or of its training, as one WAV file.

        Every trial's has the same length.
        """
        step = None
        if position == self._training_in_force(listener, self.store.position(listener)):
            step = self.store.step(listener, position)
        if step is None:
            step = self._current_step(listener, position)
        folder = self.store.folder / AUDIO
        clips = [sounds.read_clip(folder / name) for name in step.clips]
        if step.kind in ("trial", "practice"):
            return sounds.with_cues(clips, self.store.settings["clip_s"])
        return sounds.in_turn(clips) if clips else sounds.level_check()

    def answer(
        self, listener: str, position: int, response: object, response_ms: int | None
    ) -> dict[str, Any]:
        """Store an answer and return the next step. A step that is already answered stays so."""
        if position >= self.store.position(listener):
            step = self._current_step(listener, position)
            if step.kind != "trial":
                response_ms = None
            elif response_ms is None or not 0 <= response_ms <= _LONGEST_WAIT_MS:
                raise InputError("An answer needs its response time. Reload the page.")
            text = self._checked(step, response)
            plays = self.store.plays(listener, position)
            self.store.record(listener, position, text, response_ms, plays)
        return self.current(listener)

    def _training_in_force(self, listener: str, position: int) -> int | None:
        """Return the position of the training that the next trial is about, if it lies behind."""
        step = self.store.step(listener, position)
        if step and step.kind == "rest":
            step = self.store.step(listener, position + 1)
        if step and step.kind == "trial":
            return self.store.last_training(listener, position)
        return None

    def _current_step(self, listener: str, position: int) -> Step:
        step = None
        if position == self.store.position(listener):
            step = self.store.step(listener, position)
        if step is None:
            raise InputError("This is not the current step. Reload the page.")
        return step

    def _checked(self, step: Step, response: object) -> str:
        """Return a response as the text to store, if the step allows it."""
        if step.kind == "questionnaire":
            return json.dumps(_questionnaire(response))
        allowed = ["yes"]
        if step.kind in ("trial", "practice"):
            is_xab = self.store.settings["design"] == "xab"
            allowed = ["A", "B"] if is_xab else [str(button) for button in range(BUTTONS)]
        if response not in allowed:
            raise InputError(f"The response must be one of {', '.join(allowed)}.")
        return str(response)


def _questionnaire(response: object) -> dict[str, str]:
    """Return the checked answers to the questionnaire. Every question may be left open."""
    if not isinstance(response, Mapping):
        raise InputError("The questionnaire cannot be read. Reload the page.")
    form = {name: str(response.get(name, "")).strip() for name in QUESTIONS}
    for name, text in form.items():
        is_no_choice = name in CHOICES and text not in ("", *CHOICES[name])
        if len(text) > _LONGEST_TEXT or is_no_choice:
            raise InputError(f"The answer on {name} is too long, or is not one of the choices.")
    return {name: "".join(filter(str.isprintable, text)) for name, text in form.items()}
