import pytest

from sitevec.features.page.document import Page

SCRIPT = '<script src="/app.js"></script>'
PROSE = f"<p>{'Otters fish in cold rivers. ' * 9}</p>"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (f"<div></div>{SCRIPT}", True),
        (f'<script type="module">{"x = 1;" * 99}</script>', True),
        (
            f"<body><noscript>{PROSE}</noscript><header>{PROSE}</header><footer>{PROSE}</footer>{SCRIPT}",
            True,
        ),
        (f'<div class="menu">{PROSE}</div><div id="root">Loading…</div>{SCRIPT}', True),
        (f'<div id="root">{PROSE}</div>{SCRIPT}', False),
        (f'{PROSE * 9}<div id="app"></div>{SCRIPT}', False),
        ("<p>Short, with no script.", False),
        ('<p>Short.<script type="application/ld+json">{}</script>', False),
        (f"<frameset></frameset>{SCRIPT}", False),
    ],
)
def test_a_shell_has_a_script_and_no_text_of_its_own(html, expected):
    assert Page(html, "https://a.org/").is_script_shell is expected
