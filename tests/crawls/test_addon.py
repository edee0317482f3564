import json
import subprocess
import sys

from sitevec.features import extract

from support.living import CHALLENGE
from support.server import Reply, page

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
