"""Finding the page that `explain` is asked about, and the recipe that applies to it."""

from dataclasses import replace
from pathlib import Path

from scrapy.settings import BaseSettings

from sitevec.crawler.archives.folders import read_saved, saved_url
from sitevec.crawler.configuration import check_settings, is_customised, recipe_from
from sitevec.crawler.download.errors import FetchError
from sitevec.features.encoding import is_html
from sitevec.features.errors import InputError, StoreError
from sitevec.features.extraction import Extraction, parse_page
from sitevec.features.limits import MAX_PAGE_BYTES
from sitevec.features.store.migrations import open_database
from sitevec.features.store.pages import stored_download
from sitevec.features.store.recipes import stored_recipe
from sitevec.features.urls import absolute, url_key


def extraction_of(
    name: str, url: str | None, store: str | None, settings: BaseSettings
) -> Extraction:
    check_settings(settings)
    recipe = recipe_from(settings)
    address = absolute(name)
    if address is None:
        path = Path(name).expanduser()
        body = _read_file(path)
        return Extraction(
            parse_page(body, url or saved_url(path, path.parent, None, body[:4096])), recipe
        )
    with open_database(store) as db, db.reading():
        download, stored = stored_download(db, url_key(address)), stored_recipe(db)
        if download is None or stored is None:
            if db.rows("SELECT 1 FROM pages WHERE key = ?", url_key(address)):
                raise StoreError(f"{db.name} kept no HTML for {address}: SITEVEC_KEEP_HTML was off")
            raise StoreError(f"{address} is not in {db.name}: crawl it, or explain a saved file")
    # Trying another noise setting on a stored page is what `-s` is for here.
    if any(
        is_customised(settings, each) for each in ("SITEVEC_NOISE", "SITEVEC_DENSITY_THRESHOLD")
    ):
        stored = replace(stored, noise=recipe.noise, threshold=recipe.threshold)
    stored = replace(stored, custom=recipe.custom or stored.custom)
    for group in stored.custom:
        group.check()
    return Extraction(parse_page(download.body, download.url, download.content_type), stored)


def _read_file(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"{path} is neither a file nor an http(s) URL")
    try:
        body = read_saved(path, MAX_PAGE_BYTES)
    except FetchError as error:
        raise InputError(f"{path}: {error.cause}") from None
    if not is_html(body, "text/html"):
        raise InputError(f"{path} is not an HTML page")
    return body
