"""The verification test of Schmidt-Nielsen and Crystal (1998).

Listeners form panels. A panel hears the same targets in the same order, because the order decides
who may still be a foil; within a target, each listener has a random order of their own.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import combinations, zip_longest

import numpy as np

from voxweigh.arrays import Seconds
from voxweigh.errors import InputError
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.listening.material import Clip, Material, by_session
from voxweigh.listening.plan import OPENING, Plan, check_ranges
from voxweigh.listening.store import AUDIO, Step

_USUAL_TARGETS = 18  # of each sex
_SPARE_FOILS = 3  # speakers who are never a target, so that the last target still has foils
_SEX_WORDS = {"f": "female speakers", "m": "male speakers", "": "speakers of unknown sex"}
_RANGES = {
    "targets": (1, 200),
    "samples": (2, 200),
    "sample_s": (0.3, 30),
    "training_s": (0.3, 600),
    "block": (1, 200),
    "all_pairs": (3, 100),
}


@dataclass(frozen=True)
class Verification:
    """The counts and lengths of a verification test.

    Attributes:
        targets: Target speakers of each sex for a listener. By default up to 18.
        samples: Trials for each target; half, as nearly as can be, are the target's own.
        training_s: The most training speech for a target.
        block: Targets between two rests, after which the sex changes.
        all_pairs: This many speakers of each sex are all heard against each other, for scaling.
    """

    _: KW_ONLY
    targets: int | None = None
    samples: int = 21
    sample_s: Seconds = 3.0
    training_s: Seconds = 120.0
    block: int = 3
    all_pairs: int | None = None

    def plan(self, material: Material, listeners: int, rng: np.random.Generator) -> Plan:
        """Choose the targets and foils of each panel, and each listener's order of trials."""
        check_ranges(self, _RANGES)
        if self.training_s < self.sample_s:
            raise InputError("The reminder comes from the training speech. Make that longer.")
        plan, sexes = Plan(), []
        for sex, group_name in _SEX_WORDS.items():
            speakers = [name for name in material.sessions if material.sex(name) == sex]
            if len(speakers) == 1:
                plan.notes.append(f"{speakers[0]} is left out: no foil has the same sex.")
            elif speakers:
                order = [speakers[at] for at in rng.permutation(len(speakers))]
                sexes.append(_SameSexGroup(self, material, plan, order, group_name, rng).panels())
                if not sex:
                    plan.notes.append("Foils may differ in sex where it is not stated.")
        if not sexes:
            raise InputError("A verification test needs at least two speakers of one sex.")
        panels = max(map(len, sexes))
        if listeners < panels:
            raise InputError(f"Covering all pairs takes {panels} panels. Ask for more listeners.")
        for number in range(listeners):
            round_number, panel = divmod(number, panels)
            first = (round_number + panel) % len(sexes)  # listeners start with each sex in turn
            heard = [each[panel % len(each)] for each in sexes[first:] + sexes[:first]]
            steps = list(self._steps(heard, rng))
            plan.sessions.append([*OPENING, *steps[:-1]])  # no rest after the last block
        return plan

    def _steps(self, sexes: list[list[list[Step]]], rng: np.random.Generator) -> Iterator[Step]:
        """Yield one listener's blocks of targets, of each sex in turn, each followed by a rest."""
        size = self.block
        blocks = [[each[at : at + size] for at in range(0, len(each), size)] for each in sexes]
        for block in (block for turn in zip_longest(*blocks) for block in turn if block):
            for training, *trials in block:
                yield training
                yield from (trials[at] for at in rng.permutation(len(trials)))
            yield Step("rest")


@dataclass(frozen=True)
class _Voice:
    """A speaker's speech in two parts, so that no sample is ever heard in training."""

    training: list[Clip]
    reminders: list[Clip]
    samples: list[Clip]
    within_session: bool


