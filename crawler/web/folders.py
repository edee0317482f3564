"""URLs as a tree of folders, in which a seed stands for all that lies under it."""

import re

from sitevec.features.base.urls import canonical, fingerprint

_INDEX = re.compile(r"/(?:index|default)\.\w+$", re.IGNORECASE)


def folder_of(url: str) -> str:
    """`a.org/shop/` for `https://www.a.org/shop`, `http://a.org/shop/` or its `index.html`."""
    path, _, query = canonical(url).partition("://")[2].removeprefix("www.").partition("?")
    folder = _INDEX.sub("", path).rstrip("/") + "/"
    return f"{folder}?{query.replace('/', '%2F')}/" if query else folder


def folders_around(url: str) -> list[str]:
    """The URL's own folder, then each one above it, up to its host."""
    folder = folder_of(url)
    return [folder[: slash.end()] for slash in re.finditer("/", folder)][::-1]


def folder_key(url: str) -> int:
    return fingerprint(folder_of(url))
