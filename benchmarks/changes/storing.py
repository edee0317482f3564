"""Storing pages as a crawl does, without a server."""

from sitevec.features.changes.comparer import Comparer
from sitevec.features.changes.settlement import begin_run, finish_run
from sitevec.features.extraction import Extraction
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.html.page import Page
from sitevec.features.store.database import Database
from sitevec.features.store.pages import Download, PageRecord, PageWriter
from sitevec.features.store.recipes import adopt_recipe
from sitevec.features.store.runs import RunState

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
            record = PageRecord.of(download, extraction, features, features.groups["hyperlink"])
            comparer.add_evidence(record, extraction, features)
            writer.save([record])
        finish_run(db, run, RunState.FINISHED)
    return run
