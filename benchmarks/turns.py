"""The time a page that workers spend in turn on PostgreSQL, which bounds a crawl's speed.

python -m benchmarks.turns [SITE_FOLDER...] [--modes NAME...] [--pages N] [--workers 4] [--delay 1]
    [-a NAME=VALUE]

It starts a server with `fsync` on, behind a proxy that adds the delay to each round trip. It crawls
the folders, or else the generated web. Time counts from the request for any lock that all workers
need until the end of its transaction. The server and the proxy get real-time priority, so that on a
small machine they run as they would on their own. That needs Linux, and root or CAP_SYS_NICE.

"Other waits" is the time in which some worker waits for one other, as for a URL that both insert.
The rest go on meanwhile, so it is not time in turn.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.commands import crawl, measure
from benchmarks.delay_proxy import DelayProxy, covered
from benchmarks.generated_web import HOSTS
from benchmarks.servers import free_port, nginx, wait_for
from sitevec.features.store.runs import find_run
from sitevec.features.store.vocabulary import term_count
from sitevec.features.upgrades.opening import open_database
from tests.support.postgres import Cluster, find_programs

_LOCKS = {4: "New terms", 3: "Shared counts", 0: "Alone"}
_WAITING = f"""
SELECT 1 FROM pg_locks WHERE NOT granted
AND (locktype <> 'advisory' OR classid <> {int.from_bytes(b"svec")})"""


@contextmanager
def web(folders: list[Path]) -> Iterator[list[str]]:
    """Gives the seeds."""
    if folders:
        with nginx(*folders) as served:
            yield [f"{url}index.html" for url in served.urls]
        return
    port = free_port()
    command = [sys.executable, "-m", "benchmarks.generated_web", str(port)]
    with subprocess.Popen(command) as server, tempfile.NamedTemporaryFile("w") as seeds:
        try:
            wait_for(port, HOSTS[-1])
            print(*(f"http://{host}:{port}/0" for host in HOSTS), sep="\n", file=seeds, flush=True)
            yield [seeds.name]
        finally:
            server.terminate()


@contextmanager
def real_time(priority: int) -> Iterator[None]:
    """For the processes and threads that are started meanwhile."""
    os.sched_setscheduler(0, os.SCHED_RR, os.sched_param(priority))
    try:
        yield
    finally:
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))


def round_trip(store: str) -> float:
    with open_database(store, create=True) as db:
        started = time.perf_counter()
        for _ in range(200):
            db.now()
        return (time.perf_counter() - started) / 200


def modes(is_generated: bool) -> dict[str, list[str]]:
    """The arguments of each. On the generated web they come on top of `max_pages`."""
    topic = "topic=eae eai eio" if is_generated else "topic=database index query"
    return {
        "plain": [],
        "topic": [topic],
        "capped-topic": [topic, f"max_pages={5000 if is_generated else 1500}"],
        "site": ["scope=site"],
        "max_depth": [f"max_depth={2 if is_generated else 3}"],
        "max_pages_per_seed": [f"max_pages_per_seed={5 if is_generated else 900}"],
    }


@contextmanager
def other_waits(store: str) -> Iterator[list[bool]]:
    """Samples of whether any worker is waiting for a row, or for a lock on one seed or link."""
    samples, done = [], threading.Event()

    def sample() -> None:
        with open_database(store) as db:
            while not done.wait(0.02):
                samples.append(bool(db.rows(_WAITING)))

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()


def run(cluster: Cluster, proxy: DelayProxy, seeds: list[str], arguments: list[str]) -> list[str]:
    """Crawl, and give the cells of a row."""
    direct = cluster.new_database()
    open_database(direct, create=True).close()
    named = dict(each.split("=", 1) for each in arguments)
    words = [word for each in named.items() for word in ("-a", "=".join(each))]
    words += [] if "://" in seeds[0] else ["-s", "SITEVEC_PRESET=broad"]
    proxy.spans.clear()
    with other_waits(direct) as waits:
        store = direct.replace(f":{cluster.port}/", f":{proxy.port}/")
        cost = measure(crawl(store, seeds, *words))
    with open_database(direct) as db:
        pages, terms = find_run(db, None).pages, term_count(db)
    spans = [proxy.spans[lock] for lock in _LOCKS]
    times = [1000 * covered(each) / pages for each in spans]
    cells = [f"{time:.2f} ({len(each)})" for time, each in zip(times, spans, strict=True)]
    waited = 1000 * cost.seconds * sum(waits) / len(waits) / pages
    size = f"{pages:,}", f"{terms:,}", f"{cost.seconds:.0f}"
    return [*size, *cells, f"{sum(times):.2f}", f"{waited:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--modes", nargs="+", choices=modes(True), default=list(modes(True)))
    parser.add_argument("--pages", type=int)
    parser.add_argument("--workers", type=int, default=4)
    parser.add_argument("--delay", type=float, default=1, help="in milliseconds")
    parser.add_argument("-a", action="append", default=[], dest="arguments")
    given = parser.parse_args()
    common = [f"workers={given.workers}", r"allow=^http://127\."]
    common += [] if given.folders else ["scope=web", "max_pages=5000"]
    own = [*given.arguments, *([f"max_pages={given.pages}"] if given.pages else [])]
    with real_time(1):
        cluster = Cluster(find_programs(), fsync=True)
    with closing(cluster), web(given.folders) as seeds:
        with real_time(2):
            proxy = DelayProxy(cluster.port, given.delay / 1000)
        store = cluster.new_database().replace(f":{cluster.port}/", f":{proxy.port}/")
        print(f"A query takes {1000 * round_trip(store):.2f} ms. Times are ms a page (and turns).")
        headings = "Mode", "Pages", "Terms", "Seconds", *_LOCKS.values(), "In turn", "Other waits"
        print("|", " | ".join(headings), "|\n" + "|---" * len(headings) + "|")
        for mode in given.modes:
            arguments = [*common, *modes(not given.folders)[mode], *own]
            print("|", " | ".join([mode, *run(cluster, proxy, seeds, arguments)]), "|", flush=True)


if __name__ == "__main__":
    main()
