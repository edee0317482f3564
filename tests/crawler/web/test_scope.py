import pytest
from scrapy.settings import Settings

import sitevec.settings
from sitevec.crawler.config.politeness import Pace, Politeness
from sitevec.crawler.config.settings import apply_preset
from sitevec.crawler.web.scope import Scope, ScopeKind

URLS = [
    "https://www.ann.example.org/docs/a",
    "http://ann.example.org/blog/",
    "http://ann.example.org:81/docs/a",
    "http://bob.example.org/docs/a",
    "http://example.org.evil.com/docs/a",
]


@pytest.mark.parametrize(("kind", "inside"), [("path", 1), ("host", 2), ("domain", 4), ("web", 5)])
def test_each_scope_holds_the_narrower_ones(kind, inside):
    scope = Scope(ScopeKind(kind), ["http://ann.example.org/docs/index.html"])
    assert list(filter(scope.contains, URLS)) == URLS[:inside]


def test_sites_under_a_private_suffix_are_different_domains():
    assert not Scope(ScopeKind.DOMAIN, ["https://ann.github.io/"]).contains(
        "https://bob.github.io/"
    )


def project_settings(**given):
    settings = Settings()
    settings.setmodule(sitevec.settings)
    settings.setdict(given, "cmdline")
    return settings.copy()


def test_default_manners():
    politeness = Politeness.from_settings(project_settings())
    assert politeness.pace("example.org", 0) == politeness.pace("10.0.0.1", 0) == Pace(1, 1)
    assert politeness.pace("localhost:8000", 0) == politeness.pace("[::1]", 0) == Pace(0, 16)
    assert politeness.pace("127.0.0.1", 2.5) == politeness.pace("example.org", 2.5) == Pace(2.5, 1)


def test_download_slots_set_one_hosts_pace():
    slots = {"mine.example": {"delay": 0, "concurrency": 4}}
    politeness = Politeness.from_settings(project_settings(DOWNLOAD_SLOTS=slots))
    assert politeness.pace("mine.example", 0) == Pace(0, 4)
    assert politeness.pace("other.example", 0) == Pace(1, 1)


def test_requests_with_a_delay_overlap_only_if_the_user_chose_both():
    def pace(crawl_delay=0, **settings):
        return Politeness.from_settings(project_settings(**settings)).pace("a.example", crawl_delay)

    both = {"DOWNLOAD_DELAY": 0.25, "CONCURRENT_REQUESTS_PER_DOMAIN": 8}
    slots = {"a.example": {"delay": 0.25, "concurrency": 8}}
    assert pace(**both) == pace(DOWNLOAD_SLOTS=slots) == Pace(0.25, 8)
    assert pace(0.1, **both) == pace(None, **both) == pace(DOWNLOAD_DELAY=0.25) == Pace(0.25, 1)
    assert pace(CONCURRENT_REQUESTS_PER_DOMAIN=8) == Pace(1, 1)


def test_a_preset_gives_way_to_the_users_settings():
    settings = project_settings(DOWNLOAD_TIMEOUT=99)
    apply_preset(settings, "broad")
    assert (settings["RETRY_TIMES"], settings["DOWNLOAD_TIMEOUT"]) == (1, 99)
