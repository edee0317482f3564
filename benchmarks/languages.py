"""Scores language and encoding detection on real text, and times the tokeniser.

    python -m benchmarks.languages HANDBOOK [DATA ...]

HANDBOOK has a folder for each translation of The Debian Administrator's Handbook (Raphaël Hertzog,
Roland Mas and its translators; GPL 2+ or CC BY-SA 3.0). The translations are partial, so only
paragraphs that differ from the English ones are used. Under each DATA folder, the language that
saved pages declare is compared with the one that is detected when the declaration is removed.
"""

import argparse
import re
import time
from collections import Counter
from pathlib import Path

from benchmarks.saved import saved_pages
from sitevec.features.page.document import Page
from sitevec.features.page.encoding import decode
from sitevec.features.text.analyzer import Analyzer
from sitevec.features.text.language import detect
from sitevec.features.text.tokens import words

URL = "https://example.org/"
LEGACY = {
    "ar": "cp1256", "cs": "cp1250", "de": "cp1252", "el": "cp1253", "es": "cp1252", "fr": "cp1252",
    "hr": "cp1250", "ja": "shift_jis", "ko": "euc_kr", "pl": "iso8859-2", "pt": "cp1252",
    "ru": "cp1251", "sv": "cp1252", "tr": "cp1254", "zh-CN": "gbk", "zh-TW": "big5",
}  # fmt: skip
DECLARATION = re.compile(r"<(html|body|meta)\b[^>]*>", re.IGNORECASE)


def paragraphs(path: Path) -> list[str]:
    tree = Page(path.read_bytes(), URL).tree
    return [" ".join(node.text().split()) for node in tree.css("div.para")]


def translated_pages(folder: Path, english: dict[str, set[str]]) -> list[str]:
    """Of each page, the paragraphs that are mostly new words, if they come to 300 characters."""
    pages = []
    for path in sorted(folder.glob("*.html")):
        original = set() if folder.name == "en-US" else english.get(path.name, set())
        text = " ".join(
            paragraph
            for paragraph in paragraphs(path)
            if len(set(words(paragraph)) - original) * 2 > len(set(words(paragraph)))
        )
        pages += [text] * (len(text) >= 300)
    return pages


def handbook(root: Path) -> None:
    english = {p.name: set(words(" ".join(paragraphs(p)))) for p in root.glob("en-US/*.html")}
    totals = Counter()
    for folder in sorted(root.glob("??-??")):
        code, pages = folder.name[:2].replace("nb", "no"), translated_pages(folder, english)
        right = sum(detect(text[:1500]) == code for text in pages)
        totals.update(pages=len(pages), right=right)
        if encoding := LEGACY.get(folder.name) or LEGACY.get(code):
            for text in pages:
                body = text[:300].encode(encoding, errors="ignore")
                totals.update(encoded=1, decoded=decode(body) == body.decode(encoding))
        terms, start = Counter(), time.process_time()
        counted = [Analyzer().terms(text, code) for text in pages]
        speed = sum(map(len, pages)) / max(time.process_time() - start, 1e-9) / 1e6
        for counts in counted:
            terms.update(counts)
        top = " ".join(term for term, _ in terms.most_common(8))
        print(f"{folder.name} {right:3} of {len(pages):3}  {speed:4.1f} M characters/s  {top}")
    print("language right: {right} of {pages}".format_map(totals))
    print("undeclared encoding right, on 300 characters: {decoded} of {encoded}".format_map(totals))


def declared(folder: Path) -> None:
    outcomes = Counter()
    for _, body in saved_pages(folder):
        html = decode(body)
        if re.search(r"<html[^>]*\blang=.?[a-z]{2}\b", html[:4096]):
            found = Page(DECLARATION.sub(r"<\1>", html), URL).language
            said = Page(html, URL).language
            outcomes["agrees" if found == said else f"{said} as {found}"] += 1
    print(folder.name, dict(outcomes.most_common()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("handbook", type=Path)
    parser.add_argument("data", type=Path, nargs="*")
    arguments = parser.parse_args()
    handbook(arguments.handbook)
    for folder in arguments.data:
        declared(folder)


if __name__ == "__main__":
    main()
