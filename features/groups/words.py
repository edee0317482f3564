"""The `title`, `body` and `boilerplate` groups: the words of a page."""

from sitevec.features.groups import Groups
from sitevec.features.html.page import Page
from sitevec.features.text.analyzer import Analyzer


def title_groups(page: Page, analyzer: Analyzer) -> Groups:
    return {"title": analyzer.terms(page.title, page.language)}


def body_groups(page: Page, kept: str, stripped: str, analyzer: Analyzer) -> Groups:
    return {
        "body": analyzer.terms(kept, page.language),
        "boilerplate": analyzer.terms(stripped, page.language),
    }
