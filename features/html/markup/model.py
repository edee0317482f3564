"""A model of HTML tree construction that counts the parser's work and builds no tree.

It keeps the standard's two lists, the open elements and the active formatting elements, and
follows the rules that decide how long they grow. Where it simplifies, an element stays open.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from sitevec.features.base.errors import LimitError
from sitevec.features.base.limits import (
    MAX_ATTRIBUTES,
    MAX_COPIED_BYTES,
    MAX_DEPTH,
    MAX_NAMES,
    MAX_PARSER_STEPS,
)
from sitevec.features.html.markup.syntax import (
    BLOCKS,
    FOLLOWS,
    FORMATTING,
    HEADINGS,
    HOLD_HTML,
    ITEMS,
    LEAVE_FOREIGN,
    MARKERS,
    ROWS,
    SCOPES,
    SECTIONS,
    SPECIAL,
    TABLE_PARTS,
    VOID,
    element_bytes,
)


@dataclass(slots=True, eq=False)
class _Element:
    name: str
    attributes: str = ""
    size: int = 0
    foreign: bool = False
    depth: int = 0  # Zero once it is closed.
    # The depths of the nearest elements, this one included, at which a search gives up.
    special: int = 0
    scope: int = 0
    item_scope: int = 0
    # The active formatting elements, which each table cell and the like begins afresh.
    active: list["_Element"] = field(default_factory=list)


class ParserModel:
    """Takes a page's tokens in order, and raises LimitError as soon as a limit is passed."""

    def __init__(self) -> None:
        self._stack = [_Element("#document")]
        self._open: defaultdict[str, list[_Element]] = defaultdict(list)
        self._names: set[str] = set()
        self._steps = self._copied = self._root_attributes = 0
        self._text_run = self._stray_text = 0

    @property
    def foreign(self) -> bool:
        """Inside SVG or MathML, where `<x/>` is closed and `<style>` holds tags."""
        return self._stack[-1].foreign

    def read_attributes(self, names: Iterable[str]) -> int:
        """Note the names of a tag's attributes, and return how many it has."""
        count = 0
        for count, name in enumerate(names, 1):
            self._learn(name)
            _check_attributes(count)
        return count

    def text(self, text: str) -> None:
        # Text is joined to the text before it by copying both; a table's stray text is one run.
        if self._stack[-1].name not in ROWS:
            if self._text_run:
                self._copy(self._text_run)
            self._reopen()
            self._text_run += len(text)
        elif not text.isspace():
            self._copy(self._stray_text)
            self._reopen()
            self._stray_text += len(text)

    def start(self, name: str, attributes: str, count: int, *, self_closing: bool) -> None:
        self._learn(name)
        if name in ("html", "body"):  # A repeated one adds its attributes to the first.
            count = self._root_attributes = self._root_attributes + count
            _check_attributes(count)
        self._step(len(self._stack) + count * count)
        while self.foreign and name in LEAVE_FOREIGN:
            self._close(self._stack[-1])
        foreign = self.foreign or name in ("svg", "math")
        if not foreign and not self._make_room(name):
            return
        self._text_run = 0
        if self_closing if foreign else name in VOID:
            return
        element = _Element(name, attributes, foreign=foreign and name not in HOLD_HTML)
        self._push(element)
        if name in FORMATTING and not foreign:
            element.size = element_bytes(attributes, count)
            self._activate(element, count)

    def end(self, name: str) -> None:
        self._learn(name)
        top = self._stack[-1]
        if name in FORMATTING and not top.foreign:
            self._end_formatting(name)
        elif name == top.name:
            self._close(top)
        else:
            self._step(len(self._stack))
            if name == "table" or name in TABLE_PARTS:
                self._close_within(name, self._depth_of("table"))
            elif name == "li":
                self._close_within(name, max(top.scope, *map(self._depth_of, ("ul", "ol"))))
            elif name == "p":
                self._close_within(name, max(top.scope, self._depth_of("button")))
            elif name in HEADINGS:
                self._close_within(max(HEADINGS, key=self._depth_of), top.scope)
            elif name == "form" and self._open[name]:
                self._remove(self._open[name][-1])
            else:
                self._close_within(name, top.scope if name in SPECIAL else top.special)

    def _make_room(self, name: str) -> bool:
        """Close what this start tag implies; False if the parser ignores the tag."""
        if name in ("html", "head", "body") or (name == "form" and self._open[name]):
            return False
        if name in TABLE_PARTS:
            parents = ["table"]
            if name in ("td", "th", "tr"):
                parents += SECTIONS if name == "tr" else [*SECTIONS, "tr"]
            parent = max(map(self._depth_of, parents))
            if parent and parent + 1 < len(self._stack):
                self._close(self._stack[parent + 1])
            return bool(parent)
        for item in ITEMS.get(name, ()):
            self._close_within(item, self._stack[-1].item_scope)
        if name in BLOCKS:
            self._close_within("p", max(self._stack[-1].scope, self._depth_of("button")))
        elif name in ("a", "nobr"):
            self._end_formatting(name)
        elif name in ("button", "select"):
            self._close_within(name, self._stack[-1].scope)
        while self._stack[-1].name in FOLLOWS.get(name, ()):
            self._close(self._stack[-1])
        if name not in BLOCKS:
            self._reopen()
        return True

    def _depth_of(self, name: str) -> int:
        elements = self._open.get(name)
        return elements[-1].depth if elements else 0

    def _push(self, element: _Element) -> None:
        parent, name, depth = self._stack[-1], element.name, len(self._stack)
        if depth > MAX_DEPTH:
            raise LimitError(f"elements are nested more than {MAX_DEPTH:,} deep")
        special = name in SPECIAL
        element.depth = depth
        element.special = depth if special else parent.special
        element.scope = depth if name in SCOPES else parent.scope
        bounds_items = special and name not in ("address", "div", "p")
        element.item_scope = depth if bounds_items else parent.item_scope
        element.active = [] if name in MARKERS else parent.active
        self._stack.append(element)
        self._open[name].append(element)

    def _close_within(self, name: str, scope: int) -> None:
        if (depth := self._depth_of(name)) and depth >= scope:
            self._close(self._stack[depth])

    def _close(self, element: _Element) -> None:
        """Close an element, all inside it, and the removed ones that it kept on the stack."""
        stack, depth = self._stack, element.depth
        while len(stack) > depth or not stack[-1].name:
            closed = stack.pop()
            closed.depth = 0
            if closed.name:
                self._open[closed.name].pop()
        self._text_run = 0

    def _remove(self, element: _Element) -> None:
        """End an element, but not the blocks inside it."""
        self._open[element.name].remove(element)
        element.name = ""

    def _activate(self, element: _Element, count: int) -> None:
        active = element.active
        if len(active) >= 3:
            self._step(len(active) * (20 + count * count))
            key = element.name, element.attributes
            alike = [other for other in active if (other.name, other.attributes) == key]
            if len(alike) >= 3:
                active.remove(alike[0])
        active.append(element)

    def _end_formatting(self, name: str) -> None:
        top = self._stack[-1]
        for searched, element in enumerate(reversed(top.active), 1):
            if element.name != name:
                continue
            self._step(20 * searched + len(self._stack))
            if element.depth and element.depth < top.scope:
                return
            del top.active[-searched]
            if element.depth > top.special:
                self._close(element)
            elif element.depth:
                self._remove(element)
            return
        self._step(20 * len(top.active) + len(self._stack))
        self._close_within(name, top.special)

    def _reopen(self) -> None:
        """Copy the formatting elements that a block's end closed before their own."""
        active = self._stack[-1].active
        if not active or active[-1].depth:
            return
        first = len(active) - 1
        while first and not active[first - 1].depth:
            first -= 1
        for element in active[first:]:
            self._copy(element.size)
            self._push(element)

    def _learn(self, name: str) -> None:
        self._names.add(name)
        if len(self._names) > MAX_NAMES:
            raise LimitError(f"the page has more than {MAX_NAMES:,} names of tags and attributes")

    def _step(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_PARSER_STEPS:
            raise LimitError("the page has too many deeply nested tags or crowded attributes")

    def _copy(self, size: int) -> None:
        self._copied += size
        if self._copied > MAX_COPIED_BYTES:
            raise LimitError("unclosed or stray tags make the parser copy too much of the page")


def _check_attributes(count: int) -> None:
    if count > MAX_ATTRIBUTES:
        raise LimitError(f"an element has more than {MAX_ATTRIBUTES:,} attributes")
