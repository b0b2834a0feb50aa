"""What a listening test found: listeners alone, as panels, and beside machines."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from voxweigh.arrays import Floats, Integers, Mask
from voxweigh.errors import InputError
from voxweigh.listening.agreement import XabAnalysis, analyse_xab, is_xab
from voxweigh.listening.contrast import Contrast, contrast, selected
from voxweigh.listening.listeners import Listener, each_listener
from voxweigh.listening.responses import Column, Responses, blank_note
from voxweigh.listening.session import BUTTONS
from voxweigh.listening.spaces import Space, voice_spaces
from voxweigh.scores.files import label_meanings
from voxweigh.stats.ratings import panels
from voxweigh.stats.ratings.panels import Ratings
from voxweigh.tables import Columns, Records, TableLike, Tabular, as_table

MAX_LISTENERS, MAX_GROUPS = 100_000, 50

_SPEAKERS = ("speaker_a", "speaker_b")
_MOST_OTHER_TRUTHS = 8
_FEW_TRIALS = 30


@dataclass(frozen=True)
class ListeningAnalysis(Tabular):
    """The outcome of `analyse_listening` for ratings.

    Attributes:
        threshold: Responses above it count as "same".
        panel_size: The EER of the panel's mean, by the number of listeners.
        by: For each condition and each of its values.
        against: Same-speaker trials against each further kind of `truth`, such as converted speech.
    """

    source: str
    threshold: float
    overall: Contrast
    listeners: Mapping[str, Listener]
    panel_size: Mapping[int, float]
    by: Mapping[str, Mapping[str, Contrast]]
    against: Mapping[str, Contrast]
    scaling: Sequence[Space]
    notes: list[str]

    @property
    def eer(self) -> dict[str, float]:
        """The equal error rate of single responses, and of each way to combine the panel's."""
        return {name: hull.eer for name, hull in self.overall.methods.items()}

    def columns(self) -> Columns:
        """Return a row for each listener."""
        return {"listener": list(self.listeners), **Records(self.listeners.values()).columns()}

    def _facts(self) -> list[tuple[str, str]]:
        return [(f"EER, {method}", f"{eer:.2%}") for method, eer in self.eer.items()]

    def to_dict(self) -> dict[str, Any]:
        """Return what `listen analyse --json` prints."""

        def listed(contrasts: Mapping[str, Contrast]) -> dict[str, Any]:
            return {name: each.to_dict() for name, each in contrasts.items()}

        return {
            "design": "verification",
            "source": self.source,
            **self.overall.to_dict(),
            "threshold": self.threshold,
            "panel_size": [{"listeners": n, "eer": eer} for n, eer in self.panel_size.items()],
            "by": {column: listed(groups) for column, groups in self.by.items()},
            "against": listed(self.against),
            "scaling": [space.to_dict() for space in self.scaling],
            "listeners": {name: asdict(each) for name, each in self.listeners.items()},
            "notes": self.notes,
        }


def analyse_listening(
    responses: TableLike,
    *,
    trials: TableLike | Sequence[TableLike] = (),
    score: str | Sequence[str] = (),
    by: str | Sequence[str] = (),
    same: str | None = None,
    different: str | None = None,
    threshold: float | None = None,
) -> ListeningAnalysis | XabAnalysis:
    """Analyse a study's folder, or a table with `listener`, `trial`, `truth` and `response`.

    Responses are ratings, higher for more alike, or the A and B of an XAB test.

    Args:
        responses: A study's folder, or a table with a row for each response.
        trials: Tables with a `trial` column that add conditions and machines' scores.
        score: The columns of machines' scores. By default `log10_lr`, if there is one. Each
            table that has such a column is a machine.
        by: The columns to split the results by.
        same: The `truth` of same-speaker trials, if it is none of the usual words.
        different: The `truth` of the trials to set against them.
        threshold: Where "different" turns to "same". By default the middle of the scale.
    """
    if isinstance(score, str):
        score = [score]
    if isinstance(by, str):
        by = [by]
    if isinstance(trials, str) or not isinstance(trials, Sequence):
        trials = [trials]
    responses = as_table(responses, "responses")
    table = Responses(responses, trials)
    if len(table.listener.names) > MAX_LISTENERS:
        raise InputError(f"{responses}: has over {MAX_LISTENERS:,} listeners, the limit. Split it.")
    if not score:
        usual = ("log10_lr", "log10_lr_a", "score_a")
        score = [name.removesuffix("_a") for name in usual if table.has(name)]
    machines = [machine for name in dict.fromkeys(score) for machine in table.machines(name)]
    splits = {name: table.column(name) for name in by}
    for name, split in splits.items():
        if len(split.names) > MAX_GROUPS:
            raise InputError(f"{responses}: {name} has over {MAX_GROUPS} values. Group them.")
    if is_xab(table):
        return analyse_xab(table, machines, splits)
    return _Ratings(table, machines, same, different).analysis(splits, threshold)


