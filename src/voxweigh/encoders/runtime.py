"""Importing OpenVINO so that it sends nothing."""

import sys
from functools import cache
from typing import Any


@cache
def openvino() -> Any:
    # OpenVINO reports to its makers on import, unless its telemetry package cannot be imported.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino
    import openvino.opset13

    return openvino


@cache
def core() -> Any:
    """Return the process's one OpenVINO core, which reads and compiles networks."""
    return openvino().Core()
