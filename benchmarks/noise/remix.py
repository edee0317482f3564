"""Make new training pages from real ones.

A `Remixer` draws on the pages that it is given and no others, so a fold's held-out sites stay out.
"""

import random
import re
from dataclasses import replace
from html import escape
from itertools import compress

import numpy as np

from benchmarks.noise.company import CompanyWriter
from benchmarks.noise.examples import Example, detached, element
from benchmarks.noise.plain import Writer
from benchmarks.noise.scores import HARD_TYPES
from benchmarks.noise.splicing import cut_out, insert, rewritten, select, with_boxes
from sitevec.features.noise.signals import About
from sitevec.features.page.blocks import segment
from sitevec.features.page.document import Page

PARTS = {
    "notice": re.compile("cookie|consent|gdpr|newsletter|subscri", re.IGNORECASE),
    "teasers": re.compile("related|recommend|teaser|popular|more-|trending|latest", re.IGNORECASE),
    "comments": re.compile("comments|commentlist|comment-list", re.IGNORECASE),
}
RATE = 0.35
SCARCE_RATE = 0.85
HAND_WRITTEN_RATE = 0.1
COMPANY_RATE = 0.07
HEADER_RATE = 0.15
SCARCE_TYPES = (*HARD_TYPES, "service")
"""There are so few of these pages that the network would learn them by heart."""
MAX_PART_BLOCKS = 80
MAX_HOST_BLOCKS = 600
POINTERS = """READ MORE|Read more|Read also|ALSO READ|Related|RELATED|See also|Don't miss|Read next|
Lesen Sie auch|Mehr zum Thema|Lire aussi|Lee también|Leggi anche|Leia também|Читайте также|
Baca juga|Lees ook|Läs mer|相关阅读|関連記事""".replace("\n", "").split("|")
HEADINGS = [
    *POINTERS,
    "More stories",
    "You may also like",
    "Latest news",
    "Most read",
    "More on this",
]
_OLD_TAGS = "address blockquote body dd dl dt h1 h2 h3 h4 h5 h6 li ol p pre table tbody td th tr ul"
OLD_TAGS = frozenset(_OLD_TAGS.split())
SITE_NAME = re.compile(r" [|–—-] ([^|–—-]{3,40})$")
LANDMARKS = frozenset({"article", "aside", "footer", "header", "main", "nav", "section"})


def is_article(example: Example) -> bool:
    return example.sample.page_type == "article" or example.sample.dataset == "articles"


def content_box(example: Example) -> int:
    """The smallest box that holds most of the content, in more than one block."""
    layout = example.layout
    sums = np.append(0, (np.nan_to_num(example.labels) * layout.length).cumsum())
    holds = (sums[layout.end] - sums[layout.start] >= 0.8 * sums[-1]) & (
        layout.end - layout.start > 1
    )
    return int(holds.argmax()) if holds.any() else len(holds) - 1


def borders(example: Example, box: int) -> np.ndarray:
    """The places between the children of a box, with its start and its end."""
    start, end = example.layout.start, example.layout.end
    inner = (start >= start[box]) & (end <= end[box]) & (np.arange(len(start)) != box)
    places = np.arange(start[box], end[box] + 1)
    return places[~((start[inner, None] < places) & (places < end[inner, None])).any(axis=0)]


def noise_page(host: Example, html: str, stress: bool) -> Example:
    layout = detached(segment(Page(html, host.sample.url)))
    count = len(layout.texts)
    return Example(host.sample, host.about, layout, np.zeros(count), np.full(count, stress))


