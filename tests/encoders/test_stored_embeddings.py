"""Speakers are drawn from a Gaussian model, so the best possible likelihood ratios are known."""

from dataclasses import replace

import numpy as np
import pytest

import voxweigh
from tests.material import KNOWN, QUESTIONED, read_rows, write_rows
from voxweigh.findings import refuse
from voxweigh.stats.metrics import LN10, measure

DIMENSIONS, WITHIN = 24, 0.9  # the deviation between sessions; that between speakers is 1
OFFSET = np.full(DIMENSIONS, 0.5)  # as most engines have


def draw(prefix, speakers, seed):
    rng, vectors, rows = np.random.default_rng(seed), {}, []
    for speaker in range(speakers):
        voice = OFFSET + rng.normal(size=DIMENSIONS)
        for session in range(3):
            name = f"{prefix}{speaker}-{session}"
            vectors[name] = voice + WITHIN * rng.normal(size=DIMENSIONS)
            rows.append({"id": name, "speaker": f"{prefix}{speaker}", "session": session})
    return vectors, [row | {"sex": "f"} for row in rows]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A folder with a population, other people to test on, and a profile."""
    folder = tmp_path_factory.mktemp("lab")
    (first, population), (second, others) = draw("p", 40, 1), draw("t", 80, 2)
    np.savez(folder / "all.npz", **first, **second, silent=np.full(DIMENSIONS, np.nan))
    write_rows(folder / "population.csv", population)
    write_rows(folder / "others.csv", others)
    voxweigh.train(folder / "population.csv", folder / "p.profile", embeddings=folder / "all.npz")
    return folder


def true_ln_lr(first, second):
    total, difference = first + second - 2 * OFFSET, first - second
    apart = 2 + 2 * WITHIN**2

    def gain(values, variance):
        return -0.5 * (values**2 * (1 / variance - 1 / apart) + np.log(variance / apart)).sum()

    return gain(total, 4 + 2 * WITHIN**2) + gain(difference, 2 * WITHIN**2)


def test_new_speakers_get_nearly_the_true_likelihood_ratios(lab, cli, tmp_path, bare_home):
    pairs = [(f"t{q}-0", f"t{k}-1") for q in range(80) for k in range(80)]
    trials = write_rows(tmp_path / "t.csv", [{"questioned": q, "known": k} for q, k in pairs])
    basis = "--embeddings", lab / "all.npz", "--population", lab / "population.csv"
    assert "classic" not in cli("score", trials, "-o", tmp_path / "out.csv", *basis).err
    found = np.array([float(row["log10_lr"] or "nan") for row in read_rows(tmp_path / "out.csv")])
    vectors, same = dict(np.load(lab / "all.npz")), np.eye(80, dtype=bool).ravel()
    best = measure(np.array([true_ln_lr(vectors[q], vectors[k]) for q, k in pairs]), same).cllr
    assert np.isnan(found).mean() < 0.03
    assert best < measure(np.nan_to_num(found) * LN10, same).cllr < best + 0.07
    trained = voxweigh.score(trials, profile=lab / "p.profile", embeddings=lab / "all.npz")
    np.testing.assert_allclose(trained.log10_lr, found, atol=1e-4)


def test_cross_validation_promises_what_a_test_set_delivers(lab, cli, tmp_path):
    given = "--embeddings", lab / "all.npz", "--json"
    own = cli("validate", lab / "population.csv", *given, "--report", tmp_path / "r.html").data
    tested = cli("validate", lab / "others.csv", "--profile", lab / "p.profile", *given).data
    assert own["cllr_interval"][0] < tested["cllr"] < own["cllr_interval"][1]
    report = (tmp_path / "r.html").read_text()
    assert "embeddings without audio" in report and "Speech over noise" not in report


def test_each_doubtful_trial_gets_its_reason(lab, tmp_path):
    causes = {
        ("t1-0", "t1-1;t1-2"): "",
        ("t1-0", "absent"): "names no embedding",
        ("", "t1-0"): "names no embedding",
        ("silent", "t1-0"): "not finite",
        ("t1-0", "t1-1|t1-0"): "one embedding",
        ("t1-0", "t2-0;t2-1;t3-0"): "t3-0",
        ("p1-0", "t1-0"): "The population holds",
    }
    trials = write_rows(tmp_path / "t.csv", [{"questioned": q, "known": k} for q, k in causes])
    scored = voxweigh.score(trials, profile=lab / "p.profile", embeddings=lab / "all.npz")
    for reason, cause in zip(scored.refused, causes.values(), strict=True):
        assert cause in reason and bool(cause) == bool(reason)
    assert scored.log10_lr[0] > 0 and np.isnan(scored.log10_lr[1:]).all()


def test_embeddings_and_audio_are_never_mixed(lab, tmp_path):
    trials = write_rows(tmp_path / "t.csv", [{"questioned": "a", "known": "b"}])
    with pytest.raises(voxweigh.UnsuitableError, match="without a population"):
        voxweigh.score(trials, embeddings=lab / "all.npz")
    with pytest.raises(voxweigh.InputError, match="embeddings of 2 dimensions"):
        voxweigh.score(trials, profile=lab / "p.profile", embeddings={"a": [1, 0], "b": [0, 1]})
    with pytest.raises(voxweigh.InputError, match="cannot read audio"):
        voxweigh.compare(QUESTIONED, KNOWN, profile=lab / "p.profile")


def test_a_kaldi_folder_needs_no_audio_and_its_gaps_are_noted(tmp_path):
    vectors, rows = draw("p", 24, 1)
    (tmp_path / "utt2spk").write_text("".join(f"{r['id']} {r['speaker']}\n" for r in rows))
    notes = " ".join(voxweigh.validate(tmp_path, embeddings=vectors).notes)
    assert "Add a `sex` column" in notes and "lie within one" in notes
    with pytest.raises(voxweigh.UnsuitableError, match="are one embedding"):
        voxweigh.validate(tmp_path, embeddings=vectors | {"p3-1": vectors["p3-0"]})


def test_the_bounds_that_are_validated_are_those_that_a_trial_gets():
    vectors, rows = draw("p", 46, 1)
    table = {name: [row[name] for row in rows] for name in rows[0]}
    table["sex"] = ["m"] * 18 + ["f"] * 120
    found = voxweigh.validate(table, embeddings=vectors)
    lower, upper = found.bounds
    assert 10**upper <= 15 + 1e-9  # the pairs of six men, as no trial's sex can be heard
    assert lower <= found.scores[:, 0].min() and found.scores[:, 0].max() <= upper


def test_a_refusal_can_be_overruled_for_its_own_row(lab):
    trials = {
        "questioned": ["t1-0"] * 2,
        "known": ["t2-0;t2-1;t3-0"] * 2,
        "known_overrule": ["", "two_known_voices"],
    }
    scored = voxweigh.score(trials, profile=lab / "p.profile", embeddings=lab / "all.npz")
    assert "overrule" in scored.refused[0] and not scored.refused[1]
    assert "The examiner overruled" in scored.results()["notes"][1]


def test_two_sides_that_are_both_unlike_the_population_are_refused(lab):
    profile = voxweigh.load_profile(lab / "p.profile")
    wary = replace(profile, limits=replace(profile.limits, population_novelty=(-99, 99)))
    trials = {"questioned": ["t1-0"], "known": ["t1-1"]}
    scored = voxweigh.score(trials, profile=wary, embeddings=lab / "all.npz")
    assert scored.refused == [refuse("both_unlike_population").message]
