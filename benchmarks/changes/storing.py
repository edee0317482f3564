"""Storing pages as a crawl does, without a server."""

from sitevec.features.changes.recording import Comparer, page_record
from sitevec.features.changes.settlement import begin_run, finish_run
from sitevec.features.extraction import Extraction
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.page.document import Page
from sitevec.features.store.database import Database
from sitevec.features.store.pages import Download, PageWriter
from sitevec.features.store.runs import RunState, adopt_recipe

_HTML = "text/html; charset=utf-8"


def store_run(db: Database, pages: dict[str, str]) -> int:
    with db.writing():
        if (run := begin_run(db, "site")) == 1:
            adopt_recipe(db, Recipe())
        comparer, writer = Comparer(db, run), PageWriter(db, run)
        for url, html in pages.items():
            download = Download(url, html.encode(), _HTML, db.now())
            extraction = Extraction(Page(download.body, url, _HTML), Recipe())
            features = extraction.run()
            record = page_record(download, extraction, features, features.groups["hyperlink"])
            comparer.add_comparison(record, extraction, features)
            writer.save([record])
        finish_run(db, run, RunState.FINISHED)
    return run
