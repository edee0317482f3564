"""Crawling from a script or a notebook."""

import signal
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

from sitevec.crawler.api.process import run_crawl
from sitevec.crawler.api.values import argument_text, plain_setting
from sitevec.features.base.errors import InputError, SitevecError, StoreError


def crawl(
    seeds: str | PathLike[str] | Iterable[str] | None,
    settings: Mapping[str, Any] | None = None,
    **arguments: Any,
) -> dict[str, Any]:
    """Run `sitevec crawl`, and return the run's record as in `status --json`.

    `seeds` are URLs or the path of a file of them; give None and `source=` to read an archive.
    `settings` are the command's `-s`, and `arguments` its `-a`.

    Raises `SitevecError`, which for a wrong argument or setting is also a `ValueError`. After a
    `KeyboardInterrupt`, the same call resumes the run.
    """
    if not isinstance(settings, Mapping | None):
        raise InputError(f"settings must be a dict, not a {type(settings).__name__}")
    given = {n: v for n, v in {"seeds": seeds, **arguments}.items() if v is not None}
    status, result = run_crawl(
        "archive" if "source" in given else "site",
        [f"{name}={argument_text(name, value)}" for name, value in given.items()],
        {name: plain_setting(name, value) for name, value in (settings or {}).items()},
    )
    if status == 0:
        return dict(result["record"])
    if status in (130, -signal.SIGINT):
        raise KeyboardInterrupt
    if status < 0:
        raise SitevecError(f"signal {-status} killed the crawl: the same call resumes it")
    if "failed" not in result:
        raise SitevecError(f"the crawl ended with status {status}: see its log above")
    kind = (
        InputError if status == 2 else StoreError if result["failed"] == "store" else SitevecError
    )
    raise kind(result["line"])
