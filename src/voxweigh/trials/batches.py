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
from voxweigh.trials.exhibit import Exhibit, embedder_for, examine
from voxweigh.trials.exhibit_files import exhibit_entry, exhibit_from
from voxweigh.trials.parties import Party, choices_in, examine_parties, parties_entry, parties_from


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
    jobs = [anywhere(source) for source in sources]
    results = spread(_examiner(systems, exact, resume), jobs, lost=lost_file, progress="recordings")
    for result, job, source in zip(results, jobs, sources, strict=True):
        if isinstance(result, InputError):
            yield _error_as_given(result, job, source)
        else:
            yield _as_given(result, job, source)


def examine_parties_of_each(
    systems: Mapping[str, System],
    sources: Sequence[Source],
    *,
    exact: bool,
    resume: PathLike | None = None,
) -> Iterator[list[Party] | InputError]:
    """Like `examine_each`, with each voice of each channel of a source examined on its own."""
    jobs, work = [anywhere(source) for source in sources], _examiner(systems, exact, resume).parties
    results = spread(work, jobs, lost=lost_file, progress="recordings")
    for result, job, source in zip(results, jobs, sources, strict=True):
        if isinstance(result, InputError):
            yield _error_as_given(result, job, source)
        else:
            yield [replace(each, exhibit=_as_given(each.exhibit, job, source)) for each in result]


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
    front_ends: Sequence[object]

    def parties(self, source: Source) -> list[Party] | InputError:
        def examined() -> list[Party]:
            return examine_parties(source, self.systems, exact=self.exact)

        try:
            if self.folder is None or isinstance(source.audio, np.ndarray):
                return examined()
            key = "parties", self._key(source)
            return parties_from(cached(self.folder, key, lambda: parties_entry(examined())), source)
        except InputError as error:
            return error.with_traceback(None)

    def _key(self, source: Source) -> object:
        settings = {name: getattr(source, name) for name in SETTINGS}
        return source.name, settings, [*map(sha256, source.files)], self.exact, self.front_ends

    def __call__(self, source: Source) -> Exhibit | InputError:
        try:
            if self.folder is None or isinstance(source.audio, np.ndarray):
                return self._examined(source)
            key = self._key(source)
            entry = cached(self.folder, key, lambda: exhibit_entry(self._examined(source)))
            return exhibit_from(*entry, source)
        except InputError as error:
            return error.with_traceback(None)

    def _examined(self, source: Source) -> Exhibit:
        return examine(source, self.systems, exact=self.exact, screen=load_screen())


def _as_given(exhibit: Exhibit, sent: Source, source: Source) -> Exhibit:
    """Return a worker's result with its files named as the user named them."""
    if sent is source:
        return exhibit
    given = replace(source, **choices_in(exhibit.recording.source))
    findings = [finding.renamed(sent.name, source.name) for finding in exhibit.findings]
    return replace(exhibit, recording=replace(exhibit.recording, source=given), findings=findings)


def _error_as_given(error: InputError, sent: Source, source: Source) -> InputError:
    if sent is source:
        return error
    if isinstance(error, ChoiceError):
        return ChoiceError(source.name, error.advice)
    return InputError(str(error).replace(sent.name, source.name))


def _examiner(systems: Mapping[str, System], exact: bool, resume: PathLike | None) -> _Examiner:
    if resume is None:
        return _Examiner(systems, exact, None, [])
    folder = Path(resume).absolute()
    check_output(folder / "entry", ())
    front_ends = [(name, front_end_digest(s.parameters)) for name, s in systems.items()]
    return _Examiner(systems, exact, folder, [*front_ends, embedder_for(systems, exact=exact)])
