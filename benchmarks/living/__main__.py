"""Crawl Debian's MediaWiki and WordPress: unchanged, edited, and on their bad days.

python -m benchmarks.living [wiki] [blog] [--articles 200] [--details]
python -m benchmarks.living --serve
"""

import argparse
import json
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks.living.articles import EDITS, Article, write
from benchmarks.living.daemons import require
from benchmarks.living.mediawiki import MediaWiki
from benchmarks.living.site import BAD_DAYS, Site
from benchmarks.living.trial import trial
from benchmarks.living.wordpress import WordPress

SITES: dict[str, type[Site]] = {"wiki": MediaWiki, "blog": WordPress}
SPARE_POSTS = 20
COMMANDS = f"""Commands, each after a site's name:
  {"|".join(BAD_DAYS)}|private on|off
  edit NUMBER {"|".join(EDITS)}
  add
  get PATH"""


def obey(site: Site, words: list[str], posts: Iterator[Article]) -> str:
    match words:
        case ["private", "on" | "off" as state]:
            site.flag("private", state == "on")
        case [day, "on" | "off" as state]:
            site.switch(day, state == "on")
        case ["edit", number, kind]:
            return site.edit(int(number), kind)
        case ["add"]:
            post = next(posts, None)
            return site.add(post) if post else "no posts are left"
        case ["get", path] if path.startswith("/"):
            return site.answer(site.origin + path, redirects=3)
        case _:
            return COMMANDS
    return "ok"


def serve(names: list[str], articles: list[Article], posts: list[Article], private: bool) -> None:
    with ExitStack() as stack:
        sites = {n: stack.enter_context(SITES[n].running(articles, private)) for n in names}
        spare = {name: iter(posts) for name in names}
        for name, site in sites.items():
            headers = json.dumps({f"127.0.0.1:{site.apache.port}": {"Cookie": site.session}})
            print(f"{name}: {site.origin}/\n  an article: {site.url(articles[0])}")
            print(f"  log: {site.work}/access\n  logged in: -s 'SITEVEC_HEADERS={headers}'")
        print(f"{COMMANDS}\nready")
        for name, *words in filter(None, map(str.split, sys.stdin)):
            try:
                print(obey(sites[name], words, spare[name]) if name in sites else COMMANDS)
            except (ValueError, IndexError) as error:
                print(error)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("sites", nargs="*", metavar="wiki|blog", help="default: both")
    add("--articles", type=int, default=200)
    add("--wikispeedia", type=Path, help="take the text from this data set's folder")
    add("--days", nargs="*", choices=BAD_DAYS, default=BAD_DAYS)
    add("--private", action="store_true", help="keep the sites private, and crawl logged in")
    add("--details", action="store_true", help="list pages and wasted requests by URL pattern")
    add("--patience", type=float, default=70, help="kill a crawl that is idle for so many seconds")
    add("--keep", type=Path, help="a new folder in which to leave the stores and the crawls' logs")
    add("--serve", action="store_true", help="crawl nothing; obey commands on standard input")
    options = parser.parse_args()
    names = options.sites or list(SITES)
    if not set(names) <= set(SITES):
        parser.error(f"the sites are {' and '.join(SITES)}")
    if options.articles < len(EDITS):
        parser.error(f"the edits need {len(EDITS)} articles or more")
    require([package for name in names for package in SITES[name].packages])
    # The servers are in sessions of their own, so only our clean-up ends them.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    sys.stdout.reconfigure(line_buffering=True)
    written = write(options.articles + SPARE_POSTS, options.wikispeedia)
    articles, posts = written[: options.articles], written[options.articles :]
    if options.serve:
        serve(names, articles, posts, options.private)
        return
    for name in names:
        print(f"== {SITES[name].__name__}")
        with (
            SITES[name].running(articles, options.private) as site,
            tempfile.TemporaryDirectory() as work,
        ):
            folder = (options.keep or Path(work)) / name
            trial(site, posts[0], options.days, folder, options.patience, options.details)


if __name__ == "__main__":
    main()
