"""Crawling from a script or a notebook, by running the `crawl` command in a child process.

Twisted's reactor runs only once in a process, and not inside another event loop.
"""

import codecs
import json
import os
import re
import signal
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from subprocess import PIPE, Popen
from typing import IO, Any

from sitevec.crawler.config.arguments import URL_LISTS
from sitevec.crawler.output.result import RESULT_FILE, WATCHED, read_result
from sitevec.crawler.run.workers import SITEVEC
from sitevec.features.base.errors import InputError, SitevecError, StoreError

_SEPARATORS = {"allow": "|", "deny": "|"}


def argument_text(name: str, value: Any) -> str:
    if isinstance(value, re.Pattern):
        flags = "".join(f for f in "aimsx" if value.flags & getattr(re, f.upper()))
        return f"(?{flags}){value.pattern}" if flags else str(value.pattern)
    if isinstance(value, str) or not isinstance(value, Iterable):
        return str(value)
    # Iterating over a table gives its headings, which would be taken for hosts.
    if getattr(value, "ndim", 1) != 1:
        raise InputError(f"{name} takes one column, not a table")
    items = list(value)
    for item in items:
        if not isinstance(item, str):
            raise InputError(f"{name} must hold only strings, not {item!r}")
    if name in URL_LISTS:
        items = [item.strip().replace(" ", "%20") for item in items]
    return _SEPARATORS.get(name, " ").join(items)


def plain_setting(name: str, value: Any) -> Any:
    """What JSON can hold. A class or function becomes its dotted name."""
    match value:
        case str() | bool() | None:
            return value
        case Integral():
            return int(value)
        case Real():
            return float(value)
        case os.PathLike():
            return os.fspath(value)
        case Mapping():
            return {plain_setting(name, k): plain_setting(name, v) for k, v in value.items()}
        case Iterable() if not isinstance(value, bytes):
            return [plain_setting(name, each) for each in value]
    module, inner = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
    if inner is None:
        raise InputError(f"the setting {name} cannot hold a {type(value).__name__}")
    if module == "__main__" or not inner.isidentifier():
        raise InputError(
            f"the setting {name} holds {inner}, which the crawl's own process cannot import: "
            "define it at the top level of a module"
        )
    return f"{module}.{inner}"


def run_crawl(
    spider: str, arguments: list[str], settings: dict[str, Any]
) -> tuple[int, dict[str, Any]]:
    """Returns the command's exit status, and what it reported."""
    command = [*SITEVEC, "crawl", spider, "--supervised", "--piped"]
    # A command line is short, and shows its secrets to every user of the machine.
    piped = json.dumps({"arguments": arguments, "settings": settings}).encode() + b"\n"
    with tempfile.NamedTemporaryFile("r") as result, _interruptible():
        env = _environment() | {RESULT_FILE: result.name}
        with Popen(command, stdin=PIPE, stderr=PIPE, env=env) as process:
            assert process.stdin and process.stderr
            try:
                with suppress(BrokenPipeError):
                    process.stdin.write(piped)
                    process.stdin.flush()
                _relay(process.stderr)
            except BaseException:
                # It stops in good order within seconds, and then the store is free again.
                with suppress(BrokenPipeError):
                    process.stdin.close()
                try:
                    _relay(process.stderr)
                finally:
                    process.kill()
                    process.wait()
                raise
        return process.returncode, read_result(result)


def _environment() -> dict[str, str]:
    # The child finds the modules that the caller does. It adds the working folder itself, last.
    path = [each for each in sys.path if Path(each).resolve() != Path.cwd()]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, path)), "PYTHONIOENCODING": "utf-8"}
    is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    return env | ({WATCHED: "1"} if is_watched else {})


def _relay(stderr: IO[bytes]) -> None:
    """A notebook shows what is written to `sys.stderr`, which is not the process's own."""
    chunks = iter(lambda: os.read(stderr.fileno(), 2**16), b"")
    for text in codecs.iterdecode(chunks, "utf-8", "replace"):
        print(text, end="", file=sys.stderr, flush=True)


@contextmanager
def _interruptible() -> Iterator[None]:
    """asyncio's own handler only cancels a task, which a call that blocks would never notice."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def crawl(
    seeds: str | PathLike[str] | Iterable[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    **arguments: Any,
) -> dict[str, Any]:
    """Run `sitevec crawl`, and return the run's record as in `status --json`.

    `seeds` are URLs or the path of a file of them; give None and `source=` to read an archive.
    `examples` and `counterexamples` are given as seeds are.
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
