import pytest

from voxweigh.features.segments.words import counted_words, words_of


@pytest.mark.parametrize(
    "text", ["it's café time", "“It’s cafe\u0301—time…”", " 'IT'S'\xa0[Café],\r\ntime! "]
)
def test_a_transcript_gives_the_same_words_however_it_was_typed(text):
    assert words_of(text) == counted_words(text) == ("it's", "café", "time")


def test_scripts_with_vowel_signs_or_without_spaces():
    assert counted_words("तीन चार। 北京") == ("तीन", "चार", "北", "京")
