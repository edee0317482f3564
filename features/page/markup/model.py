"""A model of HTML tree construction that counts the parser's work and builds no tree.

It keeps the standard's two lists, the open elements and the active formatting elements, and
follows the rules that decide how long they grow. Where it simplifies, an element stays open.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from sitevec.features.base import limits
from sitevec.features.base.errors import LimitError
from sitevec.features.page.markup import syntax

_HTML_ENCODING = re.compile(r"""encoding=["']?(text/html|application/xhtml\+xml)""", re.IGNORECASE)


@dataclass(slots=True, eq=False)
class _Element:
    name: str
    attributes: str = ""
    size: int = 0
    namespace: str = ""  # "svg" or "math", unless it is HTML
    foreign: bool = False  # whether its children are in that namespace too
    depth: int = 0  # Zero once it is closed.
    # The depths of the nearest elements, this one included, that end a search of the stack.
    html: int = 0
    special: int = 0
    scope: int = 0
    item_scope: int = 0
    # The active formatting elements. Each marker, such as a table cell, starts a new list.
    active: list["_Element"] = field(default_factory=list)


class ParserModel:
    """Takes a page's tokens in order, and raises LimitError as soon as a limit is passed."""

    def __init__(self) -> None:
        self._stack = [_Element("#document")]
        self._open: defaultdict[str, list[_Element]] = defaultdict(list)
        self._form: _Element | None = None  # While there is one, other forms are ignored.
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
            self._count_name(name)
            _check_attributes(count)
        return count

    def text(self, text: str) -> None:
        # Text is joined to the text before it by copying both; a table's stray text is one run.
        if self._stack[-1].name not in syntax.ROWS:
            if self._text_run:
                self._copy(self._text_run)
            self._reopen()
            self._text_run += len(text)
        elif not text.isspace():
            self._copy(self._stray_text)
            self._reopen()
            self._stray_text += len(text)

    def start(self, name: str, attributes: str, count: int, *, self_closing: bool) -> None:
        self._count_name(name)
        if name in syntax.ROOTS:
            count = self._root_attributes = self._root_attributes + count
            _check_attributes(count)
        self._step(len(self._stack) + count * count)
        if self.foreign and (name in syntax.LEAVE_FOREIGN or _is_styled_font(name, attributes)):
            self._leave_foreign()
        top = self._stack[-1]
        is_glyph = top.namespace == "math" and name in ("mglyph", "malignmark")
        if is_glyph or (top.foreign and (top.name, name) != ("math annotation-xml", "svg")):
            namespace = top.namespace
        elif self._close_implied(name):
            namespace = name if name in ("svg", "math") else ""
        else:
            return
        self._text_run = 0
        if self_closing if namespace else name in syntax.VOID:
            return
        element = _Element(f"{namespace} {name}".lstrip(), attributes, namespace=namespace)
        element.foreign = bool(namespace) and not _holds_html(element)
        self._push(element)
        if element.name == "form":
            self._form = element
        elif element.name in syntax.FORMATTING:
            element.size = syntax.element_bytes(len(attributes), count)
            self._activate(element, count)

    def end(self, name: str) -> None:
        self._count_name(name)
        if name in ("br", "p"):
            self._leave_foreign()
        top = self._stack[-1]
        if top.namespace:
            self._step(top.depth - top.html)
            depth = max(self._depth_of(f"svg {name}"), self._depth_of(f"math {name}"))
            if depth > top.html:
                self._close(self._stack[depth])
                return
        if name in syntax.FORMATTING:
            self._end_formatting(name)
        elif name == "form":
            self._end_form()
        elif name == top.name:
            self._close(top)
        else:
            self._step(len(self._stack))
            if name == "table" or name in syntax.TABLE_PARTS:
                self._close_within(name, self._depth_of("table"))
            elif name == "li":
                self._close_within(name, max(top.scope, *map(self._depth_of, ("ul", "ol"))))
            elif name == "p":
                self._close_within(name, max(top.scope, self._depth_of("button")))
            elif name in syntax.HEADINGS:
                self._close_within(max(syntax.HEADINGS, key=self._depth_of), top.scope)
            else:
                ends_blocks = name == "dialog" or (name in syntax.SPECIAL and name != "noscript")
                self._close_within(name, top.scope if ends_blocks else top.special)

    def _leave_foreign(self) -> None:
        while self.foreign:
            self._close(self._stack[-1])

    def _close_implied(self, name: str) -> bool:
        """Close what this start tag implies; False if the parser ignores the tag."""
        if name in ("html", "head", "body") or (name == "form" and self._form):
            return False
        if name == "frameset":
            # Other rules hold after it. A real page of frames is too small to be simulated.
            raise LimitError("the page has too much markup for a page of frames")
        if name == "select" and self._is_in_scope(name):
            self._close_within(name, 0)
            return False
        if name == "table":
            self._close_within(name, max(map(self._depth_of, ("caption", "td", "template", "th"))))
        if name in syntax.TABLE_PARTS:
            parents = ["table"]
            if name in ("td", "th", "tr"):
                parents += syntax.SECTIONS if name == "tr" else [*syntax.SECTIONS, "tr"]
            parent = max(map(self._depth_of, parents))
            if parent and parent + 1 < len(self._stack):
                self._close(self._stack[parent + 1])
            return bool(parent)
        for item in syntax.ITEMS.get(name, ()):
            self._close_within(item, self._stack[-1].item_scope)
        if name in syntax.BLOCKS:
            self._close_within("p", max(self._stack[-1].scope, self._depth_of("button")))
        elif name in ("a", "nobr"):
            self._end_formatting(name)
        elif name == "button":
            self._close_within(name, self._stack[-1].scope)
        if self._stack[-1].name in syntax.FOLLOWS.get(name, ()):
            self._close(self._stack[-1])
        around, ended = syntax.FOLLOWS_WITHIN.get(name, ("", ()))
        while self._stack[-1].name in ended and self._is_in_scope(around):
            self._close(self._stack[-1])
        if name not in syntax.BLOCKS:
            self._reopen()
        return True

    def _depth_of(self, name: str) -> int:
        elements = self._open.get(name)
        return elements[-1].depth if elements else 0

    def _is_in_scope(self, name: str) -> bool:
        return self._depth_of(name) >= max(self._stack[-1].scope, 1)

    def _push(self, element: _Element) -> None:
        parent, name, depth = self._stack[-1], element.name, len(self._stack)
        if depth > limits.MAX_DEPTH:
            raise LimitError(f"elements are nested more than {limits.MAX_DEPTH:,} deep")
        special = name in syntax.SPECIAL
        element.depth = depth
        element.html = parent.html if element.namespace else depth
        element.special = depth if special else parent.special
        element.scope = depth if name in syntax.SCOPES else parent.scope
        bounds_items = special and name not in ("address", "div", "p")
        element.item_scope = depth if bounds_items else parent.item_scope
        element.active = [] if name in syntax.MARKERS else parent.active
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

    def _end_form(self) -> None:
        form, self._form = self._form, None
        self._step(len(self._stack))
        if form is self._stack[-1]:
            self._close(self._stack[-1])
        elif form and form.depth > self._stack[-1].scope:
            self._remove(form)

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

    def _count_name(self, name: str) -> None:
        self._names.add(name)
        if len(self._names) > limits.MAX_NAMES:
            raise LimitError(
                f"the page has more than {limits.MAX_NAMES:,} names of tags and attributes"
            )

    def _step(self, steps: int) -> None:
        self._steps += steps
        if self._steps > limits.MAX_PARSER_STEPS:
            raise LimitError("the page has too many deeply nested tags or crowded attributes")

    def _copy(self, size: int) -> None:
        self._copied += size
        if self._copied > limits.MAX_COPIED_BYTES:
            raise LimitError("unclosed or stray tags make the parser copy too much of the page")


def _is_styled_font(name: str, attributes: str) -> bool:
    """SVG has a `<font>` of its own. HTML's is known by its attributes."""
    names = syntax.ATTRIBUTE_NAME.findall(attributes.lower()) if name == "font" else ()
    return not {"color", "face", "size"}.isdisjoint(names)


def _holds_html(element: _Element) -> bool:
    if element.name == "math annotation-xml":
        return bool(_HTML_ENCODING.search(element.attributes))
    return element.name in syntax.HOLD_HTML


def _check_attributes(count: int) -> None:
    if count > limits.MAX_ATTRIBUTES:
        raise LimitError(f"an element has more than {limits.MAX_ATTRIBUTES:,} attributes")
