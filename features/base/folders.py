"""URLs as a tree of folders, in which a seed stands for all that lies under it."""

import re

from sitevec.features.base.urls import canonical, domain_of, fingerprint, host_of

_INDEX = re.compile(r"/(?:index|default)\.\w+$", re.IGNORECASE)
# What a site adds to its own address: a language, the name of its home page, or a file's.
_NO_PART = re.compile(
    r"(?<=/)(?:[a-z]{2}(?:[-_][a-z]{2,4})?/)*(?:(?:home|start|index|[^/?]+\.\w{2,5})/)?$",
    re.IGNORECASE,
)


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


def part_of(seed: str, landing: str) -> str:
    """The folder that holds a seed's own site, given the URL at which its redirects ended.

    That is the whole host, unless the seed is one stall of a marketplace or the like.
    """
    is_same_domain = domain_of(host_of(seed)) == domain_of(host_of(landing))
    if is_same_domain and _own_folder(seed).count("/") == 1:
        return folders_around(landing)[-1]
    return _own_folder(landing)


def is_in_part(url: str, part: str) -> bool:
    """A whole host has its subdomains too."""
    folder = folder_of(url)
    return folder.startswith(part) or (
        part.count("/") == 1 and folders_around(url)[-1].endswith(f".{part}")
    )


def _own_folder(url: str) -> str:
    folder, _, query = folder_of(url).partition("?")
    # The query of a script such as shop.php says whose stall it is.
    return (
        f"{folder}?{query}"
        if query and folder.count("/") > 1 and "." in folder.split("/")[-2]
        else _NO_PART.sub("", folder)
    )
