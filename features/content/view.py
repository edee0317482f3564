"""One self-contained HTML page that shows why each block was kept or stripped."""

from collections import Counter
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined

from sitevec.features.content.noise import Noise, Verdicts
from sitevec.features.content.reasons import block_reasons, method_of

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
    url: str, title: str, groups: Mapping[str, Mapping[str, int]], verdicts: Verdicts, asked: Noise
) -> str:
    """The view of one page. It has no scripts, loads nothing, and escapes all of its input."""
    template = jinja_environment("sitevec.features.content").get_template("view.html.jinja")
    blocks = list(verdicts)
    kept = [block for block in blocks if block.kept]
    return template.render(
        url=url,
        title=title,
        groups={name: Counter(terms).most_common() for name, terms in groups.items()},
        visible_terms=VISIBLE_TERMS,
        blocks=blocks,
        method=method_of(verdicts, asked),
        by_model=verdicts.method is Noise.MODEL,
        reasons=block_reasons(verdicts),
        kept_count=len(kept),
        kept_length=sum(len(block.text) for block in kept),
        length=sum(len(block.text) for block in blocks),
    )
