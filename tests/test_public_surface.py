"""What programs may rely on. Entries are added to these lists, and never removed or changed."""

import argparse
import dataclasses
import importlib
import inspect
import json
import pkgutil
from pathlib import Path

import pytest
from scrapy.settings import Settings

import sitevec.crawler.commands
import sitevec.features
import sitevec.settings
from sitevec.crawler import addon, pipelines
from sitevec.crawler.config.arguments import ARCHIVE_ARGUMENTS, SITE_ARGUMENTS
from sitevec.crawler.items import PageItem
from sitevec.features import PageVectorizer, extract, open_store

from support.server import page, tree

MANUAL = "".join(path.read_text() for path in Path(__file__).parent.parent.glob("docs/**/*.md"))
COMMANDS = {
    "accept": "--store --json --output --match",
    "boundary": "--store --json --output --groups",
    "changes": "--store --json --output --run --csv --exit-code --all",
    "classify": "--store --json --output --run --since --match --min-relevance --unique --label --labels --by --groups --weighting",
    "crawl": "-a --output --overwrite-output",
    "demo": "",
    "duplicates": "--store --json --output",
    "explain": "--store --json --html --url --run",
    "export": "--store --groups --weighting --min-df --max-df --max-features --format --like --run --since --match --unique --min-relevance --strip-templates --by --label --labels --shard-rows",
    "forget": "--store --keep",
    "links": "--store --json --output --run --since --match --min-relevance --unique",
    "pages": "--store --json --output --run --since --match --min-relevance --unique --fields --set-aside",
    "reextract": "--store --workers",
    "remove": "--store --json --output --run --since --match --min-relevance --unique --yes --lift",
    "report": "--store",
    "schedule": "--store --json --every --cron --tz -a --export --export-options --on-change --atom -o -O --once",
    "search": "--store --json --output --run --since --match --min-relevance --unique --top",
    "seeds": "--store --json --output --run --failed",
    "similar": "--store --json --output --top --by",
    "sites": "--store --json --output --groups",
    "status": "--store --json",
    "urls": "--store --json --output --run --since --match --min-relevance --unique --failed",
    "work": "--store",
}
SETTINGS = """ALLOW_PRIVATE CHROMIUM CONTACT DENSITY_THRESHOLD DIGITS DISCOVERY EXTRACTION_TIMEOUT GROUPS
HEADERS IGNORE KEEP_HTML LEASE_SECONDS LOGINS NOISE PRESET PROXY RENDER_HOSTS ROBOTS_META
SERVER_RATE STAND_INS STEM
STOP_WORDS STORE TRAPS WATCH"""
SCRAPYS_OPTIONS = {
    "--help",
    "--logfile",
    "--loglevel",
    "--nolog",
    "--profile",
    "--pidfile",
    "--set",
    "--pdb",
}


def parameters(function):
    """The signature without its annotations."""
    signature = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return str(inspect.Signature(bare))


def test_python_names():
    assert sitevec.features.__all__ == ["PageVectorizer", "SitevecError", "extract", "open_store"]
    assert pipelines.__all__ == [
        f"{name}Pipeline" for name in ("Body", "Link", "Resource", "Title", "Vector")
    ]
    assert addon.__all__ == ["Addon"]
    assert sitevec.crawler.__all__ == ["crawl"]
    assert parameters(sitevec.crawler.crawl) == "(seeds=None, settings=None, **arguments)"
    assert (
        parameters(extract)
        == "(html, url, noise='model', *, threshold=None, stop_words=(), stem=False, custom_groups=None, content_type='', digits=False)"
    )
    assert parameters(open_store) == "(location=None)"
    assert parameters(PageVectorizer) == "(export_dir, custom_groups=None)"
    assert list(vars(extract("", "http://a.example/"))) == [
        "url",
        "title",
        "language",
        "text",
        "groups",
    ]
    assert [field.name for field in dataclasses.fields(PageItem)] == [
        "url",
        "title",
        "language",
        "text",
        "groups",
        "relevance",
    ]


