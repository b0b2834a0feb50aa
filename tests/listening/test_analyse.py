import json

import numpy as np
import pytest
from scipy.stats import norm

from tests.material import pdf_text, read_rows, reference, write_rows
from voxweigh.errors import InputError
from voxweigh.listening.analyse import analyse_listening

METHODS = {
    "single_judgements_pooled": "individual",
    "panel_mean": "mean",
    "panel_median": "median",
    "panel_mean_of_listener_zscores": "z_score",
    "panel_mean_of_listener_logistic_llrs_in_sample": "logistic_in_sample",
}


def assert_matches(found, expected):
    for key in METHODS.keys() & expected.keys():
        assert found["eer"][METHODS[key]] == pytest.approx(expected[key]["eer_rocch"], abs=1e-8)
        assert found["cllr_min"][METHODS[key]] == pytest.approx(expected[key]["min_cllr"], abs=1e-6)
    assert found["responses"] == expected["single_judgements_pooled"]["n"]
    assert found["same_trials"] + found["different_trials"] == expected["panel_mean"]["n"]


def published(cli, name):
    folder = reference("listeners", name)
    found = cli("listen", "analyse", folder / "responses.csv", "--json").data
    return found, json.loads((folder / "expected.json").read_text())["tasks"]


def test_voxsim_matches_the_reference(cli):
    found, tasks = published(cli, "voxsim")
    assert_matches(found, tasks["same_vs_different"])
    for name, expected in tasks["same_vs_different"]["per_listener"].items():
        assert found["listeners"][name]["eer"] == pytest.approx(expected["eer_rocch"], abs=1e-8)
    for method in ("minimum_variance", "log_likelihood"):
        assert found["eer"][f"{method}_in_sample"] < found["eer"][method] < found["eer"]["mean"]


def test_converted_speech_is_kept_apart_and_matches_the_reference(cli):
    found, tasks = published(cli, "vcc2020")
    assert_matches(found, tasks["same_vs_different"])
    assert_matches(found["against"]["converted"], tasks["same_vs_converted"])
    assert "converted" in found["notes"][-1]


def test_errors_and_bias_can_be_checked_on_paper(tmp_path):
    truths = ["same"] * 4 + ["different"] * 4
    said = {"strict": [9, 8, 1, 2, 0, 0, 1, 2], "lenient": [9, 9, 8, 7, 6, 5, 7, 0]}
    rows = [
        {"listener": who, "trial": trial, "truth": truths[trial], "response": response}
        for who, responses in said.items()
        for trial, response in enumerate(responses)
    ]
    found = analyse_listening(write_rows(tmp_path / "r.csv", rows)).listeners
    assert (found["strict"].miss, found["strict"].false_alarm) == (0.5, 0)
    assert found["lenient"].error == 3 / 8
    assert found["strict"].bias == pytest.approx(-norm.ppf(0.1) / 2)
    assert found["lenient"].d_prime == pytest.approx(norm.ppf(0.9) - norm.ppf(0.7))
    assert found["lenient"].bias < 0


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    """Twelve voices in three dimensions, heard by eight listeners and scored by a machine."""
    rng, folder = np.random.default_rng(1), tmp_path_factory.mktemp("experiment")
    voices = rng.normal(size=(12, 3)) * [1.2, 0.9, 0.7]
    pairs = [(a, b) for a in range(12) for b in range(12)] * 3 + [(a, a) for a in range(12)] * 20
    trials, responses = [], []
    for trial, (a, b) in enumerate(pairs):
        apart, noisy = np.linalg.norm(voices[a] - voices[b]), trial % 2
        machine = -apart + rng.normal() * 0.6
        trials.append({"trial": trial, "noise": ["quiet", "=loud"][noisy], "log10_lr": machine})
        heard = np.clip(np.rint(8 - 1.5 * apart + rng.normal(size=8) * (1.5 + 2 * noisy)), 0, 9)
        facts = {"trial": trial, "truth": int(a == b), "speaker_a": f"s{a}", "speaker_b": f"s{b}"}
        responses += [
            {"listener": f"<b>{n}", "response": value, "ears": "fm"[n % 2], **facts}
            for n, value in enumerate(heard)
        ]
    trials[5]["log10_lr"] = ""
    return write_rows(folder / "responses.csv", responses), write_rows(folder / "m.csv", trials)


