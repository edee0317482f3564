from html import escape

import numpy as np
from selectolax.lexbor import LexborHTMLParser

from sitevec.features.extraction import parse_page
from sitevec.features.noise import verdicts
from sitevec.features.noise.network import NeuralNetwork
from sitevec.features.noise.reasons import BLOCK_COLUMNS, BOX_COLUMNS
from sitevec.features.noise.signals import about, extract_signals
from sitevec.features.noise.verdicts import Noise, judge
from sitevec.features.noise.view import VISIBLE_TERMS, judgement, render_html
from sitevec.features.page.blocks import segment

URL = "https://example.org/"
STORY = "A long story, which goes on for a good many characters in one paragraph. " * 3
CHAPTERS = "".join(f"<p>{n}. {STORY}</p>" for n in range(4))
HTML = f"<title>Otters</title><nav><a href=/>Home</a></nav><h1>Otters</h1><p>{STORY}</p><div hidden><p>x</div>"


def verdicts_on(html, asked):
    page = parse_page(html, URL)
    return judge(page, segment(page), asked)


def judged(html, asked):
    return judgement(parse_page(html, URL), verdicts_on(html, asked), asked)


def reasons(html, asked):
    return [reason.why for _, reason in judged(html, asked).blocks]


def view(html=HTML, asked=Noise.MODEL, title="Title", groups=None):
    return render_html(URL, title, groups or {}, judged(html, asked))


def cells(html):
    return [[td.text() for td in row.css("td")] for row in LexborHTMLParser(html).css("tr[class]")]


def test_the_models_cut_is_shown_and_parts_the_scores():
    verdicts, html = verdicts_on(HTML, Noise.MODEL), view()
    assert verdicts.kept == [score >= verdicts.cut for score in verdicts.scores]
    assert f"model: a block is kept at a score of {verdicts.cut:.2f}" in html
    why = reasons(HTML, Noise.MODEL)[0]
    assert cells(html)[0] == ["stripped", f"{verdicts.scores[0]:.2f}", why, "2.0", "Home"]
    assert "markup (nav)" in why


def test_the_signals_that_are_named_are_those_that_decide():
    remark = f"<p>4. {STORY}</p>"  # like the chapters in all but its markup
    html = (
        "<title>Otters</title><nav class=menu><a href=/>Home</a></nav>"
        f"<div class=post><h1>Otters</h1><div class=text>{CHAPTERS}</div></div>"
        f"<div class=comments>{remark}</div><footer class=site><a href=/a>Terms</a></footer>"
    )
    block, reason = judged(html, Noise.MODEL).blocks[-2]
    assert (block.kept, reason.why.split(", ")[0]) == (False, "markup (div.comments)")
    assert max(reason.signals, key=reason.signals.get) == "markup"
    renamed, _ = judged(html.replace("comments", "entry-content"), Noise.MODEL).blocks[-2]
    assert renamed.kept


def test_every_column_of_the_model_has_a_kind():
    page = parse_page(HTML, URL)
    signals = extract_signals([about(page)], [segment(page)])
    assert (signals.blocks.shape[1], signals.boxes.shape[1]) == tuple(
        map(len, (BLOCK_COLUMNS, BOX_COLUMNS))
    )


def test_the_rule_that_overrules_the_network_is_named(monkeypatch):
    monkeypatch.setattr(NeuralNetwork, "scores", lambda _, signals: np.full(len(signals.size), 0.7))
    first, second = reasons(f"<p>{STORY}<p>{STORY}", Noise.MODEL)
    assert first != second == "repeats an earlier block"


def test_a_pointer_to_another_page_is_stripped_for_its_words_or_its_link():
    pointer = "<p>Read more: <a href=/x>How the otters came back to the river</a></p>"
    html = f"<title>Otters</title><h1>Otters</h1>{CHAPTERS}{pointer}<p>{STORY}"
    verdict, reason = judged(html + "<ul><li><a href=/a>Friends</a>", Noise.MODEL).blocks[5]
    assert not verdict.kept
    assert {"first words", "links"} & set(reason.signals)


def test_the_density_rule_gives_its_reasons():
    html = view(asked=Noise.DENSITY)
    assert "over 30 characters per tag" in html
    assert "model" not in html
    assert [row[:2] for row in cells(html)] == [
        ["stripped", "sparse"],
        ["kept", "title word"],
        ["kept", "dense"],
        ["stripped", "hidden"],
    ]
    assert reasons("<p>a<p>b", Noise.DENSITY) == ["no block passed"] * 2
    assert reasons(HTML, Noise.OFF) == [*["visible"] * 3, "hidden"]


def test_a_page_that_the_model_cannot_judge_says_so():
    deep = judged("<div><p>Some words</p>" * 100, Noise.MODEL)
    assert (deep.method, deep.cut) == (Noise.DENSITY, 30)
    assert "too deep for the model" in deep.summary
    long = judged("<p>a" * (verdicts.MAX_MODEL_BLOCKS + 1), Noise.MODEL)
    assert "too many for the model" in long.summary


def test_the_command_names_the_method_that_judged(sitevec):
    (sitevec.folder / "deep.html").write_text("<div><p>Some words</p>" * 100)
    assert "noise: density" in sitevec.run("explain", "deep.html").stdout
    (found,) = sitevec.json("explain", "deep.html")
    assert (found["method"], found["cut"]) == ("density", 30)
    assert found["blocks"][0]["why"] == "no block passed"
    no_body = 'ITEM_PIPELINES={"sitevec.crawler.pipelines.VectorPipeline": 900}'
    assert "no text was judged" in sitevec.run("explain", "deep.html", "-s", no_body).stdout
    sitevec.run("explain", "deep.html", "-s", no_body, "--html", "view.html")


def test_all_terms_are_there_with_the_most_frequent_first():
    terms = {f"word{count}": count for count in range(1, VISIBLE_TERMS + 5)}
    tree = LexborHTMLParser(view("", title="", groups={"body": terms, "mailto": {}}))
    assert [node.text() for node in tree.css(".terms bdi")] == list(terms)[::-1]


def test_text_from_the_web_stays_text():
    text = '"></title><script>alert(1)</script><img src=x>{{ 7 * 7 }}'
    html = f"<nav><a href=/>Home</a></nav><p class='<img/src=x>'>{escape(text)}<p>{STORY}"
    tree = LexborHTMLParser(render_html(text, text, {text: {text: 2}}, judged(html, Noise.MODEL)))
    assert not tree.css("script, [src], [href]:not([href^='#'])")
    assert [tree.css_first(each).text() for each in ("h1", "#block-2 td[dir]", "bdi")] == [text] * 3


def test_a_phone_gives_the_text_most_of_its_width(visit, tmp_path):
    (tmp_path / "view.html").write_text(view())
    page = visit(tmp_path / "view.html", 360)
    assert page.locator("td[dir]").first.bounding_box()["width"] > 290
    assert page.evaluate("document.documentElement.scrollWidth") == 360
