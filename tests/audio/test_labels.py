import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from parselmouth.praat import call
from praatio import textgrid

from tests.material import labelled_spans
from voxweigh.audio.labels import Interval, read_textgrid
from voxweigh.audio.source import Source, as_source, merge_spans, parse_times
from voxweigh.errors import InputError
from voxweigh.findings import clock
from voxweigh.text_files import read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("layout", ["long_textgrid", "short_textgrid"])
def test_textgrids_in_each_of_praats_forms(tmp_path, layout, encoding):
    grid, path = textgrid.Textgrid(), tmp_path / "a.TextGrid"
    grid.addTier(textgrid.IntervalTier("Who", [(0, 1, "Zoë"), (1, 2, "Bo"), (3, 4, "Zoë")], 0, 5))
    grid.addTier(textgrid.IntervalTier("words", [(0, 1, "hi")], 0, 5))
    grid.save(str(path), layout, True)
    path.write_bytes(path.read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    assert labelled_spans(path, tier="who", label="zoë") == [(0, 1), (3, 4)]
    with pytest.raises(InputError, match="Choose a tier from 'Who', 'words'"):
        labelled_spans(path)


def test_rttm_leaves_out_overlapping_speech(tmp_path):
    path = tmp_path / "a.rttm"
    path.write_text(
        "SPEAKER call 1 0 4 <NA> <NA> A <NA> <NA>\n"
        "SPEAKER call 1 3 3 <NA> <NA> B <NA> <NA>\n"
        "SPEAKER other 1 9 1 <NA> <NA> A <NA> <NA>\n"
    )
    assert labelled_spans(path, label="A", audio="x/call.wav") == [(0, 3)]


LABEL = st.text('aʃ1 "![]=\n', min_size=1, max_size=6).map(str.strip).filter(bool)


@pytest.mark.parametrize("form", ["text", "short text", "chronological text"])
@given(st.lists(LABEL | st.just("item [1]:"), min_size=1, max_size=4), st.sampled_from([1e-5, 0.7]))
def test_what_praat_writes_reads_back_unless_it_is_cut(tmp_path_factory, form, labels, step_s):
    path = tmp_path_factory.getbasetemp() / "praat.TextGrid"
    grid = call("Create TextGrid", 0, step_s * len(labels), "bell who", "bell")
    call(grid, "Insert point", 1, step_s / 2, "ring")
    for number, label in enumerate(labels):
        if number:
            call(grid, "Insert boundary", 2, number * step_s)
        call(grid, "Set interval text", 2, number + 1, label)
    call(grid, f"Save as {form} file", str(path))
    expected = [Interval(n * step_s, (n + 1) * step_s, label) for n, label in enumerate(labels)]
    assert read_textgrid(path) == {"who": expected}
    text = read_text(path).rstrip()
    path.write_text(text, "utf-8", newline="")
    assert read_textgrid(path) == {"who": expected}
    path.write_text(text[: text.rindex(labels[-1].replace('"', '""') + '"') - 1], "utf-8")
    with pytest.raises(InputError, match="cut short"):
        read_textgrid(path)


def grid_of(path, *tiers):
    """Praat's short form. Each tier is a name and then each second's label, from its start."""
    text = f'"ooTextFile" "TextGrid" -1 9 <exists> {len(tiers)}'
    for name, start, *labels in tiers:
        text += f' "IntervalTier" "{name}" {start} 9 {len(labels)}'
        text += "".join(f' {n} {n + 1} "{label}"' for n, label in enumerate(labels, start))
    path.write_text(text, "cp1252")
    return path


def test_names_ignore_case_but_symbols_do_not(tmp_path):
    path = grid_of(tmp_path / "a", ("who", 0, "Zoë", "s", "ZOË ", "S"))
    assert labelled_spans(path, label="zoë") == [(0, 1), (2, 3)]
    assert labelled_spans(path, label="S") == [(3, 4)]
    assert Source("x", labels=path, label="zoë", times="2.5-,0-0.5,0.2-0.6").spans() == [
        (0, 0.6),
        (2.5, 3),
    ]


def test_labels_that_could_be_misread_are_refused(tmp_path):
    with pytest.raises(InputError, match="before time 0"):
        labelled_spans(grid_of(tmp_path / "a", ("who", -1, "a")))
    with pytest.raises(InputError, match=r"from 'who \(1\)', 'who \(2\)'"):
        labelled_spans(grid_of(tmp_path / "a", ("who", 0, "a"), ("who", 1, "a")), tier="who")
    (tmp_path / "turns.txt").write_text("SPEAKER call 1 0 4 <NA> <NA> Ann Lee <NA>\n")
    with pytest.raises(InputError, match="no space within a name"):
        labelled_spans(tmp_path / "turns.txt")


@given(st.lists(st.tuples(st.integers(0, 40_000), st.integers(1, 900)), min_size=1, max_size=6))
def test_times_that_are_shown_can_be_typed_back(tenths):
    spans = [(start / 10, (start + length) / 10) for start, length in tenths]
    typed = parse_times(", ".join(f"{clock(start)}-{clock(end)}" for start, end in spans))
    assert sum(typed, ()) == pytest.approx(sum(spans, ()))
    edges = sum(merge_spans(spans), ())
    assert list(edges) == sorted(set(edges))


@pytest.mark.parametrize("given", [("a.wav", "b.wav"), (8000, np.zeros(9)), ["a.wav"], None])
def test_what_is_no_recording_is_refused(given):
    with pytest.raises(InputError, match="A recording is a path"):
        as_source(given)
