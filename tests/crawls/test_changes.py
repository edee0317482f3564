import json
import xml.etree.ElementTree as ElementTree

import pytest

from sitevec.crawler.schedules import processes

from support.cli import wait_until
from support.processes import find
from support.server import page
from support.templates import numbered

ATOM = "{http://www.w3.org/2005/Atom}"
HOSTILE = "$(touch owned) `touch owned` \x1b[2J &lt;script&gt;"


def shop(**parts):
    paths = [f"/{n}" for n in range(6)]
    return {path: numbered(n, **parts) for n, path in enumerate(paths)} | {"/": page("All", *paths)}


def test_changes_are_told_in_words_and_the_sites_once(serve, sitevec_on_each_store):
    site, sitevec = serve(shop()), sitevec_on_each_store
    sitevec.crawl(site.url(), allow=r"/\d?$")
    site.routes |= shop(menu=["Jobs"], head='<script src="https://cdn.example/t.js"></script>')
    site.routes["/2"] = site.routes["/2"].replace("not share", "share")
    summary = sitevec.crawl(site.url(), allow=r"/\d?$", workers=2).stderr
    assert "(1 changed, 6 unchanged)" in summary
    assert "on 5 pages were muted. To see them: sitevec changes --all" in summary
    assert "Site-wide: a script from cdn.example was added on 6 pages" in summary

    lines = sitevec.run("changes", "--exit-code", status=3).stdout.splitlines()
    assert lines[0] == f"site     a script from cdn.example was added on 6 pages of {site.host}"
    assert lines[-3] == f"changed  {site.url('/2')}"
    assert lines[-2].startswith("         before: We will [-not-] share your data")
    script, link, change = sitevec.json("changes")
    assert (script["url"], script["change"], script["pages"]) == (site.url(), "site", 6)
    assert link["diff"] == [{"before": None, "after": site.url("/jobs")}]
    noise = [each for each in sitevec.json("changes", "--all") if each["change"] == "noise"]
    assert [(each["reason"], each["diff"][0]["after"]) for each in noise] == [("menu", "Jobs")] * 6
    assert f"noise    {site.url('/0')} (menu)" in sitevec.run("changes", "--all").stdout
    assert len(sitevec.run("changes", "--all", "--csv").stdout.splitlines()) == 10
    assert "5 other pages were muted; --all" in sitevec.run("changes").stderr
    assert list(change) == ["url", "change", "title", "gained", "lost", "diff"]
    sitevec.run("changes", "-o", "changes.parquet", "--exit-code", status=3)

    assert "not share" in sitevec.json("explain", site.url("/2"), "--run", 1)[0]["text"]
    assert "not share" not in sitevec.json("explain", site.url("/2"))[0]["text"]

    site.routes["/3"] = site.routes["/3"].replace("t.js", "t.js?v=2")
    site.routes["/4"] = site.routes["/4"].replace("<h1>", "<h1>New: ")
    settings = {"SITEVEC_WATCH": "script,hyperlink", "SITEVEC_IGNORE": '["h1", "[data-x]"]'}
    sitevec.crawl(site.url(), allow=r"/\d?$", settings=settings)
    assert "+ script: https://cdn.example/t.js?v=2" in sitevec.run("changes").stdout
    assert len(sitevec.json("changes")) == 1
    sitevec.crawl(site.url(), allow=r"/\d?$")
    sitevec.run("changes", "--exit-code")


def test_it_says_where_no_html_was_kept(serve, sitevec):
    site = serve({"/": page("Home")})
    for text in (
        "It opens at 9, and closes when it is dark.",
        "It opens at 8, and closes when it is dark.",
    ):
        site.routes["/"] = page("Home", text=text)
        sitevec.crawl(site.url(), settings={"SITEVEC_KEEP_HTML": False})
    shown = sitevec.run("changes").stdout
    assert "It opens at {+8+}" in shown
    assert "no HTML was kept" in shown


@pytest.mark.parametrize(
    ("setting", "message"),
    [("WATCH=scripts", "no group 'scripts'"), ("IGNORE=div[", "CSS selectors")],
)
def test_a_wrong_rule_is_refused_before_anything_is_stored(sitevec, setting, message):
    done = sitevec.crawl("http://127.0.0.1:9/", "-s", f"SITEVEC_{setting}", status=2)
    (line,) = done.stderr.splitlines()
    assert message in line
    assert list(sitevec.folder.iterdir()) == []


def test_a_schedule_tells_of_changes_by_hook_and_feed(serve, sitevec):
    site, heard = serve({"/": page("Home")}), sitevec.folder / "heard.jsonl"
    words = ["--on-change", "cat >> heard.jsonl", "--atom", "feed.xml", "-o", "items.jsonl"]
    sitevec.run("schedule", "add", "home", "--every", "1h", "-a", f"seeds={site.url()}", *words)
    for title in ("Home", "Home", HOSTILE):
        site.routes["/"] = page(title)
        sitevec.query("UPDATE schedules SET due_at = 0")
        sitevec.run("schedule", "run", "--once")
    added, changed = map(json.loads, heard.read_text().splitlines())
    assert (added["change"], [changed]) == ("added", sitevec.json("changes"))
    assert not (sitevec.folder / "owned").exists()
    history = sitevec.json("schedule", "list", "home")
    assert [each["result"] for each in history] == ["ok"] * 3
    assert len((sitevec.folder / "items.jsonl").read_text().splitlines()) == 3

    newest, oldest = ElementTree.parse(sitevec.folder / "feed.xml").findall(f"{ATOM}entry")
    assert oldest.find(f"{ATOM}title").text == "added: Home"
    assert "&lt;script&gt;" in newest.find(f"{ATOM}content").text
    assert "<script>" not in newest.find(f"{ATOM}content").text


def test_a_hook_that_hangs_is_killed_with_its_children(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "HOOK_SECONDS", 2)
    problem = processes.run_hook("sleep 100 & echo $! > child; wait", ["x" * 10**6], tmp_path, {})
    assert "timed out" in problem
    wait_until(lambda: not find(int((tmp_path / "child").read_text())))
