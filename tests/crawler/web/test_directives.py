import pytest

from sitevec.crawler.web.directives import header_directives


@pytest.mark.parametrize(
    ("agent", "tag", "noindex"),
    [
        ("sitevec/1.0", "MJ12bot: noindex", False),
        ("sitevec/1.0", "360Spider: nofollow, noindex", False),
        ("sitevec/1.0", "bot2: nofollow, sitevec: noindex", True),
        ("sitevec/1.0", "Google News: noindex", False),
        ("lab42/2.0", "lab42: noindex", True),
        ("lab42/2.0", "lab43: noindex", False),
        ("sitevec/1.0", "max-snippet: 20, noindex", True),
        ("sitevec/1.0", "max-image-preview: none", False),
        ("sitevec/1.0", "unavailable_after: Friday, 25 Jun 2027 15:00:00 GMT, noindex", True),
        ("sitevec/1.0", "unavailable_after: Friday, 25-Jun-27 15:00:00 GMT, noindex", True),
        ("sitevec/1.0", "unavailable_after: 2027-06-25T15:00:00Z, noindex", True),
    ],
)
def test_a_robots_tag_holds_for_the_agent_that_it_names(agent, tag, noindex):
    assert header_directives(agent, [tag]).noindex is noindex
