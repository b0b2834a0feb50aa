"""The process behind the jobs: for each a line of JSON in, and lines of JSON out as it goes on."""

import json
import os
import signal
import sys
import tempfile
import threading
import time
import traceback
from contextlib import chdir, suppress
from importlib import import_module
from typing import Any, TextIO

import psutil

from voxweigh.errors import ChoiceError, MissingModelError, VoxweighError
from voxweigh.parallel import watch_progress

if sys.platform == "win32":
    _NICENESS = psutil.BELOW_NORMAL_PRIORITY_CLASS
else:
    _NICENESS = 10
_SERVER_CHECKED_EVERY_S = 1.0

_reports: TextIO | None = None
_reporting = threading.Lock()


def report(**state: Any) -> None:
    """Add to what the page sees of this job."""
    line = json.dumps(state, allow_nan=False)
    with _reporting:
        print(line, file=_reports, flush=True)


def stop_with_helpers(pid: int) -> None:
    """End a worker's process and whatever it started, on any system."""
    with suppress(psutil.NoSuchProcess):
        worker = psutil.Process(pid)
        if pid != os.getpid():
            worker.suspend()  # or it could start a helper after they were listed
        for process in (*worker.children(recursive=True), worker):
            with suppress(psutil.NoSuchProcess):
                process.kill()


def main(server_pid: int) -> None:
    global _reports
    # As on the command line: OpenVINO's model converter takes half of the time of its import.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the server's to act on
    _reports = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a library's prints must not join them
    server = psutil.Process(server_pid)
    threading.Thread(target=_stop_when_gone, args=(server,), daemon=True).start()
    watch_progress(lambda stage, done, total: report(stage=stage, done=done, total=total))
    os.chdir(tempfile.gettempdir())
    # Standard input is read only between jobs. On Windows, a thread that is blocked on that pipe
    # hangs the loading of NumPy and other libraries (https://github.com/numpy/numpy/issues/24290).
    for line in sys.stdin:
        _do(**json.loads(line))
    stop_with_helpers(os.getpid())


def _do(task: str, quick: bool, folder: str, arguments: dict[str, Any]) -> None:
    """Run `task`, named as ``module.function``. An unforeseen fault ends the process."""
    if not quick:  # pages and listeners come first
        with suppress(psutil.AccessDenied):  # it may have been started lower still
            psutil.Process().nice(_NICENESS)
    module, _, function = task.partition(".")
    try:
        work = getattr(import_module(f"voxweigh.web.tasks.{module}"), function)
        with chdir(folder):  # so that reports name the files as their owner does
            result = work(**arguments)
        report(status="done", **result)
    except VoxweighError as error:
        report(status="failed", error=explained(error))
    except Exception as error:
        traceback.print_exc()
        cause = f"voxweigh failed ({error!r}). Please report this."
        report(status="failed", error=cause, reusable=False)


def explained(error: VoxweighError) -> str:
    """Return an error's message, with advice that names the pages' controls."""
    if isinstance(error, ChoiceError):
        return error.spelled(lambda _, name, value: f"“{name.capitalize()}: {value}”")
    if isinstance(error, MissingModelError):
        return f"{error.cause} Install it on the page “Models”."
    return str(error)


def _stop_when_gone(server: psutil.Process) -> None:
    """A server that is killed outright cannot stop its workers."""
    with suppress(psutil.NoSuchProcess):
        while server.is_running() and server.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_SERVER_CHECKED_EVERY_S)
    stop_with_helpers(os.getpid())


if __name__ == "__main__":
    # Under its own name, so that the tasks report through the same module.
    import_module("voxweigh.web.worker").main(int(sys.argv[1]))
