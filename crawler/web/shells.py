"""Telling a page whose content only its scripts would bring."""

from sitevec.features.base.errors import LimitError
from sitevec.features.page.document import Page

_SCRIPTS = 'script:not([type]), script[type=""], script[type*="script" i], script[type="module" i]'
_NOT_CONTENT = [
    "script",
    "style",
    "noscript",
    "template",
    "svg",
    "nav",
    "header",
    "footer",
    "aside",
]
# Where the common frameworks put what they render.
_MOUNT_POINTS = "main, [role=main], #root, #app, #__next, #__nuxt, #___gatsby, app-root"
_BARE_CHARACTERS = 120
_FRAME_CHARACTERS = 1000  # what menus and notices may add around an empty mount point
_LOADING_CHARACTERS = 30  # as in "Loading, please wait"


def is_script_shell(body: bytes, url: str, content_type: str) -> bool:
    """Whether a page has a script, and next to no text of its own."""
    try:
        tree = Page(body, url, content_type).tree
    except LimitError:
        return False
    if tree.body is None or tree.css_first(_SCRIPTS) is None:
        return False
    tree.strip_tags(_NOT_CONTENT)
    characters = _length(tree.body.text())
    if characters > _FRAME_CHARACTERS:
        return False
    mounts = (_length(node.text()) for node in tree.css(_MOUNT_POINTS))
    return characters <= _BARE_CHARACTERS or any(n <= _LOADING_CHARACTERS for n in mounts)


def _length(text: str) -> int:
    return len(" ".join(text.split()))
