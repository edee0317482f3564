"""How surely a block that differs is the page's own, or why it is noise.

Only links, and the boxes that are there for their links, are muted for where they stand. Any other
text may be news wherever it is, and is left for the site's other pages to explain.
"""

import re
from collections import Counter
from collections.abc import Collection
from functools import cached_property
from itertools import islice, takewhile

from selectolax.lexbor import LexborNode

from sitevec.features.base.urls import domain_of, host_of
from sitevec.features.changes.differences import Reason, Standing
from sitevec.features.changes.links import PICTURE, is_file
from sitevec.features.changes.wording import has_figures, is_statement
from sitevec.features.noise.verdicts import Verdicts
from sitevec.features.page.dates import DateReader
from sitevec.features.page.document import Page
from sitevec.features.page.landmarks import LINKED, MUCH, Landmarks
from sitevec.features.page.lexicon import PRICE
from sitevec.features.text.similarity import bag, word_count

_BOXES = frozenset(["div", "section", "aside", "center", "ins", "figure", "table"])
_YEAR = re.compile(r"\b\d{4}\b")
_SUM = re.compile(r"\w ?(?:[+×*] ?\w|[-−x] ?\d+ ?[=?])|\w (?:plus|minus|times) \w| = ?\??\W*$")
_TEXT_INPUT = "input:not([type=hidden], [type=radio], [type=checkbox])"
_SURE = 0.8  # a score of the noise model
_PROSE = 60  # characters
_MENU_ITEM = 25
_LONG_LIST = 10
_ADVERTISEMENT = 300


