import json
import signal

import pytest

from support.cli import wait_until
from support.processes import children_of, is_alive
from support.server import Reply, closed_port, page, tree


def add(sitevec, name, seed, *words, status=0):
    return sitevec.run("schedule", "add", name, "-a", f"seeds={seed}", *words, status=status)


def results(sitevec, name):
    return [
        row[0]
        for row in sitevec.query(
            "SELECT result FROM schedule_history WHERE name = ? ORDER BY id", name
        )
    ]


def test_run_once_does_what_is_due_and_one_failure_stops_nothing(serve, sitevec_on_each_store):
    site, sitevec = serve(tree(3)), sitevec_on_each_store
    sitevec.environment["TOKEN"] = "tell-nobody"
    headers = json.dumps({site.host: {"Authorization": "Bearer ${TOKEN}"}})
    add(
        sitevec,
        "broken",
        f"http://127.0.0.1:{closed_port()}/",
        "--every",
        "1h",
        "-s",
        "RETRY_TIMES=0",
    )
    export = ["--export", "out", "--export-options", "--weighting tfidf --groups title"]
    add(sitevec, "docs", site.url(), "--every", "6h", "-s", f"SITEVEC_HEADERS={headers}", *export)
    add(sitevec, "later", site.url(), "--cron", "0 0 29 2 *", "--tz", "Europe/Berlin")

    sitevec.run("schedule", "run", "--once", status=1)
    sitevec.run("schedule", "run", "--once")
    listed = {row["name"]: row for row in sitevec.json("schedule", "list")}
    assert {name: row["result"] for name, row in listed.items()} == {
        "broken": "failed",
        "docs": "ok",
        "later": None,
    }
    assert "connection refused" in listed["broken"]["detail"]
    assert listed["later"]["next"].endswith("-02-28T23:00:00Z")
    assert [hit.headers["Authorization"] for hit in site.hits] == ["Bearer tell-nobody"] * 4
    assert "tell-nobody" not in str(
        sitevec.query("SELECT * FROM schedules") + sitevec.query("SELECT * FROM runs")
    )
    assert "tfidf" in (sitevec.folder / "out/manifest.json").read_text()

    sitevec.run("schedule", "remove", "docs")
    assert "docs" not in sitevec.run("schedule", "list").stdout
    assert len(sitevec.urls()) == 3


def test_the_service_repeats_without_overlap_and_resumes_what_was_killed(serve, sitevec):
    site = serve(tree(20) | {"/p3": Reply(delay=200)})
    add(sitevec, "docs", site.url(), "--every", "1s", "-s", "DOWNLOAD_TIMEOUT=200")
    service = sitevec.start("schedule", "run")
    wait_until(lambda: site.paths().count("/p3") == 1)
    assert "busy" in sitevec.run("schedule", "run", "--once").stderr
    (crawl,) = children_of(service)
    crawl.kill()
    wait_until(lambda: site.paths().count("/p3") == 2)

    (crawl,) = children_of(service)
    service.kill()
    wait_until(lambda: not is_alive(crawl))
    site.routes["/p3"] = page("Three")
    service = sitevec.start("schedule", "run")
    wait_until(lambda: results(sitevec, "docs").count("ok") == 2)
    service.send_signal(signal.SIGTERM)
    sitevec.finish(service, 130)
    assert results(sitevec, "docs")[:4] == ["interrupted", "interrupted", "ok", "ok"]
    assert sitevec.query("SELECT state FROM runs WHERE id <= 2") == [("finished",)] * 2


HEAR = 'echo "$SITEVEC_RUN $(wc -l)" >> heard'


def heard(sitevec):
    """The number of each run that the hook took, with how many records it got."""
    return (sitevec.folder / "heard").read_text().splitlines()


def test_a_failed_hook_shows_and_gets_its_runs_later_in_order(serve, sitevec_on_each_store):
    site, other, sitevec = serve(tree(3)), serve(tree(2)), sitevec_on_each_store
    add(sitevec, "docs", site.url(), "--every", "1h", "--on-change", f"test -e up && {HEAR}")
    sitevec.run("schedule", "run", "--once", status=1)
    sitevec.crawl(other.url())
    site.routes["/p1"] = page("Rewritten")
    sitevec.query("UPDATE schedules SET due_at = 0 RETURNING name")
    sitevec.run("schedule", "run", "--once", status=1)
    (listed,) = sitevec.json("schedule", "list")
    assert (listed["result"], listed["undelivered"]) == ("failed", 2)
    assert "--on-change failed with status 1 (run 1)" in listed["detail"]
    assert "yet to deliver run 1" in sitevec.run("forget", "--keep", 1).stderr

    (sitevec.folder / "up").touch()
    for _ in range(2):
        sitevec.run("schedule", "run", "--once")
    assert heard(sitevec) == ["1 3", "3 1"]
    (listed,) = sitevec.json("schedule", "list")
    assert (listed["result"], listed["undelivered"]) == ("ok", 0)
    assert "Forgot 2 runs" in sitevec.run("forget", "--keep", 1).stderr


def test_the_service_retries_a_hook_before_the_next_crawl(serve, sitevec):
    hook = f"if test -e up; then {HEAR}; else touch up; false; fi"
    add(sitevec, "docs", serve(tree(3)).url(), "--every", "1h", "--on-change", hook)
    sitevec.start("schedule", "run")
    wait_until(lambda: results(sitevec, "docs") == ["failed", "ok"])
    assert heard(sitevec) == ["1 3"]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM], ids=lambda stop: stop.name)
