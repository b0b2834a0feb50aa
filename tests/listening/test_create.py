import io
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from itertools import combinations, groupby

import numpy as np
import pytest
import soundfile

from tests.listening.simulated import sessions_of, take
from tests.material import corpus, read_rows, write_rows
from voxweigh.listening.create import create_study
from voxweigh.listening.session import Sessions
from voxweigh.listening.store import Store, StoreError
from voxweigh.listening.verification import Verification
from voxweigh.listening.xab import Xab

DESIGN = Verification(targets=4, samples=5, sample_s=0.6, training_s=3, block=2, all_pairs=6)


@pytest.fixture(scope="module")
def manifest(people, tmp_path_factory):
    rows = [row | {"room": "ab"[at % 2]} for at, row in enumerate(read_rows(people))]
    return write_rows(tmp_path_factory.mktemp("manifest") / "m.csv", rows[:16] + rows[26:42])


@pytest.fixture(scope="module")
def study(manifest, tmp_path_factory):
    folder = tmp_path_factory.mktemp("verification")
    create_study(manifest, folder, design=DESIGN, listeners=8, seed=3)
    return folder


def test_the_design_follows_the_paper(study, manifest):
    sessions, trials = sessions_of(study)
    sex = {row["speaker"]: row["sex"] for row in read_rows(manifest)}
    first_sexes = Counter()
    for steps in sessions.values():
        assert [step.kind for step in steps[:3]] == ["consent", "questionnaire", "instructions"]
        heard = [trials[step.trial] for step in steps if step.trial]
        past = []
        for target, own in groupby(heard, lambda facts: facts["speaker_a"]):
            voices = [facts["speaker_b"] for facts in own]
            assert len(voices) == 5 and voices.count(target) in (2, 3)
            assert not {*voices, target} & set(past)
            assert {sex[voice] for voice in voices} == {sex[target]}
            past.append(target)
        assert "".join(sex[target] for target in past) in ("ffmmffmm", "mmffmmff")
        assert [step.kind for step in steps].count("rest") == 3
        assert Counter(facts["truth"] for facts in heard) == {"same": 20, "different": 20}
        samples = [step.clips[0] for step in steps if step.trial]
        assert len(set(samples)) == len(samples)
        assert all(step.clips[0] == step.clips[2] != step.clips[1] for step in steps if step.trial)
        first_sexes[sex[past[0]]] += 1
    assert first_sexes["f"] == first_sexes["m"]
    targets = [facts for facts in trials.values() if facts["truth"] == "same"]
    assert {(facts["same_session"], facts["same_room"]) for facts in targets} == {("no", "no")}


def test_all_pairs_of_a_subset_are_covered(study):
    pairs = {frozenset((t["speaker_a"], t["speaker_b"])) for t in sessions_of(study)[1].values()}
    covered = [
        subset
        for subset in combinations(set().union(*pairs), 6)
        if all(frozenset(pair) in pairs for pair in combinations(subset, 2))
    ]
    assert len(set().union(*covered)) >= 12


def test_the_seed_decides_the_design_but_not_the_links(study, manifest, tmp_path):
    create_study(manifest, tmp_path / "again", design=DESIGN, listeners=8, seed=3)
    assert sessions_of(tmp_path / "again") == sessions_of(study)
    with closing(Store(study)) as first, closing(Store(tmp_path / "again")) as second:
        assert not set(first.tokens.values()) & set(second.tokens.values())


def test_clips_are_levelled(study):
    clips = [soundfile.read(path)[0] for path in (study / "audio").iterdir()]
    levels = 20 * np.log10([clip.std() for clip in clips])
    assert levels.min() > -29 and levels.max() < -25.5  # pauses take up to 40% of a clip


def test_nothing_that_a_listener_receives_tells_the_answer(study, tmp_path):
    steps, trials = sessions_of(study)
    seen = {"same": set(), "different": set()}
    with closing(Store(shutil.copytree(study, tmp_path / "copy"), write=True)) as store:
        sessions = Sessions(store)
        for position, step in enumerate(steps["L1"]):
            if step.trial:
                shown, audio = sessions.current("L1"), sessions.audio("L1", position)
                progress = "position", "done", "training"  # the last is the place of its block
                fixed = {key: v for key, v in shown.items() if key not in progress}
                seen[trials[step.trial]["truth"]].add((str(fixed), len(audio), audio[:20_000]))
            store.record("L1", position, "{}", 1, 1)
    assert len(seen["same"]) == 1 and seen["same"] == seen["different"]
    sound, rate = soundfile.read(io.BytesIO(audio))
    first, reminder, again = (sound[round(at * rate) :][:9600] for at in shown["onsets_s"])
    assert (first == again).all() and (first != reminder).any()


