"""One page against its earlier version, with no site or history to go by."""

import random

import pytest

from sitevec.features.changes.alignment import edits, excerpts, hunks, marked
from sitevec.features.changes.rules import Rules
from sitevec.features.changes.versions import compare
from sitevec.features.extraction import Extraction
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.page.document import Page

from support.templates import PARAGRAPHS, article, teasers

URL = "https://shop.example/privacy"


def passages(old, new, recipe=None, **rules):
    extraction = Extraction(Page(new, URL), recipe or Recipe())
    extraction.run()
    found = compare(Page(old, URL), extraction, Rules(**rules)).differences
    return [each[:2] for each in found if not each.reason]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("will not share", "will share"),
        ("3 March", "4 March"),
        ("two years", "ten years"),
        ("Privacy |", "Data |"),
        ("/contact", "/complaints"),
        ("/contact", "/contact?id=2"),
        ("at the shop.", "at the shop. It costs nothing."),
        ("</article>", "<p>Nothing here limits your rights.</p></article>"),
        (f"<p>{PARAGRAPHS[0]}</p>", ""),
    ],
)
def test_an_edit_is_found_and_nothing_else_is_shown(old, new):
    before = article(end=teasers(1, 2, 3), side="12 views")
    after = article(menu=["Jobs"], end=teasers(4, 5, 6), side="19 views").replace(old, new)
    ((was, now),) = passages(before, after)
    assert old.removeprefix("<p>")[:12] in (was or "</article>")
    assert new.removeprefix("<p>")[:12] in (now or "")


@pytest.mark.parametrize(
    ("form", "old", "new"),
    [
        ('<div class="price">{}</div>', "24.00", "26.00"),
        ("<div><span>{}</span></div>", "1.299,00 €", "1.349,00 €"),
        ("<div>{}</div>", "In stock", "Sold out"),
        ("<div>{}</div>", "Varastossa", "Loppuunmyyty"),
        ("<div>{}</div>", "2026年3月4日", "2026年3月5日"),
        ("<table><tr><td>Weight<td>{}<tr><td>Width<td>40</table>", "30", "31"),
    ],
)
def test_a_short_fact_under_the_headline_counts(form, old, new):
    assert passages(article(top=form.format(old)), article(top=form.format(new))) == [(old, new)]


@pytest.mark.parametrize(
    ("form", "old", "new"),
    [
        ('<p>Get <a href="/get">{}</a> or <a href="/all">older</a></p>', "v1.2", "v1.3"),
        ('<p>We pass it to <a href="/a">Acme</a> and <a href="/b">{}</a>.</p>', "Bolt", "Crest"),
    ],
)
def test_links_in_a_sentence_or_to_a_release_are_no_menu(form, old, new):
    assert passages(article(top=form.format(old)), article(top=form.format(new)))


def test_a_short_new_link_in_a_list_among_the_paragraphs_counts():
    def with_list(*names):
        items = "".join(f'<li><a href="/notices/{name[:4]}">{name}</a>' for name in names)
        return article().replace(f"<p>{PARAGRAPHS[1]}", f"<ul>{items}</ul><p>{PARAGRAPHS[1]}")

    stay = "Harbour budget", "Recycling days", "School meals"
    assert passages(with_list(*stay, "Bus times"), with_list("Water recall", *stay))


@pytest.mark.parametrize("name", ["record-Zl4adYBa", "adv-heading"])
def test_an_edited_paragraph_counts_whatever_its_class_happens_to_spell(name):
    before = article().replace(f"<p>{PARAGRAPHS[1]}", f'<p class="{name}">{PARAGRAPHS[1]}')
    assert passages(before, before.replace(PARAGRAPHS[1], f"{PARAGRAPHS[1]} This ends in May."))


@pytest.mark.parametrize("host", ["www.city.go.jp", "go.example", "out.example"])
def test_a_host_that_is_named_like_a_click_counter_is_none(host):
    link = '<div><a href="https://{}/forms/{}">Application form</a></div>'
    assert passages(*(article(top=link.format(host, name)) for name in ("old", "new")))


def test_two_cells_that_swap_their_values_have_changed():
    table = "<table><tr><td>Returns<td>{}<tr><td>Exchanges<td>{}</table>"
    assert passages(article(top=table.format("Yes", "No")), article(top=table.format("No", "Yes")))


