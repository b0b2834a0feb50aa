"""Long work, each piece in a process of its own: it can be cancelled, and delays no listener."""

import json
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from voxweigh.errors import InputError
from voxweigh.home import home
from voxweigh.web.worker import stop_with_helpers

_AT_ONCE = {"view": 4, "other": 2}


class Job:
    """`state` has `status` (waiting, running, done or failed) and whatever the task reports."""

    def __init__(
        self, task: str, arguments: Mapping[str, Any], folder: Path, turn: threading.Semaphore
    ) -> None:
        self.folder = folder
        self.state: dict[str, Any] = {"id": folder.name, "status": "waiting"}
        self._request = json.dumps({"task": task, "folder": str(folder), "arguments": arguments})
        self._process: subprocess.Popen[str] | None = None
        self._cancelled, self._lock = False, threading.Lock()
        threading.Thread(target=self._run, args=(turn,), daemon=True).start()

    def cancel(self) -> None:
        """Stop the work, and delete all that it made."""
        with self._lock:
            self._cancelled = True
        if (process := self._process) and process.poll() is None:
            with suppress(ProcessLookupError, PermissionError):  # it may just have ended
                stop_with_helpers(process.pid)
            process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _run(self, turn: threading.Semaphore) -> None:
        # Uploads lie in the job's folder: a safe path keeps one named numpy.py from being imported.
        added = {"PYTHONSAFEPATH": "1", "VOXWEIGH_HOME": str(home().absolute())}
        added["TMPDIR"] = str(self.folder.parent)  # what a cancelled job leaves goes with the rest
        with turn:
            with self._lock:
                if self._cancelled:
                    return
                process = self._process = subprocess.Popen(
                    [sys.executable, "-m", "voxweigh.web.worker"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                    env={"OPENBLAS_NUM_THREADS": "1", **os.environ, **added},
                    start_new_session=True,
                )
            assert process.stdin and process.stdout
            self.state = self.state | {"status": "running"}
            with suppress(OSError, ValueError), process:  # it may be stopped in mid-line
                print(self._request, file=process.stdin, flush=True)
                for line in process.stdout:
                    self.state = self.state | json.loads(line)
            if self.state["status"] == "running":
                cause = "The work stopped unexpectedly, perhaps for lack of memory."
                self.state = self.state | {"status": "failed", "error": cause}


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._turns = {kind: threading.Semaphore(count) for kind, count in _AT_ONCE.items()}

    def start(self, task: str, arguments: Mapping[str, Any], folder: Path) -> Job:
        turn = self._turns.get(task, self._turns["other"])
        job = self._jobs[folder.name] = Job(task, arguments, folder, turn)
        return job

    def __getitem__(self, name: str) -> Job:
        if name not in self._jobs:
            raise InputError("That result is no longer on the server. Run it again.")
        return self._jobs[name]

    def cancel(self, name: str) -> None:
        if job := self._jobs.pop(name, None):
            job.cancel()

    def close(self) -> None:
        for name in reversed(list(self._jobs)):
            self.cancel(name)
