"""Training the spoof screen, and setting its threshold on speech that it has not heard."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voxweigh.arrays import Arrays, Floats, numbered
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.audio.source import Source
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.parallel import map_parallel
from voxweigh.screening.synthetic import Measures, Screen, synthetic_odds
from voxweigh.screening.training_clips import CLIP_S, measured, treated
from voxweigh.stats.metrics import convex_hull, split_by_label
from voxweigh.stats.models.pooling import train_network
from voxweigh.storage import PathLike, claim_output
from voxweigh.tables import Table, TableLike, as_table, is_table, name_key, read_table, table_inputs

NATURAL_LABELS = ("bonafide", "bona fide", "bona-fide", "genuine", "natural", "real")
SYNTHETIC_LABELS = ("spoof", "synthetic", "converted", "fake")
FALSE_FLAGS = 0.005
MAX_RECORDINGS, FEWEST_RECORDINGS = 10_000, 20

_FOLDS, _MEMBERS, _STEPS = 4, 5, 1200
_WANTED_CLIPS, _MOST_COPIES = 2000, 8  # of each class
_LONGEST_S = 300


@dataclass(frozen=True)
class Example:
    """One clip's measures. `family` is its kind of generator, and empty for natural speech."""

    measures: Measures
    family: str
    speaker: str


def without_fakes(manifest: TableLike, where: Sequence[str]) -> list[str]:
    """A manifest's filters, and one against rows labelled as fakes, which must not be enrolled."""
    filters = [where] if isinstance(where, str) else list(where)
    if is_table(manifest) and read_table(manifest, ["path", "speaker"]).has("label"):
        filters.append(f"label!={','.join(SYNTHETIC_LABELS)}")
    return filters


def is_natural(label: str) -> bool:
    return name_key(label) in NATURAL_LABELS


def examples_of(source: Source, family: str, speaker: str, copies: int, seed: int) -> list[Example]:
    """Treated stretches of a recording; those with too little speech are dropped."""
    samples, rng = read_audio(source).samples(_LONGEST_S), np.random.default_rng(seed)
    if len(samples) < RATE_HZ * CLIP_S[0] / 2:
        return []
    found = (measured(treated(samples, rng)) for _ in range(copies))
    return [Example(measures, family, speaker) for measures in found if measures]


def fit(examples: Sequence[Example], members: int = _MEMBERS) -> Arrays:
    """Natural speech weighs as much as all fakes, and a family by the root of its size."""
    sizes = Counter(each.family for each in examples)
    classes = numbered([each.family for each in examples])
    fake = classes > 0
    weights = np.array([sizes[each.family] ** -0.5 for each in examples])
    weights /= np.where(fake, weights[fake].sum(), weights[~fake].sum())
    steps = min(_STEPS, 100 + len(examples) // 4)
    network: Arrays = {}
    for kind in examples[0].measures:
        sets = [each.measures[kind] for each in examples]
        trained = train_network(sets, classes, weights, steps=steps, members=members)
        network |= {f"{kind}/{name}": array for name, array in trained.items()}
    return network


def held_out_scores(examples: Sequence[Example]) -> Floats:
    """Each example's log odds from a network that has not heard its speaker."""
    kinds = {each.speaker: bool(each.family) for each in examples}
    order = sorted(kinds, key=lambda speaker: (kinds[speaker], speaker))
    fold_of = {speaker: at % _FOLDS for at, speaker in enumerate(order)}
    folds, scores = np.array([fold_of[each.speaker] for each in examples]), np.zeros(len(examples))
    for fold in np.unique(folds):
        rest = [examples[at] for at in np.flatnonzero(folds != fold).tolist()]
        if len({bool(each.family) for each in rest}) < 2:
            raise UnsuitableError("Too few speakers of one label to hold some out. Add speakers.")
        network = fit(rest, members=2)
        rows = np.flatnonzero(folds == fold)
        scores[rows] = [synthetic_odds(network, examples[at].measures) for at in rows.tolist()]
    return scores


def train_screen(manifest: TableLike, output: PathLike, *, overwrite: bool = False) -> Screen:
    """Train a screen on a table of `path`, `speaker`, `label` and optionally `generator`.

    Its threshold flags 0.5% of the natural clips of speakers that were held out in turn.
    """
    manifest = as_table(manifest, "manifest")
    table = read_table(manifest, ["path", "speaker", "label"], MAX_RECORDINGS)
    for name in ("times", "start", "end", "channel", "track", "labels"):
        if any(table.column(name)):
            raise InputError(f"{manifest}: training reads whole files. Apply `{name}` beforehand.")
    rows = []
    columns = table.column("path"), *map(table.names, ("speaker", "label", "generator"))
    for row, (path, speaker, label, generator) in enumerate(zip(*columns, strict=True)):
        if not (path and speaker and (is_natural(label) or name_key(label) in SYNTHETIC_LABELS)):
            raise table.error(row, "needs a path, a speaker, and the label bonafide or spoof.")
        family = "" if is_natural(label) else generator or "unnamed"
        rows.append((Source(table.resolve(path)), family, speaker))
    inputs = [*table_inputs(manifest), *(source.name for source, *_ in rows)]
    output = claim_output(output, inputs, overwrite=overwrite)
    _check_enough(manifest, [row[1:] for row in rows])
    sizes = Counter(bool(family) for _, family, _ in rows)
    copies = {fake: min(-(-_WANTED_CLIPS // size), _MOST_COPIES) for fake, size in sizes.items()}
    found = map_parallel(
        lambda at: examples_of(*rows[at], copies[bool(rows[at][1])], at),
        range(len(rows)),
        progress="recordings",
    )
    used = [(each[0].family, each[0].speaker) for each in found if each]
    _check_enough(manifest, used)
    examples = [example for each in found for example in each]
    scores, fake = held_out_scores(examples), np.array([bool(each.family) for each in examples])
    threshold = float(np.quantile(scores[~fake], 1 - FALSE_FLAGS, method="higher"))
    families = Counter(family for family, _ in used)
    tested_on = (
        f"Trained on {table.path.name}: {families.pop('')} natural recordings, and "
        f"{families.total()} from {', '.join(families)}. With speakers held out in turn, under "
        f"simulated channels, it flagged {np.mean(scores[fake] > threshold):.0%} of the fakes and "
        f"{np.mean(scores[~fake] > threshold):.0%} of the natural clips (equal error rate "
        f"{convex_hull(*split_by_label(scores, fake)).eer:.0%}). It was tested on no other "
        "generator or corpus."
    )
    screen = Screen(table.path.name, fit(examples), threshold, tested_on)
    screen.save(output)
    return screen


def _check_enough(manifest: PathLike | Table, rows: Sequence[tuple[str, str]]) -> None:
    for fake, kind in ((False, "natural"), (True, "synthetic")):
        speakers = [speaker for family, speaker in rows if bool(family) == fake]
        if len(speakers) < FEWEST_RECORDINGS or len(set(speakers)) < _FOLDS:
            raise UnsuitableError(
                f"{manifest}: has {len(speakers)} usable {kind} recordings of {len(set(speakers))} "
                f"speakers. Give at least {FEWEST_RECORDINGS}, of {_FOLDS} speakers."
            )
