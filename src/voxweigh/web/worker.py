"""The process behind one job: a line of JSON in, and lines of JSON out as the work goes on."""

import json
import os
import signal
import sys
import threading
import traceback
from importlib import import_module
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
    """End a job's process and whatever it started."""
    if sys.platform == "win32":
        os.kill(leader, signal.SIGTERM)
    else:
        os.killpg(leader, signal.SIGKILL)


def main() -> None:
    global _reports
    _reports = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a library's prints must not join them
    request = json.loads(sys.stdin.readline())
    threading.Thread(target=_stop_with_server, daemon=True).start()
    os.chdir(request["folder"])  # so that reports name the files as their owner does
    is_view = request["task"] == "view"
    if sys.platform != "win32" and not is_view:
        os.nice(_NICENESS)
    watch_progress(lambda stage, done, total: report(stage=stage, done=done, total=total))
    try:
        tasks = import_module("voxweigh.web.viewing" if is_view else "voxweigh.web.tasks")
        report(status="done", **getattr(tasks, request["task"])(**request["arguments"]))
    except ChoiceError as error:
        advice = error.spelled(lambda _, name, value: f"“{name.capitalize()}: {value}”")
        report(status="failed", error=advice)
    except VoxweighError as error:
        report(status="failed", error=str(error))
    except Exception as error:
        traceback.print_exc()
        report(status="failed", error=f"voxweigh failed ({error!r}). Please report this.")
    for thread in threading.enumerate():  # one may still be writing the encoder's cache
        if thread is not threading.current_thread() and not thread.daemon:
            thread.join(5)
    stop_with_helpers(os.getpid())


def _stop_with_server() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the server's end closes
    stop_with_helpers(os.getpid())


if __name__ == "__main__":
    # Under its own name, so that the tasks report through the same module.
    import_module("voxweigh.web.worker").main()
