"""Examining many recordings: here or on a cluster, and without doing any of them twice."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from voxweigh.audio.source import FILE_SETTINGS, SETTINGS, Source
from voxweigh.errors import ChoiceError, InputError
from voxweigh.parallel import on_cluster, spread
from voxweigh.screening.synthetic import load_screen
from voxweigh.storage import PathLike, check_output, sha256
from voxweigh.systems.protocol import System
from voxweigh.trials.caching import cached, front_end_digest
from voxweigh.trials.exhibit import Exhibit, examine
from voxweigh.trials.exhibit_files import exhibit_entry, exhibit_from


def examine_each(
    systems: Mapping[str, System],
    sources: Sequence[Source],
    *,
    exact: bool,
    resume: PathLike | None = None,
) -> Iterator[Exhibit | InputError]:
    """Each source's exhibit, or the error that it gave, in order.

    With `resume`, exhibits are kept in that folder, and those found there are not made again.
    """
    folder, front_ends = None, []
    if resume is not None:
        folder = Path(resume).absolute()
        check_output(folder / "entry", ())
        front_ends = [(name, front_end_digest(s.parameters)) for name, s in systems.items()]
    jobs = [anywhere(source) for source in sources]
    work = _Examiner(systems, exact, folder, front_ends)
    results = spread(work, jobs, lost=lost_file, progress="recordings")
    for result, job, source in zip(results, jobs, sources, strict=True):
        yield result if job is source else _as_given(result, job.name, source)


def examine_all(
    systems: Mapping[str, System],
    groups: Sequence[Sequence[Source]],
    *,
    exact: bool,
    resume: PathLike | None = None,
) -> dict[Source, Exhibit | InputError]:
    """Examine each distinct source of the groups once. One that fails maps to its error."""
    sources = list(dict.fromkeys(source for group in groups for source in group))
    results = examine_each(systems, sources, exact=exact, resume=resume)
    return dict(zip(sources, results, strict=True))


def anywhere(source: Source) -> Source:
    """On a cluster, the source with absolute paths: a worker has another working folder."""
    if not on_cluster() or isinstance(source.audio, np.ndarray):
        return source
    given = {name: getattr(source, name) for name in ("audio", *FILE_SETTINGS)}
    paths: dict[str, Any] = {name: Path(path).absolute() for name, path in given.items() if path}
    return replace(source, **paths)


def lost_file(source: Source) -> InputError:
    return InputError(f"{source.name}: every worker that read it died. Try it on its own.")


@dataclass(frozen=True)
class _Examiner:
    systems: Mapping[str, System]
    exact: bool
    folder: Path | None
    front_ends: Sequence[tuple[str, str]]

    def __call__(self, source: Source) -> Exhibit | InputError:
        try:
            if self.folder is None or isinstance(source.audio, np.ndarray):
                return self._examined(source)
            settings = {name: getattr(source, name) for name in SETTINGS}
            key = source.name, settings, [*map(sha256, source.files)], self.exact, self.front_ends
            entry = cached(
                self.folder,
                key,
                lambda: exhibit_entry(self._examined(source)),
            )
            return exhibit_from(*entry, source)
        except InputError as error:
            return error.with_traceback(None)

    def _examined(self, source: Source) -> Exhibit:
        return examine(source, self.systems, exact=self.exact, screen=load_screen())


def _as_given(result: Exhibit | InputError, sent: str, source: Source) -> Exhibit | InputError:
    """A worker's result, which names the file as the user did."""
    if isinstance(result, ChoiceError):
        return ChoiceError(source.name, result.advice)
    if isinstance(result, InputError):
        return InputError(str(result).replace(sent, source.name))
    findings = [finding.renamed(sent, source.name) for finding in result.findings]
    return replace(result, recording=replace(result.recording, source=source), findings=findings)
