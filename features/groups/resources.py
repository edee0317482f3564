"""The `image`, `resource` and `script` groups: what a page loads."""

import re
from collections.abc import Iterable, Iterator

from sitevec.features.groups import Groups, Terms
from sitevec.features.groups.links import count_references
from sitevec.features.page.document import Page

_SOURCES = ("src", "data-src", "data-lazy-src", "data-original")
_SOURCE_SETS = ("srcset", "data-srcset", "data-lazy-srcset")
_DELAYED_SOURCE = re.compile(r"data-.*src")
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
    found = page.referrers
    pictured = [node for node in found["source"] if node.parent and node.parent.tag == "picture"]
    images = [url for node in found["img"] + pictured for url in image_sources(node.attributes)]
    links = [node.attributes for node in found["link"]]
    resources = [link.get("href") or "" for link in links if _is_resource(link)]
    for node in found["style"]:
        resources += _style_references(node.text())
    scripts = [_script_source(node.attributes) for node in found["script"]]
    references = {"image": images, "resource": resources, "script": scripts}
    return {group: _resolved(page, each) for group, each in references.items()}


def _resolved(page: Page, references: Iterable[str]) -> Terms:
    named = [each for each in map(str.strip, references) if each and each[0] != "#"]
    return count_references(list(filter(None, map(page.resolve, named))))


def image_sources(attributes: _Attributes) -> Iterable[str]:
    sources = [source for name in _SOURCES if (source := attributes.get(name))]
    for name in _SOURCE_SETS:
        if candidates := attributes.get(name):
            sources += (url.rstrip(",") for url in _CANDIDATE.findall(candidates))
    # One element that names a file twice shows one image.
    return dict.fromkeys(sources)


def _script_source(script: _Attributes) -> str:
    """A script that waits for consent or a first click has it in `data-src`, or a name like it."""
    if (source := script.get("src")) and not source.startswith("data:"):
        return source
    delayed = (value for name, value in script.items() if _DELAYED_SOURCE.fullmatch(name))
    return next(filter(None, delayed), "")


def _is_resource(link: _Attributes) -> bool:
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
