import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import voxweigh
from tests.material import pdf_text, read_rows, real_speech, samples, write_audio, write_rows
from voxweigh import Population, RefusedError, Source
from voxweigh.audio.channels import Channel, simulate
from voxweigh.population import excerpts
from voxweigh.population.basis import make_basis
from voxweigh.population.fidelity import missed_conditions
from voxweigh.population.manifest import read_population
from voxweigh.profiles.weighing import weigh
from voxweigh.storage import read_archive, sha256
from voxweigh.trials import caching
from voxweigh.trials.exhibit import examine


@pytest.fixture(scope="module")
def case(tmp_path_factory, man):
    """A noisy call of 3 s, and a short interview."""
    folder, rng = tmp_path_factory.mktemp("case"), np.random.default_rng(0)
    call = Channel(low_hz=300, high_hz=3400, snr_db=18, noise_slope_db=-6, codec="alaw")
    speech = np.pad(samples(man[0][0], 3.4), (0, 24_000))
    questioned = write_audio(folder / "call.wav", simulate(speech, call, rng))
    return questioned, write_audio(folder / "interview.wav", samples(man[1][0], 6))


@pytest.fixture(scope="module")
def result(case, people):
    return voxweigh.compare(*case, population=people)


def test_the_population_is_put_in_the_cases_conditions(result):
    call, copies = result.questioned.conditions, result.profile.record.conditions
    assert copies[0].narrowband and not copies[1].narrowband
    assert copies[0].snr_db == pytest.approx(call.snr_db, abs=4)
    assert copies[0].speech_s == pytest.approx(call.speech_s, rel=0.45)


def test_the_ratio_is_validated_and_bounded_by_the_speaker_pairs(result):
    validation = result.validation
    assert validation.cllr_interval[0] < validation.cllr < validation.cllr_interval[1] < 1
    assert 0 < result.log10_lr <= result.bounds[1] <= np.log10(2 * 13 * 12 / 2)


def test_a_copy_that_missed_the_cases_band_is_named(result):
    copies = result.profile.record.conditions[1]
    assert not missed_conditions(copies, copies)
    (missed,) = missed_conditions(replace(copies, low_hz=243), replace(copies, low_hz=71))
    assert "243 Hz" in missed and "71 Hz" in missed


def test_score_agrees_with_compare_from_the_cache(tmp_path, case, people, result, monkeypatch):
    monkeypatch.setattr(excerpts, "read_voice", None)  # reading population audio would now fail
    trials = write_rows(tmp_path / "t.csv", [{"questioned": case[0], "known": case[1]}])
    scored = voxweigh.score(trials, population=people, exact=True)
    assert scored.log10_lr[0] == pytest.approx(result.log10_lr, abs=1e-6)


def test_a_damaged_cache_is_made_again(case, people, result, monkeypatch):
    damaged = []

    def read_after_damage(path, *kind):
        """Cut short the first few entries that this very comparison asks for."""
        if len(damaged) < 4 and path.exists() and path not in damaged:
            path.write_bytes(path.read_bytes()[:100])
            damaged.append(path)
        return read_archive(path, *kind)

    monkeypatch.setattr(caching, "read_archive", read_after_damage)
    again = voxweigh.compare(*case, population=people)
    assert len(damaged) >= 4 and all(zipfile.is_zipfile(path) for path in damaged)
    assert again.validation.cllr == pytest.approx(result.validation.cllr, abs=1e-4)


def test_a_man_is_refused_by_a_population_of_women(case, people, result, tmp_path):
    women = changed(people, tmp_path, lambda rows: [row | {"sex": "f"} for row in rows])
    with pytest.raises(RefusedError, match="sounds male, and the population has fewer than 8"):
        voxweigh.compare(*case, population=women)


def changed(people, tmp_path, change):
    return write_rows(tmp_path / "changed.csv", change(read_rows(people)))


def test_a_small_population_is_refused(case, people, result):
    with pytest.raises(RefusedError, match="too small: it has 13 speakers"):
        voxweigh.compare(*case, population=Population(people, where=["sex=Male"]))


def test_the_cases_own_audio_is_found_in_the_population(case, people, result, man, tmp_path):
    row = {"path": man[1][0], "speaker": "x", "session": "1", "sex": "m", "times": "0-7"}
    with pytest.raises(RefusedError, match=r"holds the audio of .*interview"):
        voxweigh.compare(*case, population=changed(people, tmp_path, lambda rows: [*rows, row]))


