"""Lay unpacked documentation packages out as the sites of many owners on one host.

An owner publishes one package as it is, or has a plain home page with up to four packages in
sub-folders, or has a single page. Owners link to each other and to a portal that has a theme of its
own and lists most of them. A few owners keep half of their pages on a second host.
"""

import posixpath
import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from urllib.parse import quote

from benchmarks.mixed_web import REFERENCE, digest, read_site, resolve

PARTS = ("tuning", "held-out")
HOST, SECOND_HOST = "example.edu", "example.org"
HOME = "index.html"
# The URL of an owner's file. The path of a folder's index page is that of the folder.
SCHEMES: dict[str, Callable[[str, str, str], str]] = {
    "tilde": lambda host, name, path: f"http://{host}/~{name}/{path}",
    "people": lambda host, name, path: f"http://{host}/people/{name}/{path}",
    "folder": lambda host, name, path: f"http://{host}/{name}/{path}",
    "subdomain": lambda host, name, path: f"http://{name}.{host}/{path}",
    "query": lambda host, name, path: (
        f"http://{host}/view?site={name}" + (path and f"&page={path}")
    ),
    "suffix": lambda host, name, path: f"http://{host}/{path}?site={name}",
}
_KINDS = {"package": 10, "several": 2, "one page": 3, "two hosts": 0.6}
_SECTIONS = ["about", "news", "research", "teaching"]


@dataclass
class Owner:
    name: str
    kind: str
    files: dict[str, str]  # HTML by path, the home page first
    pages: dict[str, str] = field(default_factory=dict)  # the same by URL, as it is served


def read_packages(folder: Path, part: str) -> dict[str, dict[str, str]]:
    """The pages of each package in one part. A package's name alone decides its part."""
    packages = {}
    for package in sorted(folder.iterdir()):
        files = [path for path in sorted(package.rglob("*.html")) if path.is_file()]
        if files and PARTS[int(digest(package.name), 16) % 5 >= 2] == part:
            home = min(files, key=lambda f: (f.name != HOME, len(f.parts), -f.stat().st_size))
            size = random.Random(package.name).choice([5, 10, 20, 40, 80])
            packages[package.name] = read_site(home.parent, home.name, size)
    return packages


def _plain_page(title: str, source: str, links: list[str]) -> str:
    """A page as people write them by hand, with some words of `source`."""
    words = re.findall(r"[A-Za-z]{3,}", " ".join(re.findall(r"<p>([^<]+)", source, re.IGNORECASE)))
    items = "".join(f'<li><a href="{link}">{link}</a>' for link in links)
    return f"<title>{title}</title><h1>{title}</h1><p>{' '.join(words[:80])}</p><ul>{items}</ul>"


def _owners(packages: dict[str, dict[str, str]], chance: random.Random) -> list[Owner]:
    sites, owners = list(packages.values()), []
    chance.shuffle(sites)
    while sites:
        name = "".join(chance.choice("bdfgklmnprst") + chance.choice("aeiou") for _ in range(4))
        [kind] = chance.choices(list(_KINDS), list(_KINDS.values()))
        text, title = next(iter(sites[-1].values())), f"{name.title()}'s Home Page"
        if kind == "one page":
            files = {HOME: _plain_page(title, text, [])}
        elif kind == "several":
            parts = [sites.pop() for _ in range(min(chance.randint(1, 4), len(sites)))]
            folders = chance.sample(
                ["notes", "software", "talks", "courses/one", "old"], len(parts)
            )
            entries = [f"{at}/{next(iter(part))}" for at, part in zip(folders, parts, strict=True)]
            files = {HOME: _plain_page(title, text, ["cv.html", *entries])}
            files["cv.html"] = _plain_page("Curriculum vitae", text[len(text) // 2 :], [])
            for at, part in zip(folders, parts, strict=True):
                files |= {f"{at}/{path}": html for path, html in part.items()}
        else:
            files = sites.pop()
        owners.append(Owner(name, kind, files))
    return owners


def _publish(owner: Owner, scheme: str, host: str, second_host: str) -> None:
    moved = list(owner.files)[1::2] if owner.kind == "two hosts" else []

    def url(path: str) -> str:
        short = path.removesuffix(HOME) if posixpath.basename(path) == HOME else path
        return SCHEMES[scheme](second_host if path in moved else host, owner.name, quote(short))

    for page, html in owner.files.items():

        def replace(found: re.Match[str], page: str = page) -> str:
            path = resolve(page, found[3])
            if path is None or path.startswith("/"):
                return found[0]
            _, mark, fragment = found[3].partition("#")
            return f'{found[1]}="{escape(url(path.replace("../", "")))}{mark}{fragment}"'

        owner.pages[url(page)] = REFERENCE.sub(replace, html)


def _portal(host: str, homes: list[str], chance: random.Random) -> Owner:
    root = f"http://{host}/"
    sections = [f"{root}{section}/" for section in _SECTIONS]
    links = {root: [f"{root}directory.html"]}
    links[f"{root}directory.html"] = chance.sample(homes, len(homes) * 9 // 10)
    for section in sections:
        links[section] = [f"{section}{number}.html" for number in range(5)]
        links |= {url: chance.sample(homes, 1) for url in links[section]}
    menu = "".join(f'<a href="{url}">{url[len(root) : -1]}</a>' for url in [root, *sections])
    theme = f'<link rel="stylesheet" href="/portal.css"><nav><img src="/crest.png">{menu}</nav>'
    pages = {
        url: theme + _plain_page(f"{url[len(root) :] or 'Welcome'} | The Institute", "", targets)
        for url, targets in links.items()
    }
    return Owner("portal", "portal", {}, pages)


def build(
    packages: dict[str, dict[str, str]],
    scheme: str,
    host: str = HOST,
    second_host: str = SECOND_HOST,
) -> list[Owner]:
    """The owners, and last the portal. Each scheme deals the packages out anew."""
    chance = random.Random(scheme)
    owners = _owners(packages, chance)
    for owner in owners:
        _publish(owner, scheme, host, second_host)
    homes = [next(iter(owner.pages)) for owner in owners]
    everything = [url for owner in owners for url in owner.pages]
    for number, owner in enumerate(owners):
        has_footer = chance.random() < 0.1
        for url in owner.pages:
            is_home = url == homes[number]
            targets = [f"http://{host}/"] * (has_footer or (is_home and chance.random() < 0.5))
            if is_home:
                # Neighbours in the list are colleagues, who may link to each other.
                colleagues = [homes[number - 1], homes[(number + 1) % len(homes)]]
                targets += [home for home in colleagues if chance.random() < 0.4]
            if chance.random() < 0.05:
                targets.append(chance.choice(chance.choice([homes, everything])))
            owner.pages[url] += "".join(f'<p><a href="{escape(t)}">See also</a>' for t in targets)
    return [*owners, _portal(host, homes, chance)]
