"""A floor under the model, on pages of several kinds that it has not trained on."""

import re
from collections import Counter

import pytest

from sitevec.features.noise.verdicts import Noise, judge
from sitevec.features.page.blocks import segment
from sitevec.features.page.document import Page

FLOOR = 0.9

NEWS = """<h1>Ferry returns to the estuary</h1>
<p>The ferry between the two harbours will run again from May, eleven years after the last boat was
sold. The council agreed on Tuesday to pay for a new landing stage on the north bank.</p>
<p>Crossings will take <a href="/times">twelve minutes</a>, against most of an hour by road. A
return ticket is to cost about as much as the bridge toll, and bicycles will travel free.</p>
<h2>Dredging comes first</h2>
<p>Silt has narrowed the channel since the service closed. Engineers expect to lift four thousand
tonnes of it, and must finish before the terns begin to nest on the sandbank.</p>
<blockquote>We have waited a long time for this, said the owner of the quayside bakery.</blockquote>
<p>If fewer than three hundred people a day use it, the service will be reviewed next winter.</p>"""

MANUAL = """<h1>Retrying a job</h1>
<p>A job that fails goes back into the queue. Set <code>retries</code> to limit how often, and
<code>backoff</code> to make each wait longer than the one before.</p>
<pre><code>queue = Queue("mail", retries=3, backoff=2.0)
queue.put(send_invoice, order_id)</code></pre>
<h2>Options</h2>
<table><tr><th>Name<th>Default<th>Meaning<tr><td>retries<td>0<td>How often a job may run again
<tr><td>backoff<td>1.0<td>The factor between two waits<tr><td>timeout<td>30<td>Seconds a try may take
</table>
<p>After its last try the job moves to the dead list, where it stays until you remove it:</p>
<pre>queue.dead.clear()</pre>"""

RECIPE = """<h1>Linsensuppe mit Möhren</h1>
<p>Diese Suppe steht in einer halben Stunde auf dem Tisch und schmeckt am nächsten Tag noch besser.
Rote Linsen müssen nicht eingeweicht werden.</p>
<h2>Zutaten</h2><ul><li>250 g rote Linsen<li>3 Möhren<li>1 Zwiebel<li>1 Liter Brühe</ul>
<h2>Zubereitung</h2>
<p>Die Zwiebel würfeln und in etwas Öl glasig dünsten. Möhren und Linsen dazugeben, mit der Brühe
aufgießen und zwanzig Minuten leise kochen lassen.</p>
<p>Zum Schluss die Hälfte pürieren und alles mit Salz, Kreuzkümmel und Zitrone abschmecken.</p>"""

JAPANESE = """<h1>渡し船が十一年ぶりに復活</h1>
<p>二つの港を結ぶ渡し船が、五月から再び運航される。市議会は火曜日、北岸に新しい桟橋を造る予算を認めた。</p>
<p>所要時間は十二分で、車で回るより四十分以上短くなる。自転車は無料で載せられる。</p>
<h2>まず水路の整備から</h2>
<p>運休の間に土砂がたまり、水路は狭くなった。工事は海鳥が巣を作り始める前に終える必要がある。</p>
<p>利用者が一日三百人を下回った場合、市は来年の冬に運航を見直すとしている。</p>"""

MENU = "".join(
    f'<li><a href="/{name}">{name}</a></li>'
    for name in ("Home", "Local", "Business", "Culture", "Sport", "Weather", "Contact")
)
TEASERS = """<h3>Most read</h3><ul><li><a href="/1">Library to open on Sundays from the autumn</a>
<li><a href="/2">Five walks that start at a railway station</a>
<li><a href="/3">Why the old cinema is still standing empty</a></ul>"""
CONSENT = "We use cookies to improve your experience. By continuing you accept our privacy policy."
LEGAL = "© 2024 Estuary Media. All rights reserved. No part may be copied without our permission."

