"""What a check has to say."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """`message` names the file and the cause; one that `refuses` also names the remedy."""

    code: str
    message: str
    refuses: bool = False


def refusal(findings: Iterable[Finding]) -> str | None:
    """The first reason to give no likelihood ratio, if there is one."""
    return next((finding.message for finding in findings if finding.refuses), None)


def clock(seconds: float) -> str:
    """A time as the user may type it back, such as ``1:05.2``."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
