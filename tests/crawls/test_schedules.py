import json
import signal

import pytest

from support.cli import wait_until
from support.processes import children_of, is_alive
from support.server import Reply, free_port, page, tree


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
        f"http://127.0.0.1:{free_port()}/",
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


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "either --every"),
        (["--every", "6 weeks"], "s, m, h or d"),
        (["--cron", "61 * * * *"], "not valid"),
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
    assert list(sitevec.folder.iterdir()) == []
