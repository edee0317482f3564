"""Passages as they are shown: cut down to what changed, and with the changed words marked."""

from sitevec.features.changes.alignment import SIMILAR, bag, edits, similarity


def excerpts(
    before: str | None, after: str | None, context: int, most: int | None = None
) -> tuple[str | None, str | None]:
    """Two texts with about `context` characters left of their common start and end."""
    head = tail = 0
    if before and after:
        same = _common(before, after)
        head = _cut(before, same, context)
        same = _common(before[same:][::-1], after[same:][::-1])
        tail = _cut(before[::-1], same, context)

    def excerpt(text: str) -> str:
        part = text[head : len(text) - tail][:most]
        return "… " * bool(head) + part + " …" * (head + len(part) < len(text))

    return before and excerpt(before), after and excerpt(after)


def _common(a: str, b: str) -> int:
    """The length of two texts' common start."""
    differing = (k for k, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return next(differing, min(len(a), len(b)))


def _cut(text: str, same: int, context: int) -> int:
    """Where to start, at a word if there is one, so as to keep some of `same` characters."""
    if same <= context * 1.5:
        return 0
    return text.find(" ", same - context, same) + 1 or same - context


def marked(before: str | None, after: str | None) -> tuple[str | None, str | None]:
    """With `[-…-]` around the words that went and `{+…+}` around the new ones, as git has it.

    Texts that have little in common are left as they are.
    """
    if not (before and after):
        return before, after
    if len(before) > 40 and similarity(bag(before), bag(after)) < SIMILAR:
        return before, after
    for old, new, _ in reversed(edits(before, after)):
        if before[old]:
            before = f"{before[: old.start]}[-{before[old]}-]{before[old.stop :]}"
        if after[new]:
            after = f"{after[: new.start]}{{+{after[new]}+}}{after[new.stop :]}"
    return before, after
