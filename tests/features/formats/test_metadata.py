import json
import random

import pytest

from sitevec.features import extract
from sitevec.features.extraction import METADATA_KEYS

STORY = "<p>" + "Otters fish in cold rivers, and sleep under the roots of old trees. " * 12 + "</p>"


def metadata(below="", above="", head="", lang="en", url="https://a.example/otters"):
    page = (
        f"<html lang={lang}><title>Otters</title>{head}<body>{above}<h1>Otters</h1>{below}{STORY}"
    )
    return extract(page, url).metadata


def json_ld(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


def test_a_page_that_says_nothing():
    assert metadata() == dict.fromkeys(METADATA_KEYS)


def test_json_ld_and_opengraph():
    graph = [
        {"@type": "Comment", "datePublished": "2020-01-01", "author": "Some Reader"},
        {"@type": "Person", "@id": "#ann", "name": "Ann O&#39;Neil"},
        {
            "@type": ["NewsArticle"],
            "datePublished": "2024-03-05T23:30:00-08:00",
            "dateModified": "2024-04-01",
            "author": [{"@id": "#ann"}, "Bo Li"],
        },
    ]
    head = "<meta property=og:site_name content=Zoo><meta name=Description content=' Of  otters'>"
    assert metadata(head=f"{head}<link rel=canonical href=/o>{json_ld({'@graph': graph})}") == {
        "published": "2024-03-05",
        "modified": "2024-04-01",
        "author": "Ann O'Neil; Bo Li",
        "description": "Of otters",
        "site_name": "Zoo",
        "canonical": "https://a.example/o",
    }


@pytest.mark.parametrize(
    ("lang", "shown"),
    [
        ("en", "<p>March 5th, 2024"),
        ("en", "<time datetime=2024-03-05T10:00>yesterday</time>"),
        ("en", "<meta itemprop=datePublished content=20240305>"),
        ("en", "<p>Updated 1 Apr 2024, published 5 Mar 2024"),
        ("en", f"{STORY}<p>Posted on 5 March 2024"),
        ("en-US", "<p>03/05/2024"),
        ("en-GB", "<p>05/03/2024"),
        ("de", "<p>05.03.2024, 10:12 Uhr"),
        ("de", "<p>5. März 2024"),
        ("es", "<p>5 de marzo de 2024"),
        ("ru", "<p>5 марта 2024 г."),
        ("fi", "<p>5. maaliskuuta 2024"),
        ("hu", "<p>2024. március 5."),
        ("ar", "<p>٥ مارس ٢٠٢٤"),
        ("hi", "<p>5 मार्च 2024"),
        ("th", "<p>5 มี.ค. 2567"),
        ("vi", "<p>ngày 5 tháng 3 năm 2024"),
        ("ja", "<p>2024年3月5日"),
    ],
)
def test_a_date_as_shown(lang, shown):
    assert metadata(shown, lang=lang)["published"] == "2024-03-05"


def test_an_update_stands_in_for_the_publication_only_if_it_is_shown():
    assert metadata("<p>Updated 5 March 2024")["published"] == "2024-03-05"
    found = metadata(head="<meta property=og:updated_time content=2024-03-05T10:00>")
    assert (found["published"], found["modified"]) == (None, "2024-03-05")


def test_a_date_in_the_url():
    assert metadata(url="https://a.example/2024/03/05/otters")["published"] == "2024-03-05"
    assert metadata(url="https://a.example/2024/03/otters")["published"] is None


@pytest.mark.parametrize(
    "part",
    [
        {"below": "<p>© 2019-2024 Zoo"},
        {"below": "<p>Page generated on 2024-03-05 10:00"},
        {"below": "<p>03/05/2024"},
        {"below": "<p>On 5 March 2024 the first otter in sixty years was seen in the river below the old mill."},
        {"below": "<div class=comments><time datetime=2024-03-05>then</time></div>"},
        {"below": "<div><h3><a href=/b>Beavers are back in the valley</a></h3><time>5 March 2024</time></div>"},
        {"below": "<p>5 March 2024" + "<h3><a href=/b>Beavers are back in the valley</a></h3>" * 20},
        {"above": "<div>Tuesday, 5 March 2024</div>"},
        {"above": "<header><time datetime=2024-03-05>Tuesday</time></header>"},
        {"head": "<meta name=date content=2024-03-05T10:00:01><meta name=copyright content=2024>"},
        {"head": json_ld({"@type": "Article", "datePublished": "1970-01-01", "copyrightYear": 2024})},
    ],
)  # fmt: skip
def test_other_dates_are_not_the_pages(part):
    found = metadata(**part)
    assert (found["published"], found["modified"]) == (None, None)


@pytest.mark.parametrize(
    ("shown", "author"),
    [
        ("<p>By Ann Lee | 5 March 2024", "Ann Lee"),
        ("<p>Von Jörg Müller am 5.3.2024", "Jörg Müller"),
        ("<p>作者：王小明", "王小明"),
        ("<a rel=author href=/a>Ann Lee</a> and <a rel=author href=/b>Bo Li</a>", "Ann Lee; Bo Li"),
        ("<p class=byline>By Ann Lee, Bo Li and Cy de Vries", "Ann Lee; Bo Li; Cy de Vries"),
        ("<p>By Ann B. Lee, Bo Li, and Cy King, Staff Writers", "Ann B. Lee; Bo Li; Cy King"),
        ("<p>By Ann Lee, Bo Li", "Ann Lee; Bo Li"),
        ("<p>By ANN LEE AND BO LI", "ANN LEE; BO LI"),
        ("<p class=byline>By Ann Lee and Bo Li Monday, March 4, 2024", "Ann Lee; Bo Li"),
        ("<p class=byline>By Ann Friday", "Ann Friday"),
        ("<a class=author>Ann Lee</a>, <a class=author>Associate Editor</a>", "Ann Lee"),
        ("<a class=author>Ann Lee</a> and <a class=author>Tom Post</a>", "Ann Lee; Tom Post"),
        ("<p>By ANN LEE and TOM DeLUCA", "ANN LEE; TOM DeLUCA"),
        ("<p>By TOM DeLUCA, ANN LEE", "TOM DeLUCA; ANN LEE"),
        ("<p>By Ann Lee with Bo Li", "Ann Lee; Bo Li"),
        ("<meta name=author content='Ann Lee,Bo Li'>", "Ann Lee; Bo Li"),
        ("<p>Von Jörg Müller und Eva Roth", "Jörg Müller; Eva Roth"),
        ("<p>作者：王小明、李华", "王小明; 李华"),
        ("<meta name=author content='Ann Lee &amp; Bo Li'>", "Ann Lee; Bo Li"),
        ("<meta name=citation_author content='García Ruiz, Ana María'>", "García Ruiz, Ana María"),
        *[
            (f"<meta name=author content='{name}'>", name)
            for name in (
                "Lee, Ann",
                "Ann Lee, Ph.D.",
                "Ann Lee, DVM .",
                "Ann Lee, Science Correspondent",
                "Ann Lee, RIVER TODAY",
                "José Ortega y Gasset",
                "Oak & Sons",
                "Smith Brothers and Jones Partners",
                "Royal Parks and Gardens Society",
            )
        ],
        ("<p>Sold by Big Shop", None),
        ("<p>By then the otters had left", None),
        ("<div class=comment><span class=author>Some Reader</span></div>", None),
    ],
)
def test_bylines(shown, author):
    assert metadata(shown)["author"] == author


DECLARED = "<meta property=article:published_time content=2024-03-05>"


@pytest.mark.parametrize(
    "shown",
    [
        "<p>Received 3 March 2022<p>Accepted: 9 November 2022",
        "<p>Received: <time datetime=2022-03-03>3 March 2022</time>",
        "<p>Submitted on 3 March 2022",
        "<p>Eingegangen am 03.03.2022",
        "<p>Hearing: 3 March 2022<p>5 March 2024",
    ],
)
def test_a_step_before_publication_does_not_beat_the_declared_date(shown):
    assert metadata(shown, head=DECLARED)["published"] == "2024-03-05"


@pytest.mark.parametrize("shown", ["3 March 2022", "Submitted by Ann Lee on 3 March 2022"])
def test_a_shown_date_beats_a_later_build(shown):
    assert metadata(f"<p>{shown}", head=DECLARED)["published"] == "2022-03-03"


@pytest.mark.parametrize("kind", ["Review", "VideoObject"])
def test_a_review_or_video_speaks_for_the_page_only_if_it_is_the_page(kind):
    thing = {"@type": kind, "name": "Lovely", "author": "Bo Li", "datePublished": "2020-01-01"}
    found = metadata(head=json_ld(thing))
    assert (found["author"], found["published"]) == (None, None)
    found = metadata("<p>By Ann Lee", head=DECLARED + json_ld(thing))
    assert (found["author"], found["published"]) == ("Ann Lee", "2024-03-05")
    found = metadata(head=json_ld(thing | {"name": "Otters"}))
    assert (found["author"], found["published"]) == ("Bo Li", "2020-01-01")


def test_a_video_of_the_same_name_comes_after_the_page():
    video = {"@type": "VideoObject", "name": "Otters", "datePublished": "2020-01-01"}
    assert metadata(head=DECLARED + json_ld(video))["published"] == "2024-03-05"


def test_a_customer_is_no_author():
    review = {"@type": "Review", "author": "Bo Li", "datePublished": "2020-01-01"}
    found = metadata(
        "<div itemscope itemtype=https://schema.org/Review><b itemprop=author>Cy King</b></div>",
        head=json_ld({"@type": "Product", "review": [review]}),
    )
    assert (found["author"], found["published"]) == (None, None)


@pytest.mark.parametrize(
    ("host", "day"),
    [("a.fm", "2024-03-05"), ("a.ly", "2024-03-05"), ("a.co.uk:8080", "2024-05-03")],
)
def test_only_a_countrys_own_ending_overrides_the_declared_region(host, day):
    assert metadata("<p>03/05/2024", lang="en-US", url=f"https://{host}/a")["published"] == day


def test_json_ld_of_any_shape_gives_text_or_none():
    keys = [
        "@type",
        "@id",
        "@graph",
        "@value",
        "name",
        "author",
        "datePublished",
        "publisher",
        "description",
    ]

    def value(rng, depth):
        if depth > 3 or rng.random() < 0.3:
            return rng.choice([None, 1, True, "", "Article", "WebSite", "2024-13-45", "\ud800\0 x"])
        if rng.random() < 0.3:
            return [value(rng, depth + 1) for _ in range(2)]
        return {key: value(rng, depth + 1) for key in rng.sample(keys, 4)}

    for seed in range(200):
        found = metadata(head=json_ld(value(random.Random(seed), 0)))
        assert all(each is None or each.encode().strip(b"\0 ") for each in found.values()), seed
