"""One self-contained HTML page that shows why each block was kept or stripped."""

from collections import Counter
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined

from sitevec.features.content.noise import Noise
from sitevec.features.content.reasons import Judgement

VISIBLE_TERMS = 24
"""A group's most frequent terms are shown at once; the rest are collapsed."""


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
    template = jinja_environment("sitevec.features.content").get_template("view.html.jinja")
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
        reasons=[why for _, why in judged.blocks],
        kept_count=len(kept),
        kept_length=sum(len(block.text) for block in kept),
        length=sum(len(block.text) for block in blocks),
    )
