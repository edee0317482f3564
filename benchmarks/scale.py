"""How the cost of a page and a worker's memory grow with the crawl, on a generated web.

python -m benchmarks.scale [--pages 20000,100000]

The web server does the same work for every page, so its cost shows how the machine's speed drifts.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import psutil

from benchmarks.commands import SITEVEC, crawl, measure
from benchmarks.generated_web import HOSTS
from benchmarks.servers import free_port, wait_for
from sitevec.features.upgrades.opening import open_database


def report(server: psutil.Process, work: Path, seeds: Path, pages: int, keep_html: bool) -> Path:
    store = work / f"{pages}-{keep_html}.db"
    words = ["-a", "scope=web", "-a", r"allow=^http://127\.", "-a", f"max_pages={pages}"]
    words += ["-s", "SITEVEC_PRESET=broad", "-s", f"SITEVEC_KEEP_HTML={keep_html}"]
    before = sum(server.cpu_times()[:2])
    cost = measure(crawl(store, [str(seeds)], *words))
    serving = sum(server.cpu_times()[:2]) - before
    with open_database(store) as db:
        stored, urls, terms = (
            db.value(f"SELECT count(*) FROM {t}") for t in ("pages", "frontier", "terms")
        )
        sizes = db.rows(
            "SELECT name, sum(pgsize) FROM dbstat GROUP BY name ORDER BY 2 DESC LIMIT 9"
        )
    print(
        f"{stored:,} pages, HTML kept: {keep_html}; {urls:,} URLs, {terms:,} terms;"
        f" {stored / cost.seconds:.0f} pages/s, {1000 * cost.cpu / stored:.2f} CPU ms a page"
        f" (the server: {1000 * serving / stored:.2f}),"
        f" {cost.megabytes:.0f} MB; {store.stat().st_size / stored:,.0f} bytes a page:",
        ", ".join(f"{name} {size / stored:,.0f}" for name, size in sizes),
        flush=True,
    )
    return store


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", default="20000,100000")
    sizes = [int(size) for size in parser.parse_args().pages.split(",")]
    port = free_port()
    server = psutil.Popen([sys.executable, "-m", "benchmarks.generated_web", str(port)])
    try:
        wait_for(port, HOSTS[-1])
        with tempfile.TemporaryDirectory() as folder:
            work = Path(folder)
            seeds = work / "seeds.txt"
            seeds.write_text("".join(f"http://{host}:{port}/0\n" for host in HOSTS))
            stores = {pages: report(server, work, seeds, pages, keep_html=True) for pages in sizes}
            store = stores[max(sizes)]
            cost = measure([*SITEVEC, "export", work / "out", "--store", store])
            print(
                f"{cost.output.strip()}; {cost.seconds:.1f} s, {cost.megabytes:.0f} MB", flush=True
            )
            report(server, work, seeds, min(sizes), keep_html=False)
    finally:
        server.terminate()


if __name__ == "__main__":
    main()
