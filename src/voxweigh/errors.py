"""The one error family. Each message names the file, the cause and the remedy."""

from collections.abc import Callable


class VoxweighError(Exception):
    """Base of every error that voxweigh raises on purpose."""

    exit_status = 2


class InputError(VoxweighError):
    """Bad usage, or a file that cannot be read or written."""


class ChoiceError(InputError):
    """A file needs a setting from the user, which each interface spells in its own way.

    `advice` names the settings in braces: ``{channel}``, ``{track}``, ``{rate}``, ``{encoding}``.
    """

    def __init__(self, file: str, advice: str, side: str = "") -> None:
        super().__init__(file, advice, side)
        self.file, self.advice, self.side = file, advice, side

    def spelled(self, spell: Callable[[str, str, object], str]) -> str:
        """The message, with each setting written by ``spell(side, setting, example)``."""
        examples = {"channel": 1, "track": 1, "rate": 8000, "encoding": "s16le"}
        settings = {name: spell(self.side, name, value) for name, value in examples.items()}
        return f"{self.file}: {self.advice.format(**settings)}"

    def __str__(self) -> str:
        return self.spelled(lambda _, name, value: f"Source(path, {name}={value!r})")


class MissingModelError(InputError):
    """A pretrained model is missing or damaged. `cause` is the message less its advice."""

    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(cause, advice)
        self.cause, self.advice = cause, advice

    def __str__(self) -> str:
        return f"{self.cause} {self.advice}"


class UnsuitableError(VoxweighError):
    """The input was read, but a likelihood ratio from it would mislead."""

    exit_status = 3
