"""Declarative shadow DOM: templates that a browser shows at once, without any script."""

import re

_TEMPLATE = re.compile(rb"<(/?)template(?=[\s/>])([^<>]*)", re.IGNORECASE)


def open_shadow_roots(html: bytes) -> bytes:
    """Rename those templates to an ordinary element, whose content the parser puts in the tree."""
    is_shadow: list[bool] = []

    def rename(tag: re.Match[bytes]) -> bytes:
        closing, attributes = tag.groups()
        if not closing:
            is_shadow.append(b"shadowrootmode" in attributes.lower())
            return b"<section" + attributes if is_shadow[-1] else tag[0]
        return b"</section" if is_shadow and is_shadow.pop() else tag[0]

    return _TEMPLATE.sub(rename, html)
