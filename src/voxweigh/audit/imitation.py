"""What an imitator changed, and what the system made of it (Zetterholm, Blomberg and Elenius)."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from voxweigh.arrays import Floats
from voxweigh.audio.source import Source
from voxweigh.audit import vowels as measuring
from voxweigh.audit.listing import listed_sources
from voxweigh.audit.scores import unbounded_scores
from voxweigh.audit.targets import Ranking, rank_targets
from voxweigh.audit.vowels import FORMANTS, Token, differences, mean_of_measured, vowel_means
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.features.item import Item
from voxweigh.features.phonetic.prosody import speech_f0
from voxweigh.features.segments.phones import origin_of_phones
from voxweigh.findings import refusal
from voxweigh.parallel import map_parallel
from voxweigh.population.basis import make_basis
from voxweigh.profiles.files import load_profile
from voxweigh.profiles.profile import Profile
from voxweigh.screening.voices import read_voice
from voxweigh.search.identifications import check_table_name
from voxweigh.storage import PathLike, claim_output
from voxweigh.tables import (
    Columns,
    Table,
    TableLike,
    Tabular,
    as_table,
    name_key,
    read_table,
    table_files,
    table_inputs,
)
from voxweigh.trials.exhibit import Exhibit, check_known, check_pair, embedder_for, examine

TARGET, NATURAL = "target", "natural"
MAX_RECORDINGS = 1000
FEWEST_FOR_CORRELATION = 5
F4_BANDWIDTH_HZ = 5000

_MODAL_OCTAVES = 0.8  # from a recording's median

# By formant name. F4 is absent where the bandwidth does not allow it.
ByFormant = Mapping[str, float | None]


@dataclass(frozen=True)
class Measured:
    """One recording, or all those of one stage. What could not be measured is None.

    Attributes:
        score: The unbounded log10 LR against the target; for a stage, its recordings' mean.
        deviation_mel: The mean over vowels of the distance from the target's same vowel.
        shift_mel: The same with its sign: positive where the formant lies above the target's.
        vowels_hz: Each vowel's mean formants.
    """

    stage: str
    paths: list[str]
    f0_mean_hz: float | None
    f0_deviation_hz: float | None
    score: float | None
    deviation_mel: ByFormant
    shift_mel: ByFormant
    vowels_hz: Mapping[str, ByFormant]


@dataclass(frozen=True)
class Correlation:
    """Pearson's r between deviation and score, and its 95% interval by Fisher's transformation."""

    r: float
    interval: tuple[float, float]
    recordings: int


@dataclass(frozen=True)
class Imitation(Tabular):
    """The result of `imitation`.

    Attributes:
        stages: The measurements of each stage: the target, the natural voice, then the attempts.
        recordings: Those of each of the imitator's recordings, natural ones included.
        correlations: For each formant, how its deviation from the target goes with the score.
        gallery: The ranking of a gallery's voices, if one was given.
        inputs: The files that were read, which a report must not replace.
    """

    profile: str
    stages: Sequence[Measured]
    recordings: Sequence[Measured]
    correlations: Mapping[str, Correlation | None]
    gallery: Ranking | None
    notes: Sequence[str]
    inputs: Sequence[str] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """Return what `imitation --json` prints."""
        return {key: value for key, value in asdict(self).items() if key != "inputs"}

    def columns(self) -> Columns:
        """Return a row for each of the imitator's recordings."""
        rows = self.recordings
        columns: Columns = {"path": [each.paths[0] for each in rows]}
        for name in ("stage", "score", "f0_mean_hz", "f0_deviation_hz"):
            columns[name] = [getattr(each, name) for each in rows]
        for formant in dict.fromkeys(name for each in rows for name in each.deviation_mel):
            columns[f"{formant}_deviation_mel"] = [each.deviation_mel.get(formant) for each in rows]
        return columns


class _Take(NamedTuple):
    """The measurements of one recording. `origin` says how its vowels were found."""

    stage: str
    name: str
    f0_hz: Floats
    tokens: Sequence[Token]
    origin: str
    score: float


