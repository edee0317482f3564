"""Text from the web, made fit to be embedded in the report as data for its script."""

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

_LENGTH = 300


def clip(text: str, length: int = _LENGTH) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def to_json(value: object) -> Markup:
    """For a `<script>` element, which no text in it can close."""
    return htmlsafe_json_dumps(value, ensure_ascii=False, separators=(",", ":"))


def size_of(json: str) -> int:
    """In bytes, as an item of a list."""
    return len(json.encode(errors="replace")) + 1
