"""A probe is a request for a URL that cannot exist, to see how a host says "not found"."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from sitevec.crawler.stand_ins.marks import StandIn
from sitevec.crawler.stand_ins.signs import Signs
from sitevec.crawler.web.scope import Scope
from sitevec.features.base.urls import PROBE_NAME, origin_of
from sitevec.features.groups.links import url_words
from sitevec.features.text.tokens import words

_SECTION = re.compile(r"[^\d.]+")
_INDEX = re.compile(r"/((index|default)\.\w+)?$", re.IGNORECASE)
_ALIKE = 0.85  # the share of their words that two answers must have in common


@dataclass(frozen=True, slots=True)
class Probe:
    url: str
    signs: Signs | None = None  # if it was answered with a page
    target: str | None = None  # if it was redirected

    def got(self, url: str, signs: Signs) -> bool:
        """Whether the probe was given the same page as `url`, but for what it repeats of each."""
        if (ours := self.signs) is None or signs.is_blank:
            return False
        # Below its heading, a page for "not found" may suggest other pages each time.
        is_headed = signs.hint is StandIn.NOT_FOUND and signs.is_hint_in_heading
        if is_headed and ours.heading == signs.heading:
            return True
        # On a page with little text, the noise model keeps now this and now that of the template.
        if (ours.heading, ours.shown) == (signs.heading, signs.shown):
            return True
        if ours.extras != signs.extras and not signs.hint:
            return False
        if ours.text == signs.text:
            return True
        echoes = {*url_words(url), *url_words(self.url)}
        one, other = set(ours.words) - echoes, set(signs.words) - echoes
        is_alike = signs.is_short and len(one & other) >= max(3, _ALIKE * len(one | other))
        has_own_title = set(words(signs.title)) - set(words(ours.title)) - echoes
        return is_alike and ours.numbers == signs.numbers and not has_own_title

    def led_to(self, url: str) -> bool:
        """Whether the probe was redirected there. The query counts, unless it repeats the probe."""
        if self.target is None or place_of(self.target) != place_of(url):
            return False
        ours, theirs = (dict(parse_qsl(urlsplit(u).query, True)) for u in (self.target, url))
        echoes = {name: theirs.get(name) for name, value in ours.items() if PROBE_NAME in value}
        return ours | echoes == theirs


def probe_url(url: str, scope: Scope) -> str | None:
    """A probe in the same section of the site as `url`, since sections may answer differently."""
    *folders, _ = url.partition("?")[0].split("/")[3:]
    # Below an id or a script's name, any URL may lead to a real page.
    in_section = place_of(url).count("/") > 3 and _SECTION.fullmatch(folders[0])
    depths = range(1 if in_section else 0, len(folders) + 1)
    probes = ("/".join([origin_of(url), *folders[:depth], PROBE_NAME]) for depth in depths)
    return next(filter(scope.contains, probes), None)


def place_of(url: str) -> str:
    """The URL without what sites add to one page: a query, a last slash or "index.html"."""
    return _INDEX.sub("", url.partition("?")[0])
