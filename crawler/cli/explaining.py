"""Finding the page that `explain` is asked about, and the recipe that applies to it."""

import os
from dataclasses import replace
from pathlib import Path

from scrapy.settings import BaseSettings

from sitevec.crawler.config.extraction import recipe_from
from sitevec.crawler.config.settings import check_settings, is_customised
from sitevec.crawler.download.archives.folders import read_saved, saved_url
from sitevec.crawler.web.errors import FetchError
from sitevec.crawler.web.seeds.argument import typed_seed
from sitevec.features.base.errors import InputError, StoreError
from sitevec.features.base.limits import MAX_PAGE_BYTES
from sitevec.features.extraction import Extraction, parse_page
from sitevec.features.html.encoding import is_html
from sitevec.features.html.pdf import is_pdf
from sitevec.features.store.database import Database
from sitevec.features.store.migrations import open_database
from sitevec.features.store.pages import Download, download_after, typed_keys
from sitevec.features.store.recipes import stored_recipe
from sitevec.features.store.runs import find_run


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
