"""The share of the polite ceiling, and relevant pages a second, on a web with real timing.

Usage: python -m benchmarks.timing [--hosts N...] [--crawls NAME...] [--seconds S] [--stretch K]

The ceiling is the sum over the sound hosts of 1 / (delay + latency). Pages are counted at the
server, once the crawl has had time to read every robots.txt and to miss every sitemap.

`--stretch` multiplies the delay and the latencies, for a machine whose CPU would be the limit.
`--python` runs another release, from the interpreter of its environment. The CPU a page is that of
the counted seconds. The last column says whether the summary names one core as the limit.
"""

import argparse
import asyncio
import os
import resource
import signal
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks import commands
from benchmarks.timed_web import TOPIC, TimedWeb

DELAY = 1  # the default, which loopback hosts get only when it is set
WARM_UP = 8
_CAP = "-a", "max_pages=100000"
CRAWLS = {
    "plain": (),
    "capped": _CAP,
    "site": ("-a", "scope=site"),
    "topic": ("-a", f"topic={TOPIC}"),
    "capped-topic": ("-a", f"topic={TOPIC}", *_CAP),
    # Scrapy counts its delay from a request's start, so it can pass the ceiling.
    "scrapy": (),
    "scrapy-256": ("-s", "CONCURRENT_REQUESTS=256"),
}
_SPIDER = """
import scrapy

class Links(scrapy.Spider):
    name = "links"
    start_urls = {seeds}
    # As in a new project.
    custom_settings = {{"ROBOTSTXT_OBEY": True, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}}

    def parse(self, response):
        yield from response.follow_all(css="a")
"""


def command(name: str, seeds: list[str], delay: float, folder: str, python: str) -> list[str]:
    options = [*CRAWLS[name], "-s", f"DOWNLOAD_DELAY={delay}", "-L", "CRITICAL"]
    if not name.startswith("scrapy"):
        return commands.crawl(f"{folder}/sitevec.db", seeds, *options, python=python)
    Path(folder, "links.py").write_text(_SPIDER.format(seeds=seeds))
    no_ports = "-s", "TELNETCONSOLE_ENABLED=False", "-s", "REMOTE_CONTROL_ENABLED=False"
    return [sys.executable, "-m", "scrapy", "runspider", "links.py", *options, *no_ports]


def cpu_of(pid: int) -> float:
    times = psutil.Process(pid).cpu_times()
    return times.user + times.system


async def measure(name: str, hosts: int, seconds: float, stretch: float = 1, *, python: str) -> str:
    """The figures of a row of the table."""
    web = TimedWeb(hosts, stretch)
    delay, warm_up = stretch * DELAY, stretch * WARM_UP
    async with web.serving():
        with tempfile.TemporaryDirectory() as folder:
            words = command(name, web.seeds, delay, folder, python)
            crawl = await asyncio.create_subprocess_exec(
                *words, cwd=folder, stderr=asyncio.subprocess.PIPE
            )
            said = asyncio.create_task(crawl.stderr.read())
            while not web.served and crawl.returncode is None:
                await asyncio.sleep(0.1)
            marks = []
            for wait in (warm_up, seconds):
                await asyncio.sleep(wait)
                if crawl.returncode is not None:
                    raise SystemExit(f"the crawl {name!r} ended early:\n{(await said).decode()}")
                marks.append((time.monotonic(), cpu_of(crawl.pid)))
            crawl.send_signal(signal.SIGKILL if name.startswith("scrapy") else signal.SIGINT)
            names_workers = "yes" if b"workers=" in await said else "no"
            await crawl.wait()
    (start, before), (_, after) = marks
    pages = [relevant for at, relevant in web.served if start <= at < start + seconds]
    rate, cost = len(pages) / seconds, 1000 * (after - before) / max(len(pages), 1)
    cells = f"{rate:.1f}", f"{rate / web.ceiling(delay):.0%}", f"{sum(pages) / seconds:.1f}"
    return " | ".join([*cells, f"{cost:.2f}", f"{os.getloadavg()[0]:.1f}", names_workers])


def begin_table() -> None:
    """Also lets this process open a socket for each host."""
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65_536), most_files))
    figures = "Pages/s | Of the ceiling | Relevant/s | CPU ms a page"
    print(f"\n| Hosts | Crawl | {figures} | Load | One core |\n" + "|---" * 8 + "|")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--hosts", type=int, nargs="+", default=[30, 100, 300, 1000])
    parser.add_argument("--crawls", nargs="+", choices=CRAWLS, default=list(CRAWLS))
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--stretch", type=float, default=1)
    parser.add_argument("--python", default=sys.executable)
    options = parser.parse_args()
    begin_table()
    timing = options.seconds, options.stretch
    for hosts in options.hosts:
        for name in options.crawls:
            row = asyncio.run(measure(name, hosts, *timing, python=options.python))
            print(f"| {hosts} | {name} | {row} |")


if __name__ == "__main__":
    main()