def test_arguments_and_settings_are_pinned_and_in_the_manual():
    assert (
        " ".join(SITE_ARGUMENTS)
        == "seeds store scope topic avoid examples counterexamples min_relevance max_pages max_pages_per_host max_pages_per_seed max_depth allow deny revisit accept_losses workers dask warc render pdf"
    )
    assert " ".join(ARCHIVE_ARGUMENTS) == "source base store max_pages allow deny workers dask pdf"
    ours = [name for name in dir(sitevec.settings) if name.startswith("SITEVEC_")]
    assert ours == [f"SITEVEC_{name}" for name in SETTINGS.split()]
    assert [
        name for name in (*ours, *SITE_ARGUMENTS, *ARCHIVE_ARGUMENTS) if f"`{name}`" not in MANUAL
    ] == []


def test_the_commands():
    assert [each.name for each in pkgutil.iter_modules(sitevec.crawler.commands.__path__)] == list(
        COMMANDS
    )


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_options(name):
    command = importlib.import_module(f"sitevec.crawler.commands.{name}").Command()
    command.settings, parser = Settings(), argparse.ArgumentParser(conflict_handler="resolve")
    command.add_options(parser)
    shown = [each.option_strings for each in parser._actions if each.help != argparse.SUPPRESS]
    options = {names[-1] for names in shown if names} - SCRAPYS_OPTIONS
    assert options == set(COMMANDS[name].split())


def test_the_keys_of_files_and_json_output(serve, sitevec):
    site = serve(tree(4) | {"/p2": page("Copy"), "/p3": page("Copy")})
    sitevec.run(
        "schedule", "add", "a", "--every", "1d", "-a", f"seeds={site.url()}", "--export", "out"
    )
    sitevec.run("schedule", "run", "--once")
    out = sitevec.folder / "out"
    (status,) = sitevec.json("status")
    records = {
        "url title domain language fetched_at last_seen relevance duplicate_of seed labels": json.loads(
            next((out / "rows.jsonl").open())
        ),
        "id group term df": json.loads(next((out / "columns.jsonl").open())),
        "format_version store run run_state matrix shape nonzeros documents options recipe": json.loads(
            (out / "manifest.json").read_text()
        ),
        "store pages queued terms runs": status,
        "run state started_at finished_at pages added changed removed failed skipped": status[
            "runs"
        ][0],
        "url change title gained lost diff": sitevec.json("changes")[0],
        "name when next last result detail arguments": sitevec.json("schedule", "list")[0],
        "url title language text groups blocks": sitevec.json("explain", site.url())[0],
        "url title score shared": sitevec.json("similar", site.url())[0],
        "url score shared": sitevec.json("boundary", site.url())[0],
        "url copies": sitevec.json("duplicates")[0],
        "url title duplicate_of seed labels text": sitevec.json("pages")[0],
        "url outcome cause redirects_to linked_from": sitevec.json("urls")[0],
        "line cell seed url outcome cause pages last_seen labels": sitevec.json("seeds")[0],
        "source target": sitevec.json("links")[0],
        "url title score snippet": sitevec.json("search", "copy")[0],
        "url title versions": sitevec.json("remove", "--match", "p2")[0],
    }
    for keys, record in records.items():
        assert set(keys.split()) <= record.keys()
    assert sorted(file.name for file in out.iterdir()) == [
        "columns.jsonl",
        "manifest.json",
        "matrix.npz",
        "rows.jsonl",
    ]
    with open_store(sitevec.store) as store:
        assert (
            parameters(store.matrix)
            == "(groups=None, weighting=None, *, min_df=None, max_df=None, max_features=None, like=None, run=None, min_relevance=None, strip_templates=False, match=None, unique=False, by=None, label=None, labels=None, since=None)"
        )
        assert list(vars(store.matrix()))[:4] == ["X", "rows", "columns", "y"]
