"""The share of the polite ceiling, and relevant pages a second, on a web with real timing.

Usage: python -m benchmarks.timing [--hosts N...] [--crawls NAME...] [--seconds S] [--stretch K]

The ceiling is the sum over the sound hosts of 1 / (delay + latency). Pages are counted at the
server, once the crawl has had time to read every robots.txt and to miss every sitemap.

`--stretch` multiplies the delay and the latencies, for a machine whose CPU would be the limit.
"""

import argparse
import asyncio
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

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


def command(name: str, seeds: list[str], delay: float, folder: str) -> list[str]:
    options = [*CRAWLS[name], "-s", f"DOWNLOAD_DELAY={delay}", "-L", "CRITICAL"]
    if not name.startswith("scrapy"):
        return commands.crawl(f"{folder}/sitevec.db", seeds, *options)
    Path(folder, "links.py").write_text(_SPIDER.format(seeds=seeds))
    no_ports = "-s", "TELNETCONSOLE_ENABLED=False", "-s", "REMOTE_CONTROL_ENABLED=False"
    return [sys.executable, "-m", "scrapy", "runspider", "links.py", *options, *no_ports]


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


async def measure(name: str, hosts: int, seconds: float, stretch: float) -> None:
    web, cpu = TimedWeb(hosts, stretch), children_cpu()
    delay, warm_up = stretch * DELAY, stretch * WARM_UP
    async with web.serving():
        with tempfile.TemporaryDirectory() as folder:
            words = command(name, web.seeds, delay, folder)
            crawl = await asyncio.create_subprocess_exec(*words, cwd=folder)
            while not web.served and crawl.returncode is None:
                await asyncio.sleep(0.1)
            start = time.monotonic() + warm_up
            await asyncio.sleep(warm_up + seconds)
            if crawl.returncode is not None:
                raise SystemExit(f"the crawl {name!r} ended early, with status {crawl.returncode}")
            crawl.kill()
            await crawl.wait()
    pages = [relevant for at, relevant in web.served if start <= at < start + seconds]
    rate, cost = len(pages) / seconds, 1000 * (children_cpu() - cpu) / len(web.served)
    cells = f"{rate:.1f}", f"{rate / web.ceiling(delay):.0%}", f"{sum(pages) / seconds:.1f}"
    print("", hosts, name, *cells, f"{cost:.1f}", f"{os.getloadavg()[0]:.1f} |", sep=" | ")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--hosts", type=int, nargs="+", default=[30, 100, 300, 1000])
    parser.add_argument("--crawls", nargs="+", choices=CRAWLS, default=list(CRAWLS))
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--stretch", type=float, default=1)
    options = parser.parse_args()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65_536), most_files))
    print(" | Hosts | Crawl | Pages/s | Of the ceiling | Relevant/s | CPU ms a page | Load |")
    print(" |---|---|---|---|---|---|---|")
    for hosts in options.hosts:
        for name in options.crawls:
            asyncio.run(measure(name, hosts, options.seconds, options.stretch))


if __name__ == "__main__":
    main()