@pytest.mark.parametrize("place", ["top", "end", "side"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<p>Updated 3 days ago</p>", "<p>Updated 2 weeks ago</p>"),
        ("<p>Posted an hour ago</p>", "<p>Posted March 4, 2026</p>"),
        ("<p>vor 3 Stunden</p>", "<p>gestern</p>"),
        ("<p>5分钟前</p>", "<p>2天前</p>"),
        ('<time datetime="2026-03-01">ddoe</time>', '<time datetime="2026-03-01">echdoe</time>'),
        ("<p>1,204 views</p>", "<p>1,377 views</p>"),
        ("<p>Generated 2026-01-01 10:00:01</p>", "<p>Generated 2026-01-02 09:12:44</p>"),
        (teasers(1, 2, 3), teasers(0, 1, 2)),
        (teasers(1, 2, 3), teasers(3, 1, 2)),
        ("", teasers(1, 2, 3, name="related")),
        ("", '<div><a href="https://ads.example/1">Sleep cooler in our linen sheets</a></div>'),
        (
            '<div><p>Cheap flights to Lisbon.</p><a href="https://ads.example/1">Book</a></div>',
            '<div><p>Learn Spanish in a week.</p><a href="https://ads.example/2">Start</a></div>',
        ),
        (
            '<p>See <a href="/a?x=3f9a0c71">this</a>.</p>',
            '<p>See <a href="/a?x=77b2e1d0">this</a>.</p>',
        ),
        (
            '<div>Filed under <a href="/law">Law</a> / <a href="/data">Data</a></div>',
            '<div>Filed under <a href="/law">Law</a> / <a href="/data">Data</a> /'
            ' <a href="/jobs">Jobs</a></div>',
        ),
        (
            '<div><a href="/out/671">Sleep cooler in our linen sheets</a></div>',
            '<div><a href="/out/8121">Sleep cooler in our linen sheets</a></div>',
        ),
        ("<p>Ask us.<br>We answer.</p>", "<p>Ask us.</p><p>We answer.</p>"),
    ],
)
def test_noise_is_no_change_wherever_it_stands(place, old, new):
    assert passages(article(**{place: old}), article(**{place: new})) == []


@pytest.mark.parametrize("noise", ["off", "density"])
def test_the_recipe_has_no_say_in_where_the_content_is(noise):
    recipe = Recipe.from_dict({"noise": noise})
    assert passages(article(), article(menu=["Jobs"], side="<p>Sunny</p>"), recipe) == []


def test_a_list_of_pages_changes_with_its_items():
    def index(*numbers):
        return article("All stories", [], end=teasers(*numbers))

    assert len(passages(index(*range(1, 11)), index(*range(10)))) == 2


def test_ignored_parts_never_count():
    old, new = (
        article(top=f'<div class="x"><p>Open until <b class="x">{hour}</b></p></div>')
        for hour in (5, 6)
    )
    assert passages(old, new) == [("Open until 5", "Open until 6")]
    assert passages(old, new, ignore="#other, .x, div > p") == []
    assert passages(old, new.replace("not share", "share"), ignore=".x")


@pytest.mark.parametrize(
    "html", ["", "<title>Only</title>", "<frameset></frameset>", "<a href=/a>a</a>"]
)
def test_a_page_with_next_to_nothing_can_be_compared(html):
    assert passages(html, article())
    assert passages(article(), html)
    assert passages(html, html + "<!-- -->") == []
    passages(html, html.replace("/a>a", "/b>a"), ignore="body, html")


def test_the_hunks_turn_one_sequence_into_the_other():
    chance = random.Random(0)
    for size, kinds in [(12, 4), (12, 40), (600, 3), (600, 900)] * 20:
        old, new = (
            [str(chance.randrange(kinds)) for _ in range(chance.randrange(size))] for _ in "ab"
        )
        patched = list(old)
        for gone, come in reversed(list(hunks(old, new))):
            patched[gone.start : gone.stop] = new[come.start : come.stop]
        assert patched == new


def test_words_are_marked_in_every_script():
    assert marked("We will not share it", "We will share it") == (
        "We will [-not-] share it",
        "We will share it",
    )
    assert marked("我们会分享", "我们不会分享")[1] == "我们{+不+}会分享"
    assert marked("यह सही है", "यह सही नहीं है")[1] == "यह सही {+नहीं+} है"
    assert marked("$1,299.00", "$1,349.00") == ("$[-1,299.00-]", "${+1,349.00+}")
    assert edits("a b", "a  b") == []


def test_a_long_passage_is_cut_around_what_changed():
    before, after = (f"{'far ' * 99}it is {word} so{' away' * 99}" for word in ("now", "never"))
    assert excerpts(before, after, 10) == ("… it is now so away …", "… it is never so away …")


