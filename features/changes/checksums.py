"""Telling without a parse that a download is the stored page, apart from tokens.

A token is masked only where nothing of a page is read. A suffix on a script's URL is not one,
since it is part of a term.
"""

import re
from dataclasses import dataclass
from html import unescape

from w3lib.encoding import html_to_unicode

from sitevec.features.base.urls import fingerprint, url_key
from sitevec.features.formats.pdf import is_pdf
from sitevec.features.page.markup.syntax import ATTRIBUTE_NAME, CDATA, RAW_TEXT, SPACE, TOKEN
from sitevec.features.store.database import Database
from sitevec.features.store.pages import Checksums, Download, stored_download

_FOREIGN = ("svg", "math")
_NOTABLE = "|".join([*RAW_TEXT, "input", "link", "meta", "plaintext"])
_ATTRIBUTES = rf"(?:[{SPACE}/]*+{ATTRIBUTE_NAME.pattern.replace('(', '(?:', 1)})*+[{SPACE}/]*+"
# Text and other tags, passed over in one match. What looks like a tag inside a value is none.
_ORDINARY = re.compile(
    rf"(?:[^<]++|<(?!(?:{_NOTABLE}|/?svg|/?math)[{SPACE}/>])/?[a-z][^{SPACE}/>]*+{_ATTRIBUTES}>?"
    r"|<(?![a-z!/?]))*+",
    re.IGNORECASE | re.ASCII,
)
_PER_REQUEST = re.compile("csrf|token|nonce|request|trace|baggage|policy", re.IGNORECASE)
# A quoted run with a digit, a Unix time, or how long the server took. A date may be metadata.
_IN_SCRIPT = re.compile(
    r"""["'](?=[\w+/=-]{10,}+["'])(?!\d{4}-\d\d-)[a-zA-Z+/=_-]*+\d[^"']*+"""
    r"""|1(?<!\w1)\d{9}(?:\d{3})?\b"""
    r"""|Time(?:(?<=[Rr]esponseTime)|(?<=queueTime)|(?<=applicationTime))":[\d.]+""",
    re.ASCII,
)
_DATE_IN_JSON = re.compile(r'(?:"|&quot;): ?\\?(?:"|&quot;)\d{4}-\d\d-\d\d')  # wherever it stands
_ROBOTS_RULE = re.compile(r"noindex|nofollow|(?<!')none", re.IGNORECASE)


@dataclass(frozen=True)
class Recognizer:
    db: Database
    settings: int  # a hash of all that bear on how a page is read
    masks_tokens: bool  # not if a user's own group may read one

    def check(
        self, download: Download, context: object, known: Checksums | None
    ) -> tuple[Checksums, bool]:
        """A download's checksums, and whether it is the page that had the `known` ones.

        `context` is whatever else bears on this page, such as its X-Robots-Tag.
        """
        said = repr((self.settings, context, download.url, download.content_type, download.link))

        def exact(body: bytes) -> int:
            return fingerprint(f"{said} {fingerprint(body)}")

        def masked(body: bytes) -> int:
            return fingerprint(f"{said} {masked_markup(body, download.content_type, download.url)}")

        own = exact(download.body)
        if known and known.exact == own:
            return known, True
        # Only a page whose bytes have changed is masked, so a first crawl pays nothing for it.
        if not (known and self.masks_tokens) or is_pdf(download.body, download.content_type):
            return Checksums(own, None), False
        before = known.masked
        if before is None and (stored := stored_download(self.db, url_key(download.url))):
            before = masked(stored.body) if exact(stored.body) == known.exact else None
        checksums = Checksums(own, masked(download.body))
        return checksums, checksums.masked == before


def masked_markup(body: bytes, content_type: str, url: str) -> str:
    """Equal for two downloads that differ only in their tokens."""
    encoding, html = html_to_unicode(content_type, body, url=url)
    return f"{encoding} {mask_tokens(html)}"


def mask_tokens(html: str) -> str:
    """Without its comments, nonces, hidden values, CSRF tags and the tokens in its scripts."""
    parts: list[str] = []
    position = foreign = 0
    while tag := TOKEN.match(html, _end(_ORDINARY, html, position)):
        closing, name, attributes, tail = tag.groups("")
        name, is_empty = name.lower(), tail.endswith("/")
        # What follows `<script/>` is text to HTML and markup to XHTML, so the rest is left alone.
        if name == "plaintext" or (name in RAW_TEXT and is_empty and not foreign):
            break
        parts.append(html[position : tag.start()])
        position = tag.end()
        if name in _FOREIGN:
            foreign = max(0, foreign - 1) if closing else foreign + (not is_empty)
        if foreign:  # SVG and MathML have other rules for what is text, so all of them is kept.
            position = max(position, _end(CDATA, html, tag.start()))
            parts.append(html[tag.start() : position])
        elif closing or not name:
            is_token = tag[0].startswith("<!--") and not _DATE_IN_JSON.search(tag[0])
            parts.append("<!---->" if is_token else tag[0])
        else:
            position = _end(RAW_TEXT[name], html, position) if name in RAW_TEXT else position
            text = html[tag.end() : position]
            if name == "script" and "ld+json" not in unescape(attributes).lower():
                text = _IN_SCRIPT.sub("*", text)
            parts.append(f"<{name}{_masked_attributes(name, attributes)}{tail}>{text}")
    return "".join([*parts, html[position:]])


def _end(pattern: re.Pattern[str], html: str, start: int) -> int:
    return found.end() if (found := pattern.match(html, start)) else start


def _masked_attributes(tag: str, attributes: str) -> str:
    # Of two attributes with one name, the first counts.
    found = {each[1].lower(): each for each in [*ATTRIBUTE_NAME.finditer(attributes)][::-1]}
    values = {name: each[0][len(name) :].strip("=\"'") for name, each in found.items()}
    if tag == "input" and values.get("type", "").lower() == "hidden":
        token = found.get("value")
    elif tag == "meta" and _is_per_request(values):
        token = found["content"]
    else:
        token = found.get("nonce")
    if token is None or _DATE_IN_JSON.search(token[0]):
        return attributes
    return f"{attributes[: token.end(1)]}=*{attributes[token.end() :]}"


def _is_per_request(meta: dict[str, str]) -> bool:
    """A robots tag may be named after the crawler, whose name may be anything."""
    name = meta.get("name") or meta.get("http-equiv") or ""
    is_named_so = len(meta) == 2 and "content" in meta and _PER_REQUEST.search(name)
    return bool(is_named_so) and not _ROBOTS_RULE.search(meta["content"])
