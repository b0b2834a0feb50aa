"""Closed-set identification by phonetic n-grams on LibriSpeech: python -m benchmarks.jin

Each test speaker is enrolled from one session and sought in the recordings of another. The
background and the cohort come from the train speakers.
"""

import numpy as np

from benchmarks.common import LIBRISPEECH, header, row, two_sessions
from voxweigh.audio.recording import read_audio
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.features.item import Item
from voxweigh.parallel import map_parallel
from voxweigh.systems.phonetic import PhoneticSystem
from voxweigh.systems.protocol import Member, Sample
from voxweigh.systems.tokenisers import tokenisers

LENGTHS_S = (3, 10, 60)  # of speech; the last is the whole recording


def samples(each: dict) -> list[Sample]:
    """Return a sample of a manifest row's recording for each of `LENGTHS_S`."""
    item, system = Item(read_audio(LIBRISPEECH / each["path"])), PhoneticSystem({})
    parts = (item.only(item.speech_indices[: length * FRAMES_PER_S]) for length in LENGTHS_S)
    return [Sample.of(part, {system.name: system}, exact=True) for part in parts]


def main() -> None:
    train, test = two_sessions("train")[::2], two_sessions("test")
    system = PhoneticSystem({}).fit(
        [
            Member(sample, each["speaker"], each["session"], each["sex"])
            for each, own in zip(train, map_parallel(samples, train), strict=True)
            for sample in own[1:]
        ]
    )
    first_sessions = {each["speaker"]: each["session"] for each in reversed(test)}
    known, sought, truth = {name: [] for name in first_sessions}, [], []
    for each, own in zip(test, map_parallel(samples, test), strict=True):
        if each["session"] == first_sessions[each["speaker"]]:
            known[each["speaker"]].append(own[-1])
        else:
            sought.append(own)
            truth.append(list(known).index(each["speaker"]))
    models = [system.enrol(own) for own in known.values()]
    probes = [[system.probe(own[at]) for own in sought] for at in range(len(LENGTHS_S))]

    def identified(title: str, scores) -> None:
        row(title, *(f"{np.mean(scores(each).argmax(axis=1) == truth):.0%}" for each in probes))

    def bigrams(names: list[str]):
        """The published score, from these tokenisers alone."""
        dropped = {f"ln_bigrams/units/{name}" for name in tokenisers() if name not in names}
        fewer = PhoneticSystem({k: v for k, v in system.parameters.items() if k not in dropped})
        return lambda each: fewer.raw_scores(each, models)["units"]

    print(f"{len(truth)} recordings of {len(known)} speakers\n")
    header("Identified from speech of", *(f"{s} s" for s in LENGTHS_S[:-1]), "A whole recording")
    identified("Bigrams, pocketsphinx", lambda each: system.raw_scores(each, models)["phones"])
    names = sorted(tokenisers(), key=lambda name: name.endswith("telephone"))
    for count in (1, 3, 6):
        identified(f"Bigrams, {count} of the tokenisers", bigrams(names[:count]))
    for stream in ("phones", "units", "states"):
        identified(f"`{stream}`, normalised", lambda e, s=stream: system.score(e, models)[s])


if __name__ == "__main__":
    main()
