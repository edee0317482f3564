"""Pages that only lead to a site, and look-alikes that are pages of their own."""

import pytest

from sitevec.crawler.web.directives import read_directives
from sitevec.crawler.web.entrances import language_choices, onward_url
from sitevec.features.page.document import Page

HOME, AWAY = "https://a.test/", "https://b.test/"
PROSE = f"<p>{'The mill has ground flour for the valley since the canal was dug. ' * 6}</p>"
FULL = 'style="width:100%;height:100%"'


def onward(html):
    page = Page(html, HOME)
    return onward_url(page, read_directives(page, "sitevec", [], "").delayed_refresh)


@pytest.mark.parametrize(
    "html",
    [
        f'<script>window.location.href = "{AWAY}";</script>',
        f"<script><!--\n// moved\ntop.location.replace('{AWAY}')\n//--></script>Redirecting…",
        f'<script>setTimeout(function () {{ location = "{AWAY}"; }}, 3000)</script>'
        f'<p>We have moved. <a href="{AWAY}">Click here</a> if nothing happens.',
        f"""<script>setTimeout("location.href='{AWAY}'", 10)</script>""",
        f'<script>track()</script><script>window.onload = () => location.assign("{AWAY}")</script>',
        f"""<body onload="document.location='{AWAY}'">""",
        f'<meta http-equiv="refresh" content="5; url={AWAY}"><p>We have moved.',
        f'<frameset rows="100%"><frame src="{AWAY}"><noframes>{PROSE}</noframes></frameset>',
        f'<frameset rows="100%,*"><frame src="{AWAY}"><frame src="/blank.html"></frameset>',
        f'<frameset cols="0,*"><frame src="/blank.html"><frame src="{AWAY}"></frameset>',
        f'<iframe src="{AWAY}" {FULL}></iframe>',
        f'<iframe src="{AWAY}" width="100%" height="100%"></iframe>',
        f'<style>#f {{width: 100vw; height: 100vh}}</style><iframe id="f" src="{AWAY}"></iframe>',
    ],
)
def test_an_entrance(html):
    assert onward(html) == AWAY


@pytest.mark.parametrize(
    "html",
    [
        f'{PROSE}<script>location.href = "{AWAY}"</script>',
        f"""<button onclick="location.href='{AWAY}'">Shop</button>""",
        f'<script>function go() {{ location.href = "{AWAY}" }}</script><button>Shop</button>',
        f'<script>button.onclick = function () {{ location.href = "{AWAY}" }}</script>',
        '<div id="root"></div><script>if (!window.fetch) location.href = "/old-browser"</script>',
        '<script>location.href = "/" + navigator.language</script>',
        f'<script>location.href = "{HOME}"</script>',
        f'<script>/* location.href = "{AWAY}" */</script>',
        f'<meta http-equiv="refresh" content="600; url={AWAY}">{PROSE}',
        f'<noscript><meta http-equiv="refresh" content="1; url={AWAY}"></noscript>',
        f'{PROSE}<iframe src="{AWAY}" {FULL}></iframe>',
        f'<h1>Find us</h1><iframe src="{AWAY}maps/embed?q=mill" {FULL}></iframe>',
        f'<iframe src="https://player.b.test/video/1" {FULL}></iframe>',
        f'<style>body {{width:100%; height:100%}}</style><iframe src="{AWAY}" width="400"></iframe>',
        f'<nav><a href="/about">About</a></nav><iframe src="{AWAY}" {FULL}></iframe>',
        '<frameset cols="200,*"><frame src="/menu"><frame src="/main"></frameset>',
        f'<frameset cols="20%,80%"><frame src="/menu"><frame src="{AWAY}"></frameset>',
        '<frameset rows="100%"><frame src="https://www.a.test/main"></frameset>',
    ],
)
def test_a_look_alike_is_left_alone(html):
    assert onward(html) is None


@pytest.mark.parametrize(
    ("html", "first"),
    [
        ('<a href="/de/">Deutsch</a><a href="/en/">English</a><a href="/i">Impressum</a>', "en/"),
        ('<html lang="fr"><a href="/1">NL</a> <a href="/2">FR</a>', "2"),
        ('<a href="/it/"><img src="1.png"></a><a href="/de/"><img src="2.png"></a>', "it/"),
        (f'{PROSE}<a href="/de/">Deutsch</a><a href="/en/">English</a>', None),
        ('<a href="/">Deutsch</a><a href="/en/">English</a>', None),
        ('<a href="/it/">Computers</a><a href="/hr/">People</a>', None),
        (
            "".join(
                f'<a href="/{n}">{n}</a>' for n in ("English", "French", "Art", "Law", "Sport")
            ),
            None,
        ),
    ],
)
def test_a_language_chooser(html, first):
    assert language_choices(Page(html, HOME))[:1] == ([HOME + first] if first else [])
