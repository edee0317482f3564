"""The pages that a company's site has and the public sets lack: questions, an address, a price.

Each is written at random, from sentences of real pages, to be set into a real page's template.
"""

import random
from html import escape

from benchmarks.noise.plain import Writer

QUESTIONS = "FAQ|FAQs|Frequently asked questions|Questions|Help|Häufige Fragen|Preguntas frecuentes"
CONTACT = "Contact|Contact us|Get in touch|Find us|Visit us|Kontakt|Impressum|Contacto|Our office"
PRICES = (
    "${}.{}|${}|€{},{}|{},{} €|£{}.{}|{} kr|{},{} zł|CHF {}.{}|{} Kč|R$ {},{}|₹{}|{}円|{} руб.|"
    "Price: ${}.{}|From £{}|USD {}.{}|{},- kr|Rs. {}|{},{} EUR"
)
PHONES = "Phone: +1 {} {}|Tel. 0{} {}|Telefon: 0{}/{}|Call us on 0{} {}|Fax: {}-{}|+44 {} {}"
HOURS = "Monday to Friday, 9am to 5pm|Mon–Fri 8:00–17:00|Saturday: 10:00 - 14:00|Mo-Fr 9-18 Uhr"


class CompanyWriter(Writer):
    """All that it writes is content, but for a button."""

    def __init__(self, rng: random.Random, sentences: list[str], questions: list[str]) -> None:
        super().__init__(rng)
        self.alphabet, self.space, self.stop = "aaeeeiioubcdfghklmnnprrssttvw", " ", "."
        self.sentences, self.questions = sentences, questions

    def one_of(self, choices: str) -> str:
        return self.rng.choice(choices.split("|"))

    def prose(self) -> str:
        return escape(self.rng.choice(self.sentences))

    def named(self, names: str) -> str:
        return f' class="{self.one_of(names)}"' if self.maybe(0.7) else ""

    def titled(self) -> tuple[str, str]:
        """A page's title and its content."""
        title, body = self.rng.choice([self.faq, self.faq, self.contact, self.product])()
        return title, body if f"<h1>{title}" in body else f"<h1>{title}</h1>{body}"

    def faq(self) -> tuple[str, str]:
        ask = self.named("accordion-button|toggle|faq-question|btn btn-link collapsed|title")
        tell = self.named("accordion-body|collapse|faq-answer|panel|content")
        tell += self.one_of('| hidden| style="display:none"|')
        form = self.rng.choice(
            [
                f"<button{ask}>{{}}</button><div{tell}><p>{{}}</p></div>",
                f"<h3><button{ask}>{{}}</button></h3><div{tell}>{{}}</div>",
                f"<a href=#{ask}>{{}}</a><div{tell}><p>{{}}</p></div>",
                f"<div{ask}><span>{{}}</span></div><div{tell}><p>{{}}</p></div>",
                "<details><summary>{}</summary><p>{}</p></details>",
                f"<dl><dt{ask}>{{}}<dd{tell}>{{}}</dl>",
            ]
        )
        item = f"<div{self.named('accordion-item|faq-item|card|item')}>{form}</div>"
        pairs = (
            item.format(escape(self.rng.choice(self.questions)), self.prose())
            for _ in range(self.rng.randint(3, 12))
        )
        title = self.one_of(QUESTIONS) if self.maybe(0.6) else self.phrase(5)
        lead = f"<p>{self.prose()}</p>" * self.maybe(0.4)
        return title, lead + self.one_of("{}|<div>{}</div>").format("".join(pairs))

    def contact(self) -> tuple[str, str]:
        number, name = self.rng.randint, self.phrase(3).title()
        lines = [
            f"{name} {self.one_of('Ltd|GmbH|Inc.|& Co|')}",
            f"{number(1, 200)} {self.phrase(2).title()} {self.one_of('Street|Road|Lane|')}",
            f"{number(1000, 99999)} {self.phrase(1).title()}",
        ]
        mail = f"<a href=mailto:>{self.one_of('info|hello|office')}@{self.word()}.com</a>"
        ways = [self.one_of(PHONES).format(number(100, 999), number(10**4, 10**7)), mail]
        if self.maybe(0.5):
            lines, ways = lines + ways, []
        address = self.rng.choice(["<br>".join(lines), "".join(f"<p>{each}</p>" for each in lines)])
        tag = self.one_of("address|address|div")
        parts = [
            (0.7, f"<p>{self.prose()}</p>"),
            (0.3, f"<h2>{self.phrase(2)}</h2>"),
            (1.0, f"<{tag}{self.named('address|contact-info|location')}>{address}</{tag}>"),
            (1.0, "".join(f"<p>{way}</p>" for way in ways)),
            (0.4, f"<h2>{self.phrase(2)}</h2><p>{self.one_of(HOURS)}</p>"),
            (0.4, f"<p>{self.prose()}</p>"),
        ]
        return self.one_of(CONTACT), "".join(part for odds, part in parts if self.maybe(odds))

    def product(self) -> tuple[str, str]:
        price = self.one_of(PRICES).format(self.rng.randint(2, 999), self.one_of("00|50|95|99"))
        price = self.one_of("{}|<span>{}</span>|<strong>{}</strong>").format(price)
        facts = "".join(f"<li>{self.phrase(5)}" for _ in range(self.rng.randint(2, 5)))
        name = self.phrase(4)
        price = f"<div{self.named('price|product-price|amount|cost')}>{price}</div>"
        lead = f"<p>{self.prose()}</p>" * self.maybe(0.2)
        parts = [
            (1.0, f"{price}<h1>{name}</h1>" if self.maybe(0.25) else lead + price),
            (0.7, "<button>Add to cart</button>"),
            (1.0, f"<div{self.named('description|details|text')}><p>{self.prose()}</p>"),
            (0.5, f"<p>{self.prose()}</p>"),
            (0.6, f"<ul>{facts}</ul>"),
        ]
        return name, "".join(part for odds, part in parts if self.maybe(odds)) + "</div>"
