"""The rules of one robots.txt, read as RFC 9309 says.

Scrapy's parser, Protego, gives `site`'s rules to `sitevec`, lets any line part two user agents,
and measures a rule's length after escaping it.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from sitevec.features.base.urls import absolute
from sitevec.features.page.encoding import decode

MAX_ROBOTS_BYTES = 512 * 2**10
MAX_CRAWL_DELAY = 24 * 3600.0

_LINE = re.compile(
    r"[ \t]*(?:(?P<agent>user[- ]?agent)|(?P<delay>crawl[- ]?delay)|(?P<sitemap>site-?maps?)"
    r"|(?P<allow>allow)|(?P<disallow>diss?all?ow|diasllow|disallaw))(?:[ \t]*:|[ \t])",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"[\w-]+|\*(?!\S)", re.ASCII)
_COMPATIBLE = re.compile(r"compatible;\s*(?!MSIE)([\w-]+)", re.IGNORECASE)
_SECONDS = re.compile(r"\+?(\d+(?:[.,]\d*)?|\.\d+)(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)
_END = "\u2403"  # Ends a path, for `$` to match. No byte decodes to it.
_ESCAPE = re.compile(r"%(?:(2[5fF])|[0-9a-fA-F]{2})")


class RobotsRules:
    """What a robots.txt asks of `agent`, which is a product token or a whole User-Agent.

    `url` is where it was found, for sitemaps that it names by a relative URL.
    """

    def __init__(self, body: bytes, agent: str, url: str | None = None) -> None:
        lines = list(_lines(body))
        group = _group(lines, product_token(agent))
        self.crawl_delay = max((_seconds(v) for field, v in group if field == "delay"), default=0.0)
        sitemaps = (absolute(_escaped(v), url) for field, v in lines if field == "sitemap" and v)
        self.sitemaps = list(dict.fromkeys(filter(None, sitemaps)))

        # The longest rule wins, and of two as long the one that allows.
        rules = {(_escaped(v), field == "allow") for field, v in group if field != "delay" and v}
        ranked = sorted(rules, key=lambda rule: (len(rule[0]), rule[1]), reverse=True)
        self._rules = [(_pieces(pattern), allowed) for pattern, allowed in ranked]

    def allows(self, url: str) -> bool:
        """`url` is absolute and escaped, as it would be requested."""
        path = "/" + "".join(url.split("/", 3)[3:])
        if not self._rules or path == "/robots.txt":
            return True
        path = _unescaped(path) + _END
        return next((allowed for pieces, allowed in self._rules if _matches(pieces, path)), True)


def _pieces(pattern: str) -> list[str]:
    """The literal text between a pattern's wildcards."""
    if pattern.startswith(("http://", "https://")):
        pattern = f"/{pattern}"
    pattern = pattern[:-1] + _END if pattern.endswith("$") else pattern
    return [_unescaped(piece) for piece in pattern.split("*")]


def _matches(pieces: list[str], path: str) -> bool:
    """Each piece is taken at its first place, so no pattern can cause backtracking."""
    if not path.startswith(pieces[0]):
        return False
    position = 0
    for piece in pieces:
        if (position := path.find(piece, position)) < 0:
            return False
        position += len(piece)
    return True


@lru_cache(maxsize=64)
def product_token(agent: str) -> str:
    """`sitevec` for `sitevec/1.0 (…)` and for `Mozilla/5.0 (compatible; sitevec/1.0)`."""
    named = _COMPATIBLE.search(agent)
    return named[1].lower() if named else _token(agent.strip())


def _token(value: str) -> str:
    match = _TOKEN.match(value)
    return match[0].lower() if match else ""


def _lines(body: bytes) -> Iterator[tuple[str, str]]:
    """The field and value of each known line, with one character for each byte."""
    cut = len(body) > MAX_ROBOTS_BYTES
    body = decode(body[:MAX_ROBOTS_BYTES], "text/plain; charset=utf-8").encode()
    lines = body.splitlines()
    # Half of "Allow: /public" would allow more than the site meant.
    if cut and not body.endswith((b"\n", b"\r")):
        lines.pop()
    for raw in lines:
        line = raw.decode("latin-1").partition("#")[0]
        if (match := _LINE.match(line)) and match.lastgroup:
            yield match.lastgroup, line[match.end() :].strip(" \t")


def _group(lines: list[tuple[str, str]], token: str) -> list[tuple[str, str]]:
    """The lines of all groups that name the token, or else of all groups for `*`."""
    groups: dict[str, list[tuple[str, str]]] = {}
    agents: set[str] = set()  # Those of the two that the current group names.
    latest: set[str] = set()  # The same, since the last line of any other kind.
    previous, has_rules = "", False
    for field, value in lines:
        if field == "agent":
            agents = set() if has_rules else agents
            latest = latest if previous == "agent" else set()
            has_rules = False
            if (name := _token(value)) and name in (token, "*"):
                agents.add(name)
                latest.add(name)
                groups.setdefault(name, [])
        elif field != "sitemap":
            # Only a rule ends the list of agents, but a delay is meant for those just above it.
            has_rules = has_rules or field != "delay"
            for name in latest if field == "delay" else agents:
                groups[name].append((field, value))
        previous = previous if field == "sitemap" else field
    return groups.get(token, groups.get("*", []))


def _seconds(value: str) -> float:
    number = _SECONDS.match(value)
    return min(float(number[0].replace(",", ".")), MAX_CRAWL_DELAY) if number else 0.0


def _escaped(value: str) -> str:
    return re.sub(r"[^ -~]", lambda byte: f"%{ord(byte[0]):02X}", value)


def _unescaped(text: str) -> str:
    """A character for each byte. An escaped slash or percent sign differs from a plain one."""
    return _ESCAPE.sub(lambda e: e[0].upper() if e[1] else chr(int(e[0][1:], 16)), text)