class Zones:
    """`changed` are the blocks that are like none in the page's other version."""

    def __init__(self, page: Page, verdicts: Verdicts, changed: Collection[int]) -> None:
        self._page = page
        self._tree = page.boxes
        self._kept, self._scores = verdicts.kept, verdicts.scores
        self._marks = Landmarks(page, verdicts.kept)
        self._changed = changed
        self._stable: dict[int, bool] = {}

    def of_edited(self, block: int) -> Standing | Reason:
        """For a block that both versions have, in other words."""
        tree, marks, text = self._tree, self._marks, self._tree.texts[block]
        is_text = tree.linked[block] < LINKED
        # A generated class name may spell "ad" by chance.
        is_advertisement = self._scores[block] < _SURE and marks.is_advertisement(block)
        if is_advertisement or self._is_in_new_card(block) or self._is_sum(block):
            return self._of_place(block)
        if marks.is_fact(block):
            return Standing.FACT
        # Noise is replaced rather than edited, so here the model is believed over a box's name.
        if self._scores[block] >= _SURE and not marks.is_outside(block):
            return Standing.CONTENT
        # A byline's date is often a link, to the page itself.
        is_byline = marks.follows_headline(block, 5) and (is_text or _YEAR.search(text))
        is_foreign = marks.is_outside(block) or marks.is_in_teasers(block) or marks.card(block)
        if is_byline and not is_foreign:
            return Standing.CONTENT
        verdict = self._of_place(block)
        says_something = self._kept[block] or len(text) > _PROSE or has_figures(text)
        if isinstance(verdict, Reason) and ((is_text and says_something) or PRICE.search(text)):
            return Standing.FRAME
        return verdict

    def of_relinked(self, block: int) -> Standing | Reason:
        """For a block that both versions have, with other links."""
        return self._of_place(block)

    def of_new(self, block: int, takes_turns: bool) -> Standing | Reason:
        """For a block that only this version has.

        It `takes_turns` if as many blocks of its kind came as went, as in a box of teasers.
        """
        tree, marks, text = self._tree, self._marks, self._tree.texts[block]
        is_own_link = tree.is_link(block) and self._is_in_own_list(block)
        is_named = marks.is_in_menu(block) or marks.is_in_teasers(block) or marks.is_outside(block)
        if (is_own_link and not is_named) or self._is_in_long_or_growing_list(block, takes_turns):
            return Standing.MARGIN
        if isinstance(standing := self._of_place(block), Reason) or self._is_document(block):
            return standing
        if not self._kept[block] and marks.is_hidden(block):
            return Reason.HIDDEN
        boxes = list(takewhile(lambda box: not self._holds_stable_prose(box), tree.around(block)))
        is_usual = self._marks.share_of_kind(tree.owners[block]) or marks.card(block) is not None
        if is_usual and any(self._marks.share_of_kind(box) >= MUCH for box in boxes):
            return standing
        if is_own_link:
            return Standing.MARGIN
        if any(map(self._leads_away, islice(boxes, 6))):
            return Reason.TEASER
        if tree.is_link(block):
            return Reason.TEASER if takes_turns else Standing.MARGIN
        if standing is Standing.FRAME:
            is_label = not (takes_turns or is_statement(text) or any(map(str.isdigit, text)))
            return Reason.MENU if is_label else standing
        return Standing.MARGIN if not self._kept[block] and len(text) > _PROSE else standing

    def is_beside_content(self, block: int) -> bool:
        """Whether it is in the frame, or in a box of its own after the content."""
        tree, marks = self._tree, self._marks
        if marks.is_outside(block):
            return not marks.is_in_sidebar(block) or not self._kept[block]
        closes_page = block >= len(tree.texts) - 2 and block > marks.kept[0]
        return (block not in marks.region and not self._kept[block]) or (
            closes_page and (block not in marks.inside or not self._kept[block])
        )

    def is_own_picture(self, image: LexborNode) -> bool:
        tree, marks = self._tree, self._marks
        if (box := tree.box_around(image)) is None or not tree.texts:
            return True
        node: LexborNode | None = image
        while node is not None and node.tag not in ("a", "noscript", "header", "footer", "nav"):
            node = node.parent
        # A linked picture is a teaser, unless it leads to a larger copy of itself.
        if node is not None and not PICTURE.search(node.attributes.get("href") or ""):
            return False
        span = tree.spans[box]
        if self._marks.share(box) >= MUCH or marks.headline in span:
            return box != tree.body or not marks.inside
        standing = self._of_place(span.start)
        if standing is Standing.FRAME:
            return span.start in marks.inside
        return standing in (Standing.FACT, Standing.CONTENT, Standing.MARGIN)

    def row_of_links(self, block: int) -> tuple[set[str], str] | None:
        """For a menu that is written on one line: its items, and the rest of its letters."""
        tree = self._tree
        items = {" ".join(link.text().split()) for link in tree.links(block)} - {""}
        if len(items) < 2 or self._scores[block] >= _SURE or not all(map(_fits_menu, items)):
            return None
        rest = tree.texts[block]
        for item in sorted(items, key=lambda item: (-len(item), item)):
            rest = rest.replace(item, "")
        is_sentence = len(rest) > _PROSE or rest.endswith((".", "。"))
        return None if is_sentence else (items, "".join(filter(str.isalnum, rest)))

    def _of_place(self, block: int) -> Standing | Reason:
        tree, marks, text = self._tree, self._marks, self._tree.texts[block]
        if marks.is_advertisement(block):
            return Reason.ADVERTISEMENT
        if self._is_sum(block):
            return Reason.SPAM_CHECK
        if self._is_document(block):
            return Standing.CONTENT
        if marks.is_in_menu(block):
            return Reason.MENU
        if marks.is_in_teasers(block):
            return Reason.TEASER
        is_doubted = self._scores[block] < _SURE and marks.is_in_doubtful_box(block)
        is_framed = is_doubted or marks.is_outside(block)
        if (card := marks.card(block)) is not None and (is_framed or not marks.is_listed(card)):
            is_own = self._kept[block] and not (is_framed or self._is_in_new_card(block))
            return Standing.MARGIN if is_own else Reason.TEASER
        if marks.is_fact(block):
            return Standing.FACT
        if self._kept[block] and not is_framed:
            return Standing.CONTENT
        is_framed = is_framed or block not in marks.region
        is_below = bool(marks.inside) and block >= marks.inside.stop
        if self._is_menu_item(block) or (tree.is_link(block) and (is_framed or is_below)):
            return Reason.MENU
        if is_framed and self._is_masthead_date(block):
            return Reason.STAMP
        if is_framed:
            return Standing.CONTENT if has_figures(text) else Standing.FRAME
        is_above = block < min(marks.kept[0], marks.headline or 0)
        return Standing.MARGIN if is_above or tree.linked[block] >= LINKED else Standing.CONTENT

    def _is_document(self, block: int) -> bool:
        """Whether it is a link to a file. No teaser or menu rotates those."""
        return self._tree.is_link(block) and any(map(is_file, self._tree.hrefs(block)))

    def _is_in_long_or_growing_list(self, block: int, takes_turns: bool) -> bool:
        """Whether it is a link in a list of jobs or the like. A box of teasers has a few places."""
        tree, marks = self._tree, self._marks
        if (
            not tree.is_link(block)
            or self._kept[block]
            or block < (marks.headline or marks.kept[0])
        ):
            return False
        stayed = self._links_that_stayed[tree.block_path(block)]
        if stayed < (_LONG_LIST if takes_turns else 2):
            return False
        is_foreign = marks.is_in_doubtful_box, marks.is_in_menu, marks.is_in_teasers
        return (not marks.inside or block in marks.inside) and not any(f(block) for f in is_foreign)

    @cached_property
    def _links_that_stayed(self) -> Counter[int]:
        """How many there are at each place in the layout. Those that fit a menu do not count."""
        tree = self._tree
        long = (block for block, text in enumerate(tree.texts) if len(text) > _MENU_ITEM)
        stayed = (block for block in long if tree.is_link(block) and block not in self._changed)
        return Counter(map(tree.block_path, stayed))

    def _is_in_own_list(self, block: int) -> bool:
        """Whether a link is in a list that the page's author keeps, unlike a template's teasers.

        Some of its items stay, and it stands among the paragraphs, or its heading repeats a word of
        the headline, or it leads to pages below this one.
        """
        tree, marks = self._tree, self._marks
        box = next((box for box in tree.around(block) if len(tree.spans[box]) > 1), None)
        if box is None or all(b in self._changed for b in tree.spans[box] if tree.is_link(b)):
            return False
        if len(tree.elements[box]) == 1 and self._has_paragraph(tree.parents[box]):
            return True
        heading = tree.spans[box].start - 1
        if marks.headline is not None and heading > marks.headline:
            shared = bag(tree.texts[heading]) & bag(tree.texts[marks.headline])
            if any(len(word) > 3 for word in shared) and len(tree.texts[heading]) <= _PROSE:
                return True
        below = self._page.url.partition("?")[0].rstrip("/") + "/"
        urls = filter(None, map(self._page.resolve, tree.hrefs(block)))
        return below.count("/") > 3 and any(url.startswith(below) for url in urls)

    def _has_paragraph(self, box: int) -> bool:
        """Whether the headline or some of the page's prose is directly inside a box."""
        tree = self._tree
        singles = (child for child in tree.children[box] if len(tree.spans[child]) == 1)
        return any(map(self._holds_stable_prose, singles))

    def _is_sum(self, block: int) -> bool:
        """Whether it is a form's check for spam, such as "What is 3 + 4?"."""
        tree, text = self._tree, self._tree.texts[block]
        if len(text) > 2 * _PROSE or not _SUM.search(text) or PRICE.search(text):
            return False
        near = (box for box in islice(tree.around(block), 2) if self._marks.share(box) < MUCH)
        return any(tree.elements[box][-1].css_first(_TEXT_INPUT) for box in near)

    def _is_masthead_date(self, block: int) -> bool:
        """Whether it is a bare date above the content, where newspapers print the day's."""
        text, marks = self._tree.texts[block], self._marks
        is_above = block < marks.region.start or block < (marks.headline or 0)
        is_short = is_above and word_count(text) <= 4 and not marks.is_in_sidebar(block)
        return is_short and any(DateReader(self._page.language, "").find(text))

    def _is_menu_item(self, block: int) -> bool:
        tree, kept = self._tree, self._marks.kept
        if tree.linked[block] < LINKED or len(tree.texts[block]) > _MENU_ITEM:
            return False
        if block < kept[0]:
            return True
        beside = (b for b in (block - 1, block + 1) if 0 <= b < len(tree.texts))
        if not (any(tree.linked[b] >= LINKED for b in beside) or len(tree.hrefs(block)) > 1):
            return False
        return self._scores[block] < 0.05 or not (block < kept[-1] or block in self._marks.inside)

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
                or (
                    self._kept[block] and len(tree.texts[block]) * (1 - tree.linked[block]) > _PROSE
                )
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
        is_doubted = all(self._scores[block] < _SURE for block in fresh)
        return is_doubted or any(domain_of(host_of(url)) != home for url in urls)


def _fits_menu(text: str) -> bool:
    """Whether it could be a menu's item. With a digit it may be a date, a release or a price."""
    return len(text) <= _MENU_ITEM and not any(map(str.isdigit, text))


def _is_at_edge(part: str, text: str) -> bool:
    return text.startswith(part) or text.endswith(part)
