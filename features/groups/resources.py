"""The `image`, `resource` and `script` groups: what a page loads."""

import re
from collections.abc import Iterable, Iterator

from selectolax.lexbor import LexborAttributes

from sitevec.features.groups import Groups, Terms
from sitevec.features.groups.links import count_references
from sitevec.features.page import Page

_SOURCES = ("src", "data-src", "data-lazy-src", "data-original")
_SOURCE_SETS = ("srcset", "data-srcset", "data-lazy-srcset")
# A URL in a srcset runs to the next white space, so it may hold commas.
_CANDIDATE = re.compile(r"([^\s,]\S*)(?:(?<=,)|[^,]*)")
_AT_RULE = re.compile(r"@(?i:import|font-face)")
_CSS_COMMENT = re.compile(r"/\*(?:[^*]++|\*(?!/))*+(?:\*/)?")
_CSS_IMPORT = re.compile(
    r"""@(?i:import\s*+(?:url\(\s*+)?)(?:"([^"\n]*+)"|'([^'\n]*+)'|([^\s"'();]++))"""
)
_FONT_FACE = re.compile(r"@(?i:font-face)[^}]*")
_CSS_URL = re.compile(r"""url\(\s*+(?:"([^"\n]*+)"|'([^'\n]*+)'|([^\s"'()]++))""", re.IGNORECASE)

_Attributes = dict[str, str | None]


def resource_groups(page: Page) -> Groups:
    images: list[str] = []
    resources: list[str] = []
    scripts: list[str] = []
    for node in page.tree.css("img, source, link, style, script[src]"):
        match node.tag:
            case "img":
                images += _image_sources(node.attributes)
            case "source" if node.parent and node.parent.tag == "picture":
                images += _image_sources(node.attributes)
            case "link" if _is_resource(attrs := node.attrs):
                resources.append(attrs.get("href") or "")
            case "style":
                resources += _style_references(node.text())
            case "script":
                scripts.append(node.attrs.get("src") or "")
    return {
        "image": _resolved(page, images),
        "resource": _resolved(page, resources),
        "script": _resolved(page, scripts),
    }


def _resolved(page: Page, references: Iterable[str]) -> Terms:
    resolve, urls = page.resolve, []
    for reference in map(str.strip, references):
        if reference and not reference.startswith(("data:", "#")) and (url := resolve(reference)):
            urls.append(url)
    return count_references(urls)


def _image_sources(attributes: _Attributes) -> Iterable[str]:
    sources = [source for name in _SOURCES if (source := attributes.get(name))]
    for name in _SOURCE_SETS:
        if candidates := attributes.get(name):
            sources += (url.rstrip(",") for url in _CANDIDATE.findall(candidates))
    # One element that names a file twice shows one image.
    return dict.fromkeys(sources)


def _is_resource(link: LexborAttributes) -> bool:
    relation = (link.get("rel") or "").lower()
    if "stylesheet" in relation or "icon" in relation or "manifest" in relation:
        return True
    return (link.get("as") or "").lower() in ("font", "style")


def _style_references(css: str) -> Iterator[str]:
    if not _AT_RULE.search(css):
        return
    css = _CSS_COMMENT.sub("", css)
    yield from map("".join, _CSS_IMPORT.findall(css))
    for font in _FONT_FACE.findall(css):
        yield from map("".join, _CSS_URL.findall(font))
