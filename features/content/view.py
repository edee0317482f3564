"""One self-contained HTML page that shows why each block was kept or stripped."""

from collections import Counter
from collections.abc import Iterable, Mapping
from importlib.resources import files

from sitevec.features.content.noise import Verdict

TERMS_IN_SIGHT = 24
"""A group's most frequent terms are shown at once; the rest unfold."""


def render_html(
    url: str,
    title: str,
    groups: Mapping[str, Mapping[str, int]],
    verdicts: Iterable[Verdict],
) -> str:
    """The view of one page. It has no scripts, loads nothing, and escapes all of its input."""
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    source = (files("sitevec.features.content") / "view.html.jinja").read_text(encoding="utf-8")
    blocks = list(verdicts)
    kept = [block for block in blocks if block.kept]
    return environment.from_string(source).render(
        url=url,
        title=title,
        groups={name: Counter(terms).most_common() for name, terms in groups.items()},
        in_sight=TERMS_IN_SIGHT,
        blocks=blocks,
        kept_count=len(kept),
        kept_length=sum(len(block.text) for block in kept),
        length=sum(len(block.text) for block in blocks),
    )
