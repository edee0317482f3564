"""The settings that decide how a page is read, and which features it gets."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from sitevec.crawler.config.settings import user_agent
from sitevec.features.base.errors import InputError
from sitevec.features.changes.rules import Rules
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.page.encoding import decode

# With the recipe, these decide what is stored for a page.
READING_SETTINGS = (
    "ROBOTSTXT_USER_AGENT",
    "SITEVEC_KEEP_HTML",
    "SITEVEC_ROBOTS_META",
    "SITEVEC_STAND_INS",
    "USER_AGENT",
)


@dataclass(frozen=True)
class ExtractionConfig:
    recipe: Recipe
    agent: str  # the name that robots.txt and robots meta tags address
    obeys_meta: bool
    detects_stand_ins: bool
    keeps_html: bool
    seconds: float  # for one page
    rules: Rules

    @classmethod
    def from_settings(cls, settings: BaseSettings, recipe: Recipe | None = None) -> Self:
        recipe = recipe or recipe_from(settings)
        return cls(
            recipe,
            settings["ROBOTSTXT_USER_AGENT"] or user_agent(settings),
            settings.getbool("SITEVEC_ROBOTS_META"),
            settings.getbool("SITEVEC_STAND_INS"),
            settings.getbool("SITEVEC_KEEP_HTML"),
            settings.getfloat("SITEVEC_EXTRACTION_TIMEOUT"),
            rules_from(settings, recipe),
        )


def _pipeline_groups(settings: BaseSettings) -> list[str]:
    """The groups that the enabled pipelines make."""
    try:
        enabled = settings.getwithbase("ITEM_PIPELINES")
        pipelines = [load_object(path) for path, order in enabled.items() if order is not None]
    except (ImportError, NameError, TypeError, ValueError) as error:
        raise InputError(f"ITEM_PIPELINES cannot be loaded: {error}") from None
    if not any(getattr(pipeline, "is_final", False) for pipeline in pipelines):
        raise InputError("ITEM_PIPELINES must hold sitevec.crawler.pipelines.VectorPipeline")
    return [group for pipeline in pipelines for group in getattr(pipeline, "makes", ())]


def recipe_from(settings: BaseSettings) -> Recipe:
    recipe = Recipe.from_dict(
        {
            "noise": settings["SITEVEC_NOISE"],
            "threshold": settings["SITEVEC_DENSITY_THRESHOLD"],
            "stop_words": _stop_words(settings["SITEVEC_STOP_WORDS"]),
            "stem": settings.getbool("SITEVEC_STEM"),
            "digits": settings.getbool("SITEVEC_DIGITS"),
            "groups": _pipeline_groups(settings),
            "custom_groups": settings.getdict("SITEVEC_GROUPS"),
        }
    )
    recipe.check()
    return recipe


def rules_from(settings: BaseSettings, recipe: Recipe) -> Rules:
    watch, ignore = (_joined(settings[f"SITEVEC_{name}"]) for name in ("WATCH", "IGNORE"))
    rules = Rules(tuple(watch.replace(",", " ").split()), ignore)
    rules.check(recipe.group_names)
    return rules


def _joined(given: Any) -> str:
    """A list, perhaps as JSON, or a text that has commas already."""
    if isinstance(given, str):
        # A selector may begin with a bracket too.
        try:
            given = json.loads(given) if given.lstrip().startswith("[") else [given]
        except ValueError:
            given = [given]
    return ", ".join(
        map(str, given if isinstance(given, Iterable) else filter(None, [given]))
    ).strip()


def _stop_words(given: Any) -> list[str]:
    """A list, words separated by commas or spaces, or the path of a file of them."""
    if not isinstance(given, str | Path):
        return list(given or ())
    text = str(given)
    if isinstance(given, Path) or re.search(r"/|\.\w{2,4}$", text):
        try:
            text = re.sub(r"#.*", "", decode(Path(text).expanduser().read_bytes()))
        except OSError as error:
            raise InputError(f"SITEVEC_STOP_WORDS: cannot read {given}: {error.strerror}") from None
    return re.findall(r'[^\s,;"\[\]]+', text)
