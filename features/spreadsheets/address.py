"""One address, as a person writes it, to a seed."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from ada_url import URL

from sitevec.features.base.limits import MAX_URL_LENGTH
from sitevec.features.base.urls import absolute, public_suffixes

_SCHEME = re.compile(r"https?://", re.IGNORECASE)
_MAY_BE_ADDRESS = re.compile(r"[.:。．]|localhost", re.IGNORECASE)
_AUTHORITY = re.compile(
    r"(?!mailto:)(?://)?(?:[^/?#:\s]*:[^/?#\s]*@)?"
    r"(?P<host>\[[0-9a-f:.]+\]|[^/?#:@\s\\]+)(?::(?P<port>\d+))?"
    r"(?=[/?#]|\Z)",
    re.IGNORECASE,
)
_HOST = re.compile(r"\[.+\]|[\w-]{1,63}(\.[\w-]{1,63})*\.?", re.ASCII)
_ADDRESS = re.compile(r"\[.+\]|\d+\.\d+\.\d+\.\d+|(.+\.)?localhost\.?", re.IGNORECASE)
_PRIVATE_SUFFIXES = (".test", ".example", ".local", ".internal", ".lan", ".corp", ".home.arpa")
_QUOTES = {'"': '"', "'": "'", "<": ">", "“": "”", "„": "“", "‘": "’", "«": "»", "`": "`"}
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u202a\u202c\u2060"))
# Up to the last @ before the path. A password that is not escaped may hold a slash; a port may not.
_LOGIN = re.compile(r"(?<=://)(?:[^\s:/?#@\[]*:(?!\d*[/?#\s])[^\s@]*|[^\s/?#@]*)(?:@[^\s/?#@]*)*@")
_NEXT = re.compile(r"""[,;](?=["'<“‘]?([^,;\s"'>”’]{1,300}))""")


@dataclass(frozen=True)
class Seed:
    """`login` is the name and password that were written into the URL, which no longer has them."""

    url: str
    login: tuple[str, str] | None = field(default=None, repr=False)
    labels: dict[str, str] = field(default_factory=dict)  # the other cells of its row, by heading
    is_bare: bool = field(default=False, compare=False)  # typed without a scheme


def to_seed(text: str) -> Seed | None:
    """None if the text is no http(s) address. Without a scheme it must show that it is a host."""
    if not _MAY_BE_ADDRESS.search(text):  # Most cells of a spreadsheet stop here.
        return None
    text = unwrap(text)
    if is_bare := not has_scheme(text):
        authority = _AUTHORITY.match(text)
        if authority is None or "://" in text.partition("?")[0][: authority.end() + 3]:
            return None
        host, port = authority["host"], authority["port"]
        if not (_ADDRESS.fullmatch(host) or _has_suffix(host) or (port and _is_name(host, port))):
            return None
        secure = port == "443" or not (port or _ADDRESS.fullmatch(host))
        text = f"{'https' if secure else 'http'}://{text.removeprefix('//')}"
    url = absolute(text)
    if url is None or len(url) > MAX_URL_LENGTH:
        return None
    parts = URL(text)
    # Browsers take "http://a.com,b" and "http://https://a.com" for hosts; nobody means them.
    if not _HOST.fullmatch(parts.hostname) or parts.hostname in ("http", "https"):
        return None
    login = (unquote(parts.username), unquote(parts.password))
    return Seed(url, login if any(login) else None, is_bare=is_bare)


def has_scheme(text: str) -> bool:
    return bool(_SCHEME.match(text))


def unwrap(text: str) -> str:
    """Without the spaces, quotes and invisible marks that copying puts around an address."""
    text = text.translate(_INVISIBLE).strip()
    while len(text) > 1 and _QUOTES.get(text[0]) == text[-1] and len(text) <= 2 * MAX_URL_LENGTH:
        text = text[1:-1].strip()
    return text


def split_addresses(text: str) -> list[str]:
    """Cut at spaces, and at each comma or semicolon that another address follows."""
    pieces = []
    for word in text.split():
        start = 0
        for separator in _NEXT.finditer(word.rstrip(",;")):
            if _begins_address(separator[1]):
                pieces.append(word[start : separator.start()].rstrip(",;"))
                start = separator.end()
        pieces.append(word[start:].rstrip(",;"))
    return [piece for piece in pieces if piece]


def _begins_address(text: str) -> bool:
    if "://" in text.partition("?")[0]:
        return bool(re.match(r"[a-zA-Z]+://", text))
    authority = _AUTHORITY.match(text)
    return bool(authority and (_ADDRESS.fullmatch(host := authority["host"]) or _has_suffix(host)))


def _has_suffix(host: str) -> bool:
    name = host.lower().rstrip(".")
    if not re.search(r"\w[.。．]\w", name):
        return False
    return name.endswith(_PRIVATE_SUFFIXES) or bool(public_suffixes()(name).suffix)


def _is_name(host: str, port: str) -> bool:
    """`intranet:8080` is a host; the time 12:30 and the label `row:1` are not."""
    return len(port) > 1 and any(character.isalpha() for character in host)


def without_logins(text: str) -> str:
    """A label is stored and exported, so the URLs in it lose their names and passwords."""
    if "@" not in text:
        return text
    label, _, _ = text.partition(":")
    if "://" not in text and "mail" not in label.lower() and (seed := to_seed(text)) and seed.login:
        return text.rpartition("@")[2]
    return _LOGIN.sub("", text)


def masked(text: str) -> str:
    """A text that is no address, without what may be a password. An e-mail address stays."""
    before, _, after = text.rpartition("@")
    if ":" not in before.removeprefix("mailto:"):
        return text
    scheme = re.match(r"\W?[a-zA-Z]{1,10}://", before)
    return f"{scheme[0] if scheme else ''}…@{after}"


def shown(text: str) -> str:
    """Text for an error message: on one line, short, and without what may be a password."""
    quoted = repr(masked(text)[:100])
    return quoted if len(quoted) <= 100 else quoted[:98] + "…" + quoted[0]
