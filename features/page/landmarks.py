"""Where a page's headline, main column, frame, teasers and prices are."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

from sitevec.features.page import lexicon
from sitevec.features.page.boxes import names_of
from sitevec.features.page.document import Page
from sitevec.features.page.headline import letters
from sitevec.features.page.visibility import is_hidden

MUCH = 0.5
"""A box with this share of the content is no side matter, whatever its name."""
LINKED = 0.6
"""A block with this share of its text in links is a link."""


_CARD_BLOCKS, _AD_BLOCKS = 15, 6
_LITTLE = 500  # characters


class Landmarks:
    """`kept` says of each block whether the noise model took it for content."""

    def __init__(self, page: Page, kept: Sequence[bool]) -> None:
        self._page, self._tree, self._is_kept = page, page.boxes, kept
        self._kept_before = [0, *accumulate((page.layout.length * kept).tolist())]
        self.content: int = self._kept_before[-1]  # characters

    def share(self, box: int) -> float:
        """How much of the page's content is in a box."""
        span = self._tree.spans[box]
        return (self._kept_before[span.stop] - self._kept_before[span.start]) / (self.content or 1)

    def share_of_kind(self, box: int) -> float:
        """How much of the page's content is in a box and its siblings of the same kind."""
        return self._shares_by_path[self._tree.path(box)]

    @cached_property
    def _shares_by_path(self) -> dict[int, float]:
        shares: dict[int, float] = defaultdict(float)
        for box in range(len(self._tree.spans)):
            if share := self.share(box):
                shares[self._tree.path(box)] += share
        return shares

    @cached_property
    def column(self) -> range:
        """The smallest box of several blocks that holds most of the content."""
        tree = self._tree
        boxes = (box for box, span in enumerate(tree.spans) if len(span) > 1)
        return tree.spans[next((box for box in boxes if self.share(box) >= 0.75), tree.body)]

    @cached_property
    def kept(self) -> list[int]:
        """The kept blocks of the main column."""
        return [block for block in self.column if self._is_kept[block]] or [0]

    @cached_property
    def headline(self) -> int | None:
        """The block of the page's headline, if that comes before the middle of the content."""
        if (node := self._page.headline) is None:
            return None
        tree, whole = self._tree, letters(node.text())
        box = tree.box_around(node)
        for block in tree.spans[tree.body if box is None else box]:
            if (own := letters(tree.texts[block])) and (own in whole or whole in own):
                return block if block <= self.kept[len(self.kept) // 2] else None
        return None

    @cached_property
    def main(self) -> range:
        """The `<main>` or `<article>` around the content, if the page marks one."""
        tree = self._tree
        around = tree.around(self.kept[0] if self.headline is None else self.headline)
        marked = [box for box in around if lexicon.MAIN_BOX.search(tree.names(box))]
        whole = [box for box in marked if self.share(box) >= 0.75]
        found = whole or [box for box in marked if " <main> " in tree.names(box)]
        return tree.spans[found[0]] if found else range(0)

    @cached_property
    def inside(self) -> range:
        """The box that sets the content apart from the frame, if there is one."""
        tree = self._tree
        if self.main or self.column != tree.spans[tree.body]:
            return self.main or self.column
        # On a page with little text, the model may keep as much of the frame as of the rest.
        around = () if self.headline is None else tree.around(self.headline)
        boxes = (box for box in around if len(tree.spans[box]) > 1 and self.share(box) >= 0.3)
        return next((tree.spans[box] for box in boxes), range(0))

    @cached_property
    def region(self) -> range:
        """From just above the headline to the end of the main column."""
        start, stop = max(self.column.start, self.kept[0] - 5), self.column.stop
        if self.headline is not None:
            start = min(start, self.headline - 2)
        if self.main != self.column:
            stop = min(stop, self.kept[-1] + 30)
        return range(start, max(stop, self.kept[-1] + 3))

    def follows_headline(self, block: int, blocks: int) -> bool:
        return self.headline is not None and 0 < block - self.headline <= blocks

    def is_outside(self, block: int) -> bool:
        """Whether it is in a sidebar, a footer or the like that stands apart from the content."""
        names = (
            lexicon.SIDEBAR_BOX,
            lexicon.FRAME_BOX,
            lexicon.MENU_BOX,
            lexicon.TEASER_BOX,
            lexicon.AD_BOX,
        )
        return block not in self.inside and self._is_in(block, *names)

    def is_in_sidebar(self, block: int) -> bool:
        return self._is_in(block, lexicon.SIDEBAR_BOX)

    def is_in_menu(self, block: int) -> bool:
        return self._is_in(block, lexicon.MENU_BOX)

    def is_in_doubtful_box(self, block: int) -> bool:
        return self._is_in(block, lexicon.SIDEBAR_BOX, lexicon.FRAME_BOX, lexicon.DOUBTFUL_BOX)

    def is_in_teasers(self, block: int) -> bool:
        """Whether a box around it says by its name or its heading that it leads to other pages."""
        tree = self._tree
        if self._is_label(block) and (tree.linked[block] or len(tree.texts[block]) <= 30):
            return True
        is_named = self._is_in(block, lexicon.TEASER_BOX, lexicon.AD_BOX)
        return is_named or any(map(self._is_labelled, self._side_boxes(block)))

    def is_advertisement(self, block: int) -> bool:
        """A large box of such a name is a part of the layout that has room for advertisements."""
        tree = self._tree
        small = (box for box in self._side_boxes(block)[:3] if len(tree.spans[box]) <= _AD_BLOCKS)
        is_short = len(tree.texts[block]) <= _LITTLE or tree.is_link(block)
        return is_short and any(lexicon.AD_BOX.search(tree.names(box)) for box in small)

    def _is_in(self, block: int, *patterns: re.Pattern[str]) -> bool:
        names = "".join(map(self._tree.names, self._side_boxes(block)))
        return any(pattern.search(names) for pattern in patterns)

    def is_hidden(self, block: int) -> bool:
        elements = (each for box in self._side_boxes(block) for each in self._tree.elements[box])
        return any(is_hidden(element.attributes) for element in elements)

    def _side_boxes(self, block: int) -> list[int]:
        """The boxes around a block that hold neither the headline nor much of the content."""
        tree, boxes = self._tree, []
        for box in tree.around(block):
            is_little = self.headline is not None and self.share(box) * self.content < _LITTLE
            if self.headline in tree.spans[box] or (self.share(box) >= MUCH and not is_little):
                break
            boxes.append(box)
        return boxes

    def _is_labelled(self, box: int) -> bool:
        """Whether a box with links begins with, or follows, a heading such as "Most read"."""
        tree, span = self._tree, self._tree.spans[box]
        if 4 * sum(map(tree.is_link, span[:40])) < len(span[:40]):
            return len(span) <= 4 and self._is_label(span.start) and not self._is_kept[span.start]
        is_under_label = len(span) > 1 and span.start > 0 and self._is_label(span.start - 1)
        return is_under_label or self._is_label(span.start)

    def _is_label(self, block: int) -> bool:
        return block != self.headline and bool(
            lexicon.NOISE_LABEL.match(self._tree.texts[block][:60])
        )

    def is_fact(self, block: int) -> bool:
        """Whether it is a price or says what is in stock, near the content."""
        tree, text = self._tree, self._tree.texts[block]
        if len(text) > 80 or tree.linked[block] >= LINKED:
            return False
        if not (self._is_kept[block] or block in self.region or self.follows_headline(block, 40)):
            return False
        opener = tree.openers[block]
        names = tree.names(tree.owners[block]) + (names_of(opener) if opener else "")
        # In a sidebar, only its name tells the page's price from an advertisement's.
        is_bare = sum(map(str.isalpha, text)) <= 20 and not self.is_outside(block)
        return bool(
            lexicon.PRICE_BOX.search(names)
            or (is_bare and (lexicon.PRICE.search(text) or lexicon.STOCK.search(text)))
        )

    def card(self, block: int) -> int | None:
        """The small box around a block that, like its siblings, stands for another page."""
        tree = self._tree
        for box in tree.around(block):
            if len(tree.spans[box]) > _CARD_BLOCKS or self.headline in tree.spans[box]:
                break
            if self._has_linked_title(box):
                siblings = (each for each in tree.children[tree.parents[box]] if each != box)
                alike = (each for each in siblings if tree.path(each) == tree.path(box))
                if any(map(self._has_linked_title, alike)):
                    return box
        return None

    def _has_linked_title(self, box: int) -> bool:
        tree, span = self._tree, self._tree.spans[box][:_CARD_BLOCKS]
        return len(span) > 1 and any(tree.linked[b] >= 0.9 and len(tree.texts[b]) > 7 for b in span)

    def is_listed(self, card: int) -> bool:
        """Whether such cards are what the page is there for, rather than teasers."""
        tree = self._tree
        cards = tree.spans[tree.parents[card]]
        fills_region = cards.start in self.region and len(cards) >= max(24, 0.4 * len(self.region))
        return fills_region or self.share_of_kind(card) >= MUCH
