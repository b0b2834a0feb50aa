"""The command line: parse, call, show."""

import os
import re
import signal
import sys
import threading
import traceback
from argparse import Namespace
from collections.abc import Sequence
from typing import NoReturn

from voxweigh.cli import outputs
from voxweigh.cli.parser import parse
from voxweigh.errors import VoxweighError

_SIGNALLED = 128  # as in a shell, the signal's number is added
_INTERNAL_ERROR = 70  # Python's own 1 would mean that `reproduce` found a difference
_STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]
# Compiled libraries, the loader and the threads each say it in their own way.
_OUT_OF_MEMORY = re.compile(
    r"bad.alloc|(cannot|failed to) allocate|out of memory|failed to map segment|"
    r"start new thread|paging file is too small",
    re.IGNORECASE,
)


class _Stopped(KeyboardInterrupt):
    """A request to stop, which unwinds as Ctrl-C does, so that no partial file stays."""

    def __init__(self, number: int) -> None:
        self.number = number


def _stop(number: int, _: object) -> NoReturn:
    raise _Stopped(number)


def run() -> NoReturn:
    """The console script. It skips the interpreter's teardown, which takes OpenVINO 0.3 s."""
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, _stop)
    try:
        status = main()
    except Exception:
        traceback.print_exc()
        status = _INTERNAL_ERROR
    if "loky" in sys.modules:  # its helper processes need the teardown
        sys.exit(status)
    for thread in threading.enumerate():  # one may still be writing the encoder's cache
        if thread is not threading.current_thread() and not thread.daemon:
            thread.join()
    sys.stderr.flush()
    os._exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    args = parse(sys.argv[1:] if arguments is None else arguments)
    # The work is spread over files and windows; BLAS's own threads would only spin beside it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # OpenVINO's model converter is not needed, and takes half of the time of its import.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    try:
        return _run_command(args)
    except KeyboardInterrupt as stop:
        print("Interrupted.", file=sys.stderr)
        return _SIGNALLED + (stop.number if isinstance(stop, _Stopped) else signal.SIGINT)
    except Exception as error:
        if not _is_out_of_memory(error):
            raise
        print(
            "Memory ran out. Close other programs, or use fewer or shorter recordings.",
            file=sys.stderr,
        )
        return VoxweighError.exit_status


def _run_command(args: Namespace) -> int:
    from voxweigh.cli import show
    from voxweigh.parallel import cluster

    try:
        outputs.check_all(args)
        with cluster(getattr(args, "scheduler", None)):
            status: int | None = args.run(args)
    except VoxweighError as error:
        show.error(error)
        return error.exit_status
    return 0 if status is None else status


def _is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, MemoryError) or _OUT_OF_MEMORY.search(str(error)):
        return True
    return error.__cause__ is not None and _is_out_of_memory(error.__cause__)
