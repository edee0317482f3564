"""Kill a crawl at random moments, resume it each time, and compare it with an unbroken one.

python -m benchmarks.kills SITE_FOLDER... [--kills 50]
"""

import argparse
import random
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.commands import crawl, features, measure
from benchmarks.servers import nginx
from sitevec.features.upgrades.opening import open_database


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="+", type=Path)
    parser.add_argument("--kills", type=int, default=50)
    options = parser.parse_args()
    chance = random.Random(0)
    with nginx(*options.sites) as served, tempfile.TemporaryDirectory() as work:
        seeds = [f"{url}index.html" for url in served.urls]
        measure(crawl(f"{work}/whole.db", seeds))
        expected, needed = features(f"{work}/whole.db"), len(served.requests())
        command, resumes = crawl(f"{work}/broken.db", seeds), []
        for kill in range(options.kills):
            size, started = served.log.stat().st_size, time.monotonic()
            process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
            # One kill in five falls into the start-up, the others into the crawl itself.
            if kill % 5:
                while served.log.stat().st_size == size and process.poll() is None:
                    time.sleep(0.005)
                resumes.append(time.monotonic() - started)
            time.sleep(chance.uniform(0, 0.5) if kill % 5 else chance.uniform(0.5, 1.2))
            process.send_signal(
                chance.choice([signal.SIGKILL] * 4 + [signal.SIGINT, signal.SIGTERM])
            )
            if process.wait() == 0:
                raise SystemExit(f"the crawl finished after {kill} kills: give it more sites")
        measure(command)
        with open_database(f"{work}/broken.db") as db:
            assert db.rows("PRAGMA integrity_check") == [("ok",)]
            assert db.rows("SELECT pages FROM runs") == [(len(expected),)]
            assert db.value("SELECT count(*) FROM versions") == len(expected)
        assert features(f"{work}/broken.db") == expected
        again = len(served.requests()) - 2 * needed
    print(
        f"{options.kills} kills, {len(expected):,} pages, none lost or doubled, the same features;"
        f" {again / options.kills:.0f} requests repeated a kill;"
        f" the first request came within {max(resumes, default=0):.1f} s of each restart"
    )


if __name__ == "__main__":
    main()
