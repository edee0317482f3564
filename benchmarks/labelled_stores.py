"""Stores of WCXB's pages and of Wikispeedia's articles, each made once and kept in a folder."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

from benchmarks import topic_web
from benchmarks.noise.datasets import wcxb
from sitevec.features.base.urls import absolute
from sitevec.features.changes.recording import page_record
from sitevec.features.extraction import Extraction, parse_page
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.store.origins import record_origins, record_seeds
from sitevec.features.store.pages import Download, PageWriter
from sitevec.features.store.runs import RunState, adopt_recipe, end_run, new_run
from sitevec.features.upgrades.opening import open_database

LabelledPage = tuple[str, bytes, dict[str, str]]  # its URL, HTML and labels


def wcxb_store(data: Path, folder: Path) -> Path:
    """Each page has the label `type`."""
    pages = ((absolute(each.url), each.html, {"type": each.page_type}) for each in wcxb(data))
    return _ensure(folder / "wcxb.db", pages)


def wikispeedia_store(data: Path, folder: Path) -> Path:
    return _ensure(folder / "wikispeedia.db", _articles(data / "wikispeedia"))


def article_url(file_name: str) -> str:
    return absolute(f"https://encyclopedia.test/wiki/{quote(file_name)}")


def _articles(source: Path) -> Iterator[LabelledPage]:
    targets = defaultdict(list)
    for article, target in topic_web.read_pairs(source / "wikispeedia_paths-and-graph/links.tsv"):
        targets[article].append(target)
    for path in sorted((source / "plaintext_articles").glob("*.txt")):
        html = topic_web.render(path.stem, path.read_text("utf-8", "replace"), targets[path.stem])
        yield article_url(topic_web.file_name(path.stem)), html.encode(), {}


def _ensure(store: Path, pages: Iterable[LabelledPage]) -> Path:
    """As if each page had been a seed, with its labels in the columns beside it."""
    if store.exists():
        return store
    store.parent.mkdir(parents=True, exist_ok=True)
    draft = store.with_suffix(".draft")
    draft.unlink(missing_ok=True)
    with open_database(draft, create=True) as db, db.writing():
        adopt_recipe(db, Recipe())
        run = new_run(db, "site")
        writer = PageWriter(db, run)
        for url, html, labels in pages:
            extraction = Extraction(parse_page(html, url), Recipe())
            download = Download(url, html, "text/html", 0)
            record = page_record(download, extraction, extraction.run(), [], keep_html=False)
            writer.save([record])
            record_seeds(db, run, {url: labels})
            record_origins(db, run, {record.key: record.key})
        end_run(db, run, RunState.FINISHED)
    return draft.rename(store)
