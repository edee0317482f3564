"""A page as nested boxes: which holds which, their names, and the links in them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from selectolax.lexbor import LexborNode

from sitevec.features.base.urls import fingerprint
from sitevec.features.page.blocks import Layout

_MAX_DEPTH = 60  # Boxes nest deeper only where tags are left unclosed.
_MAX_INLINE = 50
_FIRST_NAME = re.compile(r"\s*([^\s\d]*)")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+")


class Boxes:
    """Blocks and boxes go by their numbers in the layout. The last box is the body."""

    def __init__(self, layout: Layout) -> None:
        self.texts = layout.texts
        self.openers, self.elements = layout.openers, layout.elements
        self.spans = list(map(range, layout.start.tolist(), layout.end.tolist()))
        self.linked: list[float] = (layout.linked / layout.length).tolist()
        self.body = len(self.spans) - 1
        self.owners = [self.body] * len(self.texts)  # the smallest box around each block
        self.parents = [self.body] * len(self.spans)
        self.children: dict[int, list[int]] = defaultdict(list)
        self._paths = {self.body: 0}
        self._names: dict[int, str] = {}
        self._nest()

    def _nest(self) -> None:
        orphans: list[int] = []
        for box, span in enumerate(self.spans):
            stop = span.stop
            while orphans and self.spans[orphans[-1]].start >= span.start:
                child = orphans.pop()
                self.parents[child] = box
                self.children[box].append(child)
                inner = self.spans[child]
                self.owners[inner.stop : stop] = [box] * (stop - inner.stop)
                stop = inner.start
            self.owners[span.start : stop] = [box] * (stop - span.start)
            orphans.append(box)

    def around(self, block: int) -> Iterator[int]:
        """The boxes around a block, the smallest first, without the body."""
        box = self.owners[block]
        for _ in range(_MAX_DEPTH):
            if box == self.body:
                return
            yield box
            box = self.parents[box]

    def path(self, box: int) -> int:
        """A hash of the tags and first class names from the body down to a box."""
        unknown = []
        while box not in self._paths:
            unknown.append(box)
            box = self.parents[box]
        path = self._paths[box]
        for box in reversed(unknown):
            for element in reversed(self.elements[box]):
                name = first_name(element.attributes.get("class"))
                path = fingerprint(f"{path} {element.tag} {name}")
            self._paths[box] = path
        return path

    def block_path(self, block: int) -> int:
        return self.path(self.owners[block])

    def tag(self, box: int) -> str:
        return self.elements[box][-1].tag or ""

    def names(self, box: int) -> str:
        if box not in self._names:
            self._names[box] = "".join(map(names_of, self.elements[box]))
        return self._names[box]

    def is_link(self, block: int) -> bool:
        """Whether a block is a link, perhaps with a date or a few words beside it."""
        linked = self.linked[block]
        return linked >= 0.6 or (linked >= 0.3 and len(self.texts[block]) * (1 - linked) <= 30)

    def links(self, block: int) -> list[LexborNode]:
        """Those in or around a block, if it has a small box of its own."""
        if len(self.spans[self.owners[block]]) > 3:
            return []
        element: LexborNode | None = self.elements[self.owners[block]][0]
        links = element.css("a[href]") if element else []
        while element is not None and not links:
            links = [element] if element.tag == "a" else []
            element = element.parent
        return links

    def hrefs(self, block: int) -> list[str]:
        return [link.attributes.get("href") or "" for link in self.links(block)]

    def inline_texts(self, block: int) -> list[str]:
        """Those of the elements inside a block, if it has a small box of its own."""
        box = self.owners[block]
        if len(self.spans[box]) > 3:
            return []
        inside = self.elements[box][0].css("a, small, span, time")
        return [" ".join(element.text().split()) for element in inside[:_MAX_INLINE]]

    def box_around(self, node: LexborNode) -> int | None:
        element: LexborNode | None = node
        while element is not None and element.mem_id not in self._boxes_by_element:
            element = element.parent
        return self._boxes_by_element[element.mem_id] if element else None

    def block_with(self, node: LexborNode, text: str) -> int | None:
        """The first block that holds a link's text."""
        box = self.box_around(node)
        span = range(0) if box is None else self.spans[box]
        if len(span) == 1:
            return span.start
        whole = "".join(text.split())
        texts = ((self.texts[b].replace(" ", ""), b) for b in span if self.linked[b])
        # A link may also be around several blocks.
        return next((block for each, block in texts if whole in each or each in whole), None)

    @cached_property
    def _boxes_by_element(self) -> dict[int, int]:
        return {each.mem_id: box for box, group in enumerate(self.elements) for each in group}


def names_of(element: LexborNode) -> str:
    """An element's `<tag>` and the words of its role, id and classes, between spaces."""
    get = element.attributes.get
    given = " ".join(filter(None, map(get, ("role", "itemprop", "id", "class"))))
    return f" <{element.tag}> {_WORD_START.sub(' ', given[:300]).lower()} "


def first_name(names: str | None) -> str:
    """The first of an element's classes, up to any digit. Later ones often tell only its state."""
    name: str = _FIRST_NAME.findall(names or "")[0]
    return name
