"""A page's features, made step by step in the pipelines or at once by `extract()`."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

from sitevec.features.base.errors import InputError, LimitError
from sitevec.features.base.limits import MAX_TERMS
from sitevec.features.base.urls import absolute
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.formats import pdf
from sitevec.features.groups import BUILT_IN_GROUPS, Groups, Terms
from sitevec.features.groups.links import Links, find_links, link_groups
from sitevec.features.groups.resources import resource_groups
from sitevec.features.noise.verdicts import Verdicts, judge, judge_batch
from sitevec.features.page.blocks import Layout
from sitevec.features.page.document import Page

Waiting = TypeVar("Waiting")

# A batch's trees are all in memory. A small page can make a huge tree, but only by taking long.
_BATCH_PAGES, _BATCH_BYTES, _BATCH_SECONDS = 24, 2**19, 0.15

METADATA_KEYS = ("published", "modified", "author", "description", "site_name", "canonical")


def _markdown(page: Page, recipe: Recipe) -> str:
    from sitevec.features.formats.markdown import to_markdown

    return to_markdown(page, judge(page, page.layout, recipe.noise, recipe.threshold))


def _metadata(page: Page, recipe: Recipe) -> dict[str, str | None]:
    from sitevec.features.formats.metadata import metadata_of

    return metadata_of(page)


# Each imports its own code, so that a crawl does not even pay for that.
VIEWS: Mapping[str, Callable[[Page, Recipe], Any]] = {"markdown": _markdown, "metadata": _metadata}


@dataclass(frozen=True)
class _Source:
    """A page as it was given. Its tree would take far more memory, so a view parses it again."""

    html: bytes | str
    content_type: str
    recipe: Recipe
    views: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Features:
    """What a page holds. `text` is the kept blocks, a line each; every group is present."""

    # In a slot, the source is no part of `vars()`, `asdict()` or a comparison.
    __slots__ = ("__dict__", "__weakref__", "_source")

    url: str
    title: str
    language: str | None
    text: str = field(repr=False)
    groups: Mapping[str, Terms] = field(repr=False)

    @property
    def markdown(self) -> str:
        """The headline and the kept blocks, with their structure. Made when first asked for."""
        return str(self._view("markdown"))

    @property
    def metadata(self) -> dict[str, str | None]:
        """The dates, author, description, site name and canonical URL. Made likewise."""
        return dict(self._view("metadata"))

    def _view(self, name: str) -> Any:
        if (source := getattr(self, "_source", None)) is None:
            raise InputError(f"{name} needs the page, which these features lack: extract it again")
        if name not in source.views:
            page = parse_page(source.html, self.url, source.content_type)
            source.views[name] = VIEWS[name](page, source.recipe)
        return source.views[name]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_source": getattr(self, "_source", None)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            object.__setattr__(self, name, value)


class Extraction:
    """One page on its way to its features."""

    def __init__(self, page: Page, recipe: Recipe) -> None:
        self.page = page
        self.recipe = recipe
        self.groups: Groups = {name: {} for name in BUILT_IN_GROUPS}
        self.layout: Layout | None = None
        self.verdicts: Verdicts | None = None
        self.stripped_length = 0

    @cached_property
    def links(self) -> Links:
        return find_links(self.page)

    def add_links(self) -> None:
        self.groups |= link_groups(self.page, self.links, self.recipe.analyzer.words)

    def add_resources(self) -> None:
        self.groups |= resource_groups(self.page)

    def add_title(self) -> None:
        self.groups["title"] = self.recipe.analyzer.terms(self.page.title, self.page.language)

    def add_blocks(self) -> None:
        self.layout = self.page.layout

    def finish(self) -> Features:
        """Strip the noisy blocks, and add the groups that remain to be made."""
        page, recipe, text = self.page, self.recipe, ""
        if self.layout is not None:
            verdicts = self.verdicts or judge(page, self.layout, recipe.noise, recipe.threshold)
            self.verdicts, text, stripped = verdicts, verdicts.content, verdicts.noise
            self.stripped_length = len(stripped)
            self.groups["body"] = recipe.analyzer.terms(text, page.language)
            self.groups["boilerplate"] = recipe.analyzer.terms(stripped, page.language)
        for group in recipe.custom:
            self.groups[group.name] = group.terms(page, recipe.analyzer)
        if sum(map(len, self.groups.values())) > MAX_TERMS:
            raise LimitError(f"the page has more than {MAX_TERMS:,} different terms")
        return Features(page.url, page.title, page.language, text, self.groups)

    def run(self) -> Features:
        """Take every step that the recipe asks for."""
        steps = {
            "hyperlink": self.add_links,
            "image": self.add_resources,
            "title": self.add_title,
            "body": self.add_blocks,
        }
        for group, step in steps.items():
            if group in self.recipe.groups:
                step()
        return self.finish()


def within_one_batch(pages: Iterable[Waiting], size: Callable[[Waiting], int]) -> Iterator[Waiting]:
    """The first pages, as many as are to be judged together. Parse each before taking the next."""
    room, deadline = _BATCH_BYTES, time.monotonic() + _BATCH_SECONDS
    for place, page in enumerate(list(islice(pages, _BATCH_PAGES))):
        room -= size(page)
        if place and (room < 0 or time.monotonic() > deadline):
            break
        yield page


def judge_together(extractions: Sequence[Extraction]) -> None:
    """Find and judge the blocks of several pages of one recipe, ahead of their other steps."""
    recipe = extractions[0].recipe
    if "body" in recipe.groups:
        pages = [(each.page, each.page.layout) for each in extractions]
        judged = judge_batch(pages, recipe.noise, recipe.threshold)
        for extraction, verdicts in zip(extractions, judged, strict=True):
            extraction.layout, extraction.verdicts = verdicts.layout, verdicts


def extract(
    html: bytes | str,
    url: str,
    noise: str = "model",
    *,
    threshold: float | None = None,
    stop_words: Iterable[str] = (),
    stem: bool = False,
    custom_groups: Mapping[str, Any] | None = None,
    content_type: str = "",
    digits: bool = False,
) -> Features:
    """The features of one page, equal to what a crawl with the same settings stores.

    `noise` is "model", "density" (with `threshold`, in characters per tag) or "off".
    `content_type` is the HTTP header, which may name the encoding of `html` as bytes.
    Bytes may also be a PDF, which needs the `pdf` extra.
    `digits` keeps digits in terms, as in "log4j".
    Raises `ValueError` for a wrong argument, or a page that is past a stated limit.
    """
    given = {"noise": noise, "threshold": threshold, "stop_words": stop_words, "stem": stem}
    recipe = Recipe.from_dict(given | {"custom_groups": custom_groups, "digits": digits})
    recipe.check()
    features = Extraction(parse_page(html, url, content_type), recipe).run()
    source = _Source(html, content_type, Recipe(recipe.noise, recipe.threshold))
    object.__setattr__(features, "_source", source)
    return features


def parse_page(html: bytes | str, url: str, content_type: str = "") -> Page:
    """Parse a page that a user hands in, whose URL is not yet known to be sound."""
    if not isinstance(html, bytes | str):
        raise InputError(f"html must be bytes or str, not {type(html).__name__}")
    address = absolute(url) if isinstance(url, str) else None
    if address is None:
        raise InputError(f"the page's URL must be an absolute http(s) URL, not {url!r}")
    if isinstance(html, bytes) and pdf.is_pdf(html, content_type):
        html, content_type = pdf.pdf_to_html(html, address), pdf.CONTENT_TYPE
    return Page(html, address, content_type)
