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
from voxweigh.audit.vowels import FORMANTS, Token, differences, known_mean, vowel_means
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.features.item import Item
from voxweigh.features.phones import origin_of_phones
from voxweigh.features.prosody import speech_f0
from voxweigh.findings import refusal
from voxweigh.parallel import map_parallel
from voxweigh.population.basis import make_basis
from voxweigh.profiles.files import load_profile
from voxweigh.profiles.profile import Profile
from voxweigh.screening.voices import read_voice
from voxweigh.search.identify import check_table_name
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
    """`stages` begins with the target. `recordings` are the imitator's, natural ones included."""

    profile: str
    stages: Sequence[Measured]
    recordings: Sequence[Measured]
    correlations: Mapping[str, Correlation | None]
    gallery: Ranking | None
    notes: Sequence[str]
    inputs: Sequence[str] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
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
    stage: str
    name: str
    f0_hz: Floats
    tokens: Sequence[Token]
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
    """Analyse a table of `path` and `stage`: `target`, `natural`, or any name for attempts.

    Args:
        vowels: Corrected formants, to be used in place of the measured ones.
        vowels_out: A CSV file for the formants, one row a vowel.
        gallery: Ranks its voices by their likeness to the natural one. No target is then needed.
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
    inputs = [
        *map(str, table_files(manifest, vowels, gallery)),
        *(str(f) for s in sources for f in s.files),
    ]
    if ranking and TARGET not in stages:
        return Imitation(ranking.profile, [], [], {}, ranking, ranking.notes, inputs)

    base = load_profile(profile, systems)
    make_basis(base, None, exact=True)
    exhibits = map_parallel(lambda s: examine(s, base.active), sources, progress="recordings")
    known = [each for stage, each in zip(stages, exhibits, strict=True) if stage == TARGET]
    if reason := refusal(check_known(known)):
        raise UnsuitableError(reason)
    reasons = [
        None if stage == TARGET else _unfit(each, known)
        for stage, each in zip(stages, exhibits, strict=True)
    ]
    used = [at for at, reason in enumerate(reasons) if not reason]
    if len(used) == len(known):
        raise UnsuitableError(next(filter(None, reasons)))
    conditions = [exhibits[at].voice.sample.conditions for at in used]
    narrow = any(each.narrowband for each in conditions)
    formants = FORMANTS[: 3 + (min(each.bandwidth_hz for each in conditions) >= F4_BANDWIDTH_HZ)]
    scores = unbounded_scores(base, exhibits, [known])[:, 0]

    def measure(at: int) -> tuple[_Take, str]:
        item = Item(read_voice(sources[at], embedder_for(base.active, exact=True)))
        f0_hz = _modal(speech_f0(item))
        tokens = corrected[at] if corrected else measuring.measure_vowels(item, narrowband=narrow)
        score = np.nan if stages[at] == TARGET else scores[at]
        origin = "" if corrected else origin_of_phones(item)
        return _Take(stages[at], names[at], f0_hz, tokens, score), origin

    found = dict(zip(used, map_parallel(measure, used, progress="vowels"), strict=True))
    if vowels_out is not None:
        tokens = [found[at][0].tokens if at in found else [] for at in range(len(names))]
        measuring.write_vowels(vowels_out, names, tokens)
    takes = [take for take, _ in found.values()]
    aim = vowel_means(token for take in takes if take.stage == TARGET for token in take.tokens)
    order = sorted(dict.fromkeys(t.stage for t in takes), key=lambda s: (s != TARGET, s != NATURAL))
    each_take = [_summary([take], aim, formants) for take in takes if take.stage != TARGET]
    notes = [f"Left out: {reason}" for reason in reasons if reason]
    notes += _notes([origin for _, origin in found.values()], formants, vowels)
    return Imitation(
        profile=base.name,
        stages=[_summary([t for t in takes if t.stage == s], aim, formants) for s in order],
        recordings=each_take,
        correlations={name: _correlation(each_take, name) for name in formants},
        gallery=ranking,
        notes=[*notes, *(ranking.notes if ranking else ())],
        inputs=inputs,
    )


def scatter(recordings: Sequence[Measured], formant: str) -> list[tuple[float, float, str]]:
    """The score, deviation and stage of each recording that has both."""
    points = ((each.score, each.deviation_mel[formant], each.stage) for each in recordings)
    return [(x, y, stage) for x, y, stage in points if x is not None and y is not None]


def _listed(
    manifest: PathLike | Table, *, needs_target: bool
) -> tuple[list[str], list[str], list[Source]]:
    table = read_table(manifest, ["path", "stage"], MAX_RECORDINGS)
    stages, names = [name_key(cell) for cell in table.column("stage")], table.column("path")
    if "" in stages:
        raise table.error(stages.index(""), "its stage is empty. Fill it in.")
    for stage in (NATURAL, TARGET)[: 1 + needs_target]:
        if stage not in stages:
            raise InputError(f"{manifest}: no row has the stage {stage!r}. Add such a recording.")
    return stages, names, listed_sources(table)


def _modal(f0_hz: Floats) -> Floats:
    """The voiced frames, less octave errors: a few of those would move the mean by much."""
    voiced = f0_hz[np.isfinite(f0_hz)]
    near = np.abs(np.log2(voiced / np.median(voiced if len(voiced) else 1))) < _MODAL_OCTAVES
    modal: Floats = voiced[near]
    return modal


def _unfit(exhibit: Exhibit, known: Sequence[Exhibit]) -> str | None:
    return refusal(exhibit.findings) or refusal(f for k in known for f in check_pair(exhibit, k))


def _summary(takes: Sequence[_Take], aim: Mapping[str, Floats], names: Sequence[str]) -> Measured:
    def by_formant(values: Floats) -> ByFormant:
        return {name: _number(value) for name, value in zip(names, values, strict=False)}

    f0_hz = np.concatenate([take.f0_hz for take in takes])
    scores = [take.score for take in takes if np.isfinite(take.score)]
    means = vowel_means(token for take in takes for token in take.tokens)
    apart = differences(means, aim)
    return Measured(
        stage=takes[0].stage,
        paths=[take.name for take in takes],
        f0_mean_hz=_number(f0_hz.mean()) if len(f0_hz) else None,
        f0_deviation_hz=_number(f0_hz.std()) if len(f0_hz) else None,
        score=_number(np.mean(scores)) if scores else None,
        deviation_mel=by_formant(known_mean(np.abs(apart))),
        shift_mel=by_formant(known_mean(apart)),
        vowels_hz={vowel: by_formant(hertz) for vowel, hertz in means.items()},
    )


def _correlation(recordings: Sequence[Measured], formant: str) -> Correlation | None:
    points = np.array([point[:2] for point in scatter(recordings, formant)])
    if len(points) < FEWEST_FOR_CORRELATION or not np.ptp(points, axis=0).all():
        return None
    r = float(np.corrcoef(points.T)[0, 1])
    centre, reach = np.arctanh(np.clip(r, -0.9999, 0.9999)), 1.96 / np.sqrt(len(points) - 3)
    low, high = np.tanh([centre - reach, centre + reach]).round(3).tolist()
    return Correlation(round(r, 3), (low, high), len(points))


def _number(value: Any) -> float | None:
    return round(float(value), 2) if np.isfinite(value) else None


def _notes(
    origins: Sequence[str], formants: Sequence[str], vowels: PathLike | Table | None
) -> list[str]:
    notes = {
        "Scores are log10 likelihood ratios without their bounds. They follow the imitator's "
        "progress, and are not evidence.": True,
        f"F4 is left out: it needs {F4_BANDWIDTH_HZ:,} Hz of bandwidth in every recording.": (
            len(formants) < len(FORMANTS)
        ),
        f"In {origins.count('recognised')} recordings the vowels were recognised without a text, "
        "and many will be mislabelled. Give the text or a TextGrid, or correct the vowels.": (
            "recognised" in origins
        ),
        f"The formants were read from {vowels}.": vowels is not None,
    }
    return [note for note, applies in notes.items() if applies]
