"""Where a page's headline, main column, frame and teasers are."""

import re
from functools import cached_property

from sitevec.features.changes.alignment import bag
from sitevec.features.changes.structure import Structure, names_of
from sitevec.features.changes.wording import NOISE_LABEL, PRICE, STOCK
from sitevec.features.page.inline import is_hidden

MUCH = 0.5
"""A box with this share of the content is no side matter, whatever its name."""
LINKED = 0.6
"""A block with this share of its text in links is a link."""


def _named(words: str) -> re.Pattern[str]:
    return re.compile(" (?:{}) ".format("|".join(words.split()).replace("_", " ?")))


_AD_NAMES = """ads? adv advert\\w* adsbygoogle ad_(?:slot|unit|box) sponsor(?:ed)? dfp outbrain
taboola werbung anzeige"""
_ADVERTISEMENT = _named(_AD_NAMES)
# Boxes of these names are no content, even where the model kept their text.
_TEASERS = _named(
    """related\\w* popular trending most_(?:read|viewed|popular) recommended recommendations?
    recent_(?:posts|comments|entries) latest_posts (?:up|cross)_sells?"""
)
_MENU = _named("<nav> navigation breadcrumbs? cookies? consent newsletter")
# These are the frame where they are outside the main column.
_SIDEBAR = _named("<aside> complementary sidebar\\w* side_bar")
_FRAME = _named("<footer> contentinfo banner footer nav navbar")
# Content is often in boxes of these names too, so they only confirm the model's doubt.
_DOUBTFUL = _named(
    """<dialog> menu promo\\w* teasers? share sharing social comments? pagination pager prev
    previous next modal popup toolbar ticker mini_cart masthead"""
)
_MAIN = _named("<main> <article> main article_body")
_FACT = _named("prices? pricing preis prix precio prezzo stock availability inventory")
_CARD_BLOCKS, _AD_BLOCKS = 15, 6
_LITTLE = 500  # characters


class Landmarks:
    def __init__(self, tree: Structure, title: str) -> None:
        self._tree = tree
        self._title = title

    @cached_property
    def column(self) -> range:
        """The smallest box of several blocks that holds most of the content."""
        tree = self._tree
        boxes = (box for box, span in enumerate(tree.spans) if len(span) > 1)
        return tree.spans[next((box for box in boxes if tree.share(box) >= 0.75), tree.body)]

    @cached_property
    def kept(self) -> list[int]:
        """The kept blocks of the main column."""
        return [block for block in self.column if self._tree.kept[block]] or [0]

    @cached_property
    def headline(self) -> int | None:
        """The heading that is most like the title, of those before the middle of the content."""
        tree, title = self._tree, bag(self._title)
        ranked = []
        for block in range(self.kept[len(self.kept) // 2] + 1):
            tag = tree.elements[tree.owners[block]][0].tag
            if tag in ("h1", "h2"):
                words = bag(tree.texts[block])
                likeness = (words & title).total() / (max(words.total(), title.total()) or 1)
                rank = likeness + 0.5 * (tag == "h1") + 0.2 * tree.kept[block]
                ranked.append((rank - 0.3 * tree.linked[block], block))
        rank, block = max(ranked, default=(0, 0))
        return block if rank >= 0.4 else None

    @cached_property
    def main(self) -> range:
        """The `<main>` or `<article>` around the content, if the page marks one."""
        tree = self._tree
        around = tree.around(self.kept[0] if self.headline is None else self.headline)
        marked = [box for box in around if _MAIN.search(tree.names(box))]
        whole = [box for box in marked if tree.share(box) >= 0.75]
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
        boxes = (box for box in around if len(tree.spans[box]) > 1 and tree.share(box) >= 0.3)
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
        names = (_SIDEBAR, _FRAME, _MENU, _TEASERS, _ADVERTISEMENT)
        return block not in self.inside and self._is_in(block, *names)

    def is_in_sidebar(self, block: int) -> bool:
        return self._is_in(block, _SIDEBAR)

    def is_in_menu(self, block: int) -> bool:
        return self._is_in(block, _MENU)

    def is_in_doubtful_box(self, block: int) -> bool:
        return self._is_in(block, _SIDEBAR, _FRAME, _DOUBTFUL)

    def is_in_teasers(self, block: int) -> bool:
        """Whether a box around it says by its name or its heading that it leads to other pages."""
        tree = self._tree
        if self._is_label(block) and (tree.linked[block] or len(tree.texts[block]) <= 30):
            return True
        is_named = self._is_in(block, _TEASERS, _ADVERTISEMENT)
        return is_named or any(map(self._is_labelled, self._side_boxes(block)))

    def is_advertisement(self, block: int) -> bool:
        """A large box of such a name is a part of the layout that has room for advertisements."""
        tree = self._tree
        small = (box for box in self._side_boxes(block)[:3] if len(tree.spans[box]) <= _AD_BLOCKS)
        is_short = len(tree.texts[block]) <= _LITTLE or tree.is_link(block)
        return is_short and any(_ADVERTISEMENT.search(tree.names(box)) for box in small)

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
            is_little = self.headline is not None and tree.share(box) * tree.content < _LITTLE
            if self.headline in tree.spans[box] or (tree.share(box) >= MUCH and not is_little):
                break
            boxes.append(box)
        return boxes

    def _is_labelled(self, box: int) -> bool:
        """Whether a box with links begins with, or follows, a heading such as "Most read"."""
        tree, span = self._tree, self._tree.spans[box]
        if 4 * sum(map(tree.is_link, span[:40])) < len(span[:40]):
            return len(span) <= 4 and self._is_label(span.start) and not tree.kept[span.start]
        is_under_label = len(span) > 1 and span.start > 0 and self._is_label(span.start - 1)
        return is_under_label or self._is_label(span.start)

    def _is_label(self, block: int) -> bool:
        return block != self.headline and bool(NOISE_LABEL.match(self._tree.texts[block][:60]))

    def is_fact(self, block: int) -> bool:
        """Whether it is a price or says what is in stock, near the content."""
        tree, text = self._tree, self._tree.texts[block]
        if len(text) > 80 or tree.linked[block] >= LINKED:
            return False
        if not (tree.kept[block] or block in self.region or self.follows_headline(block, 40)):
            return False
        opener = tree.openers[block]
        names = tree.names(tree.owners[block]) + (names_of(opener) if opener else "")
        # In a sidebar, only its name tells the page's price from an advertisement's.
        is_bare = sum(map(str.isalpha, text)) <= 20 and not self.is_outside(block)
        return bool(_FACT.search(names) or (is_bare and (PRICE.search(text) or STOCK.search(text))))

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
        return fills_region or tree.share_of_kind(card) >= MUCH
