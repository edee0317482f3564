"""Where one worker's time goes, in a real crawl of sites behind nginx.

Times are on the wall clock, so a commit's includes what the database server takes.

python -m benchmarks.parts NEW_STORE SITE_FOLDER...
"""

import os
import sys
import time
from collections import Counter
from contextlib import suppress

from scrapy.cmdline import execute

from benchmarks.servers import nginx
from sitevec.crawler import pipelines
from sitevec.crawler.components import parsing
from sitevec.crawler.components.scheduler import FrontierScheduler
from sitevec.crawler.frontier.cycle.worker import Worker
from sitevec.features import extraction
from sitevec.features.extraction import Extraction
from sitevec.features.page.document import Page
from sitevec.features.store.pages import page_count
from sitevec.features.upgrades.opening import open_database

seconds = Counter()


def clock(owner, name, part):
    function = getattr(owner, name)

    def clocked(*arguments, **options):
        started = time.perf_counter()
        try:
            return function(*arguments, **options)
        finally:
            seconds[part] += time.perf_counter() - started

    setattr(owner, name, clocked)


def main(store, *sites):
    clock(Page, "__init__", "decoding, checking and parsing")
    clock(extraction, "find_links", "link, resource and title groups")
    for pipeline in (pipelines.LinkPipeline, pipelines.ResourcePipeline, pipelines.TitlePipeline):
        clock(pipeline, "add", "link, resource and title groups")
    clock(parsing, "judge_together", "blocks, the noise model and words")
    clock(pipelines.BodyPipeline, "add", "blocks, the noise model and words")
    clock(Extraction, "finish", "blocks, the noise model and words")
    clock(FrontierScheduler, "_commit", "committing")
    clock(Worker, "lease", "leasing")
    os.environ["SCRAPY_SETTINGS_MODULE"] = "sitevec.settings"
    with nginx(*sites) as served, suppress(SystemExit):
        seeds = " ".join(f"{url}index.html" for url in served.urls)
        started = time.perf_counter()
        execute(["sitevec", "crawl", "site", "-a", f"store={store}", "-a", f"seeds={seeds}"])
    seconds["HTTP, Scrapy and the rest"] = time.perf_counter() - started - seconds.total()
    with open_database(store) as db:
        pages = page_count(db)
    for part, total in seconds.most_common():
        print(f"{1000 * total / pages:5.2f} ms a page: {part}")


if __name__ == "__main__":
    main(*sys.argv[1:])
