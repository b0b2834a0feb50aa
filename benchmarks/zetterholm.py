"""Text-dependent verification on strings of four words: python -m benchmarks.zetterholm

Word models come from the train speakers and trials from the test speakers. Every corpus has one
session a speaker, so same-speaker trials lie within it.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import CORPORA, header, row
from training.digits import WORDS, read_takes
from voxweigh.features.segments.utterance import utterance_of
from voxweigh.features.segments.words import words_of
from voxweigh.stats.metrics import measure
from voxweigh.systems.hmm.system import HmmSystem, english_digits
from voxweigh.systems.hmm.training import train_words
from voxweigh.vocabulary.lexicon import read_lexicon
from voxweigh.vocabulary.strings import strings

LEXICON = Path(__file__).with_name("dspspeech-lexicon.txt")
REJECTED = -1e6
FEWEST_SPEAKERS_TO_RESAMPLE = 5


def dspspeech_system() -> HmmSystem:
    """Train word models on dspspeech's train speakers."""
    examples = [
        example
        for who, takes in read_takes(CORPORA, "dspspeech", "train").items()
        for string in strings(takes)
        for example in string.examples(*who)
    ]
    return HmmSystem.with_vocabulary(
        train_words(examples, read_lexicon(LEXICON), english_digits().filler)
    )


def isolated(corpus: str, enrolled: int) -> list[tuple]:
    """Return cases that set the earlier repetitions of each word against the later, and back.

    Each case is a speaker, the questioned strings, and every speaker's known strings.
    """
    sides = defaultdict(dict)
    for (speaker, _), takes in read_takes(CORPORA, corpus, "test").items():
        by_word = defaultdict(list)
        for take in takes:
            by_word[take.text].append(take)
        for half in (0, 1):
            own = [np.array_split(np.array(each), 2)[half] for each in by_word.values()]
            for role, count in (("questioned", None), ("known", enrolled)):
                joined = strings([take for each in own for take in each[:count]])
                sides[role, half][speaker] = [utterance_of(each.item()) for each in joined]
    return [
        (speaker, said, sides["known", 1 - half])
        for half in (0, 1)
        for speaker, said in sides["questioned", half].items()
    ]


def connected() -> list[tuple]:
    """Return cases that set each an4 digit string against its speaker's others, and strangers'."""
    said = {
        who: [utterance_of(t.item()) for t in takes if set(words_of(t.text)) <= set(WORDS)]
        for who, takes in read_takes(CORPORA, "an4", "test").items()
    }
    cases = []
    for (speaker, sex), own in said.items():
        if len(own) < 2:
            continue
        known = {
            name: theirs for (name, its_sex), theirs in said.items() if its_sex == sex and theirs
        }
        for at, string in enumerate(own):
            cases.append((speaker, [string], known | {speaker: own[:at] + own[at + 1 :]}))
    return cases


class Trials:
    """Some cases, with a model for each set of known strings."""

    def __init__(self, system: HmmSystem, cases: list[tuple]) -> None:
        self.system, self.cases, self.models = system, cases, {}
        for _, _, known in cases:
            for own in known.values():
                if id(own) not in self.models:
                    self.models[id(own)] = system.model_of([*map(system.features, own)])

    def scored(self, prompt=lambda words: words) -> np.ndarray:
        """Return rows of a score, the two speakers' numbers and the questioned string's number.

        `prompt` turns the true words into those that the system is told.
        """
        names, found = sorted({name for _, _, known in self.cases for name in known}), []
        for speaker, said, known in self.cases:
            features = [self.system.features(replace(u, prompt=prompt(u.prompt))) for u in said]
            probes = [self.system.probe_of(each) for each in features]
            models = [self.models[id(own)] for own in known.values()]
            for scores in self.system.raw_scores(probes, models)["hmm"]:
                string = len(found)  # any number that no other string has
                for score, name in zip(scores, known, strict=True):
                    found.append((score, names.index(speaker), names.index(name), string))
        return np.array(found)

    def with_wrong_words(self, count: int) -> np.ndarray:
        """Return the rows of `scored`, with `count` words of each prompt replaced."""
        rng, vocabulary = np.random.default_rng(0), self.system.vocabulary.words

        def prompt(words: tuple) -> tuple:
            changed = rng.permutation(len(words))[:count]
            wrong = list(words)
            for at in sorted(changed):
                wrong[at] = rng.choice([other for other in vocabulary if other != words[at]])
            return tuple(wrong)

        return self.scored(prompt)


def eer_with_interval(trials: np.ndarray) -> str:
    """Return the EER with a 95% bootstrap interval over speakers or, if too few, strings."""
    scores, (first, second, string) = trials[:, 0], trials[:, 1:].T.astype(int)
    same, rng, rates = first == second, np.random.default_rng(0), []
    by_speaker = len(set(first)) >= FEWEST_SPEAKERS_TO_RESAMPLE
    units = np.union1d(first, second) if by_speaker else np.unique(string)
    for _ in range(1000):
        drawn = np.bincount(rng.choice(units, len(units)), minlength=units.max() + 1)
        counts = drawn[first] * np.where(same, 1, drawn[second]) if by_speaker else drawn[string]
        if counts[same].any() and counts[~same].any():
            rates.append(measure(scores.repeat(counts), same.repeat(counts)).eer)
    low, high = np.quantile(rates, (0.025, 0.975))
    return f"{measure(scores, same).eer:.1%} ({low:.1%} to {high:.1%})"


def report(title: str, trials: np.ndarray) -> None:
    scored, same = np.isfinite(trials[:, 0]), trials[:, 1] == trials[:, 2]
    row(
        title,
        f"{same.sum()} / {(~same).sum()}",
        f"{scored[same].mean():.0%} / {scored[~same].mean():.0%}",
        eer_with_interval(np.nan_to_num(trials, nan=REJECTED)),
        eer_with_interval(trials[scored]),
        " / ".join(f"{trials[scored & side, 0].mean():.1f}" for side in (same, ~same)),
    )


def main() -> None:
    own, digits = dspspeech_system(), HmmSystem({})
    corpora = {
        "dspspeech, 4 known repetitions": Trials(own, isolated("dspspeech", 4)),
        "fsdd, 4 known repetitions": Trials(digits, isolated("fsdd", 4)),
        "an4, the speaker's other strings": Trials(digits, connected()),
    }
    headings = ("Same / different", "Coverage", "EER, abstaining rejects", "EER where scored")
    header("Trials", *headings, "Mean score")
    for title, trials in corpora.items():
        report(title, trials.scored())
        report("… without the text", trials.scored(lambda words: ()))
    report("dspspeech, 1 known repetition", Trials(own, isolated("dspspeech", 1)).scored())
    header("The right speaker is rejected", "One wrong word", "Two", "Four")
    for title, trials in list(corpora.items())[:2]:
        wrong = (trials.with_wrong_words(count) for count in (1, 2, 4))
        row(title, *(f"{np.isnan(t[t[:, 1] == t[:, 2], 0]).mean():.1%}" for t in wrong))


if __name__ == "__main__":
    main()
