"""What tells apart pages that have the same words: their numbers, pictures and links."""

import re
from typing import NamedTuple

from sitevec.features.page.document import Page
from sitevec.features.page.stamps import unstamped

NUMBER = re.compile(r"\d+(?:[.,]\d+)*")

_FRAME = (
    "script, style, template, nav, [role=navigation], [role=banner], [role=contentinfo],"
    " :is(header, footer, aside):not(main *, article *, [role=main] *)"
)
_LINES = "p, div, li, tr, td, th, dt, dd, br, h1, h2, h3, h4, h5, h6, caption, footer, a, time"
_URL = re.compile(r"https?://\S+")
_MAX_STAMPS = 6  # More lines than this are a table of times or counts, which is content.


class Details(NamedTuple):
    """Of a page without its frame, whatever the noise model made of them."""

    text: str  # that of its <main> or only <article>, or else of its tables
    pictures: set[str]
    links: set[str]


def read_details(page: Page) -> Details:
    """This takes the page's tree apart."""
    tree, resolve = page.tree, page.resolve
    for node in reversed(tree.css(_FRAME)):
        node.remove()
    articles = tree.css("article")
    main = tree.css_first("main, [role=main]") or (articles[0] if len(articles) == 1 else None)
    if (root := main or tree.body) is None:
        return Details("", set(), set())
    for node in root.css(_LINES):
        node.insert_before("\n")
        node.insert_after("\n")
    parts = [main] if main else root.css("table:not(table table)")
    images = (node.attributes for node in root.css("img"))
    pictures = (image.get("data-src") or image.get("src") for image in images)
    links = (node.attributes["href"] for node in root.css("a[href]"))
    return Details(
        "\n".join(part.text() for part in parts),
        *(
            {url for each in named if each and (url := resolve(each))}
            for named in (pictures, links)
        ),
    )


def without_stamps(text: str) -> str:
    """Without URLs, and stamps such as "Printed on 4 March 2026" and "Made in 0.031 seconds"."""
    lines = [" ".join(line.split()) for line in _URL.sub("", text).splitlines()]
    stamped = {line: rest for line in lines if (rest := unstamped(line)) != line}
    return "\n".join(lines if len(stamped) > _MAX_STAMPS else map(stamped.get, lines, lines))


def numbers_in(text: str) -> list[str]:
    return NUMBER.findall(without_stamps(text))
