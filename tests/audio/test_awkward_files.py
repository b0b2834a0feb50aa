"""Ordinary audio files that a decoder misreads without a word."""

import struct

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from tests.material import KNOWN, samples
from voxweigh import InputError, Source
from voxweigh.audio import headers
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.features.item import Item
from voxweigh.screening.speech import check_speech

CODECS = {
    "wav": "pcm_s16le",
    "w64": "pcm_s16le",
    "caf": "pcm_s16be",
    "mp3": "libmp3lame",
    "webm": "libopus",
    "avi": "pcm_s16le",
    "wma": "wmav2",
}


@pytest.fixture(scope="module")
def speech():
    return samples(KNOWN, 4)


def encode(path, codec, *tracks):
    """Each track is its samples and the second at which it starts."""
    with av.open(str(path), "w") as container:
        streams = [container.add_stream(codec, RATE_HZ, layout="mono") for _ in tracks]
        for stream in streams:
            stream.codec_context.bit_rate = 32_000
        for stream, (audio, start_s) in zip(streams, tracks, strict=True):
            for at in range(0, len(audio), 1600):
                frame = av.AudioFrame.from_ndarray(audio[None, at : at + 1600], "flt", "mono")
                frame.sample_rate, frame.pts = RATE_HZ, start_s * RATE_HZ + at
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
    return path


def wav_declaring(path, audio, size, after=b""):
    soundfile.write(path, audio, RATE_HZ, "PCM_16")
    content = bytearray(path.read_bytes())
    content[4:8], content[40:44] = struct.pack("<I", size + 36), struct.pack("<I", size)
    path.write_bytes(content + after)
    return path


@pytest.mark.parametrize("kind", CODECS)
def test_half_a_file_is_cut_short_and_a_whole_one_is_not(tmp_path, speech, kind):
    path = encode(tmp_path / f"a.{kind}", CODECS[kind], (speech, 0))
    assert not read_audio(path).format.truncated
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert read_audio(path).format.truncated


@pytest.mark.parametrize(("kind", "codec"), [("mp4", "aac"), ("mkv", "flac")])
def test_a_late_track_keeps_the_times_that_a_player_shows(tmp_path, speech, kind, codec):
    path = encode(tmp_path / f"a.{kind}", codec, (speech, 0), (speech, 2))
    late = read_audio(Source(path, track=2, times="4.5-5.5"))
    assert np.corrcoef(late.samples(), speech[40_000:56_000])[0, 1] > 0.9
    assert not (late.format.lost_s or late.format.truncated)


def test_audio_behind_a_stale_header_is_read_with_a_note(tmp_path, speech):
    recording = read_audio(wav_declaring(tmp_path / "a.wav", speech, 32_000))
    np.testing.assert_allclose(recording.samples(), speech, atol=1e-4)
    assert [each.code for each in check_speech(Item(recording))] == ["stale_header"]


@pytest.mark.parametrize(
    ("more", "after"),
    [
        (44, b""),
        (0, b"bext" + struct.pack("<I", 9000) + b"\x7f" * 9000),
        (0, b"ID3\3" + b"\x7f" * 9000),
        (0, b"<?xml " + b"note " * 900),
        (0, bytes(30_000)),
    ],
    ids=["size counts the header", "chunk", "tag", "xml", "padding"],
)
def test_a_whole_wav_is_read_to_its_end_and_no_further(tmp_path, speech, more, after):
    found = read_audio(wav_declaring(tmp_path / "a.wav", speech, 128_000 + more, after)).format
    assert (found.duration_s, found.truncated, found.stale_header) == (4, False, False)


@pytest.mark.parametrize("coding", ["PCM_16", "PCM_24", "FLOAT"])
def test_big_endian_wav(tmp_path, speech, coding):
    soundfile.write(path := tmp_path / "a.wav", speech, RATE_HZ, coding, "BIG")
    np.testing.assert_allclose(samples(path), speech, atol=1e-4)
    assert not read_audio(path).format.truncated


def test_dialogic_vox_needs_its_rate(tmp_path, speech):
    soundfile.write(path := tmp_path / "a.vox", speech, RATE_HZ, "VOX_ADPCM", format="RAW")
    with pytest.raises(InputError, match="State its rate"):
        read_audio(path)
    assert np.corrcoef(samples(Source(path, rate=RATE_HZ)), speech)[0, 1] > 0.95


@pytest.mark.parametrize(
    ("start", "way_out"),
    [
        (b"\2#!SILK_V3", "SILK decoder"),
        (b"NIST_1A\n   1024\nsample_coding -s27 ulaw,embedded-shorten-v2.00\n", "sph2pipe"),
    ],
)
def test_a_format_without_a_decoder_is_named_and_never_read_as_raw(tmp_path, start, way_out):
    (path := tmp_path / "a.amr").write_bytes(start + bytes(20_000))
    for source in (path, Source(path, rate=8000, encoding="s16le")):
        with pytest.raises(InputError, match=way_out):
            read_audio(source)


STARTS = [b"RIFF\0\0\0\0WAVE", b"RF64\0\0\0\0WAVE", b"RIFX", b"riff" + bytes(36), b"caff\0\1\0\0"]
PIECES = [
    b"data",
    b"fmt ",
    b"ID3",
    b"OggS\0",
    b"\x18\x53\x80\x67",
    b"\xff" * 8,
    bytes(4),
    bytes(600),
]


@given(st.sampled_from(STARTS), st.lists(st.sampled_from(PIECES) | st.binary(max_size=9)))
def test_any_header_gets_an_answer(tmp_path_factory, start, pieces):
    (path := tmp_path_factory.getbasetemp() / "header").write_bytes(start + b"".join(pieces))
    with path.open("rb") as file:
        answers = [headers.has_stale_header(file), headers.counts_its_frames(file)]
        answers += [headers.ends_early(file, kind) for kind in ("wav", "ogg", "asf", "matroska")]
        assert all(isinstance(each, bool) for each in answers) and file.read(4) == start[:4]
