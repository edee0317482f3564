"""What is made of a page only when it is asked for."""

from collections.abc import Callable, Mapping
from typing import Any

from sitevec.features.content.blocks import segment
from sitevec.features.content.noise import judge
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.html.page import Page

METADATA_KEYS = ("published", "modified", "author", "description", "site_name", "canonical")


def _markdown(page: Page, recipe: Recipe) -> str:
    from sitevec.features.content.markdown import to_markdown

    return to_markdown(page, judge(page, segment(page), recipe.noise, recipe.threshold))


def _metadata(page: Page, recipe: Recipe) -> dict[str, str | None]:
    from sitevec.features.html.metadata import metadata_of

    return metadata_of(page)


# Each imports its own code, so that a crawl does not even pay for that.
VIEWS: Mapping[str, Callable[[Page, Recipe], Any]] = {"markdown": _markdown, "metadata": _metadata}
