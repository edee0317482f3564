import random
from contextlib import suppress
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitevec.features.base import limits
from sitevec.features.base.errors import LimitError
from sitevec.features.base.limits import MAX_ATTRIBUTES, MAX_DEPTH, MAX_PAGE_BYTES, MAX_TAGS
from sitevec.features.page.document import Page
from sitevec.features.page.markup import sampling, simulate, syntax
from sitevec.features.page.markup.estimate import is_clearly_within_limits
from sitevec.features.page.markup.tags import Tags

URL = "https://a.org/"


def numbered(template, count):
    return "".join(template.replace("#", str(n)) for n in range(count))


COSTLY = {
    "divs": ("<div>" * 20_000, "nested"),
    "closed divs": ("<DIV>" * 20_000 + "</DIV>" * 20_000, "nested"),
    "lists": ("<ul><li>" * 10_000, "nested"),
    "self-closed divs": ("<div/>" * 20_000, "nested"),
    "end tags in comments": ("<div><!--</div>-->" * 20_000, "nested"),
    "end tags in scripts": ("<div><SCRIPT></div></SCRIPT>" * 20_000, "nested"),
    "end tags in values": ('<div title="</div>">' * 20_000, "nested"),
    "ignored end tags": ("<span><div></span>" * 20_000, "nested"),
    "forms": ("<form><div></form>" * 20_000, "nested"),
    "misnested": ("<b><div></b>" * 20_000, "nested"),
    "style in svg": ("<svg><style>" + "<g>" * 20_000, "nested"),
    "deep and long": ("<span>" * 9000 + "<p></p>" * 50_000, "nested"),
    "attributes": ("<a " + numbered("a#=1 ", 16_000) + ">", "attributes"),
    "brackets in values": ("<a " + numbered('a#=">" ', 16_000) + ">", "attributes"),
    "tags in values": ("<a " + numbered('a#="<b></b>" ', 16_000) + ">", "attributes"),
    "merged attributes": (numbered("<body a# b#>", 4000), "attributes"),
    "tag names": (numbered("<x#></x#>", 90_000), "names"),
    "tag names with a NUL": (numbered("<x\0#></x\0#>", 90_000), "names"),
    "attribute names": (numbered("<br a# b# c#>", 30_000), "names"),
    "reopened": (numbered("<p><b id=#>x", 2000), "copy"),
    "reopened despite a comment": (numbered("<p><b id=#><!--</b>-->x", 2000), "copy"),
    "reopened with a bracket in a value": (numbered("<p><b t='>' id=#>x", 2000), "copy"),
    "reopened link of many attributes": (f"<p><A {numbered('a# ', 400)}>" + "<p>x" * 9000, "copy"),
    "reopened link": (f"<p><a href='{'x' * 200_000}'>" + "<p>x" * 4000, "copy"),
    "joined text": (("x" * 400 + "</body><!---->") * 4000, "copy"),
    # Each of these looks cheap to a reader that does not follow the standard closely.
    "end tags in bare values": ("<div a=</div>" * 20_000, "nested"),
    "end tags in end tags": ("<div></x </div>" * 20_000, "nested"),
    "end tags in bogus comments": ("<div><?</div>" * 20_000, "nested"),
    "end tags in CDATA": ("<svg>" + "<g><![CDATA[></g>]]>" * 20_000, "nested"),
    "escaped scripts": ("<div><script><!--<script></script>--></div></script>" * 20_000, "nested"),
    "long names": ("<abcdefgh1></abcdefgh2>" * 20_000, "nested"),
    "void elements in svg": ("<svg>" + "<input>" * 20_000, "nested"),
    "cells in svg": ("<svg>" + "<td>" * 20_000, "nested"),
    "one object in many divs": (("<div>" * 999 + "<object></x>" + "</div>" * 999) * 20, "nested"),
    "forms in forms": ("<form><object><form></form></object></form>" * 20_000, "nested"),
    "ruby text outside ruby": ("<rt>" * 20_000, "nested"),
    "frames": ("<frameset><script>" * 20_000, "frames"),
    "attributes without spaces": ("<a " + numbered('a#="="', 6000) + ">", "attributes"),
    "values after a space": ("<a " + numbered("a#=\n'\">' ", 6000) + ">", "attributes"),
    "a small page of attributes": ("<a " + "a " * 6000 + ">", "attributes"),
    "attributes in short runs": ("<a " + numbered("a# b# c# d='<' ", 3000), "attributes"),
    "a tag behind a comment": ("<!--<b a='--><a " + numbered("a# ", 16_000) + ">'>", "attributes"),
    "text joined across ignored cells": (("x" * 400 + "<td></td>") * 6000, "copy"),
    "text moved out of a table": ("<table>" + ("x" * 400 + "<tr></tr>") * 6000, "copy"),
    "tags": ("<br>" * (MAX_TAGS + 1), "1,000,000 tags"),
    "bytes": (b" " * (MAX_PAGE_BYTES + 1), "16 MiB"),
}

