import pytest

from sitevec.crawler.web.robots import MAX_CRAWL_DELAY, MAX_ROBOTS_BYTES, RobotsRules, product_token

AGENT = "sitevec/1.0 (+https://example.org/bot)"


def allows(robots, path):
    body = robots.encode() if isinstance(robots, str) else robots
    return RobotsRules(body, AGENT).allows(f"https://example.org{path}")


@pytest.mark.parametrize(
    "agent", ["sitevec", "SiteVec/1.0", AGENT, "Mozilla/5.0 (compatible; sitevec/1.0; +mailto:a@b)"]
)
def test_product_token(agent):
    assert product_token(agent) == "sitevec"


@pytest.mark.parametrize(
    ("name", "applies"),
    [
        ("sitevec", True),
        ("SITEVEC", True),
        ("sitevec/2.0", True),
        ("*", True),
        ("site", False),
        ("sitevec-news", False),
        ("bot", False),
        ("example", False),
        ("", False),
    ],
)
def test_a_group_applies_by_the_whole_product_token(name, applies):
    assert allows(f"User-agent: {name}\nDisallow: /", "/a") != applies


def test_own_groups_are_merged_and_replace_the_general_one():
    robots = (
        "User-agent: sitevec\nDisallow: /a\nUser-agent: *\nDisallow: /\n"
        "User-agent: other\nUser-agent: sitevec\nDisallow: /b\n"
    )
    assert [allows(robots, path) for path in ("/a", "/b", "/c")] == [False, False, True]
    assert allows("User-agent: *\nDisallow: /\nUser-agent: sitevec\nDisallow:", "/a")


@pytest.mark.parametrize("line", ["", "Sitemap: https://a.org/s", "Noise: 1", "Crawl-delay: 1"])
def test_only_a_rule_ends_a_list_of_agents(line):
    assert not allows(f"User-agent: sitevec\n{line}\nUser-agent: other\nDisallow: /", "/a")


@pytest.mark.parametrize(
    ("rules", "path", "allowed"),
    [
        ("Disallow: /a\nAllow: /a/b", "/a/b/c", True),
        ("Allow: /a\nDisallow: /a/b", "/a/b/c", False),
        ("Disallow: /a\nAllow: /a", "/a", True),
        ("Allow: /*?a\nDisallow: /page", "/page?a", False),
        ("Disallow: /\nAllow: /d/index.html", "/d/", False),
        ("Disallow: /*.pdf$", "/a.pdf", False),
        ("Disallow: /*.pdf$", "/a.pdf?x", True),
        ("Disallow: /a$", "/a$b", True),
        ("Disallow: /a$b", "/a$b", False),
        ("Disallow: /a-%24", "/a-$", False),
        ("Disallow: /a%2A", "/a*", False),
        ("Disallow: /a%2A", "/ab", True),
        ("Disallow: /A", "/a", True),
        ("Disallow: /%62ar", "/bar", False),
        ("Disallow: /a/b", "/a%2Fb", True),
        ("Disallow: /é", "/%c3%a9", False),
        ("Disallow: /%E9", "/%E9", False),
        ("Disallow: /%E9", "/%E8", True),
        ("Disallow: /a b", "/a%20b", False),
        ("Disallow: /a # why", "/a", False),
        ("# a\u2028Disallow: /", "/a", True),
        ("Disallow: /", "/robots.txt", True),
        ("disalow /a", "/a", False),
        ("Disallow: /" + "*a" * 200 + "b", "/" + "a" * 2000, True),
    ],
    ids=lambda value: str(value)[:40],
)
def test_paths(rules, path, allowed):
    assert allows(f"User-agent: *\n{rules}", path) == allowed


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("newline", ["\n", "\r", "\r\n"])
def test_encodings_and_line_ends(encoding, newline):
    assert not allows(f"User-agent: * # é{newline}Disallow: /a".encode(encoding), "/a")


@pytest.mark.parametrize(
    "body", [b"", b"<html>Not found</html>", bytes(range(256)), b"Disallow: /"]
)
def test_no_rules(body):
    rules = RobotsRules(body, AGENT)
    assert (rules.allows("https://a.org/"), rules.crawl_delay, rules.sitemaps) == (True, 0, [])


def test_nothing_is_read_past_the_limit_not_even_half_a_line():
    head, half = "User-agent: *\nDisallow: /\n#", "\nAllow: /p"
    robots = head.ljust(MAX_ROBOTS_BYTES - len(half)) + half + "ublic\nAllow: /late\n"
    assert not allows(robots, "/private")
    assert not allows(robots, "/late")


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        *[("2", 2), ("0.5", 0.5), ("1,5", 1.5), ("10 seconds", 10), ("1e999", MAX_CRAWL_DELAY)],
        *[("-1", 0), ("nan", 0), ("inf", 0), ("", 0), ("²", 0)],
    ],
)
def test_crawl_delay(value, seconds):
    assert (
        RobotsRules(f"User-agent: *\nCrawl-delay: {value}".encode(), AGENT).crawl_delay == seconds
    )


def test_another_agents_delay_is_not_ours():
    robots = b"User-agent: *\nCrawl-delay: 1\n\nUser-agent: other\nCrawl-delay: 60\n"
    assert RobotsRules(robots, AGENT).crawl_delay == 1


def test_sitemaps():
    robots = "Sitemap: https://a.org/é\nUser-agent: x\nSITEMAP:https://a.org/é\nSitemap: file:///x"
    assert RobotsRules(robots.encode(), AGENT).sitemaps == ["https://a.org/%C3%A9"]


def test_a_sitemap_may_be_named_by_a_relative_url():
    rules = RobotsRules(
        b"Sitemap: /a.xml\nSitemap:\nSitemap: //cdn.org/b", AGENT, "https://a.org/robots.txt"
    )
    assert rules.sitemaps == ["https://a.org/a.xml", "https://cdn.org/b"]