FRAMES = {
    "semantic": f"""<header><a href="/">Estuary</a><nav><ul>{MENU}</ul></nav></header>
        <main><article>{{}}</article><aside>{TEASERS}</aside></main>
        <footer><p>{LEGAL}</p></footer>""",
    "named": f"""<div class="cookie-banner"><p>{CONSENT}</p><button>Accept</button></div>
        <div id="menu"><ul>{MENU}</ul></div><div class="row"><div class="post-content">{{}}</div>
        <div class="share"><a href="/f">Share</a> <a href="/p">Print</a></div>
        <div class="sidebar">{TEASERS}</div></div><div class="footer">{LEGAL}</div>""",
    "nameless": f"""<div><ul>{MENU}</ul></div><div><div>{{}}</div><div>{TEASERS}</div></div>
        <div><ul>{MENU}</ul><small>{LEGAL}</small></div>""",
}
CONTENTS = {"news": NEWS, "manual": MANUAL, "recipe": RECIPE, "japanese": JAPANESE}


def kept_text(html, noise):
    page = Page(html, "https://example.org/")
    return judge(page, segment(page), noise).content


def framed(content, frame):
    title = re.match("<h1>(.*)</h1>", content)[1]
    return f"<title>{title} | Estuary</title>{frame.format(content)}"


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("content", CONTENTS)
def test_f1_over_lines_by_their_length_holds_the_floor(content, frame):
    html = framed(CONTENTS[content], FRAMES[frame])
    found = Counter(kept_text(html, Noise.MODEL).splitlines())
    wanted = Counter(kept_text(CONTENTS[content], Noise.OFF).splitlines())
    shared, total = (len("".join(lines.elements())) for lines in (found & wanted, found + wanted))
    assert 2 * shared / total >= FLOOR


@pytest.mark.parametrize("frame", FRAMES)
def test_code_and_tables_are_kept(frame):
    lines = kept_text(framed(MANUAL, FRAMES[frame]), Noise.MODEL).splitlines()
    assert {"backoff", "1.0", "The factor between two waits", "queue.dead.clear()"} <= set(lines)


SHORT = NEWS[: NEWS.index("<h2>")]
STORIES = [
    ("Orchard sells its last press", "The cider maker is retiring after forty autumns."),
    ("Swimmers cross the bay at dawn", "A record number finished before the tide turned."),
    ("Quarry to become a climbing park", "Its owners hope to open the first routes in spring."),
]
CARDS = "".join(
    f'<div><h3><a href="/s">{title}</a></h3><p>{lead}</p></div>' for title, lead in STORIES
)
PLACES = ("Eastby", "Northwick", "Saltmarsh", "Upper Fold", "Westhaven")
MANY_CARDS = "".join(
    f'<div><h3><a href="/s">{place}: {title}</a></h3><p>{place} reports. {lead}</p></div>'
    for place in PLACES
    for title, lead in STORIES
)
LONG_CONSENT = f"""<div id="consent"><h2>Your privacy</h2><p>{CONSENT}</p><p>We and our partners
store information on your device, to measure how the site is used and to choose advertisements. You
may refuse all that is not needed, and change your mind at any time on the privacy page.</p>
<button>Agree</button></div>"""
PRODUCT = """<div class="product"><h1>Enamel kettle</h1><div class="{}"><span>{}</span></div>
<button>Add to basket</button><div class="description"><p>A two-litre kettle of enamelled steel,
with a beech handle that stays cool. It works on gas, on induction and on a camp fire.</p>
<ul><li>Holds two litres<li>Weighs 900 g</ul></div></div>"""
HOME_PAGE = """<title>Home page of R. Alder</title><body bgcolor=white><center><h1>R. Alder</h1>
</center><img src=me.gif><p>Graduate student<br>Department of Geology<br>Room 214<hr>
<h2>Research</h2>I study how rivers sort gravel.<h2>Courses</h2><ul><li><a href=a>GEO 101, Rocks</a>
<li><a href=b>GEO 340, Sediments</a></ul><h2>Things I like</h2><ul><li><a href=c>Canoeing</a>
<li><a href=d>The weather today</a><li><a href=e>My brother's band</a></ul>
<table><tr><td>Office hours<td>Tuesday 2-4</table><hr><address>Last changed in March</address>"""


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize(
    ("html", "word"),
    [
        (f"{SHORT}<h2>Elsewhere on the coast</h2>{CARDS}", "cider"),
        (f"{SHORT}<div>{MANY_CARDS}</div>", "cider"),
        (
            NEWS.replace("<h2>", f'<p><b>READ MORE:</b> <a href="/s">{STORIES[0][0]}</a><h2>'),
            "Orchard",
        ),
        (NEWS.replace("<h2>", f'<p>Lee también: <a href="/s">{STORIES[0][0]}</a><h2>'), "Orchard"),
    ],
    ids=["cards", "many cards", "read more", "lee también"],
)
def test_pointers_to_other_stories_are_stripped(html, word, frame):
    text = kept_text(framed(html, FRAMES[frame]), Noise.MODEL)
    assert "twelve minutes" in text
    assert word not in text


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("place", ["{0}{1}", "{1}{0}"])
def test_a_long_cookie_notice_beside_a_short_text_is_stripped(frame, place):
    text = kept_text(framed(SHORT, place.format(LONG_CONSENT, FRAMES[frame])), Noise.MODEL)
    assert "twelve minutes" in text
    assert "partners" not in text


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize(
    ("name", "price"), [("price", "$34.00"), ("x", "34,00 €"), ("price", "349 kr")]
)
def test_a_product_keeps_its_name_and_price(frame, name, price):
    html = (
        f"<title>Enamel kettle | Estuary</title>{FRAMES[frame].format(PRODUCT.format(name, price))}"
    )
    assert {"Enamel kettle", price, "Holds two litres"} <= set(
        kept_text(html, Noise.MODEL).splitlines()
    )


