"""One self-contained HTML page that shows why each block was kept or stripped."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from sitevec.features.noise.reasons import BlockReason, model_reasons
from sitevec.features.noise.verdicts import (
    MAX_MODEL_BLOCKS,
    MAX_MODEL_DEPTH,
    Noise,
    Verdict,
    Verdicts,
)
from sitevec.features.page.blocks import visible_blocks
from sitevec.features.page.document import Page

VISIBLE_TERMS = 24
"""A group's most frequent terms are shown at once; the rest are collapsed."""


class Judgement(NamedTuple):
    method: Noise | None  # the one that judged
    cut: float | None
    summary: str
    blocks: list[tuple[Verdict, BlockReason]]


def judgement(page: Page, verdicts: Verdicts | None, asked: Noise) -> Judgement:
    if verdicts is None:
        return Judgement(None, None, "The body pipeline is off, so no text was judged.", [])
    if verdicts.method is Noise.MODEL:
        reasons = model_reasons(page, verdicts)
    else:
        reasons = [BlockReason(why, {}) for why in _rule_reasons(verdicts)]
    blocks = list(zip(verdicts, reasons, strict=True))
    return Judgement(verdicts.method, verdicts.cut, _summary(verdicts, asked), blocks)


def _summary(verdicts: Verdicts, asked: Noise) -> str:
    """The method that judged, its cut, and why it is not the one that was `asked` for."""
    blocks = len(verdicts.kept)
    if not blocks:
        return "The page has no text to judge."
    if verdicts.method is Noise.OFF:
        return "Noise removal is off, so every visible block is kept."
    if verdicts.method is Noise.MODEL:
        return (
            f"Judged by the model: a block is kept at a score of {verdicts.cut:.2f} or more, "
            "the cut that promises the best F1 on this page. Each block has the signals, of its "
            "own or of the boxes around it, that did most to set it apart from the other side."
        )
    rule = (
        f"Judged by the density rule: a block is kept at over {verdicts.cut:g} characters per tag, "
        "or with a word of the title."
    )
    if asked is Noise.DENSITY:
        return rule
    if blocks > MAX_MODEL_BLOCKS:
        return f"{rule} The page has over {MAX_MODEL_BLOCKS:,} blocks, too many for the model."
    return f"{rule} The page's boxes nest over {MAX_MODEL_DEPTH} levels, too deep for the model."


def _rule_reasons(verdicts: Verdicts) -> list[str]:
    reasons = []
    for block, visible in zip(verdicts, visible_blocks(verdicts.layout), strict=True):
        if not block.kept:
            reasons.append("sparse" if visible else "hidden")
        elif verdicts.cut is None:
            reasons.append("visible")
        elif verdicts.none_passed:
            reasons.append("no block passed")
        else:
            reasons.append("dense" if block.density > verdicts.cut else "title word")
    return reasons


def jinja_environment(package: str) -> Environment:
    return Environment(
        loader=PackageLoader(package, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render_html(
    url: str, title: str, groups: Mapping[str, Mapping[str, int]], judged: Judgement
) -> str:
    """The view of one page. It has no scripts, loads nothing, and escapes all of its input."""
    template = jinja_environment("sitevec.features.noise").get_template("view.html.jinja")
    blocks = [block for block, _ in judged.blocks]
    kept = [block for block in blocks if block.kept]
    return template.render(
        url=url,
        title=title,
        groups={name: Counter(terms).most_common() for name, terms in groups.items()},
        visible_terms=VISIBLE_TERMS,
        blocks=blocks,
        method=judged.summary,
        by_model=judged.method is Noise.MODEL,
        reasons=[reason.why for _, reason in judged.blocks],
        kept_count=len(kept),
        kept_length=sum(len(block.text) for block in kept),
        length=sum(len(block.text) for block in blocks),
    )
