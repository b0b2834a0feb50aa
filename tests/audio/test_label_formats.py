"""RTTM's channels and identifiers, Praat's trigraphs and binary files, ELAN and Audacity."""

import numpy as np
import pympi
import pytest
from hypothesis import given
from hypothesis import strategies as st
from parselmouth.praat import call

from tests.material import labelled_spans, write_audio
from voxweigh import InputError, Source
from voxweigh.audio.labels import Interval, read_phones, read_textgrid
from voxweigh.audio.recording import RATE_HZ, read_audio

NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, (4 * RATE_HZ, 2))


def rttm(path, *turns):
    line = "SPEAKER {} {} {} {} <NA> <NA> {} <NA> <NA>\n"
    path.write_text("".join(line.format(*turn) for turn in turns), "utf-8")
    return path


@pytest.mark.parametrize("channels", ["12", "01", "AB"])
def test_an_rttm_label_brings_its_channel(tmp_path, channels):
    audio = write_audio(tmp_path / "call.wav", NOISE)
    turns = ("call", channels[0], 0, 2, "agent"), ("call", channels[1], 1, 3, "caller")
    labels = rttm(tmp_path / "a.rttm", *turns)
    for chosen in ({"label": "caller"}, {"label": "caller", "channel": 2}, {"channel": 2}):
        recording = read_audio(Source(audio, labels=labels, **chosen))
        assert (recording.channels_used, recording.spans) == ([2], ((1, 4),))
    with pytest.raises(InputError, match="'caller' on channel 2, and not on channel 1"):
        read_audio(Source(audio, labels=labels, label="caller", channel=1))
    write_audio(audio, NOISE.mean(axis=1))  # in a mixture, the overlap holds both
    assert read_audio(Source(audio, labels=labels, label="caller")).spans == ((2, 4),)


def test_an_rttm_channel_that_does_not_settle_it_leaves_the_choice(tmp_path):
    audio, labels = write_audio(tmp_path / "call.wav", NOISE), tmp_path / "a.rttm"
    for channels in ([1], [0], [1, 2]):
        rttm(labels, *(("call", channel, 0, 2, "x") for channel in channels))
        with pytest.raises(InputError, match="channel=1"):
            read_audio(Source(audio, labels=labels))
        assert read_audio(Source(audio, labels=labels, channel=1)).spans == ((0, 2),)


def test_an_rttm_is_applied_only_to_the_recording_that_it_names(tmp_path):
    labels = rttm(tmp_path / "a.rttm", ("my_call", 1, 0, 9, "x"), ("d/Other.wav", 1, 0, 5, "x"))
    assert labelled_spans(labels, audio="my call.wav") == [(0, 9)]
    assert labelled_spans(labels, audio="other.wav") == [(0, 5)]
    rttm(labels, ("a/call.wav", 1, 0, 9, "x"), ("b/call.wav", 1, 0, 5, "x"))
    assert labelled_spans(labels, audio="b/call.wav") == [(0, 5)]
    rttm(labels, ("my_call", 1, 0, 9, "x"))
    with pytest.raises(InputError, match=r"describes 'my_call', and not third\.wav"):
        labelled_spans(labels, audio="third.wav")
    assert labelled_spans(labels, audio="third.wav", tier="my_call") == [(0, 9)]


def praat_file(path, form):
    grid = call("Create TextGrid", 0, 3, "bell who", "bell")
    call(grid, "Insert point", 1, 1, "ring 🔔")
    for number, label in enumerate(['gr\\u"n', "grün", "r\\ ʃ"], 1):
        if number > 1:
            call(grid, "Insert boundary", 2, number - 1)
        call(grid, "Set interval text", 2, number, label)
    call(grid, f"Save as {form} file", str(path))
    return path


@pytest.mark.parametrize("form", ["text", "binary"])
def test_trigraphs_are_the_signs_that_praat_shows(tmp_path, form):
    path = praat_file(tmp_path / "a.TextGrid", form)
    assert read_textgrid(path)["who"][2] == Interval(2, 3, "r\\ ʃ")
    for label in ("grün", 'gr\\u"n'):
        assert Source("a.wav", labels=path, label=label).spans() == [(0, 2)]


