import random
from collections import Counter
from itertools import combinations, product
from types import SimpleNamespace

from sitevec.features.selection import duplicates
from sitevec.features.selection.duplicates import (
    THRESHOLD,
    Copy,
    Duplicates,
    _Content,
    find_duplicates,
)
from sitevec.features.store.snapshot import read_snapshot
from sitevec.features.upgrades.opening import open_database

from support.stores import add_run, html_page

WORDS = ["".join(letters) for letters in product("bcdfgkmpqz", repeat=3)]


def find(store):
    with open_database(store) as db, read_snapshot(db) as snapshot:
        return find_duplicates(snapshot)


def numbered(words):
    return {(word, nth) for word, count in Counter(words).items() for nth in range(count)}


def test_exact_and_near_copies_share_a_set(store):
    text = " ".join(WORDS[:19])
    pages = {
        "http://a.test/article/print": html_page(text=text),
        "http://a.test/article": html_page(text=text),
        "http://b.test/article-edited": html_page(text=f"{text} updated"),
        "http://a.test/other": html_page(text=" ".join(WORDS[9:28])),
    }
    add_run(store, pages)
    copies = [
        Copy("http://a.test/article/print", 1.0, True),
        Copy("http://b.test/article-edited", 0.95, False),
    ]
    assert find(store) == [Duplicates("http://a.test/article", copies)]


def test_pages_without_text_match_only_their_exact_copies(store):
    one, other = (f"<title>Gallery</title><img src={name}.png>" for name in "ab")
    add_run(store, {"http://a.test/1": one, "http://a.test/2": other})
    assert find(store) == []
    add_run(store, {"http://a.test/3": one})
    assert find(store) == [Duplicates("http://a.test/1", [Copy("http://a.test/3", 1.0, True)])]


def product(size=10, price="4.50", picture="a", *, extra="", frame=""):
    return (
        f"<title>Bracket</title><main><p>{' '.join(WORDS[:80])}</p><p>Size {size} by 20</p>"
        f"<p>${price}</p><img src=/{picture}.jpg>{extra}</main><footer>{frame}</footer>"
    )


def test_other_numbers_or_pictures_make_another_page_and_a_stamp_or_frame_does_not(store):
    others = [product(size=n) for n in range(11, 60)]
    others += product(price="5.40"), product(picture="b"), product(extra="<p>Won in 1:02:33</p>")
    others.append(product().replace("10 by 20", "20 by 10"))
    copies = {
        "print": product().replace("<img src=/a.jpg>", ""),
        "frame": product(frame="<img src=/banner.png>"),
        "stamp": product(extra="<p>Printed on 4 March 2026</p>"),
        "timer": product(extra="<p>Made in 0.031 seconds</p>"),
    }
    pages = {f"http://a.test/p{n:02}": html for n, html in enumerate([product(), *others])}
    pages |= {f"http://a.test/p00/{name}": html for name, html in copies.items()}
    pages["http://a.test/p45/frame"] = product(size=55, frame="Sale")
    add_run(store, pages)
    assert {found.url[14:]: {c.url[18:] for c in found.copies} for found in find(store)} == {
        "p00": set(copies),
        "p45": {"frame"},
    }


def test_a_price_counts_though_its_number_is_elsewhere_on_the_page():
    def content(price):
        html = f"<main><p>Aug 28</p><p>From ${price}</p></main>".encode()
        return _Content.of(SimpleNamespace(url="http://a.test/", title=""), "", html, "")

    assert content(28).is_like(content(28))
    assert not content(28).is_like(content(35))


def test_it_finds_what_all_pairs_would_without_comparing_them(tmp_path, monkeypatch):
    draw, texts = random.Random(1), {}
    template = draw.choices(WORDS, k=60)  # makes all pages a little alike
    for number in range(80):
        words, edits = draw.choices(WORDS, k=90), draw.randrange(35)
        texts[f"http://a.test/{number}"] = template + words
        texts[f"http://b.test/{number}"] = template + words[edits:] + draw.choices(WORDS, k=edits)
    store = tmp_path / "sitevec.db"
    add_run(store, {url: html_page(text=" ".join(words)) for url, words in texts.items()})
    bags = {url: numbered(words) for url, words in texts.items()}
    expected = {
        (one, other)
        for one, other in combinations(bags, 2)
        if len(bags[one] & bags[other]) / len(bags[one] | bags[other]) >= THRESHOLD
    }
    compared, compare = [], duplicates._similarity

    def counting(words, pairs):
        compared.append(pairs.shape[1])
        return compare(words, pairs)

    monkeypatch.setattr(duplicates, "_similarity", counting)
    assert {(found.url, copy.url) for found in find(store) for copy in found.copies} == expected
    assert 20 < len(expected) < 60
    assert sum(compared) < 3 * len(texts)
