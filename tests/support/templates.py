"""Pages as a site's template makes them, with places to put noise."""

from support.server import word

PARAGRAPHS = (
    "We collect your name and address so that we can send you what you have ordered from us.",
    "We will not share your data with other companies, and we delete it after two years.",
    'You can ask for a copy of it at any time, by <a href="/contact">writing to us</a> at the shop.',
    "These terms apply from 3 March 2026, and replace all that we have published before.",
)


def teasers(*numbers, name=""):
    items = (
        f'<li><a href="/story/{n}">Why the {word(n)} harvest of {word(n + 7)} surprised {word(n + 9)}</a></li>'
        for n in numbers
    )
    return f'<div class="{name}"><ul>{"".join(items)}</ul></div>'


def article(title="Privacy", paragraphs=PARAGRAPHS, menu=(), head="", top="", end="", side=""):
    """`top` and `end` are in the main column."""
    names = ("Home", "Shop", "News", "About", *menu)
    items = "".join(f'<li><a href="/{name.lower()}">{name}</a></li>' for name in names)
    text = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return (
        f'<!doctype html><html lang="en"><head><title>{title} | Otter Shop</title>{head}</head><body>'
        f"<header><nav><ul>{items}</ul></nav></header>"
        f"<main><article><h1>{title}</h1>{top}{text}{end}</article></main><aside>{side}</aside>"
        "<footer><p>© Otter Shop, 4 Mill Lane</p></footer></body></html>"
    )


def numbered(number, **parts):
    """A page with a text of its own."""
    paragraphs = [f"{text} This concerns {word(number)}." for text in PARAGRAPHS]
    return article(word(number), paragraphs, **parts)