def test_listeners_and_machines_are_compared_fused_split_and_scaled(cli, experiment, tmp_path):
    responses, machine = experiment
    reports = "--report", tmp_path / "r.pdf", "--report", tmp_path / "r.html"
    options = "--trials", machine, "--by", "noise", "ears", *reports
    found = cli("listen", "analyse", responses, *options, "--json").data
    assert found["same_trials"] + found["different_trials"] == len(read_rows(machine)) - 1
    alone = min(found["eer"]["mean"], found["machines"]["log10_lr"]["eer"])
    assert found["fusions"]["log10_lr"]["eer"] < alone
    noise = found["by"]["noise"]
    assert noise["quiet"]["eer"]["mean"] < noise["=loud"]["eer"]["mean"]
    assert found["by"]["ears"]["f"]["responses"] == found["responses"] / 2
    assert noise["quiet"]["fusions"] and not found["by"]["ears"]["f"]["fusions"]
    sizes = [each["eer"] for each in found["panel_size"]]
    assert sizes == sorted(sizes, reverse=True)
    assert sizes[-1] == pytest.approx(found["eer"]["mean"])
    (space,) = found["scaling"]
    assert len(space["speakers"]) == 12
    fit = space["machines"]["log10_lr"]
    assert fit["correlations"][0] > 0.95 and max(fit["p_values"][:2]) < 0.05
    assert "Log-likelihood, in-sample" in pdf_text(tmp_path / "r.pdf")
    assert "&lt;b&gt;0" in (tmp_path / "r.html").read_text()


def test_each_table_of_scores_is_a_machine(experiment, tmp_path):
    responses, machine = experiment
    truth = {row["trial"]: row["truth"] for row in read_rows(responses)}
    perfect = {"trial": list(truth), "log10_lr": list(truth.values())}
    found = analyse_listening(responses, trials=[machine, perfect]).to_dict()["machines"]
    alone = analyse_listening(responses, trials=machine).to_dict()["machines"]["log10_lr"]
    assert found["log10_lr (m.csv)"] == alone and alone["eer"] > 0
    assert found["log10_lr (<trials>)"]["eer"] == 0


@pytest.mark.parametrize(
    ("facts", "what"),
    [
        ({"same_speaker": [1, 1]}, "truth"),
        ({"truth": ["target", "target"]}, "truth"),
        ({"speaker_a": ["S0", "s2"], "speaker_b": ["s0", "s0"]}, "pair of speakers"),
    ],
)
def test_another_studys_scores_are_refused(experiment, facts, what):
    scores = {"trial": [0, 1], "log10_lr": [2, 1], **facts}
    with pytest.raises(InputError, match=f"row 1: trial '1' has another {what} in"):
        analyse_listening(experiment[0], trials=scores)


def test_the_order_of_the_rows_does_not_matter(experiment, tmp_path):
    backward = write_rows(tmp_path / "backward.csv", read_rows(experiment[0])[::-1])
    assert analyse_listening(backward).eer == pytest.approx(analyse_listening(experiment[0]).eer)