def test_a_run_is_delivered_after_a_stop_at_each_step(serve, sitevec, stop):
    site, folder = serve(tree(3) | {"/p2": Reply(delay=200)}), sitevec.folder
    hook = f"test -e up || {{ touch waiting; sleep 200; }}; {HEAR}"
    outputs = "--export", "out", "--atom", "feed.xml", "--on-change", hook
    add(sitevec, "docs", site.url(), "--every", "1h", *outputs)

    due = sitevec.query("SELECT due_at FROM schedules")

    def stop_service(when):
        service = sitevec.start("schedule", "run")
        wait_until(when)
        children = children_of(service)
        service.send_signal(stop)
        service.wait()
        wait_until(lambda: not any(map(is_alive, children)))

    stop_service(lambda: "/p2" in site.paths())
    site.routes["/p2"] = page("Two")
    # The crawl has ended, and the export has begun.
    stop_service(lambda: sitevec.query("SELECT due_at FROM schedules") != due)
    stop_service(lambda: (folder / "waiting").exists())
    (folder / "up").touch()
    sitevec.run("schedule", "run", "--once")
    assert heard(sitevec) == ["1 3"]
    assert len((folder / "out/rows.jsonl").read_text().splitlines()) == 3
    assert (folder / "feed.xml").read_text().count("<entry>") == 3


def test_a_run_that_ended_unseen_by_the_service_is_delivered(serve, sitevec):
    site = serve(tree(3) | {"/p2": Reply(delay=200)})
    add(sitevec, "docs", site.url(), "--every", "1h", "--export", "out", "--on-change", HEAR)
    service = sitevec.start("schedule", "run", "--once")
    wait_until(lambda: "/p2" in site.paths())
    (crawl,) = children_of(service)
    service.kill()
    wait_until(lambda: not is_alive(crawl))
    site.routes["/p2"] = page("Two")
    sitevec.crawl(site.url())
    sitevec.query("UPDATE schedules SET due_at = due_at + 3600")
    sitevec.run("schedule", "run", "--once")
    assert heard(sitevec) == ["1 3"]
    assert (sitevec.folder / "out/rows.jsonl").exists()


def test_outputs_name_variables_and_an_archives_runs_are_delivered(sitevec):
    folder = sitevec.folder
    (folder / "saved").mkdir()
    (folder / "saved/index.html").write_text(page("Home"))
    source = "-a", "source=saved", "-a", "base=http://a.test/"
    outputs = "-o", "${TO}/items.jsonl", "--export", "${TO}/out", "--atom", "${TO}/feed.xml"
    sitevec.run("schedule", "add", "old", "--every", "1h", *source, *outputs, "--on-change", HEAR)
    assert "TO is not set" in sitevec.run("schedule", "run", "--once", status=1).stderr
    sitevec.run("crawl", "archive", *source[:3], "base=http://by-hand.test/")
    sitevec.environment["TO"] = str(folder / "results")
    sitevec.query("UPDATE schedules SET due_at = 0")
    sitevec.run("schedule", "run", "--once")
    assert {each.name for each in (folder / "results").iterdir()} == {
        "items.jsonl",
        "out",
        "feed.xml",
    }
    assert heard(sitevec) == ["2 1"]


def test_an_outputs_password_is_neither_stored_nor_shown(serve, sitevec):
    output = f"ftp://ann:${{PASSWORD}}@127.0.0.1:{closed_port()}/items.jsonl"
    add(sitevec, "docs", serve(tree(2)).url(), "--every", "1h", "-o", output)
    sitevec.environment["PASSWORD"] = "hunter2/@ x"
    shown = "".join(sitevec.start("schedule", "run", "--once").communicate())
    assert "ftp://ann:***@" in shown
    assert "hunter2" not in shown
    assert not any(b"hunter2" in each.read_bytes() for each in sitevec.folder.glob("sitevec.db*"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "either --every"),
        (["--every", "6 weeks"], "s, m, h or d"),
        (["--cron", "61 * * * *"], "not valid"),
        (["--cron", "0 3 * * * *"], "6 fields, and takes five"),
        (["--every", "1h", "--on-change", "notify --token hunter2"], "environment variable"),
        (["--every", "1h", "-o", "ftp://ann:hunter2@127.0.0.1/items"], "environment variable"),
        (["--cron", "0 3 * * *", "--tz", "Mars/Olympus"], "unknown time zone"),
        (["--every", "1h", "-a", "scop=web"], "did you mean 'scope'"),
        (["--every", "1h", "-s", 'SITEVEC_LOGINS={"a.example": "ann:pw"}'], "environment variable"),
        (["--every", "1h", "--export", "out", "--export-options=--wieghting=x"], "--wieghting"),
        (["--every", "1h", "--export", "out", "--export-options=--weighting tf"], "one of binary"),
        (["--every", "1h", "--export", "out", "--export-options=--groups titel"], "no group"),
        (["--every", "1h", "--export", "out", "--export-options=--format xls"], "one of npz"),
        (["--every", "1h", "-a", "deny=a", "-a", "deny=b"], "given twice"),
    ],
)
def test_a_bad_schedule_is_refused_when_it_is_added(sitevec, words, message):
    (line,) = add(sitevec, "docs", "http://127.0.0.1:9/", *words, status=2).stderr.splitlines()
    assert message in line
    assert "hunter2" not in line
    assert list(sitevec.folder.iterdir()) == []
