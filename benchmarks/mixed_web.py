"""Mix several real sites into one web whose URLs do not say which site a page is from.

Usage: python -m benchmarks.mixed_web OUT_DIR SITE_DIR...      (each SITE_DIR holds an index.html)

Pages become /p/<hash>.html. Style sheets, scripts and images are named after their
path inside the site, so sites on one theme share them. One page in five gains a link
to a page of another site. OUT_DIR/truth.json lists each site's home page and pages.
"""

import hashlib
import json
import posixpath
import random
import re
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

PAGES_PER_SITE = 120
REFERENCE = re.compile(r"""\b(href|src)=(["'])(.*?)\2""", re.IGNORECASE)


def digest(text: str) -> str:
    return hashlib.sha1(text.encode()).hexdigest()[:12]


def resolve(page: str, reference: str) -> str | None:
    """The path inside the site that a reference points to; None if it points elsewhere."""
    try:
        parts = urlsplit(reference)
    except ValueError:
        return None
    if parts.scheme or parts.netloc or not parts.path:
        return None
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), unquote(parts.path)))


def read_site(root: Path, home: str = "index.html", size: int = PAGES_PER_SITE) -> dict[str, str]:
    """The first pages met on a breadth-first walk from the home page, by path."""
    pages: dict[str, str] = {}
    queue = [home]
    for page in queue:
        if len(pages) == size:
            break
        if page in pages or page.startswith(("/", "..")) or not (root / page).is_file():
            continue
        pages[page] = (root / page).read_text("utf-8", "replace")
        paths = (resolve(page, found[3]) for found in REFERENCE.finditer(pages[page]))
        queue += [path for path in paths if path and path.endswith(".html")]
    return pages


def page_url(site: int, page: str) -> str:
    return f"/p/{digest(f'{site}:{page}')}.html"


def rewrite(site: int, page: str, html: str) -> str:
    def replace(found: re.Match[str]) -> str:
        path = resolve(page, found[3])
        if path is None:
            return found[0]
        if not path.endswith(".html"):
            return f'{found[1]}="/a/{digest(path)}{posixpath.splitext(path)[1]}"'
        _, mark, fragment = found[3].partition("#")
        return f'{found[1]}="{page_url(site, path)}{mark}{fragment}"'

    return REFERENCE.sub(replace, html)


def main(out: Path, roots: list[Path]) -> None:
    sites = [read_site(root) for root in roots]
    urls = [[page_url(site, page) for page in pages] for site, pages in enumerate(sites)]
    chance = random.Random(0)
    (out / "p").mkdir(parents=True, exist_ok=True)
    for site, pages in enumerate(sites):
        others = [url for other, group in enumerate(urls) if other != site for url in group]
        for page, html in pages.items():
            html = rewrite(site, page, html)
            if chance.random() < 0.2:
                extra = f'<p><a href="{chance.choice(others)}">See also</a></p></body>'
                html = re.sub("</body>", extra, html, count=1, flags=re.IGNORECASE)
            (out / page_url(site, page).lstrip("/")).write_text(html, "utf-8")
    truth = [
        {"site": str(root), "home": group[0], "pages": group}
        for root, group in zip(roots, urls, strict=True)
    ]
    (out / "truth.json").write_text(json.dumps(truth, indent=1))


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), [Path(argument) for argument in sys.argv[2:]])
