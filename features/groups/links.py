"""The `hyperlink`, `mailto`, `anchor` and `url` groups, and the links that a crawl may follow."""

from collections import Counter
from dataclasses import dataclass
from urllib.parse import unquote

from ada_url import idna_to_unicode

from sitevec.features.base.errors import LimitError
from sitevec.features.base.limits import MAX_LINKS, MAX_URL_LENGTH
from sitevec.features.groups import Groups
from sitevec.features.page.document import Page
from sitevec.features.text.tokens import Split, words


@dataclass(frozen=True, slots=True)
class Links:
    """Everything that a page points to, in document order and with repeats."""

    targets: list[str]
    addresses: list[str]
    names: list[str]
    nofollow: list[str]
    """The target of each link that is marked so."""


def find_links(page: Page) -> Links:
    nodes = page.referrers["a"]
    if len(nodes) > MAX_LINKS:
        raise LimitError(f"the page has more than {MAX_LINKS:,} links")
    links, resolve, here = Links([], [], [], []), page.resolve, page.url
    for node in nodes:
        attributes = node.attributes
        if "name" in attributes and node.tag == "a" and (name := attributes["name"]):
            links.names.append(name)
        if "href" not in attributes:
            continue
        href = (attributes["href"] or "").strip()
        url = here if href[:1] == "#" else resolve(href)
        if (rel := attributes.get("rel")) and "nofollow" in rel.lower() and url and href[:1] != "#":
            links.nofollow.append(url)
        if url is None:
            if href[:7].lower() == "mailto:":
                links.addresses.extend(_addresses(href[7:]))
        elif url != here or "#" not in href:
            links.targets.append(url)
        elif name := _decoded(href.partition("#")[2]):
            links.names.append(name)
    return links


def followable(page: Page, links: Links, *, obey_nofollow: bool = True) -> list[str]:
    """The links and frames that a crawl may follow, each once."""
    targets = links.targets
    if obey_nofollow and links.nofollow:
        # A target is skipped only if every link to it is nofollow.
        targets = list(Counter(targets) - Counter(links.nofollow))
    sources = filter(None, (node.attrs.get("src") for node in page.referrers["frame"]))
    return list(dict.fromkeys([*targets, *filter(None, map(page.resolve, sources))]))


def link_groups(page: Page, links: Links, split: Split = words) -> Groups:
    return {
        "hyperlink": count_references(links.targets),
        "mailto": count_references(links.addresses),
        "anchor": count_references(links.names),
        "url": Counter(url_words(page.url, split)),
    }


def count_references(references: list[str]) -> Counter[str]:
    if references and max(map(len, references)) > MAX_URL_LENGTH:
        references = [reference for reference in references if len(reference) <= MAX_URL_LENGTH]
    return Counter(references)


def url_words(url: str, split: Split = words) -> list[str]:
    """The words of a URL without its scheme, as a reader sees them."""
    host, _, rest = url.partition("://")[2].partition("/")
    if "xn--" in host:
        host = idna_to_unicode(host)
    return split(f"{host} {unquote(rest)}")


def _addresses(mailto: str) -> list[str]:
    recipients = _decoded(mailto.partition("?")[0]).lower().replace(";", ",").split(",")
    # A recipient may be written as `Name <address>`.
    bare = (recipient.rpartition("<")[2].strip(" \t\r\n/>") for recipient in recipients)
    return [address for address in bare if address]


def _decoded(text: str) -> str:
    # PostgreSQL's text cannot hold NUL.
    return unquote(text).replace("\0", "") if "%" in text else text
