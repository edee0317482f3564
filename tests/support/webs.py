"""Made-up sites, to be put together into webs whose boundaries are known."""

import random

from support.server import word

# For page `n` of `size`, the pages that it links to.
SHAPES = {
    "menu": lambda n, size: [0, 1, 2, n + 1],
    "home link": lambda n, size: [0, 2 * n + 1, 2 * n + 2],
    "chain": lambda n, size: [n + 1],
    "tree": lambda n, size: [3 * n + 1, 3 * n + 2, 3 * n + 3],
    "star": lambda n, size: range(size) if n == 0 else [],
}


def addresses(size, *folders):
    """`size` URLs, dealt out to the folders in turn."""
    return [f"{folders[n % len(folders)]}{word(n)}.html" for n in range(size)]


def themed_site(name, urls, theme="plain", shape="menu", extra=""):
    """Each URL's HTML. Only the name and the links differ between two sites on one theme."""
    chance, pages = random.Random(name), {}
    for n, url in enumerate(urls):
        heading, *words = (word(chance.randrange(400)) for _ in range(30))
        targets = [urls[m] for m in SHAPES[shape](n, len(urls)) if m < len(urls)]
        pages[url] = (
            f'<!doctype html><html lang="en"><title>{heading} | {name} manual</title>'
            f'<link rel="stylesheet" href="/{theme}.css"><script src="/{theme}.js"></script>'
            f"<nav>{''.join(map(link, targets))}</nav><main><p>{' '.join(words)}</p></main>"
            f"<footer>Copyright {name}</footer>{extra}"
        )
    return pages


def link(url):
    return f'<a href="{url}">more</a>'


def mixed(*sites, seed=0):
    """All the pages, of which one in five gains a link to a page of another site."""
    chance, web = random.Random(seed), {}
    for site in sites:
        others = [url for other in sites if other is not site for url in other]
        for n, (url, html) in enumerate(site.items()):
            web[url] = html + (link(chance.choice(others)) if n % 5 == 0 else "")
    return web