def test_xab_agreement_recovers_a_known_line(cli, tmp_path):
    rng, rows = np.random.default_rng(2), []
    for trial in range(120):
        lead = 0 if trial < 20 else rng.uniform(-4, 4)
        chance = 0.6 if trial < 20 else 0.5 + 0.1 * lead
        facts = {"truth": "identical" * (trial < 20), "score_a": 1 + lead, "score_b": 1}
        rows += [
            {"listener": n, "trial": trial, "response": "AB"[rng.random() > chance], **facts}
            for n in range(40)
        ]
    table = write_rows(tmp_path / "xab.csv", rows)
    found = cli("listen", "analyse", table, "--report", tmp_path / "x.html", "--json").data
    line = found["machines"]["score"]["regression"]
    assert line["slope_interval"][0] < 0.1 < line["slope_interval"][1] < 0.12
    assert line["intercept"] == pytest.approx(0.5, abs=0.03)
    assert 0.5 < found["order_bias"]["interval"][0] < 0.6 < found["order_bias"]["interval"][1]
    assert found["machines"]["score"]["responses"] == 4000


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ("a,1,same,3\nb,1,different,4", "another truth"),
        ("a,1,same,3\na,2,same,4", "both same-speaker and different"),
        ("a,1,same,3\na,2,different,high", "line 3"),
        ("a,1,same,3\na,2,different,1e999", "too large"),
        ("a,1,same,3\na,2,different,3", "every response is the same"),
        ("a,1,same,3\n,2,different,1", "has no listener"),
        ("a,1,same,\na,2,different,", "both same-speaker and different"),
        ("a,1,,A\na,2,,C", "neither A nor B"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(cli, tmp_path, rows, said):
    (tmp_path / "r.csv").write_text(f"listener,trial,truth,response\n{rows}\n")
    assert said in cli("listen", "analyse", tmp_path / "r.csv", status=2).err


def test_the_smallest_table_still_gives_a_report(cli, tmp_path):
    (tmp_path / "r.csv").write_text(
        "Listener;Trial;Truth;Response;log10_lr\na;1;same;1,5;2\nb;2;different;4;1\n"
    )
    done = cli("listen", "analyse", tmp_path / "r.csv", "--report", tmp_path / "r.html")
    assert "check the direction of the scale" in done.text


def test_spellings_missed_trials_and_repeats_in_anyones_table(tmp_path):
    rows = [
        {"listener": who, "trial": trial, "truth": truth, "response": response, "noise": "quiet"}
        for who in ("Ann Lee", "Bob")
        for trial, truth, response in (("a", "same", 7), ("A", "different", 2), ("b", "same", 6))
    ]
    rows[0] |= {"listener": "ann  lee", "truth": "Same.", "noise": "Quiet"}
    rows[2] |= {"response": "NA"}
    found = analyse_listening(write_rows(tmp_path / "r.csv", [*rows, rows[-1]]), by=["noise"])
    assert list(found.listeners) == ["Ann Lee", "Bob"] and list(found.by["noise"]) == ["quiet"]
    assert (found.overall.responses, found.overall.different_trials) == (6, 1)
    assert "1 rows repeat" in found.notes[0] and "1 rows have no response" in found.notes[1]


def test_a_missed_xab_trial_is_left_out(tmp_path):
    (table := tmp_path / "xab.csv").write_text(
        "listener,trial,truth,response\na,1,A,A\na,2,B,NA\na,3,identical,\na,4,B,B\n"
    )
    (facts := tmp_path / "facts.csv").write_text("trial,room\n1,x\n2,x\n3,x\n4,x\n")
    found = analyse_listening(table, trials=facts, by="room")
    assert (found.responses, found.order_bias, found.by["room"]["x"]) == (2, None, {"correct": 1})
    assert found.notes == ["2 rows have no response and are left out."]


def test_the_report_explains_a_missing_curve_and_blank_answers(cli, tmp_path):
    rng = np.random.default_rng(0)
    rows = [
        {
            "listener": listener,
            "trial": trial,
            "truth": trial % 2,
            "response": trial % 2 + rng.normal(),
            "log10_lr": trial % 2 + trial / 100,
            "sex": sex,
        }
        for listener, sex in enumerate(("f", "m", ""))
        for trial in range(40)
    ]
    table, report = write_rows(tmp_path / "responses.csv", rows), tmp_path / "report.html"
    found = cli("listen", "analyse", table, "--by", "sex", "--report", report, "--json").data
    assert list(found["by"]["sex"]) == ["f", "m"]
    assert any(note.startswith("40 responses have no sex") for note in found["notes"])
    assert "That is so here for: Machine 1" in report.read_text()