def test_a_binary_textgrid_that_is_cut_or_changed_never_crashes(tmp_path):
    good = praat_file(path := tmp_path / "a.TextGrid", "binary").read_bytes()
    for at in range(len(good)):
        path.write_bytes(good[:at])
        with pytest.raises(InputError):
            read_textgrid(path)
        for byte in (b"\0", b"\xff"):
            path.write_bytes(good[:at] + byte + good[at + 1 :])
            try:
                found = read_textgrid(path)
            except InputError:
                continue
            assert all(0 <= e.start_s < e.end_s < 1e9 for tier in found.values() for e in tier)


def elan_file(path, *, participants=True, origin_ms=None):
    document = pympi.Eaf()
    document.remove_tier("default")
    document.add_linked_file("file:///C:/cases/my%20call.wav", time_origin=origin_ms)
    document.add_linked_file("file:///C:/cases/film.mp4", mimetype="video/mp4")
    for tier, person in (("A", "Zoë"), ("B", "Bo")):
        document.add_tier(tier, part=person if participants else None)
    document.add_annotation("A", 0, 2000, "hello there")
    document.add_annotation("A", 5000, 6000, "")
    document.add_annotation("B", 1500, 3000, "who is it")
    document.add_linguistic_type("gloss", "Symbolic_Association", timealignable=False)
    document.add_tier("style", "gloss", parent="A")
    document.add_ref_annotation("style", "A", 100, "shouted")
    document.to_file(str(path))
    return path


def test_elan_by_person_by_tier_and_by_label(tmp_path):
    path = elan_file(tmp_path / "a.eaf")
    assert labelled_spans(path, label="zoë") == labelled_spans(path, tier="A") == [(0, 1.5), (5, 6)]
    assert labelled_spans(path, tier="style") == [(0, 2)]
    assert read_phones(path, "B") == [Interval(1.5, 3, "who is it")]
    unnamed = elan_file(tmp_path / "b.eaf", participants=False)
    assert labelled_spans(unnamed, label="B") == [(2, 3)]
    with pytest.raises(InputError, match="several labels"):  # they might be several people
        labelled_spans(unnamed, tier="A")


def test_elan_times_count_from_the_origin_of_the_linked_file(tmp_path):
    path = elan_file(tmp_path / "a.eaf", origin_ms=10_000)
    assert labelled_spans(path, label="Bo", audio="x/my call.wav") == [(12, 13)]
    with pytest.raises(InputError, match="start at different times"):
        labelled_spans(path, label="Bo", audio="copy.wav")


AUDACITY = "0.000000\t2.500000\tZoë A\n\\\t100.0\t900.0\n3.0\t3.0\tcough\n2.000000\t4.000000\tBo\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_audacity_labels(tmp_path, encoding):
    for text in (AUDACITY, AUDACITY.replace(".", ",").replace("\n", "\r\n") + "\r\n"):
        (path := tmp_path / "Labels 1.txt").write_bytes(text.encode(encoding))
        assert labelled_spans(path, label="zoë a") == [(0, 2)]
    path.write_text("1\t2\t\n3\t4")
    assert labelled_spans(path) == [(1, 2), (3, 4)]


ODD = st.sampled_from([*'<>"&\t\n\\-.,0', "", "9" * 400, "ts1", "a1", "nan"]) | st.text(max_size=2)


@pytest.mark.parametrize("kind", ["elan", "audacity"])
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 4), ODD), max_size=3))
def test_an_edited_file_is_read_or_refused_by_name(tmp_path_factory, kind, edits):
    path = tmp_path_factory.mktemp("edited") / "edited.txt"
    text = elan_file(path).read_text("utf-8") if kind == "elan" else AUDACITY
    for share, length, new in edits:
        at = int(share * len(text))
        text = text[:at] + new + text[at + length :]
    path.write_text(text, "utf-8")
    try:
        assert all(0 <= start < end < np.inf for start, end in labelled_spans(path, label="Bo"))
    except InputError as error:
        assert edits and "edited.txt" in str(error)
