"""The time a page that workers spend in turn on PostgreSQL, which bounds a crawl's speed.

python -m benchmarks.turns [SITE_FOLDER...] [--pages N] [--workers 4] [--delay 1] [-a NAME=VALUE]

Lock 0 is for transactions that run alone, 3 for the shared counts, and 4 for new terms.

It starts a server with `fsync` on, behind a proxy that adds the delay to each round trip. It crawls
the folders, or else the generated web. Time counts from the request for any lock that all workers
need until the end of its transaction. The server and the proxy get real-time priority, so that on a
small machine they run as they would on their own. That needs Linux, and root or CAP_SYS_NICE.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.commands import crawl, measure
from benchmarks.delay_proxy import DelayProxy, covered
from benchmarks.generated_web import HOSTS
from benchmarks.servers import free_port, nginx, wait_for
from sitevec.features.store.pages import page_count
from sitevec.features.store.vocabulary import term_count
from sitevec.features.upgrades.opening import open_database
from tests.support.postgres import Cluster, find_programs

_BROAD = ["-a", "scope=web", "-a", r"allow=^http://127\.", "-s", "SITEVEC_PRESET=broad"]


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--pages", type=int)
    parser.add_argument("--workers", type=int, default=4)
    parser.add_argument("--delay", type=float, default=1, help="in milliseconds")
    parser.add_argument("-a", action="append", default=[], dest="arguments")
    given = parser.parse_args()
    arguments = [f"workers={given.workers}", *given.arguments]
    if given.pages or not given.folders:
        arguments.append(f"max_pages={given.pages or 5000}")
    words = [word for each in arguments for word in ("-a", each)]
    words += [] if given.folders else _BROAD
    with real_time(1):
        cluster = Cluster(find_programs(), fsync=True)
    with closing(cluster), web(given.folders) as seeds:
        with real_time(2):
            proxy = DelayProxy(cluster.port, given.delay / 1000)
        store = cluster.new_database().replace(f":{cluster.port}/", f":{proxy.port}/")
        print(f"A query takes {1000 * round_trip(store):.2f} ms")
        proxy.spans.clear()
        cost = measure(crawl(store, seeds, *words))
        with open_database(store) as db:
            pages, terms = page_count(db), term_count(db)
    print(f"{pages:,} pages and {terms:,} terms in {cost.seconds:.0f} s")
    for lock, spans in sorted(proxy.spans.items()):
        print(f"Lock {lock}: {len(spans):,} times, {1000 * covered(spans) / pages:.3f} ms a page")
    in_turn = sum(map(covered, proxy.spans.values()))
    print(f"In turn: {1000 * in_turn / pages:.2f} ms a page")


if __name__ == "__main__":
    main()
