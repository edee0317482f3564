"""A command's start is a good part of a recrawl's cost, so it imports only what it needs."""

import re

from support.cli import crawl_words
from support.server import page


def imports(sitevec, *words):
    sitevec.environment["PYTHONVERBOSE"] = "1"
    return set(re.findall(r"^import '(\S+)'", sitevec.finish(sitevec.start(*words)).stderr, re.M))


def test_a_command_imports_no_other_command_and_no_library_that_it_does_not_use(serve, sitevec):
    site = serve({"/": page("Home"), "/a": page("A")})
    crawl = imports(sitevec, *crawl_words([site.url(), site.url("/a")]))
    assert {"sitevec.crawler.commands.crawl", "scrapy.extensions.corestats"} <= crawl
    assert "sitevec.crawler.commands.status" not in crawl
    assert "sitevec.features.listings.seeds" in crawl
    assert "scipy" not in crawl

    status = imports(sitevec, "status")
    assert "sitevec.crawler.commands.status" in status
    assert "scrapy.core.downloader.handlers.http11" not in status
