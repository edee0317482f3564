"""Both errors in telling stand-ins from pages, on sites made of saved real pages.

python -m benchmarks.living.stand_ins DATA [--half tuning|held-out] [--sites 200] [--details]

DATA holds the sets of benchmarks/noise/datasets.py. Their hosts are split in two by a hash.
"""

import argparse
import asyncio
import random
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from subprocess import run

from benchmarks.commands import SITEVEC
from benchmarks.living.scenes import Scene, Template, disguised, living
from benchmarks.noise.datasets import load
from sitevec.features import open_store
from sitevec.features.base.urls import fingerprint, host_of

HALVES = ("tuning", "held-out")
_PAGES_PER_HOST = 20


class Web:
    """A loopback port for each scene."""

    def __init__(self, scenes: Sequence[Scene]) -> None:
        self.day, loop = 1, asyncio.new_event_loop()
        starts = (asyncio.start_server(partial(self._answer, s), "127.0.0.1", 0) for s in scenes)
        ports = [loop.run_until_complete(each).sockets[0].getsockname()[1] for each in starts]
        self.origins = [f"http://127.0.0.1:{port}" for port in ports]
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def _answer(self, scene: Scene, reader, writer) -> None:
        with suppress(OSError, asyncio.IncompleteReadError):
            path = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
            html = (self.day == 2 and scene.second.get(path)) or scene.first.get(path)
            if html is None and scene.missing and not path.endswith((".txt", ".xml")):
                html = scene.missing(path)
            status, body = "200 OK" if html else "404 Not Found", (html or "").encode()
            head = f"HTTP/1.1 {status}\r\nContent-Type: text/html; charset=utf-8\r\n"
            writer.write(f"{head}Content-Length: {len(body)}\r\nConnection: close\r\n\r\n".encode())
            writer.write(body)
            await writer.drain()
        writer.close()


def trial(scenes: Sequence[Scene], sitevec: list[str]) -> Iterator[tuple[str, bool, str]]:
    """The kind of each URL, whether its row is right, and what the crawl made of it."""
    web = Web(scenes)
    with tempfile.TemporaryDirectory() as work:
        store, seeds = Path(work, "sitevec.db"), Path(work, "seeds.txt")
        seeds.write_text("\n".join(web.origins))
        words = [f"seeds={seeds}", f"store={store}", "max_depth=1", r"allow=^http://127\.0\.0\.1:"]
        for web.day in (1, 2) if any(scene.second for scene in scenes) else (1,):
            command = [*sitevec, "crawl", "site", *(w for word in words for w in ("-a", word))]
            done = run(command, capture_output=True, text=True, cwd=work, check=False)
            if " finished after " not in done.stderr:
                raise SystemExit(done.stderr)
        with open_store(store) as opened:
            rows = {each["url"]: each["html"] for each in opened.pages(["url", "html"])}
            causes = {each["url"]: each["cause"] for each in opened.urls()}
    for origin, scene in zip(web.origins, scenes, strict=True):
        for path, (kind, day) in scene.wanted.items():
            right = day and (scene.first, scene.second)[day - 1][path].removeprefix("\ufeff")
            url = origin + path
            yield kind, rows.get(url) == right, f"{url}: {causes.get(url) or 'stored'}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("data", type=Path)
    add("--half", choices=HALVES, default=HALVES[1])
    add("--pages", type=int, help="how many real pages to disguise (default: all)")
    add("--sites", type=int, default=200, help="how many templates to make sites of")
    add("--sitevec", help="the script of another release, to crawl with")
    add("--details", action="store_true", help="list the URLs whose rows are wrong")
    options, chance = parser.parse_args(), random.Random(0)
    half = HALVES.index(options.half)
    samples = [each for each in load(options.data) if fingerprint(host_of(each.url)) % 2 == half]
    # What was saved of a few pages is a bot check.
    samples = [each for each in samples if b'id="anubis_challenge"' not in each.html]
    chance.shuffle(samples)
    marked = list({host_of(s.url): s for s in samples if len(s.content) > 1000}.values())
    templates = list(islice(filter(lambda t: t.is_whole, map(Template, marked)), options.sites))
    chosen = samples[: options.pages]
    starts = range(0, len(chosen), _PAGES_PER_HOST)
    webs = (
        [disguised(chosen[start : start + _PAGES_PER_HOST], chance) for start in starts],
        list(living(templates, [each.content[:4000] for each in marked], chance)),
    )
    right, total = Counter(), Counter()
    sitevec = [options.sitevec] if options.sitevec else SITEVEC
    for scenes in filter(None, webs):
        for kind, is_right, what in trial(scenes, sitevec):
            total[kind] += 1
            right[kind] += is_right
            if options.details and not is_right:
                print(f"{kind}: {what}")
    for kind in sorted(total):
        print(f"{kind:<36}{right[kind]:>6,} of {total[kind]:,} right")
    for group in ("real", "stand-in"):
        hits, count = (sum(n for k, n in c.items() if k.startswith(group)) for c in (right, total))
        print(f"{group}, in all: {hits:,} of {count:,} ({hits / max(count, 1):.1%})")


if __name__ == "__main__":
    main()
