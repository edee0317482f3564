"""What the applications have in common."""

import re
import secrets
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import ClassVar, Self
from urllib.parse import urlencode, urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from benchmarks.living.articles import Article, edited
from benchmarks.living.daemons import ACCOUNT, Apache

# The application's own maintenance mode, and then a notice with status 200 for every URL.
BAD_DAYS = ["logged-out", "maintenance", "maintenance-200", "database-down"]


class Site(ABC):
    """An application behind its own Apache.

    Its state is a set of empty files, named after the bad days, that its configuration looks for
    on each request. An edit to the configuration would wait for PHP's opcode cache.
    """

    packages: ClassVar[list[str]] = ["apache2", "libapache2-mod-php", "php-cli"]
    forms: ClassVar[dict[str, str]]  # what the paths of login, edit and search pages match
    patterns: ClassVar[dict[str, str]]  # substitutions that leave only the kind of a path

    def __init__(self, work: Path, cleanup: ExitStack) -> None:
        self.work, self.cleanup = work, cleanup
        self.apache = Apache(work)
        self.origin = f"http://127.0.0.1:{self.apache.port}"
        self.articles: list[Article] = []
        self.password = secrets.token_hex(12)
        self.session = ""  # the Cookie header of a reader who has logged in
        self._cookies = HTTPCookieProcessor()

    @classmethod
    @contextmanager
    def running(cls, articles: list[Article], private: bool = False) -> Iterator[Self]:
        with tempfile.TemporaryDirectory() as work, ExitStack() as cleanup:
            if ACCOUNT:
                shutil.chown(work, ACCOUNT["user"], ACCOUNT["group"])
            site = cls(Path(work), cleanup)
            cleanup.callback(site.apache.stop)
            site.install()
            site.fill(articles)
            site.log_in()
            cookies = (cookie for cookie in site._cookies.cookiejar if cookie.path == "/")
            site.session = "; ".join(f"{cookie.name}={cookie.value}" for cookie in cookies)
            site.flag("private", private)
            yield site

    @abstractmethod
    def install(self) -> None:
        """Set the application up, with an account named Reader, and start its servers."""

    @abstractmethod
    def save(self, articles: list[Article], *, bulk: bool = False) -> None:
        """Create or replace these articles."""

    @abstractmethod
    def log_in(self) -> None: ...

    @abstractmethod
    def url(self, article: Article) -> str: ...

    def article_urls(self) -> set[str]:
        return set(map(self.url, self.articles))

    def fill(self, articles: list[Article]) -> None:
        self.articles += articles
        self.save(articles, bulk=True)

    def add(self, article: Article) -> str:
        self.articles.append(article)
        self.save([article])
        return self.url(article)

    def edit(self, number: int, kind: str) -> str:
        article = edited(self.articles[number], kind, self.articles[number - 1])
        self.articles[number] = article
        self.save([article])
        return self.url(article)

    def switch(self, day: str, on: bool) -> None:
        if day not in BAD_DAYS:
            raise ValueError(f"the bad days are {', '.join(BAD_DAYS)}")
        self.flag(day, on)

    def flag(self, name: str, on: bool) -> None:
        if on:
            (self.work / name).touch()
        else:
            (self.work / name).unlink(missing_ok=True)

    def headers(self) -> dict[str, str]:
        """What a crawl sends: the session, whenever the site is closed to the public."""
        closed = any((self.work / name).exists() for name in ("private", "logged-out"))
        return {"Cookie": self.session} if closed else {}

    def browse(self, path: str, form: dict[str, str] | None = None) -> bytes:
        """Get a page or post a form, keeping the cookies."""
        data = urlencode(form).encode() if form else None
        with build_opener(ProxyHandler({}), self._cookies).open(self.origin + path, data) as reply:
            return reply.read()

    def pattern(self, url: str) -> str:
        """The URL's path without what names a single article, user or date."""
        if url in self.article_urls():
            return "(article)"
        path = url.removeprefix(self.origin)
        for old, new in self.patterns.items():
            path = re.sub(old, new, path)
        return path

    def answer(self, url: str, redirects: int = 0) -> str:
        """What the site says to this URL now, in a line."""
        connection = HTTPConnection("127.0.0.1", self.apache.port)
        connection.request("GET", url.removeprefix(self.origin), headers=self.headers())
        with connection.getresponse() as reply:
            body = reply.read().decode(errors="replace")
        connection.close()
        if location := reply.getheader("Location"):
            target = urljoin(url, location)
            follow = redirects and target.startswith(f"{self.origin}/")
            rest = f", then {self.answer(target, redirects - 1)}" if follow else ""
            return f"{reply.status} redirect to {self.pattern(target)}{rest}"
        facts = [f"{reply.status} {reply.headers.get_content_type()}"]
        names = ["Retry-After", "X-Robots-Tag"]
        facts += [f"{name}: {reply.headers[name]}" for name in names if name in reply.headers]
        if title := re.search(r"<title>(.*?)</title>", body):
            facts.append(f'"{title[1]}"')
        if robots := re.search(r"""<meta name=.robots. content=["']([^"']*)""", body):
            facts.append(f"robots {robots[1]}")
        if (same := re.search(r'rel="canonical" href="([^"]*)', body)) and same[1] != url:
            facts.append(f"copy of {self.pattern(same[1])}")
        if re.search(r"type=.password", body):
            facts.append("password form")
        return "; ".join(facts)
