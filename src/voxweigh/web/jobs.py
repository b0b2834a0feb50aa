"""Long work, in processes of its own: it can be cancelled, and delays no listener."""

import json
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from voxweigh.errors import InputError
from voxweigh.home import home
from voxweigh.web.request_schemas import Order
from voxweigh.web.worker import stop_with_helpers
from voxweigh.web.workspace import JobFolder, Workspace

# Turns are sought unasked, so they must not hold up what a user waits for.
_AT_ONCE = {"quick": 4, "turns": 1, "long": 2}
_LONGEST_REST_S = 600  # after this an unused worker gives back its memory


class Worker:
    """A process that takes one job after another, so that libraries and models load only once."""

    def __init__(self, scratch: Path) -> None:
        # Uploads lie in the job's folder: a safe path keeps one named numpy.py from being imported.
        added = {"PYTHONSAFEPATH": "1", "VOXWEIGH_HOME": str(home().absolute())}
        added["TMPDIR"] = str(scratch)  # what a cancelled job leaves goes with the rest
        self.process = subprocess.Popen(
            [sys.executable, "-m", "voxweigh.web.worker", str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={"OPENBLAS_NUM_THREADS": "1", **os.environ, **added},
        )

    def reports(self, request: str) -> Iterator[dict[str, Any]]:
        """What it says of a job. Only the last report has a `status`, and none if it dies."""
        assert self.process.stdin and self.process.stdout
        with suppress(OSError, ValueError):  # it may be stopped in mid-line
            print(request, file=self.process.stdin, flush=True)
            yield from map(json.loads, self.process.stdout)

    def stop(self) -> None:
        if self.process.poll() is None:
            stop_with_helpers(self.process.pid)
        with suppress(OSError), self.process:
            self.process.wait()


class Pool:
    """The workers for one kind of job. Whoever takes one must hold a `turn`."""

    def __init__(self, size: int, scratch: Path) -> None:
        self.turn, self._scratch = threading.Semaphore(size), scratch
        self._resting: dict[Worker, threading.Timer] = {}
        self._lock = threading.Lock()

    def take(self) -> Worker:
        with self._lock:
            while self._resting:
                worker, timer = self._resting.popitem()
                timer.cancel()
                if worker.process.poll() is None:
                    return worker
                worker.stop()
        return Worker(self._scratch)

    def give_back(self, worker: Worker) -> None:
        with self._lock:
            timer = self._resting[worker] = threading.Timer(_LONGEST_REST_S, self._retire, [worker])
            timer.daemon = True
            timer.start()

    def close(self) -> None:
        for worker in list(self._resting):
            self._retire(worker)

    def _retire(self, worker: Worker) -> None:
        with self._lock:
            if timer := self._resting.pop(worker, None):
                timer.cancel()
                worker.stop()


class Job:
    """`state` has `status` (waiting, running, done or failed) and whatever the task reports."""

    def __init__(self, folder: Path, state: dict[str, Any]) -> None:
        self.folder = folder
        self.state: dict[str, Any] = state | {"id": folder.name}
        self._worker: Worker | None = None
        self._cancelled, self._lock = False, threading.Lock()

    def start(self, order: Order, arguments: dict[str, Any], pool: Pool) -> None:
        request = {
            "task": f"{order.MODULE}.{order.task}",
            "quick": order.QUEUE == "quick",
            "folder": str(self.folder),
            "arguments": arguments,
        }
        threading.Thread(target=self._run, args=(json.dumps(request), pool), daemon=True).start()

    def cancel(self) -> None:
        """Stop the work, and delete all that it made."""
        with self._lock:
            self._cancelled = True
            if self._worker:
                self._worker.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _run(self, request: str, pool: Pool) -> None:
        cause = "The work stopped unexpectedly, perhaps for lack of memory."
        last: dict[str, Any] = {"status": "failed", "error": cause, "reusable": False}
        with pool.turn:
            with self._lock:
                if self._cancelled:
                    return
                worker = self._worker = pool.take()
            self.state = self.state | {"status": "running"}
            for report in worker.reports(request):
                if "status" in report:
                    last = report
                    break
                self.state = self.state | report
            with self._lock:
                self._worker = None
                if last.pop("reusable", True) and not self._cancelled:
                    pool.give_back(worker)
                else:
                    worker.stop()
        self.state = self.state | last


class Jobs:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._jobs: dict[str, Job] = {}
        self._pools = {kind: Pool(size, workspace.folder) for kind, size in _AT_ONCE.items()}

    def start(self, order: Order) -> Job:
        folder = JobFolder(self._workspace)
        try:
            arguments = order.arguments(folder)
        except InputError:
            shutil.rmtree(folder.path)
            raise
        job = Job(folder.path, {"status": "waiting", "uploads": folder.uploads})
        self._jobs[folder.path.name] = job
        job.start(order, arguments, self._pools[order.QUEUE])
        return job

    def adopt(self, folder: Path, state: dict[str, Any]) -> Job:
        """Take a result that lies in a folder of the workspace as a finished job."""
        self._jobs[folder.name] = Job(folder, state | {"status": "done"})
        return self._jobs[folder.name]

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
        for pool in self._pools.values():
            pool.close()
