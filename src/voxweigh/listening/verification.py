"""The verification test of Schmidt-Nielsen and Crystal (1998).

Listeners form panels. A panel hears the same targets in the same order, because the order decides
who may still be a foil; within a target, each listener has a random order of their own.
"""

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
        check_ranges(self, _RANGES)
        if self.training_s < self.sample_s:
            raise InputError("The reminder comes from the training speech. Make that longer.")
        plan, sexes = Plan(), []
        for sex, words in _SEX_WORDS.items():
            speakers = [name for name in material.sessions if material.sex(name) == sex]
            if len(speakers) == 1:
                plan.notes.append(f"{speakers[0]} is left out: no foil has the same sex.")
            elif speakers:
                order = [speakers[at] for at in rng.permutation(len(speakers))]
                sexes.append(_OneSex(self, material, plan, order, words, rng).panels())
                plan.notes += ["Foils may differ in sex where it is not stated."] * (not sex)
        if not sexes:
            raise InputError("A verification test needs at least two speakers of one sex.")
        panels = max(map(len, sexes))
        if listeners < panels:
            raise InputError(f"Covering all pairs takes {panels} panels. Ask for more listeners.")
        for number in range(listeners):
            first = (number // panels + number % panels) % len(sexes)
            heard = [each[number % panels % len(each)] for each in sexes[first:] + sexes[:first]]
            plan.sessions.append([*OPENING, *self._steps(heard, rng)][:-1])
        return plan

    def _steps(self, sexes: list[list[list[Step]]], rng: np.random.Generator) -> Iterator[Step]:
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


class _OneSex:
    def __init__(
        self,
        design: Verification,
        material: Material,
        plan: Plan,
        speakers: list[str],
        words: str,
        rng: np.random.Generator,
    ) -> None:
        self.design, self.material, self.plan = design, material, plan
        self.words, self.rng = words, rng
        self.trials: dict[tuple[str, Clip], Step] = {}
        self.own_samples = -(-design.samples // 2)
        wanted = max(design.targets or _USUAL_TARGETS, design.all_pairs or 0)
        self.voices = self._voices(speakers, wanted)
        able = [name for name, voice in self.voices.items() if self._can_be_target(voice)]
        across = [name for name in able if not self.voices[name].within_session]
        least = max(design.targets or 1, design.all_pairs or 1)
        self.able = across if len(across) >= least else sorted(able, key=lambda n: n not in across)
        if len(self.able) < least or len(self.voices) <= (design.targets or 1):
            raise self._short(f"{len(able)} of {len(self.voices)} {words} can be targets")
        if len(across) < least:
            plan.notes.append(
                f"Too few {words} have two sessions. Some targets' samples share the session of "
                "their training, which makes the test easier."
            )
        self.count = design.targets or max(
            1, min(wanted, len(self.able), len(self.voices) - _SPARE_FOILS)
        )

    def panels(self) -> list[list[list[Step]]]:
        """For each panel and each of its targets: the training, then the trials."""
        subset = self.able[: self.design.all_pairs or 0]
        unheard = {frozenset(pair) for pair in combinations(subset, 2)}
        panels = list[list[list[Step]]]()
        while unheard or not panels:
            before, needs = len(unheard), Counter(name for pair in unheard for name in pair)
            targets = sorted(self.able, key=lambda name: -needs[name])[: self.count]
            while not (foils := self._foils(targets, unheard)):
                if self.design.targets or len(targets) == 1 or panels:
                    raise self._short(f"the {self.words} run out of samples as foils")
                targets, self.count = targets[:-1], len(targets) - 1
            unheard -= {frozenset((name, c.session.speaker)) for name in foils for c in foils[name]}
            if 0 < before == len(unheard):
                raise self._short(f"the {self.words} run out of samples for all pairs")
            panels.append([self._target(name, foils[name]) for name in targets])
        return panels

    def _foils(
        self, targets: list[str], unheard: set[frozenset[str]]
    ) -> dict[str, list[Clip]] | None:
        """Each target's foils: never a past target, and never a sample heard before."""
        spare = {
            name: voice.samples[self.own_samples * (name in targets) :]
            for name, voice in self.voices.items()
        }
        uses, chosen = Counter[str](), {}
        # The last target has the fewest foils to choose from, so it chooses first.
        for place, target in reversed(list(enumerate(targets))):
            here, clips = Counter[str](), []
            for _ in range((self.design.samples + place % 2) // 2):
                open_ = [name for name in spare if spare[name] and name not in targets[: place + 1]]
                if not open_:
                    return None
                ranks = [(here[n], frozenset((target, n)) not in unheard, uses[n]) for n in open_]
                foil = open_[ranks.index(min(ranks))]
                clips.append(spare[foil].pop())
                here[foil] += 1
            uses, chosen[target] = uses + here, clips
        return chosen

    def _target(self, name: str, foils: list[Clip]) -> list[Step]:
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
        plan, same = self.plan, sample.session.speaker == reminder.session.speaker
        facts = {"truth": "same" if same else "different"} | self.material.facts(sample, reminder)
        trial, heard = plan.add_trial(facts), plan.name(sample)
        known = ";".join(f"{AUDIO}/{clip}" for clip in training)
        paths = {"questioned": f"{AUDIO}/{heard}", "known": known}
        plan.scoring.append({"trial": trial, **paths, "same_speaker": str(int(same))})
        return Step("trial", trial, (heard, plan.name(reminder), heard))

    def _voices(self, speakers: Sequence[str], wanted: int) -> dict[str, _Voice]:
        """Speakers with several sessions first, and only as many as the design can use."""
        sessions, voices = self.material.sessions, dict[str, _Voice]()
        left = sorted(speakers, key=lambda name: len(by_session(sessions[name])) < 2)
        batch = 2 * wanted + self.design.samples // 2
        while left and sum(map(self._can_be_target, voices.values())) < wanted:
            names, left = left[:batch], left[batch:]
            self.material.read(session for name in names for session in sessions[name])
            voices |= {name: self._voice(name) for name in names}
        return voices

    def _voice(self, name: str) -> _Voice:
        material, design = self.material, self.design
        takes = [list(map(material.whole, s)) for s in by_session(material.sessions[name])]
        takes.sort(key=lambda clips: -sum(clip.end for clip in clips))
        most = round(design.training_s * FRAMES_PER_S)
        if len(takes) > 1:
            # The longest session is for samples, unless the others have enough between them.
            rest = [clip for clips in takes[1:] for clip in clips]
            enough = len(self._samples(rest)) >= 2 * self.own_samples
            learnt = takes.pop(0 if enough else 1)
            training, _ = _divided(learnt, most)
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

    def _short(self, cause: str) -> InputError:
        return InputError(
            f"Too little speech: {cause}. A target needs training speech and {self.own_samples} "
            f"samples of {self.design.sample_s:g} s, and foils must be left. Ask for fewer targets "
            "or samples, or shorter ones."
        )


def _divided(clips: list[Clip], frames: int) -> tuple[list[Clip], list[Clip]]:
    """The first `frames` of whole sessions, and the remainder."""
    first, rest = [], []
    for clip in clips:
        cut = min(frames, clip.end)
        frames -= cut
        first += [Clip(clip.session, 0, cut)] * (cut > 0)
        rest += [Clip(clip.session, cut, clip.end)] * (cut < clip.end)
    return first, rest