class _Ratings:
    """Arrays over every response and trial of a table, of which each contrast takes some."""

    def __init__(
        self, table: Responses, machines: Sequence[str], same: str | None, different: str | None
    ) -> None:
        self.table, self.notes = table, table.notes()
        self.value = table.numbers("response")
        self.truth = table.column("truth")
        self.meanings = label_meanings(self.truth.names, same, different)
        meaning = table.per_trial("truth", np.array(self.meanings)[self.truth.codes])
        self.same, self.different = meaning == 1, meaning == 0
        self.machines = {name: table.per_trial(name, table.numbers(name)) for name in machines}
        self.usable = ~np.isnan(self.value)
        if blank := int((~self.usable).sum()):
            self.notes.append(f"{blank:,} rows have no response and are left out.")
        for name, scores in self.machines.items():
            self.usable &= ~np.isnan(scores)[table.trial.codes]
            if unscored := int(np.isnan(scores).sum()):
                self.notes.append(
                    f"{unscored:,} of {len(scores):,} trials have no {name}. They are left out for "
                    "listeners too, so that all are measured on the same trials."
                )

    def analysis(self, splits: Mapping[str, Column], threshold: float | None) -> ListeningAnalysis:
        """Measure the listeners, their panel and the machines, overall and in each split."""
        table = self.table
        rows = self.usable & (self.same | self.different)[table.trial.codes]
        ratings, listeners, trials = self._selected(rows)
        self._check(ratings)
        speakers, pairs = self._speakers(trials)
        folds = panels.trial_folds(ratings.same, None if pairs is None else pairs[:, 0])
        scores = panels.panel_scores(ratings, folds)
        machines = _on_trials(self.machines, trials)
        fusions = {}
        for name, each in machines.items():
            both = panels.fused(np.column_stack([scores["mean"], each]), ratings.same, folds)
            if both is not None:
                fusions[name] = both
        if threshold is None:
            threshold = self._middle_of_scale(ratings)
        times = np.full(len(self.value), np.nan)
        if table.has("response_ms"):
            times = table.numbers("response_ms")
        people = each_listener(ratings, threshold, times[rows])
        spaces, foils = [], ~ratings.same
        if pairs is not None:
            of_foils = _on_trials(machines, foils)
            spaces = voice_spaces(speakers, pairs[foils], scores["mean"][foils], of_foils)
        return ListeningAnalysis(
            source=str(table.table.path),
            threshold=threshold,
            overall=contrast(ratings, scores, machines, fusions),
            listeners={table.listener.names[n]: p for n, p in zip(listeners, people, strict=True)},
            panel_size=panels.eer_by_panel_size(ratings),
            by={
                name: self._split(name, Column(s.codes[rows], s.names), ratings, machines, fusions)
                for name, s in splits.items()
            },
            against=self._other_truths(),
            scaling=spaces,
            notes=self.notes,
        )

    def _middle_of_scale(self, ratings: Ratings) -> float:
        """Return the middle of a study's buttons, or else of the ratings that were given."""
        if self.table.is_study:
            return (BUTTONS - 1) / 2
        return float(ratings.value.min() + ratings.value.max()) / 2

    def _selected(self, rows: Mask) -> tuple[Ratings, Integers, Integers]:
        table = self.table
        return selected(table.listener.codes, table.trial.codes, self.value, self.same, rows)

    def _check(self, ratings: Ratings) -> None:
        """Refuse ratings that cannot be measured, and note what makes the measures doubtful."""
        path, same = self.table.table.path, ratings.same
        if same.all() or not same.any():
            seen = ", ".join(repr(name[:20]) for name in self.truth.names[:6])
            needed = "scored responses" if self.machines else "responses"
            raise InputError(
                f"{path}: needs {needed} to both same-speaker "
                f"and different-speaker trials. Its truth has {seen}; name the two with --same "
                "and --different."
            )
        if not np.ptp(ratings.value):
            raise InputError(f"{path}: every response is the same, so there is nothing to weigh.")
        if (fewest := int(min(same.sum(), (~same).sum()))) < _FEW_TRIALS:
            self.notes.append(f"One class has only {fewest} trials, so the rates are coarse.")
        means = ratings.mean(ratings.value)
        if means[same].mean() < means[~same].mean():
            self.notes.append(
                "Same-speaker trials were rated lower than the others. Higher responses are read "
                "as more alike: check the direction of the scale."
            )

    def _speakers(self, trials: Integers) -> tuple[list[str], Integers | None]:
        """Return the speakers' names, and each trial's two speakers if all are named."""
        if not all(map(self.table.has, _SPEAKERS)):
            return [], None
        columns = [self.table.column(name) for name in _SPEAKERS]
        everyone = Column.of(columns[0].names + columns[1].names).folded()
        sides = np.split(everyone.codes, [len(columns[0].names)])
        pairs = np.empty((len(self.same), 2), int)
        pairs[self.table.trial.codes] = np.column_stack(
            [codes[column.codes] for codes, column in zip(sides, columns, strict=True)]
        )
        # The names are sorted, so an empty one has the code 0.
        if everyone.names[0] == "" and (pairs[trials] == 0).any():
            return everyone.names, None
        return everyone.names, pairs[trials]

    def _split(
        self,
        name: str,
        split: Column,
        ratings: Ratings,
        machines: Mapping[str, Floats],
        fusions: Mapping[str, Floats],
    ) -> dict[str, Contrast]:
        """Return a contrast for each value of one column."""
        # A fusion belongs to the whole panel, so it has no place in a split of the listeners.
        whole_panels = (ratings.mean(split.codes.astype(float))[ratings.trial] == split.codes).all()
        if not whole_panels:
            fusions = {}
        same, groups, of_one_class = ratings.same[ratings.trial], {}, []
        for code, value in enumerate(split.names):
            rows = split.codes == code
            if not rows.any():
                continue
            if not value:
                self.notes.append(blank_note(name, int(rows.sum())))
                continue
            for kind in (same, ~same):
                if not (rows & kind).any():
                    rows = rows | kind
                    of_one_class.append(value)
            part, _, trials = selected(
                ratings.listener, ratings.trial, ratings.value, ratings.same, rows
            )
            groups[value] = contrast(
                part,
                _mean_and_median(part),
                _on_trials(machines, trials),
                _on_trials(fusions, trials),
            )
        if of_one_class:
            values = ", ".join(of_one_class[:5])
            if len(of_one_class) > 5:
                values += ", ..."
            self.notes.append(
                f"Where {name} is {values}, the trials are of one class. They are set against all "
                "trials of the other."
            )
        return groups

    def _other_truths(self) -> dict[str, Contrast]:
        """Set the same-speaker trials against each further kind of `truth`."""
        others = [code for code, meaning in enumerate(self.meanings) if meaning < 0]
        against = {}
        for code in others[:_MOST_OTHER_TRUTHS]:
            rows = self.usable & (self.truth.codes == code)
            if self.truth.names[code] and rows.any():
                part, _, trials = self._selected(
                    rows | (self.usable & self.same[self.table.trial.codes])
                )
                machines = _on_trials(self.machines, trials)
                against[self.truth.names[code]] = contrast(
                    part, _mean_and_median(part), machines, {}
                )
        if others:
            words = ", ".join(repr(self.truth.names[c][:20]) for c in others[:_MOST_OTHER_TRUTHS])
            count = int(np.isin(self.truth.codes, others).sum())
            self.notes.append(f"{count:,} responses whose truth is {words} are kept apart.")
        return against


def _on_trials(scores: Mapping[str, Floats], trials: Integers | Mask) -> dict[str, Floats]:
    return {name: values[trials] for name, values in scores.items()}


def _mean_and_median(ratings: Ratings) -> dict[str, Floats]:
    return {"mean": ratings.mean(ratings.value), "median": ratings.median()}
