"""In words: how a page's blocks were judged, and why each was kept or stripped."""

from typing import NamedTuple

from sitevec.features.content.blocks import visible_blocks
from sitevec.features.content.noise import (
    MAX_MODEL_BLOCKS,
    MAX_MODEL_DEPTH,
    Noise,
    Verdict,
    Verdicts,
)


class Judgement(NamedTuple):
    method: Noise | None  # the one that judged
    cut: float | None
    summary: str
    blocks: list[tuple[Verdict, str]]  # each with its reason


def judgement(verdicts: Verdicts | None, asked: Noise) -> Judgement:
    if verdicts is None:
        return Judgement(None, None, "The body pipeline is off, so no text was judged.", [])
    blocks = list(zip(verdicts, _reasons(verdicts), strict=True))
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
            "the cut that promises the best F1 on this page."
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


def _reasons(verdicts: Verdicts) -> list[str]:
    if verdicts.method is Noise.MODEL:
        return ["score" if kept else "low score" for kept in verdicts.kept]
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
