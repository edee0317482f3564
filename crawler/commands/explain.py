"""`explain`: why each block of a page was kept or stripped."""

import argparse
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

from scrapy.settings import BaseSettings

from sitevec.crawler.cli.command import StoreCommand
from sitevec.crawler.config.extraction import recipe_from
from sitevec.crawler.config.settings import check_settings, is_customised
from sitevec.crawler.download.archives.folders import read_saved, saved_url
from sitevec.crawler.output.terminal import print_json, print_table, printable, say
from sitevec.crawler.web.errors import FetchError
from sitevec.crawler.web.seeds import typed_seed
from sitevec.features.base.errors import InputError, StoreError
from sitevec.features.base.limits import MAX_PAGE_BYTES
from sitevec.features.extraction import Extraction, Features, parse_page
from sitevec.features.formats.pdf import is_pdf
from sitevec.features.noise.verdicts import Noise
from sitevec.features.noise.view import Judgement, judgement
from sitevec.features.page.encoding import is_html
from sitevec.features.store.database import Database
from sitevec.features.store.locations import protect
from sitevec.features.store.pages import Download, download_after, typed_keys
from sitevec.features.store.runs import find_run, stored_recipe
from sitevec.features.upgrades.opening import open_database

_TERMS_SHOWN = 8
_TEXT_SHOWN = 110


def extraction_of(
    name: str, url: str | None, store: str | None, run: int | None, settings: BaseSettings
) -> Extraction:
    check_settings(settings)
    recipe = recipe_from(settings)
    path = Path(name).expanduser()
    if "://" not in name and (os.path.lexists(path) or not typed_seed(name)):
        body = _read_file(path)
        if run is not None:
            raise InputError(f"--run is for a stored page's URL, and {name} is a file")
        url = url or saved_url(path, path.parent, None, body[:4096])
        return Extraction(parse_page(body, url), recipe)
    with open_database(store) as db, db.reading():
        download, stored = _stored_page(db, name, run), stored_recipe(db) or recipe
    # Trying another noise setting on a stored page is what `-s` is for here.
    if any(is_customised(settings, f"SITEVEC_{each}") for each in ("NOISE", "DENSITY_THRESHOLD")):
        stored = replace(stored, noise=recipe.noise, threshold=recipe.threshold)
    stored = replace(stored, custom=recipe.custom or stored.custom)
    stored.check()
    return Extraction(parse_page(download.body, download.url, download.content_type), stored)


def _stored_page(db: Database, url: str, run: int | None) -> Download:
    after = find_run(db, run).id
    for key in typed_keys(db, url):
        if found := download_after(db, key, after):
            if not found.body:
                raise StoreError(f"{db.name} kept no HTML for {url}: SITEVEC_KEEP_HTML was off")
            return found
    if run is not None:
        raise StoreError(f"{url} was not in {db.name} after run {run}")
    raise StoreError(f"{url} is not in {db.name}: crawl it, or explain a saved file")


def _read_file(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"{path} is neither a file nor an http(s) URL")
    try:
        body = read_saved(path, MAX_PAGE_BYTES)
    except FetchError as error:
        raise InputError(f"{path}: {error}") from None
    if not is_html(body, "text/html") and not is_pdf(body):
        raise InputError(f"{path} is not an HTML page")
    return body


class Command(StoreCommand):
    """Show a page's features, and why each block was kept or stripped.

    A URL is looked up in the store, under the store's settings. A file is read under those
    given with -s.
    """

    usage = "URL_OR_FILE [options]"
    lists_things = extracts = True

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("page", metavar="URL_OR_FILE", help="a stored page, or an HTML file")
        parser.add_argument("--html", metavar="FILE", help="write a coloured view of the blocks")
        parser.add_argument("--url", help="the URL that the file was saved from")
        parser.add_argument("--run", type=int, metavar="N", help="the page as it was after run N")

    def check_files(self, opts: argparse.Namespace, outputs: list[str | None]) -> None:
        super().check_files(opts, [*outputs, opts.html])
        protect([*outputs, opts.html], inputs=[opts.page])

    def execute(self, opts: argparse.Namespace) -> None:
        assert self.settings is not None
        extraction = extraction_of(opts.page, opts.url, opts.store, opts.run, self.settings)
        features = extraction.run()
        judged = judgement(extraction.page, extraction.verdicts, extraction.recipe.noise)
        if opts.html:
            from sitevec.features.noise.view import render_html

            view = render_html(features.url, features.title, features.groups, judged)
            Path(opts.html).write_text(view, "utf-8")
            say(f"Wrote {opts.html}.")
        if opts.json:
            blocks = [verdict._asdict() | reason._asdict() for verdict, reason in judged.blocks]
            how = {"method": judged.method, "cut": judged.cut}
            print_json({**vars(features), **how, "blocks": blocks})
        elif not opts.html:
            _show(features, judged)


def _show(features: Features, judged: Judgement) -> None:
    print(printable(features.url))
    print(printable(f"title: {features.title}"))
    print(f"language: {features.language or 'unknown'}, noise: {judged.method or 'not judged'}\n")
    rows = []
    for name, terms in features.groups.items():
        commonest = " ".join(term for term, _ in Counter(terms).most_common(_TERMS_SHOWN))
        rows.append((name, len(terms), _cut(commonest)))
    print_table(rows, ("group", "terms", "commonest"))
    print(f"\n{judged.summary}\n")
    # The rules give no score but 0 or 1.
    by_model, blocks = judged.method is Noise.MODEL, []
    for block, reason in judged.blocks:
        verdict, score = "kept" if block.kept else "stripped", [block.score] * by_model
        blocks.append((verdict, float(block.density), *score, reason.why, _cut(block.text)))
    print_table(blocks, ("verdict", "density", *["score"] * by_model, "why", "text"))


def _cut(text: str) -> str:
    return text if len(text) <= _TEXT_SHOWN else f"{text[: _TEXT_SHOWN - 3]}..."
