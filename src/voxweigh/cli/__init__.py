"""The command line: parse, call, show."""

import os
import sys
import threading
from collections.abc import Sequence
from typing import NoReturn

from voxweigh.cli import outputs
from voxweigh.cli.parser import parse
from voxweigh.errors import VoxweighError

_INTERRUPTED = 130


def run() -> NoReturn:
    """The console script. It skips the interpreter's teardown, which takes OpenVINO 0.3 s."""
    status = main()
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
    from voxweigh.cli import show
    from voxweigh.parallel import cluster

    try:
        outputs.check_all(args)
        with cluster(getattr(args, "scheduler", None)):
            status: int | None = args.run(args)
    except VoxweighError as error:
        show.error(error)
        return error.exit_status
    except KeyboardInterrupt:
        show.note("Interrupted.")
        return _INTERRUPTED
    return status or 0