def test_each_batch_is_checked_for_audio_in_the_population(people, man):
    """The second exhibit takes the first one's place in memory."""
    brief = Population(people, questioned_conditions="speech=2.5", as_recorded=True)
    basis = make_basis(voxweigh.load_profile("classic"), brief, exact=True)
    known = examine(Source(man[1][0], times="0-3"), basis.base.active)
    for path, shared in ((man[0][0], False), (read_rows(people)[0]["path"], True)):
        probes = [examine(Source(path, times="1-4"), basis.base.active)]
        (findings,) = weigh(basis, probes, [[known]], np.zeros((1, 2), int)).findings
        assert any(each.code == "case_audio_in_population" for each in findings) == shared
        del probes


def test_a_session_that_is_listed_twice_is_refused(case, people, result, tmp_path):
    def again(rows):
        return [*rows, rows[0] | {"session": "again", "times": "1-6"}]

    with pytest.raises(RefusedError, match=r"The sessions .*again.* hold the same audio"):
        voxweigh.compare(*case, population=changed(people, tmp_path, again))


@real_speech
def test_the_known_speaker_is_found_in_the_population(case, people, result, man, tmp_path):
    row = {"path": man[1][1], "speaker": "him", "session": "1", "sex": "m", "times": "0-7"}
    with pytest.raises(RefusedError, match="speaker!=him"):
        voxweigh.compare(*case, population=changed(people, tmp_path, lambda rows: [*rows, row]))


@real_speech
def test_someone_listed_twice_is_named(case, people, result, tmp_path):
    def split(rows):
        return [
            row | {"speaker": row["speaker"] + "b" * (n in (1, 3, 5))} for n, row in enumerate(rows)
        ]

    found = voxweigh.compare(*case, population=changed(people, tmp_path, split))
    assert any("may be one person" in note for note in found.notes)


def test_labels_that_mean_nothing_give_no_ratio(case, people, result, tmp_path):
    def shifted(rows):
        return [
            row | {"speaker": rows[n - n % 2 * 2]["speaker"], "sex": ""}
            for n, row in enumerate(rows)
        ]

    with pytest.raises(RefusedError, match="no better than giving no answer"):
        voxweigh.compare(*case, population=changed(people, tmp_path, shifted))


def test_single_sessions_are_allowed_for(case, people, tmp_path):
    single = changed(people, tmp_path, lambda rows: rows[::2])
    found = voxweigh.compare(*case, population=single)
    assert any("two sessions" in note for note in found.notes)
    assert found.validation.cllr > 0.05 and found.log10_lr > 0


@real_speech
def test_what_is_made_with_case_noise_stays_in_the_case_folder(case, people, home, tmp_path):
    population = Population(people, case_noise=tmp_path / "case")
    voxweigh.compare(*case, population=replace(population, case_noise=None), profile="classic")
    before = set(home.rglob("*"))
    assert voxweigh.compare(*case, population=population, profile="classic").bounds[1] <= 1.3
    assert set(home.rglob("*")) == before and len(list(tmp_path.rglob("*.zip"))) >= 52


@real_speech
def test_a_file_without_pauses_for_case_noise_refuses_only_its_rows(case, people, man, tmp_path):
    unbroken = write_audio(tmp_path / "unbroken.wav", samples(case[0], 3.2))
    quiet = write_audio(tmp_path / "quiet.wav", samples(man[0][1], 6))
    rows = [{"questioned": each, "known": case[1]} for each in (unbroken, quiet)]
    population = Population(people, case_noise=tmp_path / "case")
    scored = voxweigh.score(
        write_rows(tmp_path / "t.csv", rows), population=population, profile="classic", exact=True
    )
    assert "pauses to take noise" in scored.refused[0] and not scored.refused[1]


def test_stated_conditions_and_bigaussian_calibration(case, people, result):
    stated = Population(people, known_conditions="speech=5,noise=none", calibration="bigaussian")
    found = voxweigh.compare(*case, population=stated)
    assert found.profile.record.stated == ("", "speech=5,noise=none") and found.log10_lr > 0
    with pytest.raises(voxweigh.InputError, match="band must be like"):
        voxweigh.compare(*case, population=replace(stated, known_conditions="band=radio"))


def test_stating_one_condition_waives_no_other(case, people, result):
    population = Population(people, as_recorded=True, questioned_conditions="speech=5")
    with pytest.raises(RefusedError, match="bandwidth"):
        voxweigh.compare(*case, population=population)


def test_no_output_replaces_the_population(case, people, tmp_path, cli):
    trials = write_rows(tmp_path / "t.csv", [{"questioned": case[0], "known": case[1]}])
    assert (
        "never changed" in cli("score", trials, "-o", people, "--population", people, status=2).err
    )


