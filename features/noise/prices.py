"""The price under a product's name, where its markup says what it is."""

from sitevec.features.page.blocks import Layout

_REACH = 3
_MAX_LENGTH = 60


def named_price(layout: Layout, first_kept: int) -> int | None:
    """The first short block soon after `first_kept` that has a digit and "price" in its class."""
    for block in range(first_kept + 1, min(first_kept + 1 + _REACH, len(layout.texts))):
        text = layout.texts[block]
        if len(text) < _MAX_LENGTH and any(map(str.isdigit, text)):
            boxes = ((layout.start == block) & (layout.end == block + 1)).nonzero()[0]
            around = [layout.openers[block], *(e for box in boxes for e in layout.elements[box])]
            if any("price" in (each.attributes.get("class") or "") for each in around if each):
                return block
    return None
