"""From a pile of calls to a saved case and its report, in Chromium."""

import json
import shutil

import numpy as np
from playwright.sync_api import expect

import voxweigh
from benchmarks.serving import served
from tests.material import KNOWN, OTHER, QUESTIONED, pdf_text, read_rows, samples, write_audio
from tests.web.driving import added, alert, button, pick, pick_new, region, saved
from voxweigh import CaseRow, Source
from voxweigh.casework import verbal_scale

TRAY = "Questioned recordings"


def test_a_case_is_compared_saved_and_reopened_after_a_restart(page, server, tmp_path):
    other = samples(OTHER)
    channels = np.column_stack([other[-6 * 16_000 :], samples(QUESTIONED, 6)])
    call = write_audio(tmp_path / "call.wav", channels)
    second = write_audio(tmp_path / "second.wav", samples(QUESTIONED)[6 * 16_000 :])
    brother = write_audio(tmp_path / "brother.wav", other[: 6 * 16_000])
    folder = tmp_path / "2027-014"

    page.goto(server.workbench + "#case")
    questioned = added(page, TRAY, call, second)
    questioned.get_by_label("Channel").select_option("2")
    questioned.get_by_label("Stretches to use").first.fill("0.5-6")
    added(page, "Known speaker 1", KNOWN).get_by_label("Name", exact=True).fill("Mr A")
    button(page, "Add a speaker").click()
    rival = added(page, "Known speaker 2", brother)
    rival.get_by_label("The named alternative to").select_option(label="Mr A")
    button(page, "Compare all").click()
    expect(alert(page, "Write the Name of Speaker 2")).to_be_visible()
    rival.get_by_label("Name", exact=True).fill("Mr B")
    region(page, "For the report").get_by_label("Case", exact=True).fill("2027/014")
    button(page, "Compare all").click()

    rows = [CaseRow(Source(call, channel=2, times="0.5-6"), "questioned")]
    rows += [CaseRow(second, "questioned"), CaseRow(KNOWN, "known", speaker="Mr A")]
    expected = voxweigh.compare_case([*rows, CaseRow(brother, "known", speaker="Mr B")])
    table = region(page, "Results").get_by_role("table").first
    for each in expected.comparisons:
        expect(table).to_contain_text(verbal_scale.written(each.log10_lr))
    shown = table.inner_text()
    button(page, "Save").click()
    pick_new(page, folder)
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    (case_file,) = folder.glob("results/*/case.json")
    comparisons = json.loads(case_file.read_text())["result"]["comparisons"]
    recorded = [each["log10_lr"] for each in comparisons]
    assert np.allclose(recorded, [each.log10_lr for each in expected.comparisons], atol=1e-4)

    for path in (call, second, brother):
        path.unlink()
    folder = folder.rename(tmp_path / "moved")
    with served() as restarted:
        page.goto(restarted.workbench + "#case")
        button(page, "Open…").click()
        pick(page, folder)
        expect(table).to_have_text(shown, use_inner_text=True)
        expect(page.get_by_text("Saved", exact=True)).to_be_visible()
        expect(alert(page, "Outdated")).to_have_count(0)
        report = saved(page, page.get_by_role("link", name="Report (PDF)"), tmp_path / "r.pdf")
        assert "2027/014" in pdf_text(report)
        expect(rival.get_by_role("combobox").locator("option:checked")).to_have_text("Mr A")
        button(questioned, "call.wav").click()
        expect(questioned.get_by_label("Stretches to use")).to_have_value("0.5-6")
        questioned.get_by_label("Stretches to use").fill("1-6")
        expect(page.get_by_text("Not saved")).to_be_visible()
        button(page, "Save").click()
        expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    index = json.loads((folder / "workbench.json").read_text())
    assert index["version"] == 1 and index["result"]["outdated"]
    (case_file,) = folder.glob("results/*/case.json")
    assert voxweigh.reproduce(case_file).reproduced


def test_a_pile_is_linked_heard_corrected_and_enrolled(page, server, tmp_path):
    pile, gallery = tmp_path / "calls", tmp_path / "voices.gallery"
    pile.mkdir()
    for name, path in (("one.m4a", QUESTIONED), ("two.wav", KNOWN), ("three.flac", OTHER)):
        shutil.copy(path, pile / name)
    (pile / "broken.wav").write_text("not audio")

    page.goto(server.workbench + "#link")
    button(page.get_by_role("group", name="Folder of calls"), "Choose…").click()
    pick(page, pile)
    button(page, "Link").click()
    person = page.locator("section.person")
    expect(person).to_contain_text("2 voices")
    expect(page.get_by_text("1 left out")).to_be_visible()
    button(person, "Hear them in turn").click()
    expect(person.locator("tr[aria-current]")).to_contain_text("one.m4a")
    button(region(page, "Player"), "Close").click()

    page.get_by_text("1 voice heard only once").click()
    page.get_by_label("Person of three.flac").select_option(index=1)
    expect(person).to_contain_text("Corrected by you")
    person.get_by_label("Person of one.m4a").select_option(label="On its own")
    person.get_by_label("Name", exact=True).fill("=Ann")
    table = saved(page, button(page, "Manifest with your corrections"), tmp_path / "m.csv")
    named = [row["path"] for row in read_rows(table) if row["speaker"] == "'=Ann"]
    assert sorted(named) == [str(pile / "three.flac"), str(pile / "two.wav")]
    person.get_by_label("Person of three.flac").select_option(label="On its own")

    button(page, "New gallery…").click()
    pick_new(page, gallery)
    button(person, "Enrol").click()
    expect(person).to_contain_text("two.wav: enrolled as =Ann")
    with voxweigh.Gallery(gallery) as opened:
        assert [each.path for each in opened.recordings()] == [str(pile / "two.wav")]
    button(person, "Add to the case").click()
    page.get_by_role("link", name="Go to the case").click()
    expect(region(page, TRAY).locator("article")).to_contain_text("two.wav")
