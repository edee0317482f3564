from selectolax.lexbor import LexborHTMLParser

from sitevec.features.content.noise import Verdict
from sitevec.features.content.view import VISIBLE_TERMS, render_html

URL = "https://example.org/"


def test_each_block_has_its_verdict_score_and_density():
    blocks = [Verdict("Home", 2, 0.031, False), Verdict("A story.", 8, 0.97, True)]
    tree = LexborHTMLParser(render_html(URL, "Title", {}, blocks))
    cells = {row.attributes["class"]: row.css("td") for row in tree.css("tr[class]")}
    assert [cell.text() for cell in cells["stripped"]] == ["stripped", "0.03", "2.0", "Home"]
    assert [cell.text() for cell in cells["kept"]] == ["kept", "0.97", "8.0", "A story."]


def test_all_terms_are_there_with_the_most_frequent_first():
    terms = {f"word{count}": count for count in range(1, VISIBLE_TERMS + 5)}
    tree = LexborHTMLParser(render_html(URL, "", {"body": terms, "mailto": {}}, []))
    assert [node.text() for node in tree.css(".terms bdi")] == list(terms)[::-1]


def test_text_from_the_web_stays_text():
    text = '"></title><script>alert(1)</script><img src=x>{{ 7 * 7 }}'
    tree = LexborHTMLParser(render_html(text, text, {text: {text: 2}}, [Verdict(text, 1, 1, True)]))
    assert not tree.css("script, [src], [href]:not([href^='#'])")
    assert [tree.css_first(each).text() for each in ("h1", "td[dir]", "bdi")] == [text] * 3
