import csv
import json

import pandas as pd
import pytest

from sitevec.features import extract

from support.server import page

HEAD = "<meta property=article:published_time content=2024-03-05>"


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("workers", [1, 2])
def test_only_the_feeds_that_name_a_view_get_it(serve, sitevec, workers):
    html = page("Otters", head=HEAD)
    site = serve({"/": html})
    expected = extract(html, site.url())
    feeds = {
        "plain.jsonl": {"format": "jsonlines"},
        "views.jsonl": {"format": "jsonlines", "fields": {"markdown": "md", "metadata": "about"}},
    }
    sitevec.crawl(site.url(), workers=workers, settings={"FEEDS": feeds})
    (plain,) = lines(sitevec.folder / "plain.jsonl")
    assert list(plain) == ["url", "title", "language", "text", "groups", "relevance"]
    assert lines(sitevec.folder / "views.jsonl") == [
        {"md": expected.markdown, "about": expected.metadata}
    ]


def test_views_in_a_csv_feed_and_from_the_store(serve, sitevec):
    html = page("Otters", head=HEAD)
    site = serve({"/": html})
    expected = extract(html, site.url())
    assert expected.metadata["published"] == "2024-03-05"
    sitevec.crawl(site.url(), "-o", "out.csv", settings={"FEED_EXPORT_FIELDS": "url,markdown"})
    with (sitevec.folder / "out.csv").open(newline="") as file:
        assert list(csv.DictReader(file)) == [{"url": site.url(), "markdown": expected.markdown}]
    records = [{"markdown": expected.markdown, "metadata": expected.metadata}]
    assert sitevec.json("pages", "--fields", "markdown,metadata") == records
    sitevec.run("pages", "--fields", "markdown,metadata", "-o", "out.parquet")
    assert pd.read_parquet(sitevec.folder / "out.parquet").to_dict("records") == records


def test_digits_tell_names_apart_in_topics_and_search(serve, sitevec):
    names = {"/a": "CVE-2024-3094", "/b": "CVE-2024-3095"}
    routes = {
        path: page(name, text=f"The flaw {name} was found in spring, and {name} is now mended.")
        for path, name in names.items()
    }
    site = serve(routes | {"/": page("Home", *names)})
    arguments = {"topic": names["/a"], "avoid": names["/b"], "settings": {"SITEVEC_DIGITS": True}}
    sitevec.crawl(site.url(), **arguments)
    relevance = {row["url"]: row["relevance"] for row in sitevec.json("pages")}
    assert relevance[site.url("/a")] > relevance[site.url("/b")]
    for path, name in names.items():
        assert sitevec.json("search", name)[0]["url"] == site.url(path)
    assert "digits true, not false" in sitevec.crawl(site.url(), status=2).stderr
    sitevec.run("reextract", "-s", "SITEVEC_DIGITS=False")
    assert sitevec.json("search", "3094") == []
