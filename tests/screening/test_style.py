import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxweigh
from tests.material import corpus, real_speech, samples
from voxweigh.audio.channels import Channel, simulate
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.features.item import Item
from voxweigh.features.pitch import pitch_track
from voxweigh.features.style import Style, pooled_style, style_of
from voxweigh.screening.style import check_styles

styles = st.builds(Style, st.floats(60, 570), st.floats(330, 1200), st.floats(1, 100))
ONE_PAIR = np.zeros((1, 2), int)


def style(audio):
    return style_of(Item(read_audio((audio, RATE_HZ))))


def acted(manner, speaker="emo03"):
    paths = [row["path"] for row in corpus("emodb") if row["session"] == f"{speaker}-{manner}"]
    return np.concatenate([samples(path) for path in paths[:4]])


@real_speech
def test_f0_agrees_with_praat_and_a_telephone_band_fakes_no_mismatch(voices):
    rng = np.random.default_rng(0)
    for sessions in list(voices.values())[::8]:
        audio = samples(sessions[0][0], 8)
        sides = style(audio), style(simulate(audio, Channel(low_hz=300, high_hz=3400), rng))
        praat_hz = np.nanmedian(pitch_track(audio))
        assert [each.f0_hz for each in sides] == pytest.approx([praat_hz] * 2, rel=0.12)
        assert check_styles(sides[:1], sides[1:], ONE_PAIR) == (1, {})


def test_anger_against_calm_is_weakened_and_named():
    calm, angry = style(acted("neutral")), style(acted("anger"))
    kept, findings = check_styles([calm, angry], [calm], np.array([[0, 0], [1, 0]]))
    assert kept[0] == 1 and kept[1] < 0.7 and [*findings] == [1] and not findings[1].refuses
    assert "higher in F0 and shows more vocal effort" in findings[1].message


@given(styles, styles)
def test_the_check_is_symmetric_never_strengthens_and_always_names_a_cause(first, second):
    (kept,), findings = check_styles([first], [second], ONE_PAIR)
    assert kept == pytest.approx(check_styles([second], [first], ONE_PAIR)[0][0])
    assert 0.39 < kept <= 1 and bool(findings) == (kept < 1)
    assert all("F0" in each.message or "effort" in each.message for each in findings.values())


def test_known_recordings_are_pooled_by_their_length():
    pooled = pooled_style([Style(100, 500, 30), Style(1600, 500, 10)])
    assert (pooled.f0_hz, pooled.effort_hz, pooled.speech_s) == pytest.approx((200, 500, 40))


def test_a_comparison_is_weakened_with_its_bounds_and_says_so():
    sides = (acted("anger"), RATE_HZ), (acted("neutral", "emo11"), RATE_HZ)
    found = voxweigh.compare(*sides, profile="classic")
    (kept,), _ = check_styles(
        [found.questioned.voice.style], [found.known[0].voice.style], ONE_PAIR
    )
    widest = np.abs(found.profile.fusion.bounds[:, 1:]).max()
    assert kept < 0.7 and max(map(abs, (found.log10_lr, *found.bounds))) <= kept * widest
    assert found.systems["gmm"]["log10_lr"] == pytest.approx(found.log10_lr)
    assert any(f"cut to {int(100 * kept)}%" in note for note in found.notes)