def imitation(
    manifest: TableLike,
    *,
    vowels: TableLike | None = None,
    vowels_out: PathLike | None = None,
    gallery: PathLike | None = None,
    profile: Profile | PathLike | None = None,
    systems: str | Sequence[str] | None = None,
    overwrite: bool = False,
) -> Imitation:
    """Measure how an imitator's F0, formants and score moved toward a target's.

    The method follows Zetterholm, Blomberg and Elenius (2004).

    Args:
        manifest: A table of `path` and `stage`: `target`, `natural`, or any name for attempts.
        vowels: A table of corrected formants, to be used in place of the measured ones.
        vowels_out: A CSV file for the formants, with a row for each vowel.
        gallery: Its voices are ranked by their similarity to the natural one. No target is then
            needed.
        profile: A built-in profile's name, or a profile file.
        systems: The systems that give the scores. By default the profile's own.
        overwrite: Replace `vowels_out` even if it is no earlier result.
    """
    manifest = as_table(manifest, "manifest")
    if vowels is not None:
        vowels = as_table(vowels, "vowels")
    stages, names, sources = _listed(manifest, needs_target=gallery is None)
    if vowels_out is not None:
        check_table_name(vowels_out)
        files = [*table_inputs(manifest), *(source.audio for source in sources)]
        protected = table_files(vowels, gallery)
        vowels_out = claim_output(vowels_out, files, protected=protected, overwrite=overwrite)
    corrected = None if vowels is None else measuring.read_vowels(vowels, names)
    own = [source for stage, source in zip(stages, sources, strict=True) if stage == NATURAL]
    ranking = None if gallery is None else rank_targets(gallery, own)
    inputs = [str(file) for file in table_files(manifest, vowels, gallery)]
    inputs += [str(file) for source in sources for file in source.files]
    if ranking and TARGET not in stages:
        return Imitation(
            profile=ranking.profile,
            stages=[],
            recordings=[],
            correlations={},
            gallery=ranking,
            notes=ranking.notes,
            inputs=inputs,
        )

    base = load_profile(profile, systems)
    make_basis(base, None, exact=True)  # refuses an unfit profile before the work
    exhibits = map_parallel(lambda s: examine(s, base.active), sources, progress="recordings")
    known = [each for stage, each in zip(stages, exhibits, strict=True) if stage == TARGET]
    if reason := refusal(check_known(known)):
        raise UnsuitableError(reason)
    used, reasons = [], []
    for at, (stage, exhibit) in enumerate(zip(stages, exhibits, strict=True)):
        if stage != TARGET and (reason := _refusal(exhibit, known)):
            reasons.append(reason)
        else:
            used.append(at)
    if len(used) == len(known):
        raise UnsuitableError(reasons[0])
    conditions = [exhibits[at].voice.sample.conditions for at in used]
    narrow = any(each.narrowband for each in conditions)
    has_f4 = all(each.bandwidth_hz >= F4_BANDWIDTH_HZ for each in conditions)
    formants = FORMANTS if has_f4 else FORMANTS[:3]
    scores = unbounded_scores(base, exhibits, [known])[:, 0]

    def measure(at: int) -> _Take:
        item = Item(read_voice(sources[at], embedder_for(base.active, exact=True)))
        f0_hz = _modal_f0(speech_f0(item))
        if corrected:
            tokens, origin = corrected[at], "corrected"
        else:
            tokens = measuring.measure_vowels(item, narrowband=narrow)
            origin = origin_of_phones(item)
        score = np.nan if stages[at] == TARGET else scores[at]
        return _Take(stages[at], names[at], f0_hz, tokens, origin, score)

    takes = map_parallel(measure, used, progress="vowels")
    if vowels_out is not None:
        tokens = {at: take.tokens for at, take in zip(used, takes, strict=True)}
        measuring.write_vowels(vowels_out, names, [tokens.get(at, []) for at in range(len(names))])

    by_stage: dict[str, list[_Take]] = {TARGET: [], NATURAL: []}
    for take in takes:
        by_stage.setdefault(take.stage, []).append(take)
    target_hz = vowel_means(token for take in by_stage[TARGET] for token in take.tokens)
    each_take = [_summary([take], target_hz, formants) for take in takes if take.stage != TARGET]
    notes = [f"Left out: {reason}" for reason in reasons] + _notes(takes, formants, vowels)
    if ranking:
        notes += ranking.notes
    return Imitation(
        profile=base.name,
        stages=[_summary(group, target_hz, formants) for group in by_stage.values() if group],
        recordings=each_take,
        correlations={name: _correlation(each_take, name) for name in formants},
        gallery=ranking,
        notes=notes,
        inputs=inputs,
    )


