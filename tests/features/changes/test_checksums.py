import random

import pytest

from sitevec.crawler.web.directives import read_directives
from sitevec.features.changes.checksums import mask_tokens
from sitevec.features.changes.recording import content_hash
from sitevec.features.extraction import VIEWS, Extraction
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.page.document import Page

FIRST, SECOND = "a1b2c3d4e5f6a7b8", "Zm9v/YmFy+YmF6_9-x=="

TOKENS = [
    '<meta name="csrf-token" content="{}">',
    "<META content='{}' name=_token />",
    """<meta http-equiv="Content-Security-Policy" content="object-src 'none'; 'nonce-{}'">""",
    '<form><input type="hidden" name="authenticity_token" value="{}"></form>',
    "<input value={} type=HIDDEN>",
    '<script nonce="{0}" src="/a.js"></script><style nonce="{0}">p {{}}</style>',
    '<link rel=stylesheet href=/a.css nonce="{}">',
    '<script>var ajax = {{"nonce": "{}"}}; document.write("<p>")</script>',
    "<!-- served by {} in 0.03 s -->",
    "<svg><title>Icon</title><script/></svg><!-- {} -->",
]
LOOK_ALIKES = [
    '<p>Order "{}"</p>',
    '<p>nonce="{}"</p>',
    '<a href="/next?csrf={}">Next</a>',
    '<img src="/a.png?v={}">',
    '<script src="/a.js?v={}"></script>',
    '<link rel=stylesheet href="/a.css?v={}">',
    '<style>@import "{}";</style>',
    '<div class="{}">Text</div>',
    '<meta name="description" content="{}">',
    '<meta name="token" property="og:title" content="{}">',
    '<input type="submit" value="{}">',
    '<input type="text" type="hidden" value="{}">',
    '<script type="application/ld+json">{{"sku": "{}"}}</script>',
    '<script type="application/ld&#x2B;json">{{"sku": "{}"}}</script>',
    "<title><!-- {} --></title>",
    '<xmp><input type="hidden" value="{}"></xmp>',
    '<plaintext><script>"{}"</script>',
    '<a href="/a?b=><!-- {} -->">Link</a>',
    '<script src="/a.js"/><p>"{}"</p><script></script>',
    '<svg><script><p>"{}"</p></script></svg>',
    '<script></script ><p>"{}"</p><script></script>',
    "<math><![CDATA[></math><!-- {} -->]]></math>",
    '<!--><p>"{}"</p>-->',
]


@pytest.mark.parametrize("markup", TOKENS)
def test_tokens_are_masked(markup):
    assert mask_tokens(markup.format(FIRST)) == mask_tokens(markup.format(SECOND))


@pytest.mark.parametrize("markup", LOOK_ALIKES)
def test_what_may_be_read_is_not_masked(markup):
    assert mask_tokens(markup.format(FIRST)) != mask_tokens(markup.format(SECOND))


@pytest.mark.parametrize(
    ("markup", "before", "after"),
    [
        ("<script>var now = {};</script>", 1767225600123, 1767312000456),
        ("<script>var now = {};</script>", 1767225600, 1767312000),
        ('<script>set({{"backendResponseTime":{}}})</script>', 30, 112.5),
        ('<script>a = {{"queueTime":{0},"applicationTime":{0}}}</script>', 0, 87),
        ("<!-- made on {} -->", "2026-01-05 10:00", "2026-01-06 11:30"),
    ],
)
def test_a_time_in_a_script_is_a_token(markup, before, after):
    assert mask_tokens(markup.format(before)) == mask_tokens(markup.format(after))


@pytest.mark.parametrize(
    ("markup", "before", "after"),
    [
        ('<script>a = {{"datePublished": "{}"}}</script>', "2026-01-05", "2026-01-06"),
        ('<!-- {{"datePublished": "{}"}} -->', "2026-01-05", "2026-01-06"),
        (
            '<input type=hidden value="&quot;publishedAt&quot;:&quot;{}">',
            "2026-01-05",
            "2026-01-06",
        ),
        ('<script>a = {{"price":{}}}</script>', 30, 31),
        ('<script>a = {{"prepTime":{}}}</script>', 30, 45),
        ("<script>{}()</script>", "greet", "steal"),
        ('<meta name="tracebot" content="{}">', "index", "noindex"),
        ("<p>{}</p>", 1767225600, 1767312000),
    ],
)
def test_dates_code_and_robots_rules_are_no_tokens(markup, before, after):
    assert mask_tokens(markup.format(before)) != mask_tokens(markup.format(after))


def all_that_is_read(html, content_type):
    page, recipe = Page(html, "http://example.com/", content_type), Recipe()
    extraction = Extraction(page, recipe)
    features, views = extraction.run(), [view(page, recipe) for view in VIEWS.values()]
    return features, content_hash(extraction), views, read_directives(page, "sitevec", (), "")


def test_pages_that_are_equal_when_masked_are_read_alike():
    elements = "script style title textarea svg math select table noscript iframe template a p desc"
    pieces = [
        *(form.format(name) for name in elements.split() for form in ("<{}>", "</{}>", "<{}/>")),
        *["<!--", "-->", "<![CDATA[", "]]>", '<a href="', "<a title='", '"', "'", ">", "<", "="],
        *(markup.format("TOKEN") for markup in TOKENS * 3),
        *['"TOKEN"', "Some words. "],
    ]
    chance, masked = random.Random(0), 0
    for _ in range(1500):
        soup = "".join(chance.choices(pieces, k=chance.randint(2, 8)))
        old, new = (soup.replace("TOKEN", token) for token in (FIRST, SECOND))
        if old != new and mask_tokens(old) == mask_tokens(new):
            masked += 1
            kind = chance.choice(["text/html", "application/xhtml+xml"])
            assert all_that_is_read(old, kind) == all_that_is_read(new, kind), soup
    assert masked > 300
