"""The command line: parse, call, show."""

import os
import sys
from collections.abc import Sequence

from voxweigh.cli.parser import build_parser
from voxweigh.errors import ChoiceError, VoxweighError

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(arguments)
    # The work is spread over files and windows; BLAS's own threads would only spin beside it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from voxweigh.cli import commands, show

    try:
        status: int | None = getattr(commands, args.command)(args)
        sys.stdout.flush()
    except VoxweighError as error:
        show.note(error.spelled(_option) if isinstance(error, ChoiceError) else str(error))
        return error.exit_status
    except KeyboardInterrupt:
        show.note("Interrupted.")
        return _INTERRUPTED
    except BrokenPipeError:  # such as under `head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status or 0


def _option(side: str, name: str, value: object) -> str:
    return f"--{side}-{name} {value}" if side else f"--{name} {value}"
