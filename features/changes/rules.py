"""The user's say in what counts as a change."""

from collections.abc import Sequence
from dataclasses import dataclass

from selectolax.lexbor import SelectolaxError

from sitevec.features.base.errors import InputError
from sitevec.features.groups import check_groups
from sitevec.features.page.document import Page


@dataclass(frozen=True)
class Rules:
    watch: tuple[str, ...] = ()  # groups whose every change counts
    ignore: str = ""  # CSS selectors of parts that never count, with commas between them

    def check(self, groups: Sequence[str]) -> None:
        try:
            check_groups(self.watch, groups)
        except InputError as error:
            raise InputError(f"SITEVEC_WATCH: {error}") from None
        try:
            self.without_ignored(Page("<p>", "http://example.com/"))
        except SelectolaxError:
            raise InputError(f"SITEVEC_IGNORE takes CSS selectors, not {self.ignore!r}") from None

    def without_ignored(self, page: Page) -> Page:
        """A copy, since the page itself is still in use."""
        if not self.ignore or page.tree.css_first(self.ignore) is None:
            return page
        tree = page.tree.clone()
        # The innermost go first, so that no element is destroyed twice.
        for node in reversed({node.mem_id: node for node in tree.css(self.ignore)}.values()):
            if node.tag != "html":
                node.decompose()
        return Page(tree.html or "", page.url)

    def ignored_text(self, page: Page) -> str:
        nodes = page.tree.css(self.ignore) if self.ignore else []
        return " ".join(word for node in nodes for word in node.text(separator=" ").split())
