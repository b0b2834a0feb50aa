import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxweigh.errors import InputError
from voxweigh.population.manifest import read_population
from voxweigh.tables import read_table
from voxweigh.trials.selections import read_sources
from voxweigh.trials.trial_lists import read_trials


def manifest_spans(table):
    return [[each.spans() for each in row] for row in read_sources(read_table(table, ["path"]))]


def trial(**columns):
    cells = {"questioned": "q.wav", "known": "k.wav"} | columns
    return read_trials({name: [cell] for name, cell in cells.items()})


def test_start_and_end_select_a_stretch(tmp_path):
    rows = ["path;Start;End", "a;1,250;1:05,5", "a;;3", "a;2;", "a;;", "a|b;1|2;3|4"]
    (tmp_path / "t.csv").write_text("\n".join(rows))
    assert manifest_spans(tmp_path / "t.csv") == [
        [[(1.25, 65.5)]],
        [[(0, 3)]],
        [[(2, math.inf)]],
        [None],
        [[(1, 3)], [(2, 4)]],
    ]
    listed = trial(questioned_start=2, questioned_end=9.5, known_times=[(0, 4), (6, 8)])
    assert listed.questioned[0][0].spans() == [(2, 9.5)]
    assert listed.known[0][0].spans() == [(0, 4), (6, 8)]


@given(st.floats(0, 1e5), st.floats(0.001, 1e4))
def test_any_start_and_end_of_a_frame_come_through(start, length):
    [[spans]] = manifest_spans({"path": ["a"], "start": [start], "end": [start + length]})
    assert spans[0] == pytest.approx((start, start + length), abs=1e-6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,start,end\na,5,2", "line 2: starts at 5 and ends at 2"),
        ("path,start\na,2027-01-04", "the start is '2027-01-04'"),
        ('path,start\na,"1,250"', "decimals or thousands"),
        ("path,start,times\na,1,2-3", "times as well as a start"),
        ("path,start,duration\na,1,2", "'duration' would not be read"),
        ("path,offset,duration\na,1,2", "'offset' .* name it start"),
        ("path,Start time (s),End time (s)\na,1,2", "'Start time .* name it start"),
        ("path,time\na,1:05-1:40", "'time' .* name it times"),
        ("path,questioned_times\na,0-5", "'questioned_times' .* name it times"),
        ("path,TextGrid\na,a.TextGrid", "'TextGrid' .* name it labels"),
    ],
)
def test_a_selection_that_would_be_misread_is_refused(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        manifest_spans(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("title", "cell", "right"),
    [
        ("questioned_time", "0-5, 8-9", "questioned_times"),
        ("times", "0-5", "questioned_times or known_times"),
        ("start", "2", "questioned_start or known_start"),
        ("k_end", "2.5", "known_end"),
        ("times_known", "0-5", "known_times"),
        ("QuestionedStart", "1", "questioned_start"),
        ("questoined_times", "0-5", "questioned_times"),
        ("known_chanel", "2", "known_channel"),
    ],
)
def test_a_trial_lists_near_miss_is_named_with_its_right_name(title, cell, right):
    with pytest.raises(InputError, match=f"'{title}' would not be read.* name it {right}"):
        trial(**{title: cell})


def test_columns_about_a_recording_are_no_near_misses():
    about = {"time": "14:32", "start_time": "2027-01-04 14:32", "from": "447700900123"}
    about |= {"channels": 2, "label": 1, "segment": "103-1240-0000", "duration_s": 3.5}
    about |= {"age": "20-30", "session": "1-2", "sample_rate": 8000, "voice": "modal"}
    table = {name: [cell] for name, cell in ({"path": "a"} | about).items()}
    assert manifest_spans(table) == [[None]]
    listed = trial(**about, channel="phone", known_speaker=3, questioned_session=1, labels=0)
    assert listed.known[0][0].spans() is None


def kaldi(folder, **files):
    folder.mkdir(parents=True)
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text)
    return folder


def test_a_kaldi_data_folder_is_a_manifest(tmp_path):
    (tmp_path / "my call.wav").touch()
    folder = kaldi(
        tmp_path / "data" / "train",
        wav_scp="r1 my call.wav\nr2 sph2pipe -f wav -p -c 2 /b.sph |\nr3 flac -c -d -s /c.flac |",
        segments="u1 r1 0.5 3\nu2 r2 4 -1\nu3 r3 0 2 0\n",
        utt2spk="u1 ann\nu2 ann\nu3 bo\n",
        spk2utt="ann u1 u2\nbo u3\n",
        spk2gender="ann f\nbo m\n",
        utt2session="u1 a\nu2 b\nu3 a\n",
        text="u1 one two\n",
    )
    found = [
        (s.speaker, s.name, s.sex, str(each.audio), each.channel, each.spans(), each.text)
        for s in read_population(folder)
        for each in s.sources
    ]
    assert found == [
        ("ann", "a", "f", str(tmp_path / "my call.wav"), None, [(0.5, 3)], "one two"),
        ("ann", "b", "f", "/b.sph", 2, [(4, math.inf)], None),
        ("bo", "a", "m", "/c.flac", 1, [(0, 2)], None),
    ]
    assert [each.speaker for each in read_population(folder, ["gender=m"])] == ["bo"]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("u1 touch ran |", "is a command, which is never run"),
        ("u1 flac -c -d -s a.flac | sox - -t wav - speed 0.9 |", "is a command"),
        ("u1 wav.ark:17", "inside an archive"),
        ("u2 a.wav", "'u1' is not listed"),
        ("u1 a.wav\nu1 b.wav", "line 2: repeats 'u1'"),
    ],
)
def test_a_kaldi_entry_that_is_no_file_is_refused(tmp_path, monkeypatch, entry, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause):
        read_population(kaldi(tmp_path / "data", wav_scp=entry, utt2spk="u1 ann"))
    assert not (tmp_path / "ran").exists()
