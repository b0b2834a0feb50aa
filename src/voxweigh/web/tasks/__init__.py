"""The work behind the workbench's controls. `worker` runs each task in its job's folder."""

from collections.abc import Mapping
from typing import Any, TypeAlias

Form: TypeAlias = Mapping[str, Any]
Result: TypeAlias = dict[str, Any]