def scatter(recordings: Sequence[Measured], formant: str) -> list[tuple[float, float, str]]:
    """Return the score, deviation in mels and stage of each recording that has both numbers."""
    points = ((each.score, each.deviation_mel[formant], each.stage) for each in recordings)
    return [(x, y, stage) for x, y, stage in points if x is not None and y is not None]


def _listed(
    manifest: PathLike | Table, *, needs_target: bool
) -> tuple[list[str], list[str], list[Source]]:
    """Return the stage, the path as written and the source of each row."""
    table = read_table(manifest, ["path", "stage"], MAX_RECORDINGS)
    stages, names = [name_key(cell) for cell in table.column("stage")], table.column("path")
    if "" in stages:
        raise table.error(stages.index(""), "its stage is empty. Fill it in.")
    required = [NATURAL, TARGET] if needs_target else [NATURAL]
    for stage in required:
        if stage not in stages:
            raise InputError(f"{manifest}: no row has the stage {stage!r}. Add such a recording.")
    return stages, names, listed_sources(table)


def _modal_f0(f0_hz: Floats) -> Floats:
    """Return F0 in the voiced frames, less octave errors, which would move the mean by much."""
    voiced: Floats = f0_hz[np.isfinite(f0_hz)]
    if not len(voiced):
        return voiced
    modal: Floats = voiced[np.abs(np.log2(voiced / np.median(voiced))) < _MODAL_OCTAVES]
    return modal


def _refusal(exhibit: Exhibit, known: Sequence[Exhibit]) -> str | None:
    """Return why a recording cannot be compared with the target's, if it cannot."""
    if reason := refusal(exhibit.findings):
        return reason
    return refusal(finding for each in known for finding in check_pair(exhibit, each))


def _summary(
    takes: Sequence[_Take], target_hz: Mapping[str, Floats], names: Sequence[str]
) -> Measured:
    """Pool some recordings, and set their vowels against the target's for the named formants."""

    def by_formant(values: Floats) -> ByFormant:
        return {name: _rounded(value) for name, value in zip(names, values, strict=False)}

    f0_hz = np.concatenate([take.f0_hz for take in takes])
    scores = [take.score for take in takes if np.isfinite(take.score)]
    means = vowel_means(token for take in takes for token in take.tokens)
    differences_mel = differences(means, target_hz)
    return Measured(
        stage=takes[0].stage,
        paths=[take.name for take in takes],
        f0_mean_hz=_rounded(f0_hz.mean()) if len(f0_hz) else None,
        f0_deviation_hz=_rounded(f0_hz.std()) if len(f0_hz) else None,
        score=_rounded(np.mean(scores)) if scores else None,
        deviation_mel=by_formant(mean_of_measured(np.abs(differences_mel))),
        shift_mel=by_formant(mean_of_measured(differences_mel)),
        vowels_hz={vowel: by_formant(hertz) for vowel, hertz in means.items()},
    )


def _correlation(recordings: Sequence[Measured], formant: str) -> Correlation | None:
    points = np.array([point[:2] for point in scatter(recordings, formant)])
    if len(points) < FEWEST_FOR_CORRELATION or not np.ptp(points, axis=0).all():
        return None
    r = float(np.corrcoef(points.T)[0, 1])
    centre = np.arctanh(np.clip(r, -0.9999, 0.9999))
    margin = 1.96 / np.sqrt(len(points) - 3)
    low, high = np.tanh([centre - margin, centre + margin]).round(3).tolist()
    return Correlation(round(r, 3), (low, high), len(points))


def _rounded(value: Any) -> float | None:
    return round(float(value), 2) if np.isfinite(value) else None


def _notes(
    takes: Sequence[_Take], formants: Sequence[str], vowels: PathLike | Table | None
) -> list[str]:
    notes = [
        "Scores are log10 likelihood ratios without their bounds. They follow the imitator's "
        "progress, and are not evidence."
    ]
    if "f4" not in formants:
        notes.append(
            f"F4 is left out: it needs {F4_BANDWIDTH_HZ:,} Hz of bandwidth in every recording."
        )
    if recognised := sum(take.origin == "recognised" for take in takes):
        notes.append(
            f"In {recognised} recordings the vowels were recognised without a text, and many will "
            "be mislabelled. Give the text or a TextGrid, or correct the vowels."
        )
    if vowels is not None:
        notes.append(f"The formants were read from {vowels}.")
    return notes
