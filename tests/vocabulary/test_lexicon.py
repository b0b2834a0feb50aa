from voxweigh.vocabulary.lexicon import read_lexicon


def test_lexicons_as_cmudict_kaldi_and_aligners_write_them(tmp_path):
    lines = [
        "'CAUSE  K AH Z",
        "CAUSE  K AA Z",
        "two\t0.99\t0.05\t1.2\tT UW",
        "new york\tN UW Y AO R K",
        "new 1.0 N Y UW",
        "Öl 2: l # SAMPA",
    ]
    (tmp_path / "words").write_text("\r\n".join(lines), "utf-8")
    found = {word: " ".join(phones) for word, phones in read_lexicon(tmp_path / "words").items()}
    assert [found[word] for word in ("cause", "two", "new", "öl")] == [
        "K AA Z",
        "T UW",
        "N Y UW",
        "2: l",
    ]
