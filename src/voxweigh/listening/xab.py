"""The XAB test of Zetterholm, Blomberg and Elenius: which of A and B is more like X?"""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from itertools import cycle, islice
from typing import TypeAlias

import numpy as np

from voxweigh.arrays import Seconds
from voxweigh.errors import InputError
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.listening.material import Clip, Material
from voxweigh.listening.plan import OPENING, Plan, check_ranges
from voxweigh.listening.store import AUDIO, Step
from voxweigh.population.manifest import Session

_Triple: TypeAlias = tuple[Session, Session, Session]

_RANGES = {
    "trials": (1, 2000),
    "identical": (0, 500),
    "practice": (0, 100),
    "sample_s": (0.3, 30),
    "block": (1, 2000),
}


@dataclass(frozen=True)
class Xab:
    """The counts and lengths of an XAB test.

    Attributes:
        target: The speaker whose first recording is always X; A and B are any two others, such as
            imitations. Without one, X changes, and one of A and B is X's speaker.
        trials: Pairs of two different recordings.
        identical: Further pairs of one recording twice, which measure the bias toward A.
        sample_s: Each recording is cut to this length at most.
        block: Trials between two rests.
    """

    _: KW_ONLY
    target: str | None = None
    trials: int = 62
    identical: int = 6
    practice: int = 6
    sample_s: Seconds = 3.0
    block: int = 40

    def plan(self, material: Material, listeners: int, rng: np.random.Generator) -> Plan:
        """Draw the trials, and each listener's order of them."""
        check_ranges(self, _RANGES)
        takes = {
            speaker: [replace(s, sources=(source,)) for s in sessions for source in s.sources]
            for speaker, sessions in material.sessions.items()
        }
        drawn = self._imitations(takes, rng) if self.target else _speaker_triples(takes, rng)
        triples = list(islice(drawn, self.trials + self.identical + self.practice))
        material.read(take for triple in triples for take in triple)
        plan, trials, practice = Plan(), list[Step](), list[Step]()
        # The triples serve in turn for ordinary trials, for identical pairs and for practice.
        for number, triple in enumerate(triples):
            x, a, b = (self._clip(material, take) for take in triple)
            is_practice = number >= self.trials + self.identical
            if number >= self.trials and not is_practice:
                b = a
            names = plan.name(x), plan.name(a), plan.name(b)
            if is_practice:
                practice.append(Step("practice", clips=names))
                continue
            trial = plan.add_trial(_facts(material, x, a, b))
            for option, name in zip("ab", names[1:], strict=True):
                paths = {"questioned": f"{AUDIO}/{name}", "known": f"{AUDIO}/{names[0]}"}
                plan.scoring.append({"trial": trial, "option": option, **paths})
            trials.append(Step("trial", trial, names))
        plan.sessions = [self._steps(number, trials, practice, rng) for number in range(listeners)]
        return plan

    def _steps(
        self, listener: int, trials: list[Step], practice: list[Step], rng: np.random.Generator
    ) -> list[Step]:
        """Return one listener's steps. Every other listener hears a trial's options swapped."""
        steps = [*OPENING, *practice]
        if practice:
            steps.append(Step("start"))
        for place, at in enumerate(rng.permutation(len(trials))):
            if place > 0 and place % self.block == 0:
                steps.append(Step("rest"))
            is_swapped = (at + listener) % 2 == 1
            steps.append(_swapped(trials[at]) if is_swapped else trials[at])
        return steps

    def _imitations(
        self, takes: dict[str, list[Session]], rng: np.random.Generator
    ) -> Iterator[_Triple]:
        """Yield the target and two other recordings. No pair recurs until all have been used."""
        target = next((s for s in takes if s.casefold() == str(self.target).casefold()), None)
        if target is None:
            raise InputError(f"The manifest has no speaker {self.target!r}. Check the target.")
        x = takes[target][0]
        others = [take for each in takes.values() for take in each if take is not x]
        if len(others) < 2:
            raise InputError("An XAB test needs at least two recordings besides the target's.")
        others = [others[at] for at in rng.permutation(len(others))]
        count = len(others)
        # Round a circle, each is paired with the one `gap` places on. Opposite ones pair only once.
        for gap in cycle(range(1, count // 2 + 1)):
            pairs = count // 2 if 2 * gap == count else count
            for at in rng.permutation(pairs):
                yield x, others[at], others[(at + gap) % count]

    def _clip(self, material: Material, take: Session) -> Clip:
        """Return the start of a recording, up to `sample_s` seconds."""
        whole = material.whole(take)
        if not whole.end:
            raise InputError(f"{take.sources[0].name}: holds no speech. Leave it out.")
        return replace(whole, end=min(whole.end, round(self.sample_s * FRAMES_PER_S)))


def _speaker_triples(
    takes: dict[str, list[Session]], rng: np.random.Generator
) -> Iterator[_Triple]:
    """Yield X, its speaker again (from another session if possible), and a foil of that sex."""

    def any_of(options: list[Session]) -> Session:
        return options[rng.integers(len(options))]

    by_sex: dict[str, list[str]] = {}
    for speaker, own in takes.items():
        by_sex.setdefault(own[0].sex, []).append(speaker)
    eligible = [s for s, own in takes.items() if len(own) > 1 and len(by_sex[own[0].sex]) > 1]
    if not eligible:
        raise InputError(
            "An XAB test needs a speaker with two recordings and another of the same sex, or a "
            "target."
        )
    for number, at in enumerate(cycle(rng.permutation(len(eligible)))):
        own = takes[eligible[at]]
        x = any_of(own)
        other_sessions = [take for take in own if take.name != x.name]
        match = any_of(other_sessions or [take for take in own if take is not x])
        strangers = [speaker for speaker in by_sex[x.sex] if speaker != x.speaker]
        foil = any_of(takes[strangers[rng.integers(len(strangers))]])
        # In twos, so that it does not move in step with the swapping of odd trials.
        yield (x, match, foil) if number // 2 % 2 else (x, foil, match)


def _facts(material: Material, x: Clip, a: Clip, b: Clip) -> dict[str, str]:
    """Return what a trial can be split by. Its truth is the one option by X's speaker, if any."""
    own = [o for o, clip in (("a", a), ("b", b)) if clip.session.speaker == x.session.speaker]
    if a == b:
        truth = "identical"
    elif len(own) == 1:
        truth = own[0]
    else:
        truth = ""
    facts = {"truth": truth, "speaker_sex": x.session.sex}
    for option, session in (("x", x.session), ("a", a.session), ("b", b.session)):
        facts |= {f"speaker_{option}": session.speaker, f"path_{option}": session.sources[0].name}
        named = zip(material.conditions, session.groups, strict=True)
        facts |= {f"{option}_{name}": value for name, value in named}
    return facts


def _swapped(step: Step) -> Step:
    x, a, b = step.clips
    return replace(step, clips=(x, b, a), swapped=True)