@pytest.mark.parametrize("form", ["<p>{}</p>", '<div class="note"><b>{}</b></div>'])
@pytest.mark.parametrize(
    ("sentence", "old", "new"),
    [
        ("The office shuts today at {}:00.", 15, 16),
        ("Open today {}:30", 8, 9),
        ("Today {}:00", 10, 11),
        ("A resident may have {} visitors.", 3, 5),
        ("Up to {} visitors", 3, 5),
        ("Visitors: {}", 3, 5),
        ("The board will issue {} shares.", "10,000", "20,000"),
        ("We answer {} comments a day.", 20, 30),
        ("The lift broke {} days ago, and is still out of order.", 3, 9),
        ("The winner's time was 02:0{}:59.", 1, 3),
        ("The relay closes in 0.0{}1 seconds.", 3, 8),
        ("Bids close 2026-03-01 1{}:00:00", 2, 3),
        ("Closed {}", "today", "tomorrow"),
        ("Der Antrag wurde vor {} Tagen abgelehnt.", 3, 4),
        ("変更は{}日前まで", 7, 3),
        ("请在{}天前提交申请", 7, 3),
        ("{}일 전까지 취소", 7, 3),
        ("Open from {}", "9 to 5", "5 to 9"),
    ],
)
def test_a_number_in_a_sentence_is_news_however_like_a_stamp_it_reads(form, sentence, old, new):
    before, after = (sentence.format(value) for value in (old, new))
    versions = (article(top=form.format(text)) for text in (before, after))
    assert passages(*versions) == [(before, after)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Posted 3 days ago · 1,204 views", "Posted 5 days ago · 1,377 views"),
        ("By Staff <span>12 comments</span>", "By Staff <span>14 comments</span>"),
        ("This page was last updated 3 days ago.", "This page was last updated 4 days ago."),
        ("Today, 09:00", "Yesterday, 09:00"),
        ("Posted 8 min ago", "Posted March 8, 2026"),
        ("12 people are viewing this", "9 people are viewing this"),
        ("3日前に更新", "5日前に更新"),
        ("Ask us any time", "Ask\u200d us any ti\xadme"),
        ("Café", "Cafe\u0301"),
        ("<form><label>What is 3 + 4?</label><input></form>", "<form><label>What is 9 + 2?</label><input></form>"),
    ],
)  # fmt: skip
def test_stamps_spam_checks_and_unseen_characters_are_no_change(old, new):
    assert passages(*(article(top=f"<div>{text}</div>") for text in (old, new))) == []


@pytest.mark.parametrize(
    "line", ["Page built in 0.0{}1 seconds with 1{} queries.", "Sivu luotu 0.{}{}4 sekunnissa"]
)
def test_the_time_that_a_page_took_to_make_is_no_change(line):
    versions = (article().replace("</body>", f"<div>{line.format(n, n)}</div>") for n in (3, 8))
    assert passages(*versions) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<h3>Buy</h3><p>Price: $24.00</p>", "<h3>Buy</h3><p>Price: $31.00</p>"),
        ("<p>ma–pe 9–17</p>", "<p>ma–pe 10–16</p>"),
        ("<p>Open every day from 9:00</p>", "<p>Closed on Mondays</p>"),
        ("", "<p>We are closed on the first of May.</p>"),
        ("", '<ul><li><a href="/files/terms.pdf">New terms</a></ul>'),
    ],
)
def test_a_sidebar_may_hold_the_pages_own_facts(old, new):
    assert passages(article(side=old), article(side=new))


def notices(link, *numbers):
    names = ["Harbour budget", "Road closure", "Recycling days", "School meals", "Bus fares"] * 4
    items = (
        f'<li><a href="{link.format(n)}">{names[n]}, as decided in week {n}</a>' for n in numbers
    )
    return f"<ul>{''.join(items)}</ul>"


@pytest.mark.parametrize(
    ("form", "link", "old", "new"),
    [
        ("<div>{}</div>", "/files/{}.pdf", (2, 1, 0), (3, 2, 1)),
        ("<h2>Latest</h2>{}", "/notices/{}", (2, 1, 0), (3, 2, 1)),
        ("<div>{}</div>", "/privacy/{}", (2, 1, 0), (3, 2, 1)),
        ("<div><h2>Privacy notices</h2>{}</div>", "/notices/{}", (2, 1, 0), (3, 2, 1)),
        ("<div>{}</div>", "/jobs/{}", (2, 1, 0), (3, 2, 1, 0)),
        ("<div>{}</div>", "/jobs/{}", range(18), range(1, 19)),
    ],
)
def test_a_new_item_in_the_pages_own_list_counts(form, link, old, new):
    found = passages(*(article(end=form.format(notices(link, *each))) for each in (old, new)))
    assert any(f"week {max(new)}" in (after or "") for _, after in found)


@pytest.mark.parametrize(
    ("place", "form", "new", "counts"),
    [
        ("top", "<p>{}</p>", "/2027/menu-of-week-2.jpg", True),
        ("top", "<p>{}</p>", "//cdn.example/menu-of-week-1-640x480.webp?v=2", False),
        ("top", '<div><a href="/story">{}</a></div>', "/other.jpg", False),
        ("side", "<div>{}</div>", "/other.jpg", False),
    ],
)
def test_another_picture_in_the_content_counts_but_not_another_copy(place, form, new, counts):
    sources = "/2026/menu-of-week-1.jpg", new
    versions = (article(**{place: form.format(f'<img src="{each}">')}) for each in sources)
    assert bool(passages(*versions)) == counts
