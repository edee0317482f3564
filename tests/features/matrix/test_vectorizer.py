import json
import pickle
import re
import shutil
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from sitevec.features import PageVectorizer
from sitevec.features.extraction.recipe import Recipe

from support.exports import export_to, matrix_of, read_export
from support.stores import add_run, html_page

RECIPE = Recipe.from_dict(
    {"noise": "off", "stop_words": ["hunts"], "custom_groups": {"lead": {"css": "p"}}}
)
PAGES = {
    "http://a.test/1": html_page("Fox", "fox hunts near fox dens", ["/2"]),
    "http://a.test/2": html_page("Vixen", "fox cubs leave dens"),
    "http://b.test/3": html_page("Owl", "owl hunts from nests", ["/4"]),
    "http://b.test/4": html_page("Owlet", "owl chicks leave nests"),
}
PAIRS = [(html, url) for url, html in PAGES.items()]


@pytest.fixture
def exporter(tmp_path):
    add_run(tmp_path / "sitevec.db", PAGES, recipe=RECIPE)
    return lambda **options: export_to(tmp_path / "sitevec.db", tmp_path / "out", **options)


@pytest.mark.parametrize("weighting", ["binary", "count", "tfidf", "balanced", "unit"])
@pytest.mark.parametrize("options", [{}, {"min_df": 2}, {"groups": ["lead", "body"]}])
def test_stored_pages_come_out_as_they_were_exported(exporter, weighting, options):
    out = exporter(weighting=weighting, **options)
    X, _, columns = read_export(out)
    vectorizer = PageVectorizer(out)
    found = vectorizer.transform(PAIRS)
    assert found.dtype == X.dtype
    np.testing.assert_allclose(found.toarray(), X.toarray(), rtol=1e-12)
    names = [f"{column['group']}:{column['term']}" for column in columns]
    assert vectorizer.get_feature_names_out().tolist() == names


def test_a_pickled_pipeline_scores_new_pages_without_the_export(exporter):
    out = exporter(groups=["body", "lead"], weighting="tfidf")
    pipeline = clone(make_pipeline(PageVectorizer(out), LogisticRegression()))
    saved = pickle.dumps(pipeline.fit(PAIRS, ["fox", "fox", "owl", "owl"]))
    shutil.rmtree(out)
    new = [(b"<p>unseen owl nests", "http://c.test/"), ("<p>quick fox", "http://c.test/")]
    assert pickle.loads(saved).predict(new).tolist() == ["owl", "fox"]
    # Any other class of ours would tie the pickle to this release's layout.
    assert re.findall(rb"sitevec\.[a-z_.]+", saved) == [b"sitevec.features.matrix.vectorizer"]


def test_a_model_trained_on_the_export_needs_no_further_fit(exporter):
    out = exporter(weighting="balanced")
    model = LogisticRegression().fit(read_export(out)[0], [0, 0, 1, 1])
    assert make_pipeline(PageVectorizer(out), model).predict(PAIRS).tolist() == [0, 0, 1, 1]


def test_no_pages_and_wrong_input(exporter):
    vectorizer = PageVectorizer(exporter(groups=["title"], weighting="balanced"))
    assert vectorizer.transform([]).shape == (0, 4)
    assert vectorizer.transform([("", "http://c.test/")]).toarray().tolist() == [[0] * 4]
    with pytest.raises(ValueError, match="pairs"):
        vectorizer.transform(PAIRS[0])
    with pytest.raises(ValueError, match="absolute"):
        vectorizer.transform([("http://c.test/", "<p>")])


def test_code_that_a_manifest_names_runs_only_if_the_user_names_it(exporter, tmp_path, monkeypatch):
    (tmp_path / "leads.py").write_text("def lead(page):\n    return ['fox cubs leave dens']")
    monkeypatch.syspath_prepend(tmp_path)

    def naming_code(groups):
        path = exporter(groups=groups) / "manifest.json"
        manifest = json.loads(path.read_text())
        manifest["recipe"]["custom_groups"]["lead"] = "leads.lead"
        path.write_text(json.dumps(manifest))
        return path.parent

    assert PageVectorizer(naming_code(["title"])).transform(PAIRS).nnz == 4
    out = naming_code(["lead"])
    assert matrix_of(tmp_path / "sitevec.db", like=out).X.nnz == 4
    with pytest.raises(ValueError, match=r"custom_groups=\{'lead': 'leads.lead'\}"):
        PageVectorizer(out).fit()
    assert "leads" not in sys.modules
    vectorizer = clone(PageVectorizer(out, custom_groups={"lead": "leads.lead"}))
    found = vectorizer.transform(PAIRS[:1])
    assert list(vectorizer.get_feature_names_out()[found.indices]) == ["lead:fox cubs leave dens"]
