"""Stores filled with given pages, without a crawl."""

import json
from html import escape

from sitevec.features.base.urls import url_key
from sitevec.features.changes import recording
from sitevec.features.changes.recording import Comparer
from sitevec.features.changes.rules import Rules
from sitevec.features.changes.settlement import begin_run, finish_run
from sitevec.features.extraction import Extraction, parse_page
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.store.pages import Download, PageWriter
from sitevec.features.store.ratings import rate
from sitevec.features.store.runs import RunState, adopt_recipe, stored_recipe
from sitevec.features.upgrades.opening import open_database

START = 1_700_000_000  # 2023-11-14T22:13:20Z; each later run is a day on
KEEP_ALL_TEXT = Recipe.from_dict({"noise": "off"})


def html_page(title="", text="", links=()):
    anchors = "".join(f'<a href="{escape(link)}"></a>' for link in links)
    return f"<html lang=en><title>{escape(title)}</title><p>{escape(text)}</p>{anchors}"


def add_run(
    location,
    pages,
    *,
    remove=(),
    recipe=KEEP_ALL_TEXT,
    relevance=None,
    outside=(),
    keep_html=True,
    arguments=None,
    tallies=(),
    rules=None,
):
    """Store `pages`, a mapping from URL to HTML, as one finished run, and return its number.

    `relevance` maps URLs to scores; a tally is (outcome, cause, urls, example).
    """
    with open_database(location, create=True) as db, db.writing():
        if stored_recipe(db) != recipe:
            adopt_recipe(db, recipe)
        run = begin_run(db, "site")
        now = START + (run - 1) * 86_400
        comparer = Comparer(db, run, rules or Rules())
        records = [page_record(*page, recipe, now, keep_html, comparer) for page in pages.items()]
        for record in records:
            record.outside = record.url in outside
        db.execute_many(
            "INSERT INTO tallies (run, outcome, cause, urls, example) VALUES (?, ?, ?, ?, ?)",
            [(run, *tally) for tally in tallies],
        )
        db.execute("UPDATE run_starts SET started_at = ? WHERE run = ?", now, run)
        writer = PageWriter(db, run)
        writer.save(records)
        rate(db, run, 0, {url_key(url): score for url, score in (relevance or {}).items()})
        for url in remove:
            writer.remove(url_key(url))
        finish_run(db, run, RunState.FINISHED)
        db.execute(
            "UPDATE runs SET arguments = ?, started_at = ?, finished_at = ?, pages = ?,"
            " relevance = ? WHERE id = ?",
            *(json.dumps(arguments or {}), now, now + 60, len(pages)),
            *(sum((relevance or {}).values()), run),
        )
    return run


def page_record(url, html, recipe=KEEP_ALL_TEXT, fetched_at=START, keep_html=True, comparer=None):
    body = html.encode() if isinstance(html, str) else html
    extraction = Extraction(parse_page(body, url, "text/html"), recipe)
    features = extraction.run()
    download = Download(url, body, "text/html", fetched_at)
    links = features.groups["hyperlink"]
    record = recording.page_record(download, extraction, features, links, keep_html=keep_html)
    if comparer:
        comparer.add_comparison(record, extraction, features)
    return record
