"""The process behind the jobs: for each a line of JSON in, and lines of JSON out as it goes on."""

import json
import os
import signal
import sys
import tempfile
import threading
import traceback
from contextlib import chdir
from importlib import import_module
from queue import SimpleQueue
from typing import Any, TextIO

from voxweigh.errors import ChoiceError, VoxweighError
from voxweigh.parallel import watch_progress

_NICENESS = 10  # pages and listeners come first

_reports: TextIO | None = None
_reporting = threading.Lock()


def report(**state: Any) -> None:
    """Add to what the page sees of this job."""
    line = json.dumps(state, allow_nan=False)
    with _reporting:
        print(line, file=_reports, flush=True)


def stop_with_helpers(leader: int) -> None:
    """End a worker's process and whatever it started."""
    if sys.platform == "win32":
        os.kill(leader, signal.SIGTERM)
    else:
        os.killpg(leader, signal.SIGKILL)


def main() -> None:
    global _reports
    # As on the command line: OpenVINO's model converter takes half of the time of its import.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    _reports = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a library's prints must not join them
    requests = SimpleQueue[str]()
    threading.Thread(target=_read_until_server_stops, args=(requests,), daemon=True).start()
    watch_progress(lambda stage, done, total: report(stage=stage, done=done, total=total))
    os.chdir(tempfile.gettempdir())
    while True:
        _do(**json.loads(requests.get()))


def _do(task: str, folder: str, arguments: dict[str, Any]) -> None:
    """After a fault that nobody foresaw, the process is not `reusable`."""
    if sys.platform != "win32" and task != "view":
        os.nice(max(0, _NICENESS - os.nice(0)))
    try:
        tasks = import_module("voxweigh.web.viewing" if task == "view" else "voxweigh.web.tasks")
        with chdir(folder):  # so that reports name the files as their owner does
            result = getattr(tasks, task)(**arguments)
        report(status="done", **result)
    except ChoiceError as error:
        advice = error.spelled(lambda _, name, value: f"“{name.capitalize()}: {value}”")
        report(status="failed", error=advice)
    except VoxweighError as error:
        report(status="failed", error=str(error))
    except Exception as error:
        traceback.print_exc()
        cause = f"voxweigh failed ({error!r}). Please report this."
        report(status="failed", error=cause, reusable=False)


def _read_until_server_stops(requests: SimpleQueue[str]) -> None:
    for line in sys.stdin:
        requests.put(line)
    stop_with_helpers(os.getpid())


if __name__ == "__main__":
    # Under its own name, so that the tasks report through the same module.
    import_module("voxweigh.web.worker").main()
