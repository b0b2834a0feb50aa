"""What a check has to say: a code with parameters, and its sentence.

Every sentence is made in this package, by the function that is named after the code. Sentences
name no option or argument, so they suit Python, the command line and the browser alike. Code that
acts on a finding reads its `code` and `parameters`, never its sentence.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from voxweigh.findings import embeddings, population, recording, trial, voices
from voxweigh.findings.times import clock

__all__ = ["Finding", "clock", "note", "refusal", "refuse", "refuse_unless_overruled"]

_SENTENCES: dict[str, Callable[..., str]] = {
    sentence.__name__: sentence
    for topic in (embeddings, population, recording, trial, voices)
    for sentence in vars(topic).values()
    if getattr(sentence, "__module__", None) == topic.__name__
}


@dataclass(frozen=True)
class Finding:
    """The outcome of one check.

    Attributes:
        code: Names the kind of finding. Scripts may rely on it.
        parameters: The facts that its sentence states. All can be written as JSON.
        refuses: Whether no likelihood ratio may be given.
        stored_message: The sentence of a finding that release 0.1.0 stored without parameters.
    """

    code: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    refuses: bool = False
    stored_message: str | None = None

    @property
    def message(self) -> str:
        """Names the file and the cause; a finding that refuses also names the remedy."""
        if self.stored_message is not None:
            return self.stored_message
        return _SENTENCES[self.code](**self.parameters)

    def renamed(self, old: str, new: str) -> "Finding":
        """Return the same finding about a recording that goes by another name."""
        if self.parameters.get("name") != old:
            return self
        return replace(self, parameters={**self.parameters, "name": new})

    def to_dict(self) -> dict[str, Any]:
        stored = {"code": self.code, "message": self.message, "refuses": self.refuses}
        if self.stored_message is None:
            stored["parameters"] = dict(self.parameters)
        return stored

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Finding":
        if "parameters" in stored:
            return cls(stored["code"], stored["parameters"], stored["refuses"])
        return cls(stored["code"], refuses=stored["refuses"], stored_message=stored["message"])


def note(code: str, **parameters: Any) -> Finding:
    """Return a finding that a reader must know beside the likelihood ratio."""
    return Finding(code, parameters)


def refuse(code: str, **parameters: Any) -> Finding:
    """Return a finding that takes the place of a likelihood ratio."""
    return Finding(code, parameters, refuses=True)


def refuse_unless_overruled(code: str, overruled: Collection[str], **parameters: Any) -> Finding:
    """Return a refusal or, if its code is among the `overruled`, a note that records as much."""
    is_overruled = code in overruled
    return Finding(code, {**parameters, "overruled": is_overruled}, refuses=not is_overruled)


def refusal(findings: Iterable[Finding]) -> str | None:
    """Return the first reason to give no likelihood ratio, if there is one."""
    return next((finding.message for finding in findings if finding.refuses), None)
