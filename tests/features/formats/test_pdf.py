import random

import pytest

from sitevec.features import extract
from sitevec.features.base.errors import PdfError
from sitevec.features.formats import pdf as reading

from support.pdfs import PROSE, SCAN, lines, paper, pdf

URL = "https://a.example/papers/otter%20study.pdf"


def test_a_paper_has_its_title_text_links_and_url():
    features = extract(paper(info="/Author(Ann Lee)/CreationDate(D:20240305120000Z)"), URL)
    assert (features.title, features.language) == ("On Otters", "en")
    prose = "".join(PROSE).replace("-", "")
    assert features.markdown == f"# On Otters\n\n{prose}\n\n[See the map](https://b.example/holts)"
    assert features.groups["hyperlink"] == {"https://b.example/holts": 1}
    assert features.groups["body"]["otters"] == 2
    assert features.groups["url"]["study"] == 1
    assert (features.metadata["author"], features.metadata["published"]) == (
        "Ann Lee",
        "2024-03-05",
    )


@pytest.mark.parametrize(
    ("file", "title"),
    [
        (paper(info="/Title(Holts <b> & dens)"), "Holts <b> & dens"),
        (paper(info="/Title(Microsoft Word - draft3.doc)"), "On Otters"),
        (pdf(lines(PROSE)), "otter study"),
    ],
    ids=["given", "headline", "file name"],
)
def test_the_title(file, title):
    assert extract(file, URL).title == title


def test_running_heads_are_boilerplate_and_a_sentence_goes_on_over_pages():
    texts = [["Otters sleep by day", "in holts under the"], ["roots of trees.", "They fish"], ["by night", "in rivers."]]  # fmt: skip
    pages = (lines(["Zoo Journal"], 780) + lines(t) + lines([n], 30) for n, t in enumerate(texts))
    features = extract(pdf(*pages), URL)
    assert features.text == " ".join(line for text in texts for line in text)
    assert features.groups["boilerplate"] == {"zoo": 3, "journal": 3}


def test_text_stays_text_and_only_whole_written_urls_are_links():
    texts = ["<script>x</script> see http://b.example/a, or http://c.", "example/b for more"]
    features = extract(pdf(lines(texts)), URL)
    assert features.text == " ".join(texts)
    assert features.groups["hyperlink"] == {"http://b.example/a": 1}


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (pdf(SCAN), "scanned"),
        (pdf(SCAN + lines(["Page 1"])), "scanned"),
        (paper(encrypted=True), "encrypted"),
        (paper()[:200], "damaged"),
        (b"%PDF-" + bytes(2**24), "larger than 16 MiB"),
    ],
    ids=["scan", "stamped scan", "encrypted", "cut short", "large"],
)
def test_an_unreadable_one_names_the_cause(file, cause):
    with pytest.raises(ValueError, match=cause):
        extract(file, URL)


def test_a_stream_that_inflates_past_the_memory_limit_harms_nothing(monkeypatch):
    monkeypatch.setattr(reading, "MAX_PDF_MEMORY", 2**27)
    assert extract(paper(), URL).title == "On Otters"
    with pytest.raises(PdfError, match="damaged"):
        extract(pdf(b" " * 2**27 + lines(PROSE)), URL)


def test_random_damage_gives_features_or_a_cause():
    rng, outcomes = random.Random(0), set()
    for _ in range(12):
        file = bytearray(paper())
        for _ in range(3):
            file[rng.randrange(5, len(file))] = rng.randrange(256)
        try:
            outcomes.add(bool(extract(bytes(file), URL).title))
        except PdfError:
            outcomes.add(None)
    assert outcomes == {True, None}
