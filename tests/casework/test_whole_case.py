import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

import voxweigh
from tests.material import (
    KNOWN,
    OTHER,
    QUESTIONED,
    pdf_text,
    read_rows,
    samples,
    write_audio,
    write_rows,
)
from voxweigh import CaseRow, Source
from voxweigh.casework.parts import weigh_parts
from voxweigh.report.case import case_document
from voxweigh.report.case.first_page import first_page
from voxweigh.report.case.names import Names
from voxweigh.report.render import write_document

TWIN = "The caller is the suspect's identical twin."
NATURAL = {"overrule": "synthetic"}  # the examples are synthetic, and parts of them are flagged


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two speakers, and four questioned recordings of which one is silent and one is missing."""
    folder = tmp_path_factory.mktemp("whole") / "secret-folder"
    folder.mkdir()
    for source in (QUESTIONED, KNOWN, OTHER):
        shutil.copy(source, folder)
    write_audio(folder / "silent.wav", np.zeros(32_000))
    rows = [
        ("questioned.m4a", "questioned", "", ""),
        ("other.flac", "Questioned", "", "0-4"),
        ("silent.wav", "questioned", "", ""),
        ("missing.wav", "questioned", "", ""),
        ("known.wav", "known", "Ann", "0-5"),
        ("known.wav", "known", "ann", "5-10"),
        ("other.flac", "known", "Bo", "4.5-9"),
    ]
    header = ("path", "role", "speaker", "times")
    write_rows(folder / "case.csv", [dict(zip(header, row, strict=True)) | NATURAL for row in rows])
    return folder


@pytest.fixture(scope="module")
def result(folder):
    words = voxweigh.Case(different=TWIN, continuity="Sealed.\n- Opened on\n  Monday.")
    return voxweigh.compare_case(folder / "case.csv", case=words)


def test_each_comparison_is_what_compare_gives_and_a_refusal_stops_no_other(result, folder):
    found = {(each["questioned"], each["known"]): each for each in result.to_dict()["comparisons"]}
    assert len(found) == 8
    ann = [Source(folder / "known.wav", times=times, **NATURAL) for times in ("0-5", "5-10")]
    alone = voxweigh.compare(folder / "questioned.m4a", ann)
    assert found["questioned.m4a", "Ann"]["log10_lr"] == pytest.approx(alone.log10_lr, abs=1e-5)
    assert found["other.flac", "Ann"]["log10_lr"] < 0 < found["other.flac", "Bo"]["log10_lr"]
    assert "no clear speech" in found["silent.wav", "Bo"]["refused"]
    assert found["missing.wav", "Ann"]["log10_lr"] is None
    verdicts = {each.speaker: each.log10_lr for each in result.agreement}
    assert verdicts[None] < 0 < verdicts["Ann"]


def test_a_part_is_weighed_as_compare_weighs_that_stretch(result, folder):
    comparison = result.comparisons[0].comparison
    ((first, *_),) = weigh_parts([comparison])
    known = [each.recording.source for each in comparison.known]
    alone = voxweigh.compare(Source(folder / "questioned.m4a", times=first.spans, **NATURAL), known)
    assert first.log10_lr == pytest.approx(alone.log10_lr, abs=1e-5)


def test_the_report_names_no_folder_and_keeps_the_twin_out_of_the_finding(result, tmp_path):
    voxweigh.write_report(result, tmp_path / "case.pdf")
    text = pdf_text(tmp_path / "case.pdf")
    assert "secret-folder" not in text and "no flag" not in text.lower()
    for words in (
        TWIN,
        "genuine was not examined",
        "simulated",
        "Opened on Monday.",
        "missing.wav",
    ):
        assert words in text
    statement = result.weighed[0].statement
    assert "unrelated" in statement and "twin" not in statement


def test_every_stretch_is_listed(tmp_path):
    times = [(0.5 * number, 0.5 * number + 0.45) for number in range(16)]
    with pytest.raises(voxweigh.RefusedError) as refusal:
        voxweigh.compare(Source(KNOWN, times=times), KNOWN, profile="classic")
    write_document(case_document(refusal.value.comparison), tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert all(f"{start:.2f}-{end:.2f}" in page for start, end in times)


def test_a_case_file_reruns_after_a_move_and_names_a_changed_result(result, folder, tmp_path, cli):
    voxweigh.save_case(result, folder / "case.json")
    moved = shutil.copytree(folder, tmp_path / "moved") / "case.json"
    record = json.loads(moved.read_text())
    record["result"]["comparisons"][0]["log10_lr"] -= 0.5
    moved.write_text(json.dumps(record))
    found = cli("reproduce", moved, "--json", status=1).data
    (difference,) = found["differences"]
    assert difference.startswith("questioned.m4a against Ann") and len(found["results"]) == 8


def recomputed(folder):
    """Run an export's script where voxweigh cannot be imported, and return what it printed."""
    script = (
        "import runpy, sys; sys.modules['voxweigh'] = sys.modules['scipy'] = None; "
        "runpy.run_path(sys.argv[1], run_name='__main__')"
    )
    command = [sys.executable, "-c", script, folder / "recompute.py"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_export_of_the_built_in_profile_is_recomputed(result, tmp_path):
    voxweigh.export_case(result, tmp_path)
    assert f"{len(result.weighed)} of {len(result.weighed)} results agree" in recomputed(tmp_path)


def test_the_export_of_a_pooled_calibration_is_recomputed(man, people, tmp_path, monkeypatch):
    monkeypatch.setattr("voxweigh.population.calibration.pooling_share", lambda *_: 0.6)
    stated = "speech=2.5,band=wide,bass=full,tilt=0,noise=none,rt60=0,codec=none"
    population = voxweigh.Population(people, questioned_conditions=stated, known_conditions=stated)
    sides = [Source(session[0], times="0-4", **NATURAL) for session in man[:2]]
    found = voxweigh.compare(*sides, population=population)
    assert found.profile.fusion.calibration.built_in
    voxweigh.export_case(found, tmp_path)
    assert "1 of 1 results agree" in recomputed(tmp_path)


def test_a_pool_and_a_named_alternative_are_validated_and_exported(
    man, other_man, people, tmp_path
):
    def short(path):
        return Source(path, times="0-4", **NATURAL)

    rows = [CaseRow(short(path), "questioned", pool="caller") for path in man[0][:2]]
    rows.append(CaseRow(short(man[1][0]), "known", speaker="A"))
    rows.append(CaseRow(short(other_man[1][0]), "known", speaker="B", alternative_to="A"))
    stated = "speech=2.5,band=wide,bass=full,tilt=0,noise=none,rt60=0,codec=none"
    population = voxweigh.Population(people, questioned_conditions=stated, known_conditions=stated)
    found = voxweigh.compare_case(rows, population=population)
    assert [each.refused for each in (*found.comparisons, *found.combined) if each.refused] == []
    with_a, with_b = found.pooled
    assert with_b.log10_lr < 0 < with_a.log10_lr <= found.weighed[0].bounds[1]
    assert with_a.validation.cllr < 0.7
    assert all(
        each.log10_lr > 0 and "speaker is B" in each.statement for each in found.alternatives
    )

    voxweigh.export_case(found, tmp_path)
    assert "8 of 8 results agree" in recomputed(tmp_path)
    trials = read_rows(tmp_path / "validation-1.csv")
    assert len({row["unbounded_log10_lr"] for row in trials}) > 0.4 * len(trials)
    for row in trials:
        assert (row["questioned_speaker"] == row["known_speaker"]) == (row["same_speaker"] == "1")


def test_recordings_that_disagree_are_pooled_only_on_the_examiners_word():
    def pooled(overrule):
        sources = [Source(path, times="0-5", overrule=overrule) for path in (KNOWN, OTHER)]
        rows = [CaseRow(source, "questioned", pool="X") for source in sources]
        return voxweigh.compare_case([*rows, CaseRow(QUESTIONED, "known", speaker="Ann")])

    assert "does not sound like the rest" in pooled("synthetic").pooled[0].refused
    overruled = pooled("synthetic,two_known_voices")
    assert "states that all hold one voice" in first_page_text(overruled)


def test_the_first_page_says_that_a_machine_chose_the_turns():
    call = np.concatenate([samples(KNOWN, 4), samples(OTHER, 4)])
    caller = Source(call, rate=16_000, speakers=2, voice=1, **NATURAL)
    found = voxweigh.CaseResult.of(voxweigh.compare(caller, QUESTIONED))
    assert "a machine chose" in first_page_text(found)


def first_page_text(found):
    return repr(list(first_page(found, Names(found))))


def test_a_pool_is_never_a_product():
    halves = [
        CaseRow(Source(KNOWN, times=at, **NATURAL), "questioned", pool="X")
        for at in ("0-5", "5-10")
    ]
    found = voxweigh.compare_case([*halves, CaseRow(QUESTIONED, "known", speaker="Ann")])
    (pool,) = found.pooled
    assert 0 < pool.log10_lr <= max(each.bounds[1] for each in found.weighed)
    assert pool.validation.cllr < 1


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("path,role,speaker\na.wav,witness,\nb.wav,known,B", "line 2: the role"),
        ("path,role,speaker\na.wav,questioned,\nb.wav,known,", "line 3: a known recording needs"),
        ("path,role,speaker\na.wav,questioned,", "one questioned and one known"),
        ("path,role,speaker,pool\na.wav,questioned,,X\nb.wav,known,B,", "only one recording"),
        ("path,role,speaker,alternative_to\na.wav,questioned,,\nb.wav,known,B,C", "another of"),
    ],
)
def test_a_table_that_makes_no_case_is_refused_at_once(cli, tmp_path, table, words):
    (tmp_path / "t.csv").write_text(table)
    assert words in " ".join(cli("case", tmp_path / "t.csv", status=2).err.split())


def test_a_later_settings_file_overrides_and_a_slip_in_one_is_named(tmp_path):
    laboratory, case = tmp_path / "laboratory.toml", tmp_path / "case.toml"
    laboratory.write_text('examiner = "A"\nscale = "2=no,strong"', encoding="utf-8-sig")
    case.write_text('examiner = "B"')
    words = voxweigh.Case.read(laboratory, case)
    assert words.examiner == "B" and words.scale[-1][1] == "strong"
    for text, named in (("examinor = 'B'", "examinor"), ("[acceptance]\neer = 5", "0.05 for 5%")):
        case.write_text(text)
        with pytest.raises(voxweigh.InputError, match=named):
            voxweigh.Case.read(case)


def test_a_wildcard_of_questioned_recordings_is_sent_to_case(cli, tmp_path):
    calls = [shutil.copy(QUESTIONED, tmp_path / f"q{number}.m4a") for number in (1, 2, 3)]
    assert "voxweigh case" in " ".join(cli("compare", *calls, KNOWN, status=2).err.split())
    assert "same audio" in " ".join(
        cli("compare", *calls, KNOWN, "--all-known", status=3).err.split()
    )
