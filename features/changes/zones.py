"""How surely a block that differs is the page's own."""

import re
from collections.abc import Collection
from itertools import islice, takewhile

from sitevec.features.base.urls import domain_of, host_of
from sitevec.features.changes.evidence import Standing
from sitevec.features.changes.landmarks import LINKED, MUCH, Landmarks
from sitevec.features.changes.structure import Structure
from sitevec.features.html.page import Page

_BOXES = frozenset(["div", "section", "aside", "center", "ins", "figure", "table"])
_YEAR = re.compile(r"\b\d{4}\b")
_SURE = 0.8  # a score of the noise model
_PROSE = 60  # characters
_MENU_ITEM = 25
_ADVERTISEMENT = 300


class Zones:
    """`changed` are the blocks of which the page's other version has no likeness."""

    def __init__(self, page: Page, tree: Structure, changed: Collection[int]) -> None:
        self._page = page
        self._tree = tree
        self._marks = Landmarks(tree, page.title)
        self._changed = changed
        self._stable: dict[int, bool] = {}

    def of_edited(self, block: int) -> Standing:
        """For a block that both versions have, in other words."""
        tree, marks = self._tree, self._marks
        is_fact, is_text = marks.is_fact(block), tree.linked[block] < LINKED
        if marks.is_advertisement(block) or (marks.is_outside(block) and not is_fact):
            return Standing.FRAME
        if self._is_in_new_card(block):
            return self._standing(block)
        # Noise is replaced rather than edited, so here the model is believed over other names.
        if tree.scores[block] >= _SURE:
            return Standing.FACT if is_fact else Standing.CONTENT
        # A byline's date is often a link, to the page itself.
        is_byline = marks.follows_headline(block, 5) and (
            is_text or _YEAR.search(tree.texts[block])
        )
        if is_byline and not (is_fact or marks.is_in_noise(block, False) or marks.card(block)):
            return Standing.CONTENT
        standing = self._standing(block, is_doubted=not is_fact)
        if standing is not Standing.FRAME or not is_text or block < marks.region.start:
            return standing
        # For the same reason, edited prose is doubted only where the markup leaves no doubt.
        if tree.kept[block] or len(tree.texts[block]) > _PROSE:
            is_own = not marks.is_in_noise(block, is_doubted=False)
        else:
            is_own = block in marks.main and not marks.is_in_noise(block, is_doubted=True)
            is_own = is_own and marks.card(block) is None
        return Standing.MARGIN if is_own else Standing.FRAME

    def row_of_links(self, block: int) -> tuple[set[str], str] | None:
        """For a menu that is written on one line: its items, and the rest of its letters."""
        tree = self._tree
        items = {" ".join(link.text().split()) for link in tree.links(block)} - {""}
        if len(items) < 2 or tree.scores[block] >= _SURE or not all(map(_fits_menu, items)):
            return None
        rest = tree.texts[block]
        for item in sorted(items, key=lambda item: (-len(item), item)):
            rest = rest.replace(item, "")
        is_sentence = len(rest) > _PROSE or rest.endswith((".", "。"))
        return None if is_sentence else (items, "".join(filter(str.isalnum, rest)))

    def of_relinked(self, block: int) -> Standing:
        """For a block that both versions have, with other links."""
        return Standing.FRAME if self._marks.is_outside(block) else self._standing(block)

    def of_new(self, block: int, takes_turns: bool) -> Standing:
        """For a block that only this version has.

        It `takes_turns` if blocks of its kind both came and went, as in a box of teasers.
        """
        tree, standing = self._tree, self.of_relinked(block)
        if standing is Standing.FRAME or (not tree.kept[block] and self._marks.is_hidden(block)):
            return Standing.FRAME
        boxes = list(takewhile(lambda box: not self._holds_stable_prose(box), tree.around(block)))
        is_usual = tree.share_of_kind(tree.owners[block]) or self._marks.card(block) is not None
        if is_usual and any(tree.share_of_kind(box) >= MUCH for box in boxes):
            return standing
        if any(map(self._leads_away, islice(boxes, 6))):
            return Standing.FRAME
        if tree.is_link(block):
            return Standing.FRAME if takes_turns else Standing.MARGIN
        is_aside = not tree.kept[block] and len(tree.texts[block]) > _PROSE
        return Standing.MARGIN if is_aside else standing

    def _standing(self, block: int, is_doubted: bool = True) -> Standing:
        tree, marks = self._tree, self._marks
        if marks.is_in_noise(block, is_doubted and tree.scores[block] < _SURE):
            return Standing.FRAME
        if (card := marks.card(block)) is not None and not marks.is_listed(card):
            is_own = tree.kept[block] and not self._is_in_new_card(block)
            return Standing.MARGIN if is_own else Standing.FRAME
        if marks.is_fact(block):
            return Standing.FACT
        if tree.kept[block]:
            return Standing.CONTENT
        if block not in marks.region or self._is_menu_item(block):
            return Standing.FRAME
        if tree.is_link(block) and marks.inside and block >= marks.inside.stop:
            return Standing.FRAME
        is_above = block < min(marks.kept[0], marks.headline or 0)
        return Standing.MARGIN if is_above or tree.linked[block] >= LINKED else Standing.CONTENT

    def _is_menu_item(self, block: int) -> bool:
        tree, kept = self._tree, self._marks.kept
        if tree.linked[block] < LINKED or len(tree.texts[block]) > _MENU_ITEM:
            return False
        if block < kept[0]:
            return True
        beside = (b for b in (block - 1, block + 1) if 0 <= b < len(tree.texts))
        if not (any(tree.linked[b] >= LINKED for b in beside) or len(tree.hrefs(block)) > 1):
            return False
        return tree.scores[block] < 0.05 or not (block < kept[-1] or block in self._marks.inside)

    def _is_in_new_card(self, block: int) -> bool:
        """Whether it is in a card that now stands for another page."""
        tree, card = self._tree, self._marks.card(block)
        span = () if card is None else tree.spans[card]
        return any(each in self._changed and tree.linked[each] >= 0.9 for each in span)

    def _holds_stable_prose(self, box: int) -> bool:
        if box not in self._stable:
            tree = self._tree
            self._stable[box] = any(
                block == self._marks.headline
                or (tree.kept[block] and len(tree.texts[block]) * (1 - tree.linked[block]) > _PROSE)
                for block in tree.spans[box]
                if block not in self._changed
            )
        return self._stable[box]

    def _leads_away(self, box: int) -> bool:
        """Whether a box is new and there to be clicked, as advertisements and teasers are."""
        tree, span = self._tree, self._tree.spans[box]
        if tree.tag(box) not in _BOXES or len(span) > 40:
            return False
        fresh = [block for block in span if block in self._changed]
        size = sum(len(tree.texts[block]) for block in fresh)
        if 2 * size < sum(len(tree.texts[block]) for block in span):
            return False
        linked = sum(len(tree.texts[block]) * tree.linked[block] for block in fresh)
        links = tree.elements[box][-1].css("a[href]")
        if linked >= LINKED * size or any("sponsored" in (a.attrs.get("rel") or "") for a in links):
            return True
        if not links or size > _ADVERTISEMENT:
            return False
        home = domain_of(host_of(self._page.url))
        # A link in the middle of a sentence is a reference, and no call to click.
        calls = (
            a for a in links if any(_is_at_edge(a.text().strip(), tree.texts[b]) for b in fresh)
        )
        urls = filter(None, (self._page.resolve(a.attrs.get("href") or "") for a in calls))
        is_doubted = all(tree.scores[block] < _SURE for block in fresh)
        return is_doubted or any(domain_of(host_of(url)) != home for url in urls)


def _fits_menu(text: str) -> bool:
    """Whether it could be a menu's item. With a digit it may be a date, a release or a price."""
    return len(text) <= _MENU_ITEM and not any(map(str.isdigit, text))


def _is_at_edge(part: str, text: str) -> bool:
    return text.startswith(part) or text.endswith(part)