SLOPPY = {
    "fonts": "<font size=2>x" * 3000,
    "different fonts": numbered("<font color=#>x", 3000),
    "divs": "<div>" * 2100,
    "paragraphs": "<p>x" * 50_000,
    "paragraphs with markup": "<p><i>x</i>" * 12_000,
    "items": "<ul>" + "<li>x" * 50_000,
    "cells": "<table>" + "<tr><td>x<td><b>y" * 12_000,
    "one row": "<table><tr>" + "<td>x" * 50_000,
    "fonts in paragraphs": "<p><font size=2>x" * 12_000,
    "definitions": "<dl>" + "<dt>x<dd><p>y" * 12_000,
    "options": "<select>" + "<option>x" * 12_000 + "</select>",
    "links": numbered("<a href=#>x", 12_000),
    "overlaps": "<b><p>x</b></p><i><b>y</i></b>" * 12_000,
    "stray end tags": "<br>some words</font></span>" * 12_000,
    "shapes": "<svg>" + "<path d='M0 0'/>" * 12_000 + "</svg>",
    "script": "<script>" + "'<div>'+" * 20_000 + "</script>",
    "inline image": f"<img src='data:,{'A ' * 500_000}'>",
}


@pytest.mark.parametrize("shape", COSTLY)
def test_costly_pages_are_refused(shape):
    html, cause = COSTLY[shape]
    with pytest.raises(LimitError, match=cause):
        Page(html, URL)


@pytest.mark.parametrize("shape", SLOPPY)
def test_sloppy_pages_are_read_to_their_end(shape):
    assert Page(SLOPPY[shape] + "<a href=/last>z</a>", URL).tree.css_first("a[href='/last']")


def test_the_limits_are_exact():
    for make, limit in [
        (lambda n: "<span>" * n, MAX_DEPTH),
        (lambda n: f"<p {numbered('a# ', n)}>", MAX_ATTRIBUTES),
    ]:
        Page(make(limit), URL)
        with pytest.raises(LimitError, match=f"{limit:,}"):
            Page(make(limit + 1), URL)


@pytest.mark.parametrize("rows", [0, 10, 20_000])
def test_tidy_pages_need_no_simulation(rows):
    rows = numbered('<li><a href="/#"><code><span>x</span></code></a><br></li>', rows)
    assert is_clearly_within_limits(f"<html><body><ul>{rows}</ul></body></html>".encode())


NAMES = "a b body button dd div form h1 li math object option p select svg table td title tr x"
MOTIF_NAMES = [*NAMES.split(), "desc", "input", "mi", "noscript", "optgroup", "rt", "script"]
HIDERS = ["", "", "", "x", "<!--", "-->", "<![CDATA[", "]]>", "<?", '<i t="', '">', "<i t="]
TAGS = [form.format(name) for name in NAMES.split() for form in ("<{}>", "</{}>", "<{}/>")]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*TAGS, "text", "<!--", "<", "\0"]), max_size=60))
def test_no_small_page_is_refused(tokens):
    html = "".join(tokens).encode()
    assert is_clearly_within_limits(html)
    simulate(html)


@patch.object(sampling, "_SHORT", 20)
def test_every_possible_tag_is_found_with_its_end_and_all_its_attributes():
    pieces = [
        "<a",
        "</B",
        "<a ",
        "<",
        ">",
        ">",
        "=",
        '="',
        "='",
        '"',
        "'",
        " ",
        "\n",
        "/",
        "x",
        "é",
    ]
    for seed in range(1500):
        rng = random.Random(seed)
        page = "".join(rng.choices(pieces, k=rng.randrange(90))).encode()
        tags, html = Tags(page), page.decode("latin-1")
        tokens = (syntax.TOKEN.match(html, at) for at in range(len(html)))
        expected = [token for token in tokens if token and token[2]]
        assert list(tags.sources(~tags.is_comment)) == [token[0] for token in expected], page
        for token, most in zip(expected, tags.attributes[~tags.is_comment], strict=True):
            assert len(syntax.ATTRIBUTE_NAME.findall(token[3])) <= most, page
        long = {token.span() for token in expected if len(token[0]) > 20}
        assert long <= {token.span() for token in sampling._long_tags(html, [])}, page


@st.composite
def motifs(draw):
    """A few tags, mostly well nested, so that the estimate has something to believe."""
    names = st.sampled_from(draw(st.lists(st.sampled_from(MOTIF_NAMES), min_size=1, max_size=4)))
    loose = st.builds(str.format, st.sampled_from(["<{}>", "</{}>", "<{}/>", *HIDERS]), names)
    return draw(
        st.recursive(
            loose,
            lambda inner: st.builds("<{0}>{1}{2}</{0}>{3}".format, names, inner, inner, inner),
            max_leaves=6,
        )
    )


def depth_of(tree):
    deepest, pending = 0, [(tree.root, 0)]
    while pending:
        node, depth = pending.pop()
        deepest = max(deepest, depth)
        pending += ((child, depth + 1) for child in node.iter())
    return deepest


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(["", "<svg>", "<math>", "<table>", "<select>"]), motifs())
def test_the_parser_nests_no_accepted_page_far_past_the_limit(start, motif):
    with patch.object(limits, "MAX_DEPTH", 14), suppress(LimitError):
        # The parser adds elements of its own, such as <tbody> and <tr>.
        assert depth_of(Page(start + motif * 50, URL).tree) <= 3 * 14 + 3
