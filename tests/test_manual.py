"""The manual's examples run, page by page and in order, against the demo web."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sitevec.crawler.cli.demo import build_web, serving

from support.cli import Sitevec
from support.server import Reply, redirect, tree

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
EXAMPLE = re.compile(r"^```(python|sh|csv)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def origin():
    with serving(build_web()) as origin:
        yield origin


@pytest.fixture(scope="module")
def crawled(origin, tmp_path_factory):
    """A folder as the README leaves it, with a store and an export."""
    sitevec = Sitevec(tmp_path_factory.mktemp("crawled"))
    sitevec.crawl(f"{origin}/birds/")
    sitevec.run("export", "out")
    return sitevec.folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.stem
)
def test_examples(page, origin, crawled, sitevec):
    if page.stem != "README":
        shutil.copytree(crawled, sitevec.folder, dirs_exist_ok=True)
    environment = {**sitevec.environment, "SITEVEC_STORE": ""}
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
    program = ""
    for language, text in EXAMPLE.findall(page.read_text()):
        text = text.replace("https://example.org", origin)
        if file := re.match(r"# (\w+\.py)\n", text):
            (sitevec.folder / file[1]).write_text(text)
            continue
        if language == "csv":
            (sitevec.folder / re.search(r"`(\w+\.csv)`", page.read_text())[1]).write_text(text)
            continue
        if language == "sh":
            # Nothing in a test may leave loopback.
            assert set(re.findall(r"https?://[^/\s]+", text)) <= {origin}
        else:
            program += text
        command = ["bash", "-ec", text] if language == "sh" else [sys.executable, "-c", program]
        done = subprocess.run(
            command, cwd=sitevec.folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, text + done.stderr
        assert "Traceback" not in done.stderr, done.stderr


def hook_example(name):
    blocks = re.findall(
        r"^```shell\n(.*?)^```",
        (ROOT / "docs/keeping-current/recurring.md").read_text(),
        re.M | re.S,
    )
    (example,) = (block for block in blocks if f"schedule add {name} " in block)
    return example


@pytest.mark.parametrize("name", ["hook", "words", "chat"])
def test_hook_examples_deliver_with_the_path_of_a_systemd_unit(name, serve, sitevec):
    site = serve(tree(40, folder=f"/{'long-' * 9}name/"))
    receiver = serve({"/in": redirect("/elsewhere"), "/elsewhere": Reply()})
    example = hook_example(name).replace("https://example.org/", site.url(next(iter(site.routes))))
    typed = sitevec.environment | {"PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
    subprocess.run(["bash", "-ec", example], cwd=sitevec.folder, env=typed, check=True)
    sitevec.environment |= {
        "PATH": "/usr/local/bin:/usr/bin:/bin",
        "WEBHOOK_URL": receiver.url("/in"),
    }
    sitevec.run("schedule", "run", "--once", status=1)
    receiver.routes["/in"] = Reply(status=204)
    sitevec.run("schedule", "run", "--once")
    refused, taken = (hit.body.decode() for hit in receiver.hits)
    assert refused == taken
    assert site.origin in taken
    if name == "hook":
        assert list(map(json.loads, taken.splitlines())) == sitevec.json("changes")
    if name == "chat":
        assert 1900 < len(json.loads(taken)["content"]) <= 2000


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, fragment in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if fragment:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert fragment in [
                re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
            ]


def test_the_demo_shows_its_commands_and_leaves_a_matrix_and_a_report(sitevec):
    shown = sitevec.run("demo").stdout
    commands = re.findall(r"^\$ sitevec (\w+)", shown, re.MULTILINE)
    assert commands == ["crawl", "crawl", "changes", "export", "report"]
    assert "foghorn" in shown
    assert len((sitevec.folder / "sitevec-demo/out/rows.jsonl").read_text().splitlines()) == 33
    assert "Bittern" in (sitevec.folder / "sitevec-demo/report.html").read_text()


def test_the_demo_never_deletes_a_users_store(sitevec):
    (sitevec.folder / "sitevec.db").write_text("mine")
    sitevec.run("demo", ".", status=2)
    assert (sitevec.folder / "sitevec.db").read_text() == "mine"
