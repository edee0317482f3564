"""`sitevec.crawler.crawl()`, from a program and from a notebook."""

import asyncio
import os
import re
import signal
import subprocess
import sys
import threading

import numpy as np
import psutil
import pytest
from jupyter_client.manager import run_kernel

from sitevec.crawler import crawl
from sitevec.features import SitevecError
from sitevec.features.base.errors import InputError, StoreError

from support.cli import PATIENCE, wait_until
from support.server import page, tree


@pytest.fixture(autouse=True)
def in_its_folder(sitevec, monkeypatch):
    monkeypatch.chdir(sitevec.folder)
    monkeypatch.delenv("SITEVEC_STORE", raising=False)


@pytest.fixture
def held(serve):
    """A site of six pages, the last of which hangs until `release` is set."""
    release, routes = threading.Event(), tree(6, 1)
    last = routes["/p5"]
    site = serve(routes | {"/p5": lambda hit: release.wait(PATIENCE) and last})
    site.release = release
    yield site
    release.set()


def test_importing_loads_nothing_heavy():
    program = "import sys, sitevec.crawler; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"scrapy", "twisted", "numpy", "asyncio"} & set(loaded)


def test_it_runs_again_and_inside_an_event_loop(serve, sitevec, capsys):
    async def twice():
        first = crawl(site.url(), max_pages=2)
        return [first, await asyncio.to_thread(crawl, [site.url()], topic=None)]

    site = serve(tree(5))
    records = asyncio.run(twice())
    assert records == sitevec.json("status")[0]["runs"]
    assert [(each["state"], each["pages"]) for each in records] == [
        ("finished", 2),
        ("finished", 5),
    ]
    assert "Run 2 finished" in capsys.readouterr().err


def test_python_values_reach_the_workers(serve, sitevec, tmp_path, monkeypatch):
    (tmp_path / "own_groups.py").write_text("def marks(page):\n    return ['marked']\n")
    monkeypatch.syspath_prepend(tmp_path)
    from own_groups import marks

    site = serve({"/a%20b": page("A", "/SKIP", "/c"), "/c": page("C"), "/SKIP": page("Skipped")})
    # More than a command line holds.
    seeds = (site.url("/a b") for _ in range(10_000))
    feeds = {tmp_path / "out.jsonl": {"format": "jsonlines"}}
    settings = {"SITEVEC_GROUPS": {"marks": marks}, "FEEDS": feeds, "RETRY_TIMES": np.int64(1)}
    crawl(
        seeds,
        settings,
        deny=re.compile("skip", re.I),
        workers=2,
        store=sitevec.folder / "sitevec.db",
    )
    expected = {site.url(path): {("marks", "marked"): 1} for path in ("/a%20b", "/c")}
    assert sitevec.features(["marks"]) == expected
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 2


def test_it_reads_an_archive(sitevec):
    (sitevec.folder / "a.html").write_text(page("Saved"))
    assert crawl(None, source="a.html")["added"] == 1


@pytest.mark.parametrize(
    ("given", "kind", "message"),
    [
        ({"max_page": 1}, InputError, "did you mean 'max_pages'"),
        ({"seeds": []}, InputError, "seeds is empty"),
        ({"seeds": [float("nan")]}, InputError, "only strings, not nan"),
        ({"seeds": np.array([["a", "b"]])}, InputError, "one column"),
        ({"settings": 5}, InputError, "must be a dict"),
        ({"settings": {"SITEVEC_GROUPS": {"a": lambda page: []}}}, InputError, "of a module"),
        ({"settings": {"LOG_FILE": "sitevec.db"}}, InputError, "is a store"),
        ({"store": "nowhere/a.db"}, StoreError, "its folder does not exist"),
        ({}, SitevecError, "no page was stored: HTTP 404"),
    ],
)
def test_errors_are_exceptions(serve, given, kind, message):
    with pytest.raises(SitevecError, match=message) as raised:
        crawl(**{"seeds": serve({}).url()} | given)
    assert raised.type is kind


IN_A_LOOP = """
import asyncio, signal, sys
from sitevec.crawler import crawl

# A shell that runs the tests in the background has them ignore this signal.
signal.signal(signal.SIGINT, signal.default_int_handler)

async def main():
    try:
        crawl(sys.argv[1])
    except KeyboardInterrupt:
        print("interrupted")

asyncio.run(main())
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_caller_that_is_stopped_leaves_a_run_that_resumes(held, sitevec, number):
    caller = subprocess.Popen([sys.executable, "-c", IN_A_LOOP, held.url()], stdout=subprocess.PIPE)
    wait_until(lambda: sitevec.page_count() == 5)
    caller.send_signal(number)
    # The crawl shares this pipe, so it has ended too when the pipe closes.
    printed, _ = caller.communicate(timeout=PATIENCE)
    assert printed == (b"interrupted\n" if number == signal.SIGINT else b"")
    held.release.set()
    record = crawl(held.url())
    assert (record["run"], record["pages"]) == (1, 6)


def test_a_crawl_that_is_killed_is_an_error(held, sitevec):
    def kill():
        wait_until(lambda: sitevec.page_count() == 5)
        (child,) = (each for each in psutil.Process().children() if "--piped" in each.cmdline())
        child.kill()

    threading.Thread(target=kill).start()
    with pytest.raises(SitevecError, match="signal 9"):
        crawl(held.url())


def test_in_a_notebook(held, sitevec, tmp_path, monkeypatch):
    def cell(code, interrupt_at=None):
        shown = []

        def show(message):
            shown.append(message["content"].get("text", ""))
            if (
                interrupt_at
                and interrupt_at in shown[-1]
                and interrupt_at not in "".join(shown[:-1])
            ):
                kernel.parent.interrupt_kernel()

        reply = kernel.execute_interactive(code, output_hook=show, timeout=PATIENCE)
        return reply["content"].get("ename"), "".join(shown)

    monkeypatch.setitem(os.environ, "IPYTHONDIR", str(tmp_path / "ipython"))
    with run_kernel() as kernel:
        cell(f"import asyncio; from sitevec.crawler import crawl; url = {held.url()!r}")
        error, shown = cell("await asyncio.sleep(0); crawl(url)", interrupt_at="\r5 pages")
        assert error == "KeyboardInterrupt"
        assert "Run 1 stopped" in shown
        held.release.set()
        error, shown = cell("print([(r['run'], r['pages']) for r in map(crawl, [url, url])])")
        assert error is None
        assert "[(1, 6), (2, 6)]" in shown
        assert cell("crawl(url, max_pages=0)")[0] == "InputError"
