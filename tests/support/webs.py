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


def plain_page(title, *links):
    """Written by hand: no style sheet, no menu and no site's name."""
    words = " ".join(map(word, random.Random(title).sample(range(400), 20)))
    return f"<title>{title}</title><p>{words}</p>{''.join(map(link, links))}"


def generated_notes(url, name):
    """One generator's bare output. `url` gives the address of a file."""
    files = ["index.html", "node1.html", "node2.html", "node3.html"]
    icons = '<link rel=stylesheet href="/generator.css"><img src="/icons/next.png">'
    return {
        url(file): f"{icons}{plain_page(f'{name} {file}', url(files[0]), url(files[n - 1]))}"
        "<footer>Made by a generator</footer>"
        for n, file in enumerate(files)
    }


def shared_host(root, scheme, owners=20):
    """A portal at `root`, and the owners' sites. `scheme` formats a name and a path as a URL."""
    names = [word(500 + n) for n in range(owners)]
    homes = [scheme.format(name, "") for name in names]
    sites = []
    for n, (name, home) in enumerate(zip(names, homes, strict=True)):

        def url(path, name=name):
            return scheme.format(name, path)

        parts = []
        if n % 4 >= 1:
            parts += [{url(f"{page}.html"): plain_page(page)} for page in ("cv", "papers")]
        if n % 4 >= 2:
            parts.append(generated_notes(lambda file: url(f"notes/{file}"), name))
        if n % 4 == 3:
            files = [url(f"tool/{file}.html") for file in ("start", "use", "api", "faq")]
            parts.append(themed_site(f"Tool {name}", files, "dark"))
        links = [root, homes[n - 1], *(next(iter(part)) for part in parts)]
        sites.append({home: plain_page(f"Home page of {name}", *links)})
        for part in parts:
            sites[-1] |= part
    portal = themed_site("Institute", [root, f"{root}about/", f"{root}news/", f"{root}all.html"])
    portal[f"{root}news/"] += "".join(map(link, homes))
    return portal, *sites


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
