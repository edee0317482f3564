"""A download that gave no usable response."""

from sitevec.features.store import causes
from sitevec.features.store.causes import Cause


class FetchError(Exception):
    """`transient` if trying again may help."""

    def __init__(self, cause: Cause, *, transient: bool = False) -> None:
        super().__init__(cause.text)
        self.cause = cause
        self.transient = transient


def too_large(limit: int) -> FetchError:
    size = f"{limit // 2**20} MiB" if limit % 2**20 == 0 else f"{limit:,} bytes"
    return FetchError(causes.TOO_LARGE.about(size))
