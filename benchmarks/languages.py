"""Scores language and encoding detection on real text, and times the tokeniser.

    python -m benchmarks.languages HANDBOOK [DATA] [--catalogs /usr/share/locale] [--every N]

Each page of 50 words or more is scored with the right label, which must stand, with `lang=en`, and
with none.

HANDBOOK has a folder for each translation of The Debian Administrator's Handbook (Raphaël Hertzog,
Roland Mas and its translators; GPL 2+ or CC BY-SA 3.0). The translations are partial, and all have
translated menus. A page is in its folder's language if 70% of its paragraphs' text is translated,
and in English if under 10% is. The others have no one right answer.

DATA holds the sets of `benchmarks.noise`. There the answer is CLD3's, which sitevec does not
use, if it is the same for both halves of the main text. Pages made of programs' translated messages
(--catalogs) add close relatives, and languages that sitevec does not know.
"""

import argparse
import gettext
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from html import escape
from itertools import islice
from pathlib import Path

from gcld3 import NNetLanguageIdentifier

from benchmarks.noise import datasets
from sitevec.features import extract
from sitevec.features.base.batches import batched
from sitevec.features.page.document import Page
from sitevec.features.page.encoding import decode
from sitevec.features.page.language import language_of
from sitevec.features.text.analyzer import Analyzer
from sitevec.features.text.tokens import words

URL = "https://example.org/"
LEGACY = {
    "ar": "cp1256", "cs": "cp1250", "de": "cp1252", "el": "cp1253", "es": "cp1252", "fr": "cp1252",
    "hr": "cp1250", "ja": "shift_jis", "ko": "euc_kr", "pl": "iso8859-2", "pt": "cp1252",
    "ru": "cp1251", "sv": "cp1252", "tr": "cp1254", "zh-CN": "gbk", "zh-TW": "big5",
}  # fmt: skip
NORWEGIAN = {"nb": "no", "nn": "no"}

Case = tuple[Page, str]  # with its language


def paragraphs(page: Page) -> list[str]:
    return [" ".join(node.text().split()) for node in page.tree.css("div.para")]


def handbook(root: Path, every: int) -> Iterator[tuple[str, Page, str, float]]:
    """Each page with its folder, its translated paragraphs, and their share of its text."""
    for english in sorted(root.glob("en-US/*.html"))[::every]:
        original = set(words(" ".join(paragraphs(Page(english.read_bytes(), URL)))))
        for path in sorted(root.glob(f"??-??/{english.name}")):
            whole = paragraphs(page := Page(path.read_bytes(), URL))
            new = [p for p in whole if 2 * len(set(words(p)) - original) > len(set(words(p)))]
            text = " ".join(whole if path == english else new)
            if (length := len(" ".join(whole))) >= 200:
                yield path.parent.name, page, text, len(text) / length


def web(data: Path, every: int) -> Iterator[Case]:
    reference = NNetLanguageIdentifier(min_num_bytes=0, max_num_bytes=2000)
    for sample in islice(datasets.load(data), 0, None, every):
        text = (sample.content or extract(sample.html, sample.url).text)[:4000]
        halves = text[: len(text) // 2], text[len(text) // 2 :]
        first, second = (reference.FindLanguage(half).language for half in halves)
        if len(words(text)) >= 30 and first == second:
            yield sample.page(), first


def catalogs(root: Path) -> Iterator[Case]:
    """For each language, up to 20 pages of eight messages."""
    for folder in sorted(root.glob("*/LC_MESSAGES")):
        messages = []
        for path in sorted(set(folder.glob("*.mo")) - set(folder.glob("iso*"))):
            with path.open("rb") as file, suppress(UnicodeError, IndexError, ValueError):
                pairs = gettext.GNUTranslations(file)._catalog.items()
                messages += (text for key, text in pairs if key and key != text and len(text) > 45)
        plain = [escape(text) for text in messages if not re.search("[%_<=]|--", text)]
        for some in islice(batched(plain[:: len(plain) // 160 + 1], 8), 20):
            if "@" not in folder.parent.name:
                yield Page("<p>".join(some), URL), folder.parent.name.partition("_")[0]


def score(name: str, cases: Iterable[Case]) -> None:
    errors, seconds, pages = defaultdict(Counter), Counter(), 0
    for page, language in cases:
        if len(words(" ".join(page.layout.texts))) < 50:
            continue
        pages += 1
        remove_labels(page)
        for kind, label in {"right label": language, "lang=en": "en", "no label": "und"}.items():
            page.tree.root.attrs["lang"] = label
            start = time.process_time()
            found = language_of(page.tree, page.layout)
            seconds[kind] += time.process_time() - start
            if NORWEGIAN.get(found, found) != NORWEGIAN.get(language, language):
                errors[kind][f"{language} as {found}"] += 1
    for kind, total in seconds.items():
        right, most = pages - errors[kind].total(), dict(errors[kind].most_common(8))
        print(f"{name}, {kind}: {right} of {pages}, {1000 * total / pages:.2f} ms a page", most)


def remove_labels(page: Page) -> None:
    for node in page.tree.css("html, body, meta"):
        for name in {"lang", "xml:lang", "content"} & node.attributes.keys():
            del node.attrs[name]


def encodings_and_speed(texts: dict[str, list[str]]) -> None:
    right = []
    for folder, pages in texts.items():
        if encoding := LEGACY.get(folder) or LEGACY.get(folder[:2]):
            bodies = (text[:300].encode(encoding, errors="ignore") for text in pages)
            right += (decode(body) == body.decode(encoding) for body in bodies)
        start = time.process_time()
        for text in pages:
            Analyzer().terms(text, folder[:2])
        speed = sum(map(len, pages)) / max(time.process_time() - start, 1e-9) / 1e6
        print(f"{folder}: {speed:4.1f} M characters/s")
    print(f"undeclared encoding right, on 300 characters: {sum(right)} of {len(right)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("handbook", type=Path)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--catalogs", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth page")
    arguments = parser.parse_args()
    texts = defaultdict(list)

    def handbook_cases() -> Iterator[Case]:
        for folder, page, text, share in handbook(arguments.handbook, arguments.every):
            texts[folder] += [text] * (len(text) >= 300)
            if not 0.1 <= share <= 0.7:
                yield page, folder[:2] if share > 0.7 else "en"

    score("handbook", handbook_cases())
    encodings_and_speed(texts)
    if arguments.data:
        score("web", web(arguments.data, arguments.every))
    if arguments.catalogs:
        score("catalogs", catalogs(arguments.catalogs))


if __name__ == "__main__":
    main()
