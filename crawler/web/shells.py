"""Whether a reply that is not yet parsed is a script shell."""

from sitevec.features.base.errors import LimitError
from sitevec.features.page.document import Page


def is_script_shell(body: bytes, url: str, content_type: str) -> bool:
    try:
        return Page(body, url, content_type).is_script_shell
    except LimitError:
        return False
