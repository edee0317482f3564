"""Pages that only lead to a site: by a script, a refresh, a frame, or a choice of languages.

A page that is taken for one is not stored, so each rule asks that it has nothing else to show.
"""

import re
from collections.abc import Iterator
from functools import cache

from babel import Locale
from selectolax.lexbor import LexborNode

from sitevec.features.base.urls import host_of, url_key
from sitevec.features.page.document import Page
from sitevec.features.page.shells import BARE_CHARACTERS, has_more_text
from sitevec.features.text.stopwords import listed_languages

_NOTICE_CHARACTERS = 300  # as in "We have moved. If you are not redirected, click here."
_MAX_SCRIPT = 2000
_MAX_CHOICES = 100
_BESIDE_CHOICES = 2  # other links of a language chooser, such as to an imprint

_COMMENT = re.compile(r"/\*.*?\*/|<!--|-->|(?<![^\s;{}])//.*?$", re.DOTALL | re.MULTILINE)
_LOCATION = r"(?:(?:window|document|self|top|parent)\.)*location"
_GO = re.compile(rf"""{_LOCATION}(?:(?:\.href)?\s*=|\.(?:replace|assign)\s*\()\s*(["'])(.*?)\1""")
# All that may stand around it: waiting for the page to load, or for a moment.
_AROUND = re.compile(
    r"""(?:[\s\d(){};,=>"'$]|window\.|document\.|onload|setTimeout|function|javascript:"""
    r"""|addEventListener\(\s*["'](?:load|DOMContentLoaded))*+"""
)
_FULL = r"(?<!max-){}\s*[:=]\s*100(?:%|v[wh])"
_EMBED = re.compile(r"//player\.|embed|/maps\b|/plugins/|/widgets?\b", re.IGNORECASE)
_CODE = re.compile(r"([a-z]{2})(?:[-_][a-z]{2,4})?")
_CODE_IN_URL = re.compile(
    r"(?:/|lang=|_)([a-z]{2})(?:[-_][a-z]{2})?(?=/|$|\.html?$)|//([a-z]{2})\."
)


def onward_url(page: Page, delayed_refresh: str | None) -> str | None:
    """Where a browser would end up without a click, if the page has nothing of its own."""
    if _says_more(page, _NOTICE_CHARACTERS):
        return None
    elsewhere = (url for url in (delayed_refresh, _framed(page)) if url and _is_away(page, url))
    target = next(_scripted(page), None) or next(elsewhere, None)
    if target is None or url_key(target) == url_key(page.url):
        return None
    # A notice may link to the new address, but a page with other links is part of a site.
    own = (url for _, url in _links(page) if not _is_away(page, url))
    return target if {*map(url_key, own)} <= {url_key(target), url_key(page.url)} else None


def language_choices(page: Page) -> list[str]:
    """The URLs that a mere language chooser offers, with its own language first, then English."""
    if len(page.referrers["a"]) > _MAX_CHOICES or _says_more(page, _NOTICE_CHARACTERS):
        return []
    links = list(_links(page))
    choices = {url: language for node, url in links if (language := _language(node, url))}
    others = {url for _, url in links} - choices.keys()
    if len({*choices.values()}) < 2 or len(others) > _BESIDE_CHOICES:
        return []
    # A page that is one of the choices has a switch for its language, as most sites do.
    if url_key(page.url) in map(url_key, choices) or _CODE_IN_URL.search(page.url):
        return []
    if _says_more(page, BARE_CHARACTERS + sum(len(node.text().strip()) for node, _ in links)):
        return []
    return sorted(choices, key=lambda url: (choices[url] != page.language, choices[url] != "en"))


def _says_more(page: Page, characters: int) -> bool:
    return page.tree.body is not None and has_more_text(page.tree.body, characters)


def _links(page: Page) -> Iterator[tuple[LexborNode, str]]:
    for node in page.referrers["a"]:
        href = (node.attributes.get("href") or "#").strip()
        if not href.startswith("#") and (url := page.resolve(href)):
            yield node, url


def _is_away(page: Page, url: str) -> bool:
    return host_of(url).removeprefix("www.") != host_of(page.url).removeprefix("www.")


def _scripted(page: Page) -> Iterator[str]:
    """The fixed URLs of the scripts that do nothing but go there."""
    scripts = [node.text() for node in page.referrers["script"]]
    if page.tree.body:
        scripts.append(page.tree.body.attributes.get("onload") or "")
    for script in (_COMMENT.sub("", each) for each in scripts if len(each) <= _MAX_SCRIPT):
        found = _GO.search(script)
        if found and _AROUND.fullmatch(script.replace(found[0], "", 1)):
            yield from filter(None, [page.resolve(found[2].replace("\\/", "/"))])


def _framed(page: Page) -> str | None:
    """The URL of the one frame that fills the window."""
    sources = (
        (node, (node.attributes.get("src") or "").strip()) for node in page.referrers["frame"]
    )
    frames = [(node, url) for node, src in sources if src and (url := page.resolve(src))]
    filling = [url for node, url in frames if _fills_window(page, node)]
    return filling[0] if len(filling) == 1 and not _EMBED.search(filling[0]) else None


def _fills_window(page: Page, frame: LexborNode) -> bool:
    if frame.tag == "frame" and (parent := frame.parent):
        sizes = re.findall(r"[\d*%]+", parent.attributes.get("rows") or "")
        sizes = max(sizes, re.findall(r"[\d*%]+", parent.attributes.get("cols") or ""), key=len)
        others = dict(zip((node.mem_id for node in parent.iter()), sizes, strict=False))
        size = others.pop(frame.mem_id, None)
        is_outermost = parent.parent is not None and parent.parent.tag != "frameset"
        return is_outermost and (size == "100%" or {*others.values()} <= {"0", "0%", "1"})
    if _says_more(page, BARE_CHARACTERS):
        return False
    styles = [f"{name}={value}" for name, value in frame.attributes.items()]
    own = frame.attributes
    names = {"iframe", f"#{own.get('id')}", *(f".{n}" for n in (own.get("class") or "").split())}
    for rule in "}".join(node.text() for node in page.referrers["style"]).split("}"):
        selectors, _, declarations = rule.rpartition("{")
        if not names.isdisjoint(re.findall(r"[#.]?[\w-]+", selectors)):
            styles.append(declarations)
    return all(re.search(_FULL.format(side), " ".join(styles)) for side in ("width", "height"))


def _language(link: LexborNode, url: str) -> str | None:
    """The language that a link names. A flag says nothing, so there its URL must."""
    image = link.css_first("img")
    text = link.text().strip().lower()
    alt = (image.attributes.get("alt") or "").lower() if image else ""
    names = _language_names()
    for label in ((link.attributes.get("hreflang") or "").lower(), text, alt):
        if (code := _CODE.fullmatch(label)) and code[1] in names.values():
            return code[1]
        if named := next(filter(None, map(names.get, re.findall(r"[^\s()]+", label)[:3])), None):
            return named
    in_url = None if text else _CODE_IN_URL.search(url)
    language = (in_url[1] or in_url[2]) if in_url else None
    return language if language in names.values() else None


@cache
def _language_names() -> dict[str, str]:
    """The code of each language with a stop list, by its English name and by its own."""
    return {
        name.lower(): code
        for code in listed_languages()
        for locale in ("en", code)
        if (name := Locale.parse(locale).languages.get(code))
    }