def test_a_taken_study_is_exported_and_analysed(cli, study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "copy")
    assert "no responses yet" in cli("listen", "analyse", copy, status=2).err
    rng = np.random.default_rng(0)
    take(copy, lambda _, facts: str(rng.integers(6) + 4 * (facts["truth"] == "same")))
    for _ in range(2):  # it knows its own earlier result
        cli("listen", "export", copy, "-o", tmp_path / "all.csv")
    options = "--by", "speaker_sex", "listener_sex", "--json"
    found = cli("listen", "analyse", copy, *options).data
    assert found["responses"] == 8 * 40 and found["threshold"] == 4.5
    assert found["eer"]["mean"] < found["eer"]["individual"]
    assert found["listeners"]["L1"]["median_response_ms"] == 700
    assert [len(space["speakers"]) >= 6 for space in found["scaling"]] == [True, True]
    exported = cli("listen", "analyse", tmp_path / "all.csv", *options).data
    assert exported | {"source": ""} == found | {"source": ""}

    scores = [row | {"log10_lr": row["same_speaker"]} for row in read_rows(copy / "trials.csv")]
    options = "listen", "analyse", copy, "--json", "--trials", tmp_path / "scores.csv"
    write_rows(tmp_path / "scores.csv", scores)
    assert cli(*options).data["machines"]["log10_lr"]["eer"] == 0
    for change in ({"study": "s0123abcd"}, {"questioned": "9.wav"}, {"same_speaker": "0"}):
        write_rows(tmp_path / "scores.csv", [row | change for row in scores])
        assert "different studies" in cli(*options, status=2).err


def test_a_listener_who_withdraws_leaves_no_trace(cli, study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "copy")
    with closing(Store(copy, write=True)) as running:
        for listener, language in (("L1", "Frisian"), ("L2", "Sorbian")):
            Sessions(running).answer(listener, 0, "yes", None)
            Sessions(running).answer(listener, 1, {"language": language}, None)
        assert cli("listen", "withdraw", copy, "L1", "--json").data["erased"] == 2
        stored = b"".join(file.read_bytes() for file in copy.glob("study.sqlite*"))
    assert b"Sorbian" in stored and b"Frisian" not in stored


def test_nothing_is_called_erased_while_a_reader_keeps_it(study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "copy")
    with closing(Store(copy, write=True)) as running:
        Sessions(running).answer("L1", 0, "yes", None)
        Sessions(running).answer("L1", 1, {"language": "Frisian"}, None)
        running._rows("PRAGMA busy_timeout = 0")
        with closing(sqlite3.connect(running.file)) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM answers").fetchall()
            with pytest.raises(StoreError, match="still in its files"):
                running.erase("L1")
        running.erase("L1")
        assert b"Frisian" not in b"".join(file.read_bytes() for file in copy.glob("study.sqlite*"))


def test_an_xab_study_is_balanced_scored_and_analysed(cli, tmp_path):
    rows = [row for row in corpus("emodb") if row["session"].endswith("neutral")]
    rows = [{"path": row["path"], "speaker": row["speaker"]} for row in rows[::6][:9]]
    design = Xab(target=rows[0]["speaker"], trials=16, identical=4, practice=2, block=12)
    folder = tmp_path / "study"
    create_study(write_rows(tmp_path / "m.csv", rows), folder, design=design, listeners=4)
    sessions, trials = sessions_of(folder)
    uses = Counter(t[k] for t in list(trials.values())[:16] for k in ("path_a", "path_b"))
    assert set(uses.values()) == {4}
    kinds = [step.kind for step in sessions["L1"]]
    assert kinds[3:7] == ["practice", "practice", "start", "trial"] and kinds.count("rest") == 1
    heard = [step for steps in sessions.values() for step in steps if step.trial]
    assert set(Counter((step.trial, step.swapped) for step in heard).values()) == {2}
    assert len({step.clips[0] for step in heard}) == 1

    # These listeners agree with the machine, and take the first where the two are equal.
    cli("score", folder / "trials.csv", "-o", tmp_path / "scores.csv", "--systems", "gmm")
    scored = read_rows(tmp_path / "scores.csv")
    score = {row["questioned"][6:]: float(row["log10_lr"] or 0) for row in scored}
    take(folder, lambda step, _: "AB"[score[step.clips[1]] < score[step.clips[2]]])
    found = cli("listen", "analyse", folder, "--trials", tmp_path / "scores.csv", "--json").data
    assert found["machines"]["log10_lr"]["agreement"] == 1
    assert (found["order_bias"]["share"], found["order_bias"]["responses"]) == (1, 16)


def test_xab_without_a_target_has_a_right_answer(cli, manifest, tmp_path):
    options = "--design", "xab", "--trials", 8, "--identical", 0, "--practice", 0
    cli("listen", "create", manifest, "-o", tmp_path / "s", *options, "--where", "sex=f")
    trials = sessions_of(tmp_path / "s")[1].values()
    assert Counter(facts["truth"] for facts in trials) == {"a": 4, "b": 4}
    assert all(facts[f"speaker_{facts['truth']}"] == facts["speaker_x"] for facts in trials)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--where", "sex=f"], "Too little speech"),
        (["--samples", 1], "samples is 1"),
        (["--sample-s", "nan"], "sample-s is nan"),
        (["--listeners", 0], "listeners"),
        (["--trials", 5], "does not apply"),
        (["--design", "xab", "--target", "nobody"], "no speaker 'nobody'"),
    ],
)
def test_an_impossible_design_is_refused_and_leaves_nothing(cli, manifest, tmp_path, options, said):
    assert said in cli("listen", "create", manifest, "-o", tmp_path / "s", *options, status=2).err
    assert not list(tmp_path.iterdir())


def test_a_study_is_never_overwritten(cli, study, manifest):
    assert "not an empty folder" in cli("listen", "create", manifest, "-o", study, status=2).err
