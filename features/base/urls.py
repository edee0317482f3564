"""URLs as browsers resolve them, and the canonical form that tells when two are one page."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from string import ascii_letters, digits
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import quote_from_bytes

from ada_url import URL, join_url, normalize_url
from xxhash import xxh3_64_intdigest

if TYPE_CHECKING:
    from tldextract import TLDExtract

T = TypeVar("T")

# Ends a URL that cannot exist. It tells whoever reads the host's log what is going on.
PROBE_NAME = "sitevec-no-such-page"
_NOT_WEB = ("data:", "javascript:", "mailto:", "tel:")
_UNRESERVED = frozenset(ascii_letters + digits + "-._~")
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_SAFE_IN_QUERY = "!$()*+,/:=?@[\\]^`{|}"
_TRACKING = re.compile(
    r"(utm_\w+|pk_(campaign|kwd|source|medium|content)|mtm_\w+|hsa_\w+|_hs(enc|mi)|__hs\w+"
    r"|(g|d|fb|ms|tt|tw|y|ys)clid|msclkid|gclsrc|[gw]braid|gad_\w+|srsltid|igshid|mc_[ce]id"
    r"|_ga|_gl|mkt_tok|li_fat_id|vero_(id|conv)|oly_(anon|enc)_id|s_kwcid|wt\.mc_id|_openstat"
    r"|(j|php|asp)sess(ion)?id\w*|oscsid|zenid|cfid|cftoken)(=|$)"
    # These names may also identify content, such as a conference session, so check the value too.
    r"|(s|sid|sess|session|sess(ion)?[_-]?(id|key|token))=(?=.*[a-z]|.{16})(?=.*\d)[0-9a-f-]{8,}$"
    r"|(sid|sess|session|sess(ion)?[_-]?(id|key|token))=(?=.*\d)[0-9a-z]{16,}$",
    re.IGNORECASE,
)
_PATH_SESSION = re.compile(
    r";(jsessionid|phpsessid|sessionid|sid)=[^/;]*|/\(S\([0-9a-z]{16,}\)\)(?=/)", re.IGNORECASE
)
# No dot segment, and no character that a browser would escape or treat in a special way.
# The letters are spelled out, because a class with \w in it is matched more slowly.
_SEGMENT = r"(?!\.|%2[eE])[A-Za-z0-9_\-.~%!$&()*+,;=@:]*+"
_REST = rf"{_SEGMENT}(?:/{_SEGMENT})*+(?:\?[A-Za-z0-9_\-.~%!$&()*+,;=@:/?]*+)?"
_MAX_HOST_LENGTH = 253  # DNS has no longer names, and PostgreSQL cannot index much longer ones.
_HOST = rf"//(?![^/]{{{_MAX_HOST_LENGTH + 1}}})(?:(?!xn--)[a-z0-9\-]++\.)++[a-z]++"
_PLAIN = re.compile(
    rf"(?:(?P<whole>https?:{_HOST}/{_REST})|(?P<rooted>/(?!/){_REST})"
    rf"|(?P<hosted>{_HOST}/{_REST})|(?P<bare>https?:{_HOST})"
    rf"|(?P<up>(?:\.\./)*+)(?=\w)(?![^/?#]*:)(?P<relative>{_REST}))(?:#|\Z)",
    re.ASCII,
)


def absolute(reference: str, base: str | None = None) -> str | None:
    """The http(s) URL that a reference names, without fragment or login; None if there is none."""
    try:
        url = normalize_url(reference) if base is None else join_url(base, reference)
    except ValueError:
        return None
    if not url.startswith(("http://", "https://")):
        return None
    if "@" in url:
        parsed = URL(url)
        parsed.username = parsed.password = ""
        url = parsed.href
    if len(without_port(host_of(url)).removesuffix(".")) > _MAX_HOST_LENGTH:
        return None
    url = url.partition("#")[0]
    return _escape_carets(url) if "^" in url else url


def _escape_carets(url: str) -> str:
    """The URL standard has come to escape ^ in a path, and older releases of ada-url do not."""
    path, mark, query = url.partition("?")
    return path.replace("^", "%5E") + mark + query


def spellings(typed: str) -> list[str]:
    """The URLs that a user may mean. Without a scheme there are two."""
    urls = [typed] if "://" in typed else [f"https://{typed}", f"http://{typed}"]
    return list(filter(None, map(absolute, urls)))


def twins(url: str) -> list[str]:
    """Where else a site that was typed without a scheme may be: by scheme, and by `www.`."""
    scheme, _, rest = url.partition("://")
    other, name = "http" if scheme == "https" else "https", without_port(host_of(url))
    found = [f"{other}://{rest}"]
    if "." in name and name[-1].isalpha():  # An IP address or a machine's name has no www.
        rest = rest[4:] if name.startswith("www.") and name.count(".") > 1 else f"www.{rest}"
        found += [f"{scheme}://{rest}", f"{other}://{rest}"]
    return list(filter(None, map(absolute, found)))


def resolver(base: str, encoding: str = "utf-8") -> Callable[[str], str | None]:
    """A function that resolves the references of one page against its base, as `absolute` would."""
    scheme, origin = base.partition("/")[0], origin_of(base)
    folder = base.partition("?")[0].rpartition("/")[0] + "/"

    def resolve(reference: str) -> str | None:
        # Most references are already in normal form, and a match costs a tenth of a parse.
        if not (plain := _PLAIN.match(reference)):
            if reference.startswith(_NOT_WEB):
                return None
            return absolute(_encode_query(reference, encoding), base)
        match plain.lastgroup:
            case "whole":
                return plain["whole"]
            case "rooted":
                return origin + plain["rooted"]
            case "hosted":
                return scheme + plain["hosted"]
            case "bare":
                return plain["bare"] + "/"
        steps, rest = plain.group("up", "relative")
        return (_folder_above(folder, steps) if steps else folder) + rest

    return resolve


def _encode_query(reference: str, encoding: str) -> str:
    """Browsers send a path in UTF-8, but a query in the encoding of the page that holds it."""
    if reference.isascii() or encoding.startswith("utf"):
        return reference
    path, mark, query = reference.partition("#")[0].partition("?")

    def escape(run: re.Match[str]) -> str:
        # A character that the encoding lacks goes as an escaped "&#1234;".
        return quote_from_bytes(run[0].encode(encoding, "xmlcharrefreplace"), _SAFE_IN_QUERY)

    return path + mark + _NOT_ASCII.sub(escape, query)


@lru_cache(maxsize=256)
def _folder_above(folder: str, steps: str) -> str:
    return join_url(folder, steps)


def host_of(url: str) -> str:
    """The host of an absolute URL, with its port unless that is the scheme's own."""
    return url.split("/", 3)[2]


