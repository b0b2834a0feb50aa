"""What a report calls a case's recordings and validations."""

from collections import Counter

from voxweigh.casework.whole_case import CaseResult
from voxweigh.profiles.validation import Validation
from voxweigh.report.folders import FolderRemover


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
        renamed = {
            name: row.file_name for row in whole.rows for name in (row.source.name, row.title)
        }
        self.without_folders = FolderRemover(whole.files(), renamed)

    def recording(self, row: int) -> str:
        """Return a recording's label and its file's name."""
        return f"{self.labels[row]} {self._rows[row].file_name}"
