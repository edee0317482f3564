"""Predicting labels, and whether the score and the confidences can be believed."""

import csv
import random

import numpy as np
import pytest

from sitevec.features import open_store

from support.exports import labelled_store
from support.server import word
from support.stores import html_page

KINDS = ["bakery", "birds", "sky"]
OWN_DOMAINS, SHARED_HOST = "https://site{}.org/", "https://host.org/~{}/"


def web(location, address=OWN_DOMAINS, sites=36, pages=4, on_subject=6):
    """Each page has its site's own words, and some of its kind's.

    `Kind` is known for two sites in three. `Luck` has nothing to do with the pages.
    """
    rng, found, seeds, truth = random.Random(0), {}, {}, {}
    for site in range(sites):
        seed, kind = address.format(site), site % 3
        truth[seed] = KINDS[kind]
        seeds[seed] = {"Kind": KINDS[kind] * (site < sites * 2 / 3), "Luck": rng.choice("ab")}
        for page in range(pages):
            numbers = [1000 + site * 10 + n for n in range(8)] + rng.sample(range(100, 200), 10)
            numbers += rng.sample(range(kind * 12, kind * 12 + 12), on_subject)
            numbers += rng.sample(range(36), 4)
            found[seed + str(page or "")] = html_page("Home", " ".join(map(word, numbers)))
    return labelled_store(location, found, seeds), truth


def classify(store, *arguments, **options):
    with open_store(store) as opened:
        return opened.classify(*arguments, **options)


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    return web(tmp_path_factory.mktemp("sites") / "sitevec.db")


@pytest.mark.parametrize(("by", "rows"), [(None, 144), ("seed", 36)])
def test_unlabelled_rows_get_their_class(sites, by, rows):
    store, truth = sites
    result = classify(store, "kind", by=by)
    assert len(result) == rows
    assert [record["predicted"] for record in result] == [truth[r["seed"]] for r in result]
    assert sum(record["label"] is None for record in result) == rows / 3
    assert (result.accuracy, result.baseline, result.folds) == (1, 1 / 3, 5)
    assert result.confusion["sky"] == {"bakery": 0, "birds": 0, "sky": rows * 2 / 9}
    assert result.terms["birds"][0] in {f"body:{word(n)}" for n in range(12, 24)}
    assert result == classify(store, "kind", by=by)


@pytest.mark.parametrize(("address", "held_out"), [(OWN_DOMAINS, "domain"), (SHARED_HOST, "seed")])
def test_knowing_a_site_earns_no_score(tmp_path, address, held_out):
    result = classify(web(tmp_path / "sitevec.db", address)[0], "Luck")
    assert result.held_out == held_out
    assert result.accuracy < result.baseline + 0.15
    assert np.mean([record["confidence"] for record in result]) < 0.7


def test_confidence_is_the_chance_of_being_right(tmp_path):
    store, truth = web(tmp_path / "sitevec.db", sites=450, pages=1, on_subject=2)
    records = sorted(classify(store, "Kind"), key=lambda record: record["confidence"])
    pairs = [(r["confidence"], r["predicted"] == truth[r["seed"]]) for r in records]
    unsure, sure = (half.mean(axis=0) for half in np.array_split(np.array(pairs), 2))
    assert unsure[1] + 0.1 < sure[1]
    assert [unsure[0], sure[0]] == pytest.approx([unsure[1], sure[1]], abs=0.08)


def test_a_score_within_sites_says_so(tmp_path, caplog):
    result = classify(web(tmp_path / "sitevec.db", sites=3)[0], "Kind")
    assert result.held_out == "row"
    assert "too few sites to hold any out" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "knd"}, "no column 'knd'; their headings are 'Kind', 'Luck'"),
        ({"match": "site[03]\\."}, "every 'Kind' is 'bakery'"),
        ({"match": "site[013]\\.", "by": "seed"}, "too few labels.* one of 'birds'"),
        ({"match": "site35"}, "no page has a 'Kind'"),
        ({"groups": "bdy"}, "no group 'bdy'"),
        ({"groups": "mailto"}, "no column"),
    ],
)
def test_refused(sites, options, message):
    with pytest.raises(ValueError, match=message):
        classify(sites[0], **{"label": "Kind"} | options)


@pytest.mark.parametrize("options", [{"groups": "url"}, {"groups": "body", "weighting": "count"}])
def test_other_groups_and_weights(sites, options):
    result = classify(sites[0], "Kind", by="seed", **options)
    assert (result.accuracy > 0.9) == (options["groups"] == "body")


def test_the_command(sitevec_on_each_store):
    sitevec = sitevec_on_each_store
    web(sitevec.store, sites=12)
    words = "classify", "--label", "Kind", "--by", "seed"
    records = sitevec.json(*words)
    assert records == classify(sitevec.store, "Kind", by="seed")
    shown = sitevec.run(*words).stdout
    assert (
        "on 8 labelled seeds, in 3 folds that share no domain; the commonest class has 0.38"
        in shown
    )
    assert shown.count("https://site") == 12
    assert "telling terms" in sitevec.run(*words, "-o", "out.csv").stderr
    with (sitevec.folder / "out.csv").open() as file:
        assert [row["predicted"] for row in csv.DictReader(file)] == [
            r["predicted"] for r in records
        ]
    sitevec.run(*words, "-o", "out.parquet")
    assert "no column 'x'" in sitevec.run("classify", "--label", "x", status=2).stderr
