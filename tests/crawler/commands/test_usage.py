"""Help, and the mistakes that a new user makes on the command line."""

import pytest

from support.server import Reply, page, redirect
from support.stores import add_run, html_page


def test_the_bare_command_lists_ours_and_tells_its_version(sitevec):
    listed = sitevec.run().stdout
    assert "  export " in listed
    assert "genspider" not in listed
    assert sitevec.run("--version").stdout.startswith("sitevec 3.")


@pytest.mark.parametrize("columns", [70, 80, 90])
def test_help_is_not_garbled_by_wrapping(sitevec, columns):
    sitevec.environment["COLUMNS"] = str(columns)
    assert "URL (default: $SITEVEC_STORE" in " ".join(sitevec.run("status", "-h").stdout.split())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("exprot out", "did you mean 'export'"),
        ("crawl site -a seeds=127.0.0.1:9/a -a seeds=127.0.0.1:9/b", "spaces between the URLs"),
        ("crawl site -a seeds=127.0.0.1:9 --store x.db", "-a store=VALUE"),
    ],
)
def test_wrong_use_says_what_to_type(sitevec, line, message):
    (said,) = sitevec.run(*line.split(), status=2).stderr.splitlines()
    assert message in said
    assert list(sitevec.folder.iterdir()) == []


def test_a_feature_setting_on_an_export_points_to_reextract(sitevec):
    add_run(sitevec.store, {"http://a.test/": html_page("Fox")})
    assert "`reextract`" in sitevec.run("export", "out", "-s", "SITEVEC_STEM=1").stderr
    assert "no effect" not in sitevec.run("reextract", "-s", "SITEVEC_STEM=1").stderr


def test_explain_finds_a_page_without_its_scheme_and_behind_a_redirect(serve, sitevec):
    site = serve({"/": redirect("/new"), "/new": page("New")})
    sitevec.crawl(site.url())
    for typed in (site.url(), site.url("/new").removeprefix("http://")):
        assert sitevec.json("explain", typed)[0]["url"] == site.url("/new")
    assert "neither a file" in sitevec.run("explain", "saved.html", status=2).stderr


def test_changes_gives_no_all_clear_for_pages_that_failed(serve, sitevec):
    site = serve({"/": page("Home", "/a", "/gone"), "/a": page("A")})
    sitevec.crawl(site.url())
    assert "warning" not in sitevec.run("changes").stderr
    site.routes["/a"] = Reply(status=403)
    sitevec.crawl(site.url())
    assert "1 URL could not be checked" in sitevec.run("changes").stderr