def origin_of(url: str) -> str:
    return "/".join(url.split("/", 3)[:3])


def is_probe(url: str) -> bool:
    return url.endswith(PROBE_NAME)


def without_port(host: str) -> str:
    return host if host.endswith("]") else host.rsplit(":", 1)[0]


@lru_cache(maxsize=2**14)
def domain_of(host: str) -> str:
    """The registered domain; for an address or a bare name, the name itself."""
    name = without_port(host)
    if name.endswith((*digits, "]")):  # An address needs no list, which takes a while to load.
        return name
    return public_suffixes()(name).top_domain_under_public_suffix or name


@cache
def public_suffixes() -> "TLDExtract":
    """The suffix list that ships with tldextract, which would otherwise download one."""
    from tldextract import TLDExtract

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)


def canonical(url: str) -> str:
    """One spelling for all URLs of a page. It is a key, and is never requested."""
    if "%" in url:
        url = _ESCAPE.sub(_normal_escape, url)
    if "^" in url:
        url = _escape_carets(url)
    path, _, query = url.partition("?")
    if ";" in path or "(" in path:
        path = _PATH_SESSION.sub("", path)
    if not query:
        return path
    pairs = [pair for pair in query.split("&") if pair and not _TRACKING.match(pair)]
    pairs.sort(key=lambda pair: pair.partition("=")[0])
    return f"{path}?{'&'.join(pairs)}" if pairs else path


def _normal_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if character in _UNRESERVED else escape[0].upper()


def url_key(url: str) -> int:
    """The number under which the store knows a URL."""
    return fingerprint(canonical(url))


def walk_redirects(
    key: int | None, hop: Callable[[int], tuple[T, int | None] | None]
) -> Iterator[T]:
    """Go from URL to URL until the chain ends, or comes back to one of them.

    `hop` gives what is known of a key, which is yielded, and the next key; or None to stop.
    """
    seen = set()
    while key is not None and key not in seen and (found := hop(key)):
        seen.add(key)
        known, key = found
        yield known


def fingerprint(data: str | bytes) -> int:
    """A 64-bit hash that fits SQL's signed integers."""
    raw = data.encode(errors="replace") if isinstance(data, str) else data
    return xxh3_64_intdigest(raw) - 2**63