def test_a_case_reproduces_after_a_move_and_names_what_differs(case, people, tmp_path, cli):
    first, moved = tmp_path / "first", tmp_path / "moved"
    shutil.copytree(case[0].parent, first)
    options = ["--population", shutil.copy(people, first), "--export", first / "export"]
    recordings = first / "call.wav", first / "interview.wav"
    found = cli("compare", *recordings, *options, "--case-file", first / "case.json", "--json")
    first.rename(moved)
    assert cli("reproduce", moved / "case.json", "--json").data["reproduced"]

    exported = voxweigh.evaluate(moved / "export" / "validation.csv")
    assert exported.cllr == pytest.approx(found.data["validation"]["cllr"], abs=1e-5)
    np.testing.assert_allclose(
        samples(moved / "export" / "known-1.wav"), samples(case[1]), atol=1e-6
    )

    rows = read_rows(moved / "people.csv")
    write_rows(moved / "people.csv", [rows[0] | {"times": "1-7"}, *rows[1:]])
    assert "population's SHA-256" in cli("reproduce", moved / "case.json", status=1).text
    write_audio(moved / "interview.wav", samples(case[1]) / 2)
    assert "SHA-256 of interview.wav" in cli("reproduce", moved / "case.json", status=1).text


def test_validate_breaks_down_by_column_and_duration(people, cli, tmp_path):
    settings = tmp_path / "laboratory.toml"
    settings.write_text('scope = "Read speech."\n[acceptance]\ncllr = 0.6\nspeakers = 30\n')
    options = ["--by", "sex", "--settings", settings, "--report", tmp_path / "v.pdf"]
    found = cli("validate", people, *options, "--json").data
    assert [each["passed"] for each in found["acceptance"]] == [True, False]
    text, first = pdf_text(tmp_path / "v.pdf"), Path(read_rows(people)[0]["path"])
    assert "Read speech." in text and "met 1 of 2 criteria" in text
    assert sha256(first) in text.replace(" ", "") and str(first.parent) not in text
    assert found["cllr"] < 0.6 and found["speakers"] == 26
    assert set(found["breakdown"]["sex"]) == {"f", "m"} and found["breakdown"]["duration"]


@real_speech
def test_the_built_in_profile_can_be_validated_as_it_is(people, cli):
    assert cli("validate", people, "--no-adapt", "--json").data["cllr"] < 0.4


def test_a_test_set_that_can_hardly_be_read_gives_no_figures(people, cli, tmp_path):
    rows = read_rows(people)[:8]
    for number, row in enumerate(rows[4:]):
        row["path"] = tmp_path / f"{number}.wav"
        row["path"].write_bytes(b"not audio %d" % number)
    text = cli("validate", write_rows(tmp_path / "few.csv", rows), "--no-adapt", status=3).err
    assert "and it has 2." in " ".join(text.split()) and "0.wav" in text


def test_a_trained_profile_serves_cases_in_its_conditions(people, man, cli, tmp_path):
    cli("train", people, "-o", tmp_path / "lab.profile")
    short = [Source(session[0], times="0-4") for session in man[:2]]
    found = voxweigh.compare(*short, profile=tmp_path / "lab.profile")
    assert found.profile.name == "lab" and found.log10_lr > 0
    trials = found.profile.trials(found.validation)
    assert len(trials.unbounded) == found.validation.same_trials + found.validation.different_trials
    trained = voxweigh.load_profile(tmp_path / "lab.profile").fusion
    assert voxweigh.validate(people).bounds == trained.bounds[0, 1:].tolist()
    telephone = simulate(samples(short[0]), Channel(codec="alaw"), np.random.default_rng(0))
    with pytest.raises(RefusedError, match="bandwidth"):
        voxweigh.compare((telephone, 16_000), short[1], profile=tmp_path / "lab.profile")


def test_a_folder_of_speakers_serves_as_a_manifest(tmp_path):
    for name in (
        "Ann/monday/1.wav",
        "Ann/friday/1.wav",
        "Bo/monday/1.wav",
        "Bo/.DS_Store",
        "Bo/consent.docx",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = [(each.speaker, each.name) for each in read_population(tmp_path)]
    assert found == [("Ann", "friday"), ("Ann", "monday"), ("Bo", "monday")]


def test_unusual_names_and_sexes_are_read(tmp_path):
    (listed := tmp_path / "m.csv").write_text("speaker,path,sex\nNa,a,Homme\nSum,b,weiblich\n")
    assert [(s.speaker, s.sex) for s in read_population(listed)] == [("Na", "m"), ("Sum", "f")]
    listed.write_text("speaker,path,gender\nAnn,a,2\n")
    assert len(read_population(listed, limited=False)) == 1
    (tmp_path / "NA").mkdir()
    (tmp_path / "NA" / "a.wav").touch()
    assert [each.speaker for each in read_population(tmp_path)] == ["NA"]


def test_a_slip_among_the_voices_does_not_drop_the_others(tmp_path):
    (listed := tmp_path / "m.csv").write_text("path,speaker,voice\na,Ann,1\na,Bo,two\n")
    with pytest.raises(voxweigh.InputError, match="line 3: voice is 'two'"):
        read_population(listed)
