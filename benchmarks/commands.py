"""Running a command, and what it cost."""

import hashlib
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

SITEVEC = [sys.executable, "-m", "sitevec.crawler"]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu: float  # its children's too
    megabytes: float  # the peak of its largest process
    output: str


def measure(command: list, folder: Path | str | None = None) -> Cost:
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        text = output.read(2**22)
    if status:
        raise SystemExit(f"{command} failed:\n{text}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, text)


def cost_of(*words: object) -> str:
    """Run a sitevec command, and give its wall time, CPU time and peak memory."""
    cost = measure([*SITEVEC, *map(str, words)])
    return f"{cost.seconds:.0f} s, {cost.cpu:.0f} s of CPU, {cost.megabytes:.0f} MB"


def cache_bytecode(folder: str) -> None:
    """Commands then start as an installed package does, from their second time on."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = folder


def crawl(
    store: Path | str, seeds: list[str], *words: str, python: str = sys.executable
) -> list[str]:
    arguments = "-a", f"store={store}", "-a", f"seeds={' '.join(seeds)}"
    return [python, *SITEVEC[1:], "crawl", "site", *arguments, *words]


def features(store: Path | str) -> dict[str, str]:
    """A digest of each page's terms by name, so that stores with different ids can be compared."""
    # In a process of its own: a child's peak memory starts from that of its parent.
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(_features, store).result()


def _features(store: Path | str) -> dict[str, str]:
    from sitevec.features import open_store
    from sitevec.features.groups import BUILT_IN_GROUPS

    with open_store(store) as opened:
        matrix = opened.matrix(groups=list(BUILT_IN_GROUPS), weighting="count")
    names = [(column["group"], column["term"]) for column in matrix.columns]
    ends, ids, counts = matrix.X.indptr, matrix.X.indices.tolist(), matrix.X.data.tolist()
    digests = {}
    for i, row in enumerate(matrix.rows):
        terms = sorted((names[ids[k]], counts[k]) for k in range(ends[i], ends[i + 1]))
        digests[row["url"]] = hashlib.sha1(repr(terms).encode()).hexdigest()
    return digests
