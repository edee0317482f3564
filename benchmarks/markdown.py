"""Render `markdown` back to HTML, and compare its words and structure with the page's.

python -m benchmarks.markdown DATA [MANUAL...] [--every N]

DATA holds `wcxb`; a MANUAL is a folder of HTML files. The words are compared with `text`. An
element counts when `text` holds all its words, and is found when the rendered Markdown has one of
its kind with the same words; for `pre`, with the same lines and indentation.
"""

import argparse
import re
import time
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser, LexborNode

from benchmarks.noise import datasets
from sitevec.features import extract
from sitevec.features.noise.verdicts import Noise, judge
from sitevec.features.page.blocks import segment
from sitevec.features.page.document import Page

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
KINDS = {
    "headings": "h1, h2, h3, h4, h5, h6",
    "list items": "li",
    "table cells": "td, th",
    "quotations": "blockquote",
    "code blocks": "pre",
    "links": "a[href]:not([href^='#'], [href^='mailto:'])",
}
# Any other element would come from page text that was read as markup.
EXPECTED = """html head body p br a em strong code pre blockquote ul ol li h1 h2 h3 h4 h5 h6 table
thead tbody tr th td s del sup sub"""


def letters(text: str) -> str:
    return "".join(words_of(text))


def words_of(text: str) -> list[str]:
    """Each digit is a word, since `text` has "10 6" where Markdown has "10⁶"."""
    return re.findall(r"[^\W\d]+|\d", unicodedata.normalize("NFKC", text))


def signature(node: LexborNode) -> object:
    if node.tag == "pre":
        lines = node.text().replace("\xa0", " ").splitlines()
        return tuple(line.rstrip() for line in lines if line.strip())
    return node.tag if node.tag[0] == "h" else "", letters(node.text())


def kept_elements(page: Page, selector: str, text: str) -> Iterator[LexborNode]:
    """The elements whose blocks are all kept; for links, those in such an element."""
    layout = segment(page)
    kept = judge(page, layout, Noise.MODEL).kept
    boxes = zip(layout.elements, layout.start, layout.end, strict=True)
    is_kept = {each.mem_id: all(kept[start:end]) for box, start, end in boxes for each in box}
    for node in page.tree.css(selector):
        box = node
        while node.tag == "a" and box.parent and box.mem_id not in is_kept:
            box = box.parent
        own = letters(node.text())
        numbers_lines = node.tag == "pre" and own.isdigit()
        if is_kept.get(box.mem_id) and own and own in text and not numbers_lines:
            yield node


def compare(html: bytes, url: str) -> Iterator[tuple[str, float, int]]:
    features = extract(html, url)
    start = time.process_time()
    markdown = features.markdown
    yield "ms of CPU a page", 1000 * (time.process_time() - start), 1
    back = LexborHTMLParser(RENDERER.render(markdown))
    words, shown = words_of(features.text), words_of(back.body.text())
    headline = back.css_first("body > h1:first-child")
    added = words_of(headline.text()) if headline else []
    yield "pages with the same words in order", shown in (words, added + words), 1
    yield "words kept", (Counter(words) & Counter(shown)).total(), len(words)
    strays = {node.tag for node in back.css("*")}.difference(EXPECTED.split())
    yield "pages with no stray element", not strays, 1
    page, text = Page(html, url), letters(features.text)
    for kind, selector in KINDS.items():
        wanted = Counter(map(signature, kept_elements(page, selector, text)))
        yield kind, (wanted & Counter(map(signature, back.css(selector)))).total(), wanted.total()


def report(name: str, pages: Iterable[tuple[bytes, str]]) -> None:
    found, totals = Counter(), Counter()
    for html, url in pages:
        for measure, part, whole in compare(html, url):
            found[measure] += part
            totals[measure] += whole
    print(name)
    for measure, total in totals.items():
        print(f"  {measure:36}{found[measure] / max(total, 1):8.4f} of {total:,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("manuals", type=Path, nargs="*")
    parser.add_argument("--every", type=int, default=1, help="take every Nth page")
    args = parser.parse_args()
    samples = islice(datasets.wcxb(args.data), 0, None, args.every)
    report("wcxb", ((sample.html, sample.url) for sample in samples))
    paths = sorted(path for folder in args.manuals for path in folder.rglob("*.html"))
    pages = ((p.read_bytes(), f"https://docs.example/{p.name}") for p in paths[:: args.every])
    report("manuals", pages)


if __name__ == "__main__":
    main()