def test_a_hand_written_page_keeps_all_its_text():
    assert kept_text(HOME_PAGE, Noise.MODEL) == kept_text(HOME_PAGE, Noise.OFF)


QUESTIONS = [
    ("Do you fire pots that I made at home?", "Yes, if you tell us which clay and glaze you used."),
    ("May children come to a class?", "From the age of eight, together with a grown-up."),
    ("When can I collect my work?", "Drying and two firings take about three weeks."),
]


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize(
    "form",
    [
        '<div class="qa"><button aria-expanded="false">{}</button><div><p>{}</p></div></div>',
        "<section><h2><button>{}</button></h2><div hidden>{}</div></section>",
        "<details><summary>{}</summary>{}</details>",
    ],
    ids=["button", "closed", "details"],
)
def test_questions_that_open_on_a_click_are_kept_with_their_answers(frame, form):
    content = "<h1>Before your first class</h1>" + "".join(form.format(*qa) for qa in QUESTIONS)
    lines = kept_text(framed(content, FRAMES[frame]), Noise.MODEL).splitlines()
    assert {line for pair in QUESTIONS for line in pair} <= set(lines)
    assert LEGAL not in lines


ADDRESS = "<address>Estuary Pottery<br>4 Kiln Yard<br>Saltmarsh SM2 7QD<br>01632 960 412</address>"


@pytest.mark.parametrize("frame", FRAMES)
def test_a_contact_page_keeps_its_address(frame):
    content = f"<h1>How to reach us</h1><p>The studio is behind the old brewery.</p>{ADDRESS}"
    assert "Kiln Yard" in kept_text(framed(content, FRAMES[frame]), Noise.MODEL)


def test_an_address_in_the_footer_is_stripped():
    frame = FRAMES["semantic"].replace("<footer>", f"<footer>{ADDRESS}")
    assert "Kiln Yard" not in kept_text(framed(NEWS, frame), Noise.MODEL)


@pytest.mark.parametrize("name", ['<a href="/">Spool 4.1 handbook</a>', "Spool 4.1 handbook"])
def test_a_running_header_is_stripped_and_the_heading_kept(name):
    html = f"""<title>Retrying a job — Spool 4.1 handbook</title><div id="top"><h1>{name}</h1>
        <div><a href="/">Start</a> | <a href="/all">Contents</a></div></div>
        <div id="text">{MANUAL}</div>"""
    assert kept_text(html, Noise.MODEL).startswith("Retrying a job")