class _SameSexGroup:
    """The speakers of one sex, from whom the targets and their foils are drawn.

    Attributes:
        eligible: The speakers who can be targets, those with several sessions first.
        count: The number of targets that a panel hears.
    """

    def __init__(
        self,
        design: Verification,
        material: Material,
        plan: Plan,
        speakers: list[str],
        group_name: str,
        rng: np.random.Generator,
    ) -> None:
        self.design, self.material, self.plan = design, material, plan
        self.group_name, self.rng = group_name, rng
        self.trials: dict[tuple[str, Clip], Step] = {}
        self.own_samples = math.ceil(design.samples / 2)
        wanted = max(design.targets or _USUAL_TARGETS, design.all_pairs or 0)
        self.voices = self._voices(speakers, wanted)
        eligible = [name for name, voice in self.voices.items() if self._can_be_target(voice)]
        returning = [name for name in eligible if not self.voices[name].within_session]
        least = max(design.targets or 1, design.all_pairs or 1)
        self.eligible = list(returning)
        if len(returning) < least:
            self.eligible += [name for name in eligible if name not in returning]
        if len(self.eligible) < least or len(self.voices) <= (design.targets or 1):
            raise self._shortage(
                f"{len(eligible)} of {len(self.voices)} {group_name} can be targets"
            )
        if len(returning) < least:
            plan.notes.append(
                f"Too few {group_name} have two sessions. Some targets' samples share the session "
                "of their training, which makes the test easier."
            )
        if design.targets is None:
            self.count = max(1, min(wanted, len(self.eligible), len(self.voices) - _SPARE_FOILS))
        else:
            self.count = design.targets

    def panels(self) -> list[list[list[Step]]]:
        """Return the steps of each target of each panel: the training, then the trials.

        Panels are added until every pair that `all_pairs` asks for has been heard.
        """
        subset = self.eligible[: self.design.all_pairs or 0]
        uncovered = {frozenset(pair) for pair in combinations(subset, 2)}
        panels = list[list[list[Step]]]()
        while uncovered or not panels:
            before, needs = len(uncovered), Counter(name for pair in uncovered for name in pair)
            targets = sorted(self.eligible, key=lambda name: -needs[name])[: self.count]
            while not (foils := self._foils(targets, uncovered)):
                if self.design.targets or len(targets) == 1 or panels:
                    raise self._shortage(f"the {self.group_name} run out of samples as foils")
                targets, self.count = targets[:-1], len(targets) - 1
            uncovered -= {
                frozenset((name, c.session.speaker)) for name in foils for c in foils[name]
            }
            if 0 < before == len(uncovered):
                raise self._shortage(f"the {self.group_name} run out of samples for all pairs")
            panels.append([self._target(name, foils[name]) for name in targets])
        return panels

    def _foils(
        self, targets: list[str], uncovered: set[frozenset[str]]
    ) -> dict[str, list[Clip]] | None:
        """Choose each target's foils: never a past target, and never a sample heard before.

        Returns None if the samples run out.
        """
        spare = {}
        for name, voice in self.voices.items():
            reserved = self.own_samples if name in targets else 0
            spare[name] = voice.samples[reserved:]
        uses, chosen = Counter[str](), {}
        # The last target has the fewest foils to choose from, so it chooses first.
        for place, target in reversed(list(enumerate(targets))):
            uses_here, clips = Counter[str](), []
            # With an odd number of samples, every other target has the larger half as foils.
            for _ in range((self.design.samples + place % 2) // 2):
                available = [
                    name for name in spare if spare[name] and name not in targets[: place + 1]
                ]
                if not available:
                    return None
                # Prefer a foil who is new to this target, then to this pair, then to the panel.
                ranks = [
                    (uses_here[n], frozenset((target, n)) not in uncovered, uses[n])
                    for n in available
                ]
                foil = available[ranks.index(min(ranks))]
                clips.append(spare[foil].pop())
                uses_here[foil] += 1
            uses, chosen[target] = uses + uses_here, clips
        return chosen

    def _target(self, name: str, foils: list[Clip]) -> list[Step]:
        """Return a target's training, and then its trials."""
        plan, voice = self.plan, self.voices[name]
        training = tuple(map(plan.name, voice.training))
        steps = [Step("training", clips=training)]
        samples = voice.samples[: self.design.samples - len(foils)] + foils
        reminders = self.rng.permutation(len(samples)) % len(voice.reminders)
        for sample, at in zip(samples, reminders, strict=True):
            if (name, sample) not in self.trials:  # another panel may have heard it
                self.trials[name, sample] = self._trial(sample, voice.reminders[at], training)
            steps.append(self.trials[name, sample])
        return steps

    def _trial(self, sample: Clip, reminder: Clip, training: Sequence[str]) -> Step:
        """Add a trial to the plan. It plays the sample, a reminder, and the sample again."""
        plan, same = self.plan, sample.session.speaker == reminder.session.speaker
        facts = {"truth": "same" if same else "different"} | self.material.facts(sample, reminder)
        trial, heard = plan.add_trial(facts), plan.name(sample)
        known = ";".join(f"{AUDIO}/{clip}" for clip in training)
        paths = {"questioned": f"{AUDIO}/{heard}", "known": known}
        plan.scoring.append({"trial": trial, **paths, "same_speaker": str(int(same))})
        return Step("trial", trial, (heard, plan.name(reminder), heard))

    def _voices(self, speakers: Sequence[str], wanted: int) -> dict[str, _Voice]:
        """Read as many speakers as the design can use, those with several sessions first."""
        sessions, voices = self.material.sessions, dict[str, _Voice]()
        left = sorted(speakers, key=lambda name: len(by_session(sessions[name])) < 2)
        batch = 2 * wanted + self.design.samples // 2
        while left and sum(map(self._can_be_target, voices.values())) < wanted:
            names, left = left[:batch], left[batch:]
            self.material.read(session for name in names for session in sessions[name])
            voices |= {name: self._voice(name) for name in names}
        return voices

    def _voice(self, name: str) -> _Voice:
        """Divide a speaker's speech into training and samples, by session where possible."""
        material, design = self.material, self.design
        takes = [list(map(material.whole, s)) for s in by_session(material.sessions[name])]
        takes.sort(key=lambda clips: -sum(clip.end for clip in clips))
        most = round(design.training_s * FRAMES_PER_S)
        if len(takes) > 1:
            # The longest session is for samples, unless the others have enough between them.
            rest = [clip for clips in takes[1:] for clip in clips]
            enough = len(self._samples(rest)) >= 2 * self.own_samples
            for_training = takes.pop(0 if enough else 1)
            training, _ = _divided(for_training, most)
            tested = [clip for clips in takes for clip in clips]
        else:
            third = sum(clip.end for clip in takes[0]) // 3
            least = round(design.sample_s * FRAMES_PER_S)
            training, tested = _divided(takes[0], min(most, max(third, least)))
        samples = self._samples(tested)
        shuffled = [samples[at] for at in self.rng.permutation(len(samples))]
        within = len(by_session(material.sessions[name])) < 2
        return _Voice(training, self._samples(training), shuffled, within)

    def _samples(self, clips: list[Clip]) -> list[Clip]:
        return [s for clip in clips for s in self.material.samples(clip, self.design.sample_s)]

    def _can_be_target(self, voice: _Voice) -> bool:
        return bool(voice.reminders) and len(voice.samples) >= self.own_samples

    def _shortage(self, cause: str) -> InputError:
        return InputError(
            f"Too little speech: {cause}. A target needs training speech and {self.own_samples} "
            f"samples of {self.design.sample_s:g} s, and foils must be left. Ask for fewer targets "
            "or samples, or shorter ones."
        )


def _divided(clips: list[Clip], frames: int) -> tuple[list[Clip], list[Clip]]:
    """Cut whole sessions into their first `frames` and the remainder."""
    first, rest = [], []
    for clip in clips:
        cut = min(frames, clip.end)
        frames -= cut
        if cut > 0:
            first.append(Clip(clip.session, 0, cut))
        if cut < clip.end:
            rest.append(Clip(clip.session, cut, clip.end))
    return first, rest
