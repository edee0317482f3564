"""The feature groups: each maps a page to terms and their counts."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from sitevec.features.base.errors import InputError

Terms = Mapping[str, int]
Groups = dict[str, Terms]

LINK_GROUPS = ("hyperlink", "mailto", "anchor", "url")
RESOURCE_GROUPS = ("image", "resource", "script")
TITLE_GROUPS = ("title",)
BODY_GROUPS = ("body", "boilerplate")
PIPELINE_GROUPS = (BODY_GROUPS, LINK_GROUPS, RESOURCE_GROUPS, TITLE_GROUPS)

# The nine of Alshukri's thesis on website boundaries. An export holds them by default.
DEFAULT_GROUPS = (
    "hyperlink", "image", "mailto", "anchor", "resource", "script", "title", "body", "url",
)  # fmt: skip
BUILT_IN_GROUPS = tuple(dict.fromkeys(chain(DEFAULT_GROUPS, *PIPELINE_GROUPS)))


def check_groups(names: Iterable[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"there is no group {name!r}; choose from {', '.join(known)}")
