"""Debian's MediaWiki on SQLite, with its default URLs and so with no robots.txt."""

import json
from html import escape
from pathlib import Path
from typing import ClassVar

from benchmarks.living.articles import CATEGORIES, Article
from benchmarks.living.daemons import run
from benchmarks.living.site import Site

_ROOT = Path("/usr/share/mediawiki")
_SETTINGS = """
$wgPingback = $wgUseInstantCommons = $wgEnableEmail = false;
$wgArticlePath = '/index.php/$1';
# Debian's defaults for these lie outside our folder.
$wgCacheDirectory = __DIR__ . '/cache';
$wgDBerrorLog = false;
$wgDebugLogGroups = [];
# Jobs run after each save instead, so that no page changes in the middle of a crawl.
$wgJobRunRate = 0;
$wgMainCacheType = CACHE_NONE;
if (PHP_SAPI !== 'cli') {
    # With no cache, each request takes several times as long.
    $wgMainCacheType = CACHE_ACCEL;
    $wgEnableSidebarCache = true;
    $expired = file_exists(__DIR__ . '/logged-out');
    $wgAuthenticationTokenVersion = $expired ? '2' : '1';
    $wgGroupPermissions['*']['read'] = !$expired && !file_exists(__DIR__ . '/private');
    $wgReadOnly = file_exists(__DIR__ . '/maintenance') ? 'We are upgrading the wiki.' : null;
}
"""
_PAGE = """<page><title>{title}</title><revision><timestamp>{day}T12:00:00Z</timestamp>
<contributor><username>Admin</username></contributor>
<model>wikitext</model><format>text/x-wiki</format><text>{text}</text></revision></page>"""


def _wikitext(article: Article) -> str:
    *story, offer = article.paragraphs
    return "\n\n".join([*story, "== Guide ==", offer, f"[[Category:{article.category}]]"])


class MediaWiki(Site):
    packages: ClassVar = [*Site.packages, "mediawiki", "php-sqlite3", "php-apcu"]
    forms: ClassVar = {
        "login": r"Special(:|%3A)(UserLogin|CreateAccount|PasswordReset)",
        "edit": r"action=(edit|submit)",
        "search": r"Special(:|%3A)Search|[?&]search=",
    }
    patterns: ClassVar = {
        r"%3A": ":",
        r"(Special:\w+)/[^?&]*": r"\1/*",
        r"(\.php/|title=)(?!Special:)(\w+:)?[^?&]+": r"\1\2*",
        r"([?&](?!title=|action=)[^=&]+)=[^&]*": r"\1",
        r"(title=Special:[^&]+)&.*": r"\1&...",
    }

    def _script(self, name: str, *words: object, text: str = "") -> None:
        settings = str(self.work / "LocalSettings.php")
        run("php", _ROOT / "maintenance" / name, *words, text=text, MW_CONFIG_FILE=settings)

    def install(self) -> None:
        self._script(
            "install.php",
            "--dbtype=sqlite",
            f"--dbpath={self.work}/data",
            f"--confpath={self.work}",
            f"--server={self.origin}",
            "--scriptpath=",
            "--skins=Vector",
            f"--pass={self.password}",
            "County Wiki",
            "Admin",
        )
        with (self.work / "LocalSettings.php").open("a") as settings:
            settings.write(_SETTINGS)
        self._script("createAndPromote.php", "Reader", self.password)
        topics = "".join(f"\n* [[:Category:{name}|{name}]]" for name in CATEGORIES)
        self._script("edit.php", "Main Page", text=f"Places of the county, by topic:{topics}")
        self.apache.start(_ROOT, f"SetEnv MW_CONFIG_FILE {self.work}/LocalSettings.php")

    def save(self, articles: list[Article], *, bulk: bool = False) -> None:
        if bulk:
            pages = [(f"Category:{name}", "2022-01-01", f"About {name}.") for name in CATEGORIES]
            pages += [(each.title, each.published, _wikitext(each)) for each in articles]
            dump = "".join(
                _PAGE.format(title=title, day=day, text=escape(text)) for title, day, text in pages
            )
            self._script("importDump.php", text=f'<mediawiki version="0.11">{dump}</mediawiki>')
        else:
            for article in articles:
                self._script("edit.php", "--user=Admin", article.title, text=_wikitext(article))
        self._script("runJobs.php")

    def log_in(self) -> None:
        reply = json.loads(self.browse("/api.php?action=query&meta=tokens&type=login&format=json"))
        form = {
            "username": "Reader",
            "password": self.password,
            "rememberMe": "1",
            "logintoken": reply["query"]["tokens"]["logintoken"],
            "loginreturnurl": self.origin,
        }
        reply = json.loads(self.browse("/api.php?action=clientlogin&format=json", form))
        assert reply["clientlogin"]["status"] == "PASS", reply

    def url(self, article: Article) -> str:
        return f"{self.origin}/index.php/{article.title.replace(' ', '_')}"

    def switch(self, day: str, on: bool) -> None:
        super().switch(day, on)
        if day == "database-down":
            # SQLite has no server to stop. This is what a volume that failed to mount looks like.
            here, away = self.work / "data", self.work / "data-away"
            old, new = (here, away) if on else (away, here)
            if old.exists():
                old.rename(new)
