"""What a report calls a case's recordings and validations. It prints no folder."""

import os
from collections import Counter
from pathlib import PureWindowsPath

from voxweigh.casework.whole_case import CaseResult
from voxweigh.profiles.validation import Validation


def file_name(path: object) -> str:
    """Return a path's last part, whichever kind of slash it has."""
    return PureWindowsPath(str(path)).name


class Names:
    """Labels such as Q1, K2 and V1, and the means to take folders out of a message.

    Attributes:
        single: Whether the case is one comparison.
        labels: For each row of the case.
        validations: The label of each distinct validation.
    """

    def __init__(self, whole: CaseResult) -> None:
        self._rows = whole.rows
        self.single = len(whole.comparisons) == 1
        counts = Counter[str]()
        self.labels = []
        for row in whole.rows:
            counts[row.role] += 1
            self.labels.append(f"{row.role[0].upper()}{counts[row.role]}")
        distinct = dict.fromkeys(each.validation for each in whole.given if each.validation)
        self.validations: dict[Validation, str] = {
            validation: f"V{number}" for number, validation in enumerate(distinct, 1)
        }
        shown = {os.fspath(path): file_name(path) for path in whole.files()}
        for row in whole.rows:
            shown[row.source.name] = shown[row.title] = row.file_name
        longest_first = sorted(shown, key=len, reverse=True)
        self._paths = {path: shown[path] for path in longest_first if path != file_name(path)}

    def recording(self, row: int) -> str:
        """Return a recording's label and its file's name."""
        return f"{self.labels[row]} {self._rows[row].file_name}"

    def without_folders(self, message: str) -> str:
        for path, name in self._paths.items():
            message = message.replace(path, name)
        return message
