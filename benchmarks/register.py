"""A register of many small sites: CPU time, memory, requests, and whether dead hosts hold it up.

Usage: python -m benchmarks.register [--seeds N...] [--profile FILE]

Each seed is a loopback address of its own, typed without a scheme, and gets five pages. Of fifteen
seeds one is dead, one takes two seconds for each reply, and one redirects to another host. Half of
the dead refuse connections, and the others never answer. "Live done" is when the last page of the
prompt hosts was served, and "longest gap" the most seconds before then in which none was.
"""

import argparse
import asyncio
import os
import resource
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path

from sitevec.features import open_store

PAGES = 5
SLOW_SECONDS = 2
KEEP_ALIVE_SECONDS = 75  # as in nginx
_KINDS = {0: "refuses", 15: "silent", 5: "slow", 20: "slow", 10: "redirects", 25: "redirects"}
_MENU = ("about", "contact", "services", "team", "news", "jobs", "gallery", "login", "privacy")


def kind_of(site: int) -> str:
    return _KINDS.get(site % 30, "live")


def address(site: int, block: int = 1) -> str:
    return f"127.{block}.{site // 250}.{site % 250 + 1}"


def word(number: int) -> str:
    return "w" + "".join("bcdfghjklm"[int(digit)] for digit in str(number))


def html(site: int, path: str) -> str:
    menu = "".join(f'<li><a href="/{name}">{name}</a>' for name in _MENU)
    start = site * 7 + sum(path.encode()) * 131
    text = " ".join(f"the {word((start + n * n) % 30_000)} and" for n in range(60))
    title = f"{word(site)} {word(start)}"
    parts = f"<nav><ul>{menu}</ul></nav><main><h1>{title}</h1><p>{text}.</p></main>"
    return f'<!doctype html><html lang="en"><title>{title}</title>{parts}'


def on_all_loopback_addresses() -> socket.socket:
    """One socket for each host would pass the limit on open files. This needs Linux."""
    bound = socket.socket()
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
    bound.bind(("", 0))
    return bound


class Register:
    def __init__(self, size: int) -> None:
        self.open, self.closed = on_all_loopback_addresses(), on_all_loopback_addresses()
        self.port = self.open.getsockname()[1]
        self.sites = {address(site): site for site in range(size)}
        self.sites |= {address(n, 2): n for n in range(size) if kind_of(n) == "redirects"}
        self.requests = 0  # to the hosts that answer
        self.prompt_pages: list[float] = []  # when each was served

    def cell(self, site: int) -> str:
        port = self.closed.getsockname()[1] if kind_of(site) == "refuses" else self.port
        return f"{address(site)}:{port}"

    async def talk(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        host = writer.get_extra_info("sockname")[0]
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while kind_of(self.sites[host]) != "silent":
                head = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), KEEP_ALIVE_SECONDS)
                writer.write(await self._reply(host, head.split()[1].decode()))
            await reader.read()
        writer.close()

    async def _reply(self, host: str, path: str) -> bytes:
        self.requests += 1
        site, status, body = self.sites[host], "404 Not Found", ""
        if kind_of(site) == "slow":
            await asyncio.sleep(SLOW_SECONDS)
        if kind_of(site) == "redirects" and host == address(site):
            status = f"301 Moved\r\nLocation: http://{address(site, 2)}:{self.port}{path}"
        elif path[1:] in ("", *_MENU):
            status, body = "200 OK", html(site, path)
            if kind_of(site) != "slow":
                self.prompt_pages.append(time.monotonic())
        headers = f"Content-Type: text/html\r\nContent-Length: {len(body)}"
        return f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}".encode()


def crawl(folder: str, profile: str | None) -> resource.struct_rusage:
    python = [sys.executable, *(("-m", "cProfile", "-o", profile) if profile else ())]
    options = "-a", "seeds=list.csv", "-a", f"max_pages_per_seed={PAGES}", "-a", "store=s.db"
    command = [*python, "-m", "sitevec.crawler", "crawl", "site", *options, "-L", "ERROR"]
    with subprocess.Popen(command, cwd=folder) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("the crawl failed")
    return usage


async def measure(size: int, profile: str | None) -> None:
    register = Register(size)
    server = await asyncio.start_server(register.talk, sock=register.open, backlog=4096)
    with register.closed, closing(server), tempfile.TemporaryDirectory() as folder:
        lines = (f"{word(site)},{register.cell(site)}\n" for site in range(size))
        Path(folder, "list.csv").write_text("Name,Website\n" + "".join(lines))
        start = time.monotonic()
        usage = await asyncio.to_thread(crawl, folder, profile)
        seconds = time.monotonic() - start
        with open_store(f"{folder}/s.db") as store:
            records = list(store.seeds())
    live = sum(kind_of(site) not in ("refuses", "silent") for site in range(size))
    found = Counter((each["outcome"], each["pages"]) for each in records)
    if found != {("stored", PAGES): live, ("failed", 0): size - live}:
        raise SystemExit(f"{live} seeds should have had {PAGES} pages each, but: {found}")
    cpu, served = usage.ru_utime + usage.ru_stime, register.prompt_pages
    gap = max(later - earlier for earlier, later in pairwise(served))
    cells = f"{cpu:.0f} s", f"{1000 * cpu / size:.1f} ms", f"{usage.ru_maxrss / 1024:.0f} MB"
    times = f"{served[-1] - start:.0f} of {seconds:.0f} s", f"{gap:.1f} s |"
    print(
        "", size, *cells, f"{register.requests / live - PAGES:.2f}", *times, sep=" | ", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[2000, 20_000])
    parser.add_argument("--profile", type=os.path.abspath)
    options = parser.parse_args()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65_536), most_files))
    print(" | Seeds | CPU | A seed | Memory | Other requests | Live done | Longest gap |")
    print(" |---|---|---|---|---|---|---|")
    for size in options.seeds:
        asyncio.run(measure(size, options.profile))


if __name__ == "__main__":
    main()
