"""Telling a page whose content only its scripts would bring."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitevec.features.page.visibility import FRAME, INVISIBLE

BARE_CHARACTERS = 120
"""A page with no more text than this has next to none."""

_SCRIPTS = 'script:not([type]), script[type=""], script[type*="script" i], script[type="module" i]'
_NOT_CONTENT = INVISIBLE | FRAME | {"noscript"}
# Where the common frameworks put what they render.
_MOUNT_POINTS = (
    ":is(main, [role=main], #root, #app, #__next, #__nuxt, #___gatsby, app-root)"
    f":not(:is({', '.join(sorted(_NOT_CONTENT))}) *)"
)
_MAX_MOUNT_POINTS = 20
_FRAME_CHARACTERS = 1000  # what menus and notices may add around an empty mount point
_LOADING_CHARACTERS = 30  # as in "Loading, please wait"


def is_script_shell(tree: LexborHTMLParser) -> bool:
    """Whether a page has a script, and next to no text of its own."""
    if tree.body is None or tree.css_first(_SCRIPTS) is None:
        return False
    if has_more_text(tree.body, _FRAME_CHARACTERS):
        return False
    if not has_more_text(tree.body, BARE_CHARACTERS):
        return True
    mounts = tree.css(_MOUNT_POINTS)[:_MAX_MOUNT_POINTS]
    return not all(has_more_text(node, _LOADING_CHARACTERS) for node in mounts)


def has_more_text(element: LexborNode, characters: int) -> bool:
    """Stops as soon as it has, so a usual page is read only as far as its first paragraphs."""
    length, pending = -1, [element.first_child]
    while pending and length <= characters:
        if (node := pending.pop()) is None:
            continue
        pending.append(node.next)
        if node.is_text_node:
            length += sum(len(word) + 1 for word in (node.text_content or "").split())
        elif node.tag not in _NOT_CONTENT:
            pending.append(node.first_child)
    return length > characters
