"""Both errors of `duplicates`, on real pages with a copy or a look-alike made of each.

    python -m benchmarks.copies DATA

DATA holds the sets of `benchmarks.noise.datasets`, of which every eighth page is used. Each kind
of variant is read into a store of its own, beside the pages themselves.
"""

import re
import subprocess
import sys
from collections.abc import Callable
from itertools import islice
from json import loads
from pathlib import Path
from tempfile import TemporaryDirectory

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitevec.features import extract

from .noise.datasets import load

Variant = Callable[[LexborHTMLParser, LexborNode], object]
"""Edits a page, given a paragraph of its main text. Returns False if it does not apply."""


def append(node: LexborNode | None, html: str) -> None:
    added = LexborHTMLParser(html).body
    assert node is not None and added is not None and added.child is not None
    node.insert_child(added.child)


def print_view(tree: LexborHTMLParser, _: LexborNode) -> None:
    for node in reversed(tree.css("nav, :is(header, footer, aside):not(main *, article *)")):
        node.remove()


def tracking(tree: LexborHTMLParser, _: LexborNode) -> None:
    for link in tree.css("a[href]"):
        link.attrs["href"] = f"{link.attributes['href']}?ref=mail42"


def other_frame(tree: LexborHTMLParser, _: LexborNode) -> None:
    append(tree.body, "<footer><img src=/banner7.png><a href=/sale>Sale: 20% off</a></footer>")


def stamp(_: LexborHTMLParser, paragraph: LexborNode) -> None:
    append(paragraph.parent, "<p>Last updated 2026-03-04 12:31</p>")


def other_number(_: LexborHTMLParser, paragraph: LexborNode) -> bool:
    for node in paragraph.traverse(include_text=True):
        if node.tag == "-text" and re.search(r"\d", text := node.text_content or ""):
            node.replace_with(re.sub(r"\d+", lambda n: str(int(n[0]) + 7), text, count=1))
            return True
    return False


def other_prices(tree: LexborHTMLParser, _: LexborNode) -> bool:
    price, nodes = re.compile(r"([$€£] ?)(\d+)"), tree.css("main, main *")
    texts = [n for node in nodes for n in node.iter(include_text=True) if n.tag == "-text"]
    shown = [n for n in texts if n.parent and n.parent.tag not in ("script", "style", "template")]
    priced = [node for node in shown if price.search(node.text_content or "")]
    for node in priced:
        node.replace_with(price.sub(lambda m: f"{m[1]}{int(m[2]) + 7}", node.text_content or ""))
    return bool(priced)


def other_pictures(_: LexborHTMLParser, paragraph: LexborNode) -> bool:
    images = paragraph.parent.css("img[src^=http], img[src^='/']") if paragraph.parent else []
    for number, image in enumerate(images):
        image.attrs["src"] = image.attrs["data-src"] = f"/other/{number}.jpg"
    return bool(images)


COPIES: list[Variant] = [print_view, tracking, other_frame, stamp]
LOOK_ALIKES: list[Variant] = [other_number, other_prices, other_pictures]


def varied(html: str, text: str, variant: Variant) -> str | None:
    tree = LexborHTMLParser(html)
    folded = ((node, " ".join(node.text().split())) for node in tree.css("p"))
    kept = [node for node, own in folded if len(own) > 80 and own in text]
    paragraph = next((node for node in kept if re.search(r"\d", node.text())), kept and kept[0])
    return tree.html if paragraph and variant(tree, paragraph) is not False else None


def joined(pairs: list[tuple[str, str]]) -> int:
    with TemporaryDirectory() as folder:
        Path(folder, "pages").mkdir()
        for number, pair in enumerate(pairs):
            for letter, html in zip("ab", pair, strict=True):
                Path(folder, f"pages/{number}{letter}.html").write_text(html, "utf-8-sig")
        sitevec = [sys.executable, "-m", "sitevec.crawler"]
        read = ["crawl", "archive", "-asource=pages", "-abase=http://a.test/"]
        for words in ([*read, "-sSITEVEC_STAND_INS=False"], ["duplicates", "--json"]):
            done = subprocess.run([*sitevec, *words], cwd=folder, check=True, capture_output=True)
    sets = [
        {s["url"], *(c["url"] for c in s["copies"])} for s in map(loads, done.stdout.splitlines())
    ]
    urls = ({f"http://a.test/{n}{letter}.html" for letter in "ab"} for n in range(len(pairs)))
    return sum(any(pair <= found for found in sets) for pair in urls)


def main() -> None:
    pages = []
    for sample in islice(load(Path(sys.argv[1])), 0, None, 8):
        html = sample.page().tree.html or ""
        pages.append((html, extract(html, sample.url).text))
    for variant in (*COPIES, *LOOK_ALIKES):
        pairs = [(html, other) for html, text in pages if (other := varied(html, text, variant))]
        kind = "copy" if variant in COPIES else "look-alike"
        print(f"{kind:<12}{variant.__name__:<16}{joined(pairs)} of {len(pairs)} joined", flush=True)


if __name__ == "__main__":
    main()
