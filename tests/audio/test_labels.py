import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from voxweigh.audio.labels import labelled_spans
from voxweigh.audio.source import merge_spans, parse_times
from voxweigh.errors import InputError
from voxweigh.screening.findings import clock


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


@given(st.text('SPEAKER 1-.,ae\n"=', max_size=60), st.sampled_from(["rttm", "TextGrid"]))
def test_broken_label_files_give_a_message(tmp_path_factory, text, suffix):
    path = tmp_path_factory.getbasetemp() / f"fuzz.{suffix}"
    path.write_text(f"SPEAKER {text}")
    with pytest.raises(InputError, match="fuzz"):
        labelled_spans(path, label="nobody")


@given(st.lists(st.tuples(st.integers(0, 40_000), st.integers(1, 900)), min_size=1, max_size=6))
def test_times_that_are_shown_can_be_typed_back(tenths):
    spans = [(start / 10, (start + length) / 10) for start, length in tenths]
    typed = parse_times(", ".join(f"{clock(start)}-{clock(end)}" for start, end in spans))
    assert sum(typed, ()) == pytest.approx(sum(spans, ()))
    edges = sum(merge_spans(spans), ())
    assert list(edges) == sorted(set(edges))
