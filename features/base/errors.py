"""Errors whose message is all that a user needs: commands print it without a traceback."""

from importlib import import_module
from types import ModuleType


class SitevecError(Exception):
    """Something failed for a cause that the message names."""


class InputError(SitevecError, ValueError):
    """An argument, setting or file is wrong. Commands exit with status 2."""


class LimitError(SitevecError, ValueError):
    """A page is past one of the stated limits."""


class PdfError(LimitError):
    """A PDF cannot be read. Like a page that is past a limit, it fails with this message."""


class StoreError(SitevecError):
    """The store cannot be opened, read or written."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say in one line how to install it."""
    try:
        return import_module(module)
    except ImportError:
        raise SitevecError(
            f"{purpose} needs the '{extra}' extra, sitevec[{extra}]: "
            f'run pip install ".[{extra}]" in a clone of sitevec'
        ) from None
