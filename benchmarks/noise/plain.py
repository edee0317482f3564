"""Small, plainly marked-up pages made at random. The public sets have next to none.

Without them the network has never seen a page that is just a heading and a sentence.
"""

import json
import random
from collections.abc import Iterator

from benchmarks.noise.datasets import Sample

COMMON = """the the the a a of of and and to to in is it for on with this that we you our are about
how what page site new all more first one can see read home welcome from by at use here"""
MENU = """Home About Contact Blog News Docs Products Archive Search Help Login Privacy Terms Next
Previous Index"""


class Writer:
    """Writes one page, and remembers which of its text is content."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.content: list[str] = []
        self.alphabet, self.space, self.stop = rng.choices(
            [
                ("aaeeeiioubcdfghklmnnprrssttvw", " ", "."),
                ("аеиоубвгдклмнпрст", " ", "."),
                ("कखगचजतदनपबमरलसह", " ", "।"),
                ("东京天气的是在有人这中大为上个国我以要他のはにをがと", "", "。"),
            ],
            [14, 2, 1, 3],
        )[0]
        self.wordiness = rng.choice([2, 4, 8, 12, 20])

    def maybe(self, chance: float) -> bool:
        return self.rng.random() < chance

    def word(self) -> str:
        if self.alphabet.isascii() and self.maybe(0.4):
            return self.rng.choice(COMMON.split())
        letters = self.rng.randint(3, 9) if self.space else 2
        return "".join(self.rng.choices(self.alphabet, k=letters))

    def phrase(self, most: int) -> str:
        words = self.space.join(self.word() for _ in range(self.rng.randint(1, most)))
        return words.capitalize() if self.maybe(0.85) else words

    def prose(self) -> str:
        if self.maybe(0.15):
            return self.phrase(self.wordiness * 2)
        count = self.rng.choice([1, 1, 1, 2, 3, 5])
        return self.space.join(self.phrase(self.wordiness * 2) + self.stop for _ in range(count))

    def kept(self, tag: str, text: str) -> str:
        self.content.append(text)
        return f"<{tag}>{text}</{tag}>"

    def links(self) -> str:
        usual = self.alphabet.isascii() and self.maybe(0.6)
        links = [
            f'<a href="/{i}">{self.rng.choice(MENU.split()) if usual else self.phrase(3)}</a>'
            for i in range(self.rng.randint(1, 7))
        ]
        if self.maybe(0.4):
            return "<ul>" + "".join(f"<li>{link}</li>" for link in links) + "</ul>"
        return self.rng.choice([" ", " ", " | "]).join(links)

    def frame(self, tag: str, name: str, inner: str) -> str:
        if self.maybe(0.7):
            return f"<{tag}>{inner}</{tag}>"
        return f'<div {self.rng.choice(["id", "class"])}="{name}">{inner}</div>'

    def paragraph(self) -> str:
        if self.maybe(0.75):
            return self.kept("p", self.prose())
        before, link, after = self.prose(), self.phrase(3), self.phrase(4) + self.stop
        self.content.append(f"{before} {link} {after}")
        return f'<p>{before} <a href="/more">{link}</a> {after}</p>'

    def passage(self) -> str:
        rows = range(self.rng.randint(2, 5))
        match self.rng.randrange(14):
            case 0 | 1:
                return self.kept("h2", self.phrase(4)) + self.paragraph()
            case 2:
                return "<ul>" + "".join(self.kept("li", self.phrase(7)) for _ in rows) + "</ul>"
            case 3:
                lines = (f"{self.word()} = {self.word()}({i})" for i in rows)
                return self.kept("pre", "\n".join(lines))
            case 4:
                cells = (self.kept("td", self.phrase(2)) + self.kept("td", f"{i}9") for i in rows)
                return "<table><tr>" + "<tr>".join(cells) + "</table>"
            case 5 if self.maybe(0.5):
                return "<{0} hidden>{1}</{0}>".format(self.rng.choice(["p", "div"]), self.prose())
            case 6 if self.maybe(0.5):
                notice = self.rng.choice(["{}", "<p>{}</p>"]).format(self.prose())
                return f"<noscript>{notice}</noscript>{self.paragraph()}"
        return self.paragraph()

    def article(self, heading: str) -> str:
        html = self.kept("h1", heading) if self.maybe(0.7) else ""
        html += self.paragraph() if self.maybe(0.85) else self.kept("div", self.prose())
        html += "".join(self.passage() for _ in range(self.rng.choice([0, 0, 0, 1, 1, 2, 4, 8])))
        for tag, name, chance in (("article", "post", 0.3), ("main", "content", 0.4)):
            html = self.frame(tag, name, html) if self.maybe(chance) else html
        return f"<form>{html}</form>" if self.maybe(0.05) else html

    def fragment(self) -> str:
        """A few words with hardly any markup and nothing around them."""
        parts = []
        for _ in range(self.rng.randint(1, 4)):
            text = self.phrase(self.rng.choice([1, 3, 8]))
            if len(parts) % 2 == 0 and self.maybe(0.4):
                self.content.append(text)
                parts.append(self.rng.choice([text, f"<b>{text}</b>", f"<span>{text}</span>"]))
            else:
                parts.append(self.kept(self.rng.choice(["p", "p", "div", "h1", "h2", "li"]), text))
        return self.rng.choice(["{}<hr>", "<div>{}</div>", "<main>{}</main>"]).format(
            "".join(parts)
        )

    def shell(self) -> str:
        """What a script would fill. The text is in JSON-LD, or stands in for the script."""
        paragraphs = [self.prose() for _ in range(self.rng.randint(2, 6))]
        html = "".join(self.kept("p", text) for text in paragraphs)
        notice = self.rng.choice(["", f"<noscript>{self.phrase(4)} JavaScript.</noscript>"])
        if self.maybe(0.3):
            return f"{notice}<noscript>{html}</noscript>"
        stated = json.dumps({"articleBody": "\n".join(paragraphs)})
        return f'{notice}<div id="app"></div><script type="application/ld+json">{stated}</script>'

    def page(self) -> str:
        heading, site = self.phrase(5), self.phrase(2)
        title = self.rng.choice([heading, heading, f"{heading} | {site}", self.phrase(3), ""])
        menu = self.frame("nav", self.rng.choice(["nav", "menu"]), self.links())
        notice = self.rng.choice([f"© 2020 {site}", f"Copyright {site}", self.prose(), site])
        notice = self.rng.choice([notice, f"<p>{notice}</p>", f"{notice} {self.links()}"])
        aside = self.rng.choice([f"<h3>{self.phrase(2)}</h3>{self.links()}", self.prose()])
        kinds = [self.shell, self.fragment, lambda: self.article(heading)]
        main = self.rng.choices(kinds, [1, 3, 9])[0]
        parts = [
            (0.6, self.frame("header", "header", site + menu) if self.maybe(0.3) else menu),
            (1.0, main()),
            (0.3, self.rng.choice(["{}", "<p>{}</p>", "<div>{}</div>"]).format(self.links())),
            (0.15, self.frame("aside", "sidebar", aside)),
            (0.6, self.frame("footer", "footer", notice)),
        ]
        bare = self.maybe(0.2)
        body = "\n".join(
            part for chance, part in parts if self.maybe(chance) and (chance == 1 or not bare)
        )
        return f"<!doctype html><meta charset=utf-8><title>{title}</title><body>{body}"


def plain_pages(count: int, seed: int) -> Iterator[Sample]:
    rng = random.Random(seed)
    for _ in range(count):
        writer = Writer(rng)
        html = writer.page().encode()
        yield Sample("plain", "https://plain/", html, content="\n\n".join(writer.content))
