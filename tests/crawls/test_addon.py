import json
import subprocess
import sys

from sitevec.features import extract

from support.living import CHALLENGE
from support.server import Reply, page, redirect

SPIDER = """
import scrapy

class Mine(scrapy.Spider):
    name = "mine"
    start_urls = [{url!r}]

    def parse(self, response):
        yield {{"seen": response.url}}
        if isinstance(response, scrapy.http.HtmlResponse):
            yield from response.follow_all(css="a")
"""
SETTINGS = """
ADDONS = {"sitevec.crawler.addon.Addon": 0}
SITEVEC_NOISE = "off"
SITEVEC_EXTRACTION_TIMEOUT = 2
SITEVEC_GROUPS = {"slow": "support.groups.spin_on_slow_pages"}
TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = COOKIES_ENABLED = False
"""


def test_a_users_project_keeps_its_items_and_gains_a_store(serve, sitevec):
    data = Reply("{}", headers={"Content-Type": "application/json"})
    hidden = page("Hidden", head='<meta name="robots" content="noindex">')
    routes = {"/a": page("A"), "/data": data, "/hidden": hidden, "/slow": page("Slow")}
    routes["/guarded"] = CHALLENGE
    site = serve({"/": page("Home", *routes), **routes})
    (sitevec.folder / "scrapy.cfg").write_text("[settings]\ndefault = settings\n")
    (sitevec.folder / "settings.py").write_text(SETTINGS)
    (sitevec.folder / "mine.py").write_text(SPIDER.format(url=site.url()))

    def run_their_spider():
        command = [sys.executable, "-m", "scrapy", "runspider", "mine.py", "-O", "items.json"]
        subprocess.run(
            command, cwd=sitevec.folder, env=sitevec.environment, check=True, capture_output=True
        )
        return sorted(
            item["seen"] for item in json.loads((sitevec.folder / "items.json").read_text())
        )

    assert run_their_spider() == sorted(map(site.url, site.routes))
    groups = extract(page("A"), site.url("/a"), noise="off").groups
    assert sitevec.features()[site.url("/a")] == {
        (g, t): n for g in groups for t, n in groups[g].items()
    }
    assert sitevec.paths() == ["/", "/a"]
    [set_aside] = sitevec.json("pages", "--set-aside")
    assert (set_aside["url"], set_aside["cause"]) == (site.url("/guarded"), "bot check")
    del site.routes["/a"]
    run_their_spider()
    assert [(each["url"], each["change"]) for each in sitevec.json("changes")] == [
        (site.url("/a"), "removed")
    ]


TWO_SPIDERS = """
import signal, sys
import scrapy
from scrapy.crawler import CrawlerProcess

class Reader(scrapy.Spider):
    name = "reader"

    def parse(self, response):
        yield from response.follow_all(css="a")
        yield scrapy.Request(response.urljoin("/form"), method="POST", callback=self.posted)

    def posted(self, response):
        print(response.css("title::text").get())

def refuse(*arguments):
    raise SystemExit("the add-on set a timer")

signal.setitimer = refuse
settings = {"ADDONS": {"sitevec.crawler.addon.Addon": 0}, "LOG_LEVEL": "WARNING"}
settings["COOKIES_ENABLED"] = False
process = CrawlerProcess(settings | {"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False})
for url in sys.argv[1:]:
    process.crawl(Reader, start_urls=[url])
process.start()
assert signal.getsignal(signal.SIGALRM) is signal.SIG_DFL
"""


def python(sitevec, *words):
    done = subprocess.run(
        [sys.executable, *words],
        cwd=sitevec.folder,
        env=sitevec.environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    return done


def test_spiders_share_a_run_and_pages_go_as_in_our_own_crawls(serve, sitevec):
    def form(hit):
        return page("Thanks" if hit.method == "POST" else "Form")

    paths = ["/moved", "/away", "/refresh", "/gone", "/kept"]
    routes = {path: page(path) for path in paths}
    shop = serve({"/": page("Shop", *paths, "/form"), "/form": form, **routes})
    paths = [f"/{n}" for n in range(11)]
    blog = serve({"/": page("Blog", *paths), "*": page("Post")}, address="127.0.0.2", delay=0.1)
    done = python(sitevec, "-c", TWO_SPIDERS, shop.url(), blog.url())
    assert "Thanks" in done.stdout
    before = sitevec.urls()
    assert len(before) == 7 + 12
    assert ("title", "form") in sitevec.features()[shop.url("/form")]
    assert sitevec.query("SELECT pages, state FROM runs") == [(19, "finished")]

    shop.routes["/moved"], shop.routes["/away"] = redirect("/kept"), redirect("/", 302)
    shop.routes["/refresh"] = page("", head='<meta http-equiv="refresh" content="0; url=/form">')
    del shop.routes["/gone"], blog.routes["*"]
    done = python(sitevec, "-c", TWO_SPIDERS, shop.url(), blog.url())
    assert set(before) - set(sitevec.urls()) == set(map(shop.url, ("/moved", "/refresh", "/gone")))
    assert f"{blog.host} lost 11 of 12 known pages (HTTP 404)" in done.stderr


def test_fetch_and_shell_open_no_run(serve, sitevec):
    url = serve({"/": page("Home")}).url()
    (sitevec.folder / "scrapy.cfg").write_text("[settings]\ndefault = settings\n")
    (sitevec.folder / "settings.py").write_text(SETTINGS)
    for words in (["fetch", url], ["shell", url, "-c", "response.text"]):
        assert "<title>Home" in python(sitevec, "-m", "scrapy", *words).stdout
    assert not list(sitevec.folder.glob("sitevec.db*"))