class Remixer:
    def __init__(self, examples: list[Example], seed: int) -> None:
        self.rng = random.Random(seed)
        self.teasers = [each.about for each in examples if each.about.title and each.about.summary]
        kept = [
            text
            for each in examples
            if each.sample.dataset == "wcxb"
            for text in compress(each.layout.texts, each.labels > 0.5)
        ]
        self.sentences = [text for text in kept if 40 < len(text) < 350 and text.endswith(".")]
        self.questions = [text for text in kept if 15 < len(text) < 90 and text.endswith("?")]
        self.parts = {kind: [] for kind in PARTS}
        for example in filter(is_article, examples):
            self._collect_parts(example)

    def _collect_parts(self, example: Example) -> None:
        """The outermost boxes of noise whose names say what they are."""
        layout, taken_from = example.layout, len(example.labels)
        content = np.append(0, (example.labels > 0.2).cumsum())
        text = np.append(0, layout.length.cumsum())
        start, end = layout.start, layout.end
        fits = (content[end] == content[start]) & (text[end] - text[start] > 120)
        for box in np.flatnonzero(fits & (end - start <= MAX_PART_BLOCKS))[::-1]:
            if end[box] <= taken_from:
                names = str([each.attributes for each in layout.elements[box]])
                if kind := next((kind for kind in PARTS if PARTS[kind].search(names)), None):
                    self.parts[kind].append((example, box))
                    taken_from = start[box]

    def maybe(self, chance: float) -> bool:
        return self.rng.random() < chance

    def remix(self, example: Example) -> Example:
        """The page as it is or, if it is labelled throughout, changed in several ways."""
        is_scarce = example.sample.page_type in SCARCE_TYPES
        if example.sample.wanted or not self.maybe(SCARCE_RATE if is_scarce else RATE):
            return example
        if example.sample.dataset != "plain" and self.maybe(HAND_WRITTEN_RATE):
            return self.hand_written(example)
        if self.maybe(COMPANY_RATE):
            return self.company_page(self.thinned(example) if self.maybe(0.5) else example)
        if self.maybe(0.5) or len(example.labels) > MAX_HOST_BLOCKS:
            example = self.thinned(example)
        if is_scarce or self.maybe(0.3):
            example = self.without_boxes(example, 0.4, self.rng.choice([0.05, 0.1, 0.2]))
        if example.sample.dataset == "plain":
            example = self.with_neighbours(example, 0.6)
        elif is_article(example) and self.maybe(0.4):
            example = self.with_neighbours(self.reframed(self.cut_short(example)), 0.8)
        elif is_article(example):
            example = self.cut_short(example) if self.maybe(0.5) else example
            example = self.with_neighbours(example, 0.3)
        if self.maybe(HEADER_RATE):
            example = self.with_running_header(example)
        if self.maybe(0.4):
            at = self.rng.choice([0, len(example.labels)])
            example = insert(example, len(example.layout.start) - 1, at, self.part("notice"))
        return self.nameless(example) if self.maybe(0.1) else example

    def part(self, kind: str) -> Example:
        part = cut_out(*self.rng.choice(self.parts[kind]))
        return replace(part, labels=np.zeros(len(part.labels)))

    def with_neighbours(self, example: Example, rate: float) -> Example:
        """Other stories and comments, in and after an article."""
        for _ in range(self.rng.randint(1, 2) * self.maybe(rate + 0.1)):
            box = content_box(example)
            at = self.rng.choice(borders(example, box)[1:])
            example = insert(example, box, at, self.written(example, self.pointer()))
        for kind, chance in (("cards", rate), ("teasers", 0.3), ("comments", 0.2)):
            if self.maybe(chance):
                part = self.written(example, self.cards()) if kind == "cards" else self.part(kind)
                layout, box = example.layout, content_box(example)
                around = np.flatnonzero(
                    (layout.start <= layout.start[box]) & (layout.end >= layout.end[box])
                )
                box = self.rng.choice([box, box, box, *around[:3]])
                example = insert(example, box, layout.end[box], part)
        return example

    def written(self, host: Example, html: str) -> Example:
        """Noise from HTML, without a box of its own."""
        part = noise_page(host, html, stress=True)
        return rewritten(part, lambda each: None if each.tag == "body" else each)

    def company_page(self, host: Example) -> Example:
        """Another kind of page in the host's template."""
        title, html = CompanyWriter(self.rng, self.sentences, self.questions).titled()
        part = self.written(host, html)
        part.labels[:] = part.stress[:] = [text != "Add to cart" for text in part.layout.texts]
        box = content_box(host)
        start, end = host.layout.start[box], host.layout.end[box]
        keep = host.labels < 0.3
        keep[start:end] = False
        page = insert(host, box, start, part)
        page = select(page, np.insert(keep, start, np.ones(len(part.labels), bool)))
        site = SITE_NAME.search(host.about.title)
        sample = replace(host.sample, dataset="company", page_type="")
        return replace(page, sample=sample, about=About(title + (site[0] if site else "")))

    def with_running_header(self, example: Example) -> Example:
        """With the site's name as a heading on top, and in the title, as manuals and blogs have."""
        writer, title = Writer(self.rng), example.about.title
        if site := SITE_NAME.search(title):
            name = site[1]
        else:
            version = self.rng.choice(["", f" {self.rng.randint(1, 9)}.{self.rng.randint(0, 20)}"])
            name = writer.phrase(2) + version + self.rng.choice(["", " documentation", " Manual"])
            title += f" {self.rng.choice('|—-')} {name}"
        form = self.rng.choice(["<h1><a>{}</a></h1>", "<h1>{}</h1>", "<h1>{}</h1>", "<p>{}"])
        html = form.format(escape(name)) + f"<div>{writer.links()}</div>"
        part = self.written(example, f"<div>{html}</div>")
        example = insert(example, len(example.layout.start) - 1, 0, part)
        return replace(example, about=example.about._replace(title=title))

    def reframed(self, example: Example) -> Example:
        """The article alone, in the least template that a site can have."""
        article = cut_out(example, content_box(example))
        article = select(article, article.labels > 0.5) if self.maybe(0.5) else article
        unwrapped = {"body", *LANDMARKS, "div"} if self.maybe(0.4) else {"body"}
        article = self.nameless(article) if self.maybe(0.5) else article
        article = rewritten(article, lambda each: None if each.tag in unwrapped else each)
        writer, title = Writer(self.rng), example.about.title
        main = f"<h1>{escape(title) or 'Title'}</h1>"
        for tag, name, chance in (("article", "post", 0.5), ("main", "content", 0.8)):
            main = writer.frame(tag, name, main) if self.maybe(chance) else main
        menu = writer.frame("nav", "menu", writer.links())
        footer = writer.frame("footer", "footer", f"<p>© {writer.prose()}</p>")
        frame = noise_page(
            example, f"{writer.frame('header', 'top', menu)}{main}{footer}", stress=False
        )
        box = next(i for i, each in enumerate(frame.layout.elements) if each[0].tag == "h1")
        at, elements = frame.layout.end[box], frame.layout.elements[box]
        frame.labels[at - 1] = 1
        # The headline's wrappers go around the article as well.
        frame.layout.elements[box] = elements[:1]
        page = insert(frame, len(frame.layout.start) - 1, at, article)
        layout = page.layout
        start, end = (
            np.append(layout.start, at - 1),
            np.append(layout.end, at + len(article.labels)),
        )
        layout = with_boxes(layout, start, end, [*layout.elements, elements[1:]])
        return replace(
            page, layout=layout, about=About(title) if self.maybe(0.7) else example.about
        )

    def pointer(self) -> str:
        label, title = self.rng.choice(POINTERS), self.rng.choice(self.teasers).title
        link = escape(title[: self.rng.choice([30, 50, 200])])
        forms = [
            "<p><strong>{}:</strong> <a>{}</a>",
            *["<p>{}: <a>{}</a>"] * 2,
            "<p><b>{}: <a>{}</a></b>",
        ]
        return self.rng.choice([*forms, "<p><a>{}: {}</a>", "<div>{} <a>{}</a>"]).format(
            label, link
        )

    def cards(self) -> str:
        """Teasers, from the titles and summaries of other pages."""
        level, tag = self.rng.randint(2, 5), self.rng.choice(["div", "div", "article", "li"])
        form = self.rng.choice(
            [
                "<h{0}><a>{1}</a></h{0}><p>{2}</p>",
                "<h{0}><a>{1}</a></h{0}><p>{2}</p>",
                "<a><img><h{0}>{1}</h{0}></a><p>{2}…</p>",
                "<a><h{0}>{1}</h{0}><p>{2}</p></a>",
                "<div><a>{1}</a></div><div>{2}</div>",
                "<a>{1}</a>",
            ]
        )
        most = self.rng.choice([50, 100, 200])
        teasers = self.rng.choices(self.teasers, k=self.rng.choice([2, 3, 4, 6, 10, 15, 20]))
        teasers *= self.rng.choice([1, 1, 1, 3]) if len(teasers) < 10 else 1  # as a carousel does
        cards = (
            form.format(level, escape(t.title[:most]), escape(t.summary[:most])) for t in teasers
        )
        html = "".join(f"<{tag}>{card}</{tag}>" for card in cards)
        html = f"<ul>{html}</ul>" if tag == "li" else html
        if self.maybe(0.65):
            html = (
                "<h{0}>{1}</h{0}>".format(self.rng.randint(2, 4), self.rng.choice(HEADINGS)) + html
            )
        return f"<div>{html}</div>" if self.maybe(0.5) else html

    def cut_short(self, example: Example) -> Example:
        content = example.labels > 0.5
        before = (example.layout.length * content).cumsum() - example.layout.length
        return select(example, ~content | (before < self.rng.choice([300, 500, 800, 1500])))

    def thinned(self, example: Example) -> Example:
        """Without some of the template."""
        return self.without_boxes(example, 0, self.rng.choice([0.05, 0.15, 0.4]))

    def without_boxes(self, example: Example, most: float, rate: float) -> Example:
        """Boxes go at random, of those that hold at `most` that share of the content."""
        layout, keep = example.layout, np.ones(len(example.labels), bool)
        is_content = example.labels > 0.5
        content = np.append(0, (is_content * layout.length).cumsum())
        held = content[layout.end] - content[layout.start]
        small = np.flatnonzero(held <= most * content[-1]).tolist()
        for box in self.rng.sample(small, int(len(small) * rate)):
            keep[layout.start[box] : layout.end[box]] = False
        return select(example, keep) if is_content[keep].any() else example

    def nameless(self, example: Example) -> Example:
        return rewritten(
            example, lambda each: element("div" if each.tag in LANDMARKS else each.tag)
        )

    def hand_written(self, example: Example) -> Example:
        """The content and some asides in the markup of the 1990s. Its author meant all of it."""
        if self.maybe(0.6):
            example = self.cut_short(example)
        content = example.labels > 0.5
        first, last = np.flatnonzero(content)[[0, -1]]
        keep = content.copy()
        keep[max(first - self.rng.randint(0, 6), 0) : last + self.rng.randint(1, 20)] = True
        divs = self.rng.choice([0, 0, 0, 0.05])

        def old(each):
            if (
                each.tag in OLD_TAGS
                or each.tag in ("a", "b", "i")
                or (each.tag == "div" and self.maybe(divs))
            ):
                return element(each.tag)
            return element("center") if each.tag == "div" and self.maybe(0.05) else None

        example = rewritten(select(example, keep), old)
        layout = replace(example.layout, gap=np.minimum(example.layout.gap, self.rng.randint(1, 3)))
        sample = replace(example.sample, dataset="hand-written", page_type="")
        count = len(layout.texts)
        return Example(
            sample, About(example.about.title), layout, np.ones(count), np.zeros(count, bool)
        )
