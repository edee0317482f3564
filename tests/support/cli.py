"""Running the real command line in a folder, and reading what it stored."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from sitevec.features import SitevecError, open_store
from sitevec.features.groups import BUILT_IN_GROUPS
from sitevec.features.store.runs import find_run
from sitevec.features.store.urls import Result, read_tallies
from sitevec.features.upgrades.opening import open_database

from .forks import run_forked

PATIENCE = 240
TESTS = Path(__file__).parent.parent


def crawl_words(seeds, *words, spider="site", settings=None, **arguments):
    """The command line of a crawl."""
    if seeds is not None:
        arguments["seeds"] = seeds if isinstance(seeds, str) else " ".join(seeds)
    command = ["crawl", spider, *words]
    for name, value in arguments.items():
        command += ["-a", f"{name}={value}"]
    for name, value in (settings or {}).items():
        command += ["-s", f"{name}={json.dumps(value) if isinstance(value, dict) else value}"]
    return command


class Sitevec:
    def __init__(self, folder, store=None):
        self.folder = folder
        self.store = str(store or folder / "sitevec.db")
        self.environment = {
            **os.environ,
            "SITEVEC_STORE": self.store,
            "PYTHONPATH": str(TESTS),
            "PYTHONDONTWRITEBYTECODE": "",
            "OPENBLAS_NUM_THREADS": "1",
        }
        self._started = []

    def start(self, *words, **options):
        process = subprocess.Popen(
            [sys.executable, "-m", "sitevec.crawler", *map(str, words)],
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options},
            cwd=self.folder,
            env=self.environment,
        )
        self._started.append(process)
        return process

    def finish(self, process, status=0):
        """Wait for a command, which must end with `status` and show no traceback."""
        out, err = process.communicate(timeout=PATIENCE)
        return _checked(process.args, status, process.returncode, out, err)

    def run(self, *words, status=0, **options):
        if options:
            return self.finish(self.start(*words, **options), status)
        words = list(map(str, words))
        return _checked(words, status, *run_forked(words, self.folder, self.environment, PATIENCE))

    def crawl(self, seeds, *words, status=0, **arguments):
        return self.run(*crawl_words(seeds, *words, **arguments), status=status)

    def start_crawl(self, seeds, *words, **arguments):
        return self.start(*crawl_words(seeds, *words, **arguments))

    def json(self, *words):
        return [json.loads(line) for line in self.run(*words, "--json").stdout.splitlines()]

    def features(self, groups=BUILT_IN_GROUPS, **options):
        """Each stored page's URL, with the count of each (group, term)."""
        with open_store(self.store) as store:
            matrix = store.matrix(groups=list(groups), weighting="count", **options)
        names = [(column["group"], column["term"]) for column in matrix.columns]
        return {
            row["url"]: {names[j]: int(n) for j, n in zip(v.indices, v.data, strict=True)}
            for row, v in zip(
                matrix.rows, (matrix.X[[i]] for i in range(len(matrix.rows))), strict=True
            )
        }

    def query(self, sql, *parameters):
        with open_database(self.store) as db:
            return db.rows(sql, *parameters)

    def urls(self):
        return sorted(
            url
            for (url,) in self.query(
                "SELECT url FROM versions WHERE until_run IS NULL AND outside = 0"
            )
        )

    def paths(self):
        return sorted("/" + url.split("/", 3)[3] for url in self.urls())

    def page_count(self):
        """0 until there is a store."""
        try:
            return self.query("SELECT count(*) FROM pages")[0][0]
        except SitevecError:
            return 0

    def causes(self, outcome):
        """How many URLs of the latest run ended with each cause."""
        with open_database(self.store) as db:
            tallies = read_tallies(db, find_run(db, None).id, Result(outcome))
        return {tally.cause.text: tally.urls for tally in tallies}

    def close(self):
        for process in self._started:
            if process.poll() is None:
                process.kill()
            process.wait()


def _checked(words, expected, status, out, err):
    assert status == expected, err
    assert "Traceback" not in err, err
    assert "DeprecationWarning" not in err, err
    return subprocess.CompletedProcess(words, status, out, err)


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result
