import shutil

import pytest

from support.server import Reply, page, redirect

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")

APP = """
fetch("/data").then(reply => reply.json()).then(data => {
  document.title = data.title;
  document.querySelector("#root").innerHTML =
    `<h1>${data.title}</h1><p>${data.text}</p><a href="/second">more</a> <a href="/leaves">more</a>`;
});
"""
SHELL = (
    '<!doctype html><title>Loading</title><main id="root"></main><script src="/app.js"></script>'
)


def script(source):
    return Reply(source, headers={"Content-Type": "text/javascript"})


def app_routes():
    data = '{"title": "Otters", "text": "Otters fish in cold rivers and sleep in holts. Größe"}'
    return {
        "/": SHELL,
        "/second": SHELL,
        "/leaves": '<script>location.replace("/arrived")</script>',
        "/arrived": page("Arrived"),
        "/app.js": script(APP),
        "/data": Reply(data, headers={"Content-Type": "application/json"}),
    }


def test_scripts_make_text_and_links_at_the_hosts_pace(serve, sitevec):
    site = serve(app_routes())
    sitevec.crawl(site.url(), render="true", settings={"DOWNLOAD_DELAY": 0.2})
    assert sitevec.paths() == ["/", "/arrived", "/second"]
    assert {("title", "otters"), ("body", "holts"), ("body", "grösse")} <= sitevec.features()[
        site.url()
    ].keys()
    assert site.paths().count("/") == site.paths().count("/app.js") == 1
    assert min(site.gaps()) >= 0.2
    assert all(hit.headers["User-Agent"].startswith("sitevec") for hit in site.hits)


def test_scripts_cannot_leave_the_scope_or_break_robots_rules(serve, sitevec):
    outside = serve({"*": page("Outside")}, address="127.0.0.2")
    allowed = serve({"/lib.js": script('document.title = "Library"')}, address="127.0.0.3")
    escapes = f"""<title>Home</title><script src="{allowed.url("/lib.js")}"></script>
    <img src="{outside.url("/img")}"><iframe src="{outside.url("/frame")}"></iframe>
    <a href="/away">x</a><script>
    fetch("{outside.url("/fetch")}"); fetch("/bounce"); fetch("/private/data");
    fetch("/write", {{method: "POST"}}); navigator.sendBeacon("{outside.url("/beacon")}");
    new WebSocket("ws://{outside.host}/socket"); window.open("{outside.url("/popup")}");
    </script>"""
    site = serve(
        {
            "/": escapes,
            "/away": f'<script>location = "{outside.url("/moved")}"</script>',
            "/bounce": redirect(outside.url("/bounced")),
            "/robots.txt": Reply("User-agent: *\nDisallow: /private/"),
        }
    )
    sitevec.crawl(site.url(), render="true", settings={"SITEVEC_RENDER_HOSTS": allowed.host})
    assert ("title", "library") in sitevec.features()[site.url()]
    assert sorted(site.paths()) == ["/", "/away", "/bounce"]
    assert outside.hits == []


def test_a_script_that_never_ends_costs_only_its_page(serve, sitevec):
    site = serve({"/": page("Home", "/spin"), "/spin": "<title>x</title><script>for(;;);</script>"})
    sitevec.crawl(site.url(), render="true", settings={"DOWNLOAD_TIMEOUT": 8})
    assert sitevec.paths() == ["/"]
    assert sitevec.causes("failed") == {"rendering timed out": 1}


def test_a_missing_browser_is_one_line(sitevec):
    settings = {"SITEVEC_CHROMIUM": "no-such-browser"}
    (line,) = sitevec.crawl(
        "http://127.0.0.1:9/", render="true", settings=settings, status=1
    ).stderr.splitlines()
    assert "no-such-browser" in line


def test_auto_renders_only_shells_even_those_stored_before(serve, sitevec):
    prose = "Beavers build dams of sticks and mud, and live in lodges behind them. " * 3
    article = page("Beavers", "/", text=prose, head='<script src="/counter.js"></script>')
    site = serve(app_routes() | {"/article": article})
    seeds = [site.url(), site.url("/article")]
    assert "-a render=auto" in sitevec.crawl(seeds).stderr
    sitevec.crawl(seeds, render="auto")
    assert sitevec.paths() == ["/", "/arrived", "/article", "/second"]
    assert ("title", "otters") in sitevec.features()[site.url()]
    assert "/counter.js" not in site.paths()
    assert "/article" in site.paths(304)


def test_the_summary_names_the_blocked_hosts_of_pages_that_stay_empty(serve, sitevec):
    cdn, ads = serve({"/app.js": script(APP)}, address="127.0.0.2"), serve({}, address="127.0.0.3")
    with_ad = f'{SHELL}<script src="{ads.url("/ad.js")}"></script>'
    data = Reply('{"title": "Otters", "text": "%s"}' % ("Otters fish in cold rivers. " * 9))
    site = serve(
        app_routes()
        | {"/data": data, "/": with_ad, "/second": SHELL.replace("/app.js", cdn.url("/app.js"))}
    )
    summary = sitevec.crawl(site.url(), render="auto").stderr
    assert f"1 page rendered empty, with scripts blocked from {cdn.host}." in summary
    assert "SITEVEC_RENDER_HOSTS" in summary
    assert ads.host not in summary
    assert "1 page rendered empty" in sitevec.crawl(site.url(), render="true").stderr


def test_many_shells_with_one_blocked_script_are_all_reported(serve, sitevec):
    cdn = serve({}, address="127.0.0.2")
    shells = {f"/{n}": SHELL.replace("/app.js", cdn.url("/app.js")) for n in range(6)}
    site = serve({"/": page("Home", *shells), **shells})
    assert "6 pages rendered empty" in sitevec.crawl(site.url(), render="auto").stderr
