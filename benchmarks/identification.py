"""Identification of librispeech's speakers, enrolled on one session and tested on 10 s of another.

python -m benchmarks.identification [--split test] [--profile neural]
"""

import argparse
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import voxweigh
from benchmarks.common import SHARED, manifest_rows, row
from voxweigh.population.basis import ProfileBasis
from voxweigh.profiles.weighing import weigh
from voxweigh.search.identify import Search, stands_out
from voxweigh.stats.search.identification import SHORTLIST
from voxweigh.trials.batches import examine_each
from voxweigh.trials.exhibit import Exhibit
from voxweigh.trials.exhibit_files import exhibit_entry, exhibit_from
from voxweigh.trials.parties import Party

DRAWS, PROBE_S = 100, 10
CHECKED_DRAWS = 3


def examined(profile: voxweigh.Profile, sources: dict[tuple, list]) -> dict[tuple, list[Exhibit]]:
    found = examine_each(
        profile.active, [s for each in sources.values() for s in each], exact=False
    )
    return {key: [next(found) for _ in each] for key, each in sources.items()}


def main(split: str, name: str) -> None:
    profile, rng = voxweigh.load_profile(name), np.random.default_rng(0)
    whole, cut = defaultdict(list), defaultdict(list)
    for each in manifest_rows("librispeech", split):
        key, path = (
            (each["speaker"], each["session"]),
            SHARED / "corpora/librispeech" / each["path"],
        )
        whole[key].append(voxweigh.Source(path))
        if (spare_s := float(each["duration_s"]) - PROBE_S) > 0:
            start_s = rng.uniform(0, spare_s)
            cut[key].append(voxweigh.Source(path, times=[(start_s, start_s + PROBE_S)]))
    for each in manifest_rows("librispeech-background", "all"):
        path = SHARED / "corpora/librispeech-background" / each["path"]
        whole.setdefault((each["speaker"], "background"), [voxweigh.Source(path)])
    known = {key: [e for e in each if e.usable] for key, each in examined(profile, whole).items()}
    known = {key: each for key, each in known.items() if each}
    probes = [(key, e) for key, each in examined(profile, cut).items() for e in each]
    pairs = np.argwhere(np.ones((len(probes), len(known))))
    basis, keys = ProfileBasis(profile), list(known)
    weighed = weigh(
        basis, [e for _, e in probes], [*map(_plain, known.values())], pairs, enrolled=True
    )
    scores = weighed.unbounded.reshape(len(probes), -1)
    models = np.array([_vector(profile, each) for each in known.values()])
    cosines = np.array([_vector(profile, [e]) if e.usable else 0 * models[0] for _, e in probes])
    cosines = cosines @ models.T
    extra = [at for at, key in enumerate(keys) if key[1] == "background"]
    people = sorted({s for s, _ in cut if sum(s == other for other, _ in cut) > 1})

    def draw(number: int, share: float, padding: list[int]) -> list[float]:
        rng = np.random.default_rng(number)
        own = [rng.choice([at for at, key in enumerate(keys) if key[0] == s]) for s in people]
        asked = [
            rng.choice([n for n, (key, _) in enumerate(probes) if key[0] == s and key != keys[at]])
            for s, at in zip(people, own, strict=True)
        ]
        inside = rng.permutation(len(people)) < round(share * len(people))
        gallery = np.array([*np.array(own)[inside], *padding])
        short = gallery[np.argsort(-cosines[asked][:, gallery])[:, :SHORTLIST]]
        ranked = np.array([r[np.argsort(-scores[q, r])] for q, r in zip(asked, short, strict=True)])
        trials = len(keys) * np.array(asked)[:, None] + ranked
        named = np.array([stands_out(weighed, rows, len(gallery)) for rows in trials])
        right = (ranked[:, 0] == own) & [bool(probes[q][1].usable) for q in asked]
        if number < CHECKED_DRAWS and not padding:
            answers = _through_a_gallery(
                profile,
                {keys[k][0]: known[keys[k]] for k in gallery},
                [probes[q][1] for q in asked],
            )
            assert answers == [
                keys[k][0] if n else None for k, n in zip(ranked[:, 0], named, strict=True)
            ]
        strangers = named[~inside].mean() if share < 1 else np.nan
        return [len(gallery), right[inside].mean(), (named & right)[inside].mean(), strangers]

    row("Profile", "Enrolled", "First", "Named rightly", "Strangers named")
    row(*["---"] * 5)
    for share, padding in ((1, []), (0.5, []), (0.5, extra)):
        count, *rates = np.mean([draw(number, share, padding) for number in range(DRAWS)], axis=0)
        row(name, int(count), *("" if np.isnan(rate) else f"{rate:.1%}" for rate in rates))


def _vector(profile: voxweigh.Profile, exhibits: list[Exhibit]) -> np.ndarray:
    return profile.primary.enrol([each.voice.sample for each in exhibits])["vector"]


def _plain(exhibits: list[Exhibit]) -> list[Exhibit]:
    """As a gallery keeps them: with no fingerprint to check."""
    return [
        exhibit_from(*exhibit_entry(each, fingerprint=False), each.recording.source)
        for each in exhibits
    ]


def _through_a_gallery(profile, voices: dict[str, list[Exhibit]], probes: list[Exhibit]) -> list:
    """The draws work on one matrix of LRs. This checks that a real gallery says the same."""
    with TemporaryDirectory() as folder, voxweigh.Gallery(Path(folder, "g"), profile=profile) as g:
        for name, exhibits in voices.items():
            vector = _vector(profile, exhibits)
            for each in exhibits:
                g.add_recording(name, each, vector)
        search = Search(g, ProfileBasis(profile), top=1, exact=False)
        return [each.speaker for each in search(("", [Party(probe, [])]) for probe in probes)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--split", default="test")
    parser.add_argument("--profile", default="neural")
    args = parser.parse_args()
    main(args.split, args.profile)
