import random

from sitevec.features.noise import templates as templates_module
from sitevec.features.noise.templates import find_templates
from sitevec.features.noise.verdicts import Noise, judge
from sitevec.features.page.blocks import segment
from sitevec.features.page.document import Page

NOTICE = "Our guides are written with care, but we cannot answer for how you use them."


def story(number):
    return f"Story {number} tells of a river, of the mill beside it, and of who worked there."


def judged(*lines, host="a.example", frame="blog"):
    body = "".join(f"<p>{line}</p>" for line in lines)
    page = Page(f'<div class="{frame}">{body}</div>', f"https://{host}/")
    return page, list(judge(page, segment(page), Noise.OFF))


def stripped(pages):
    templates = find_templates(iter(pages))
    return [[each.text for each in templates.strip(*page) if each.kept] for page in pages]


def test_a_block_on_much_of_a_site_is_stripped():
    pages = [judged(story(i), NOTICE) for i in range(5)]
    assert stripped(pages) == [[story(i)] for i in range(5)]
    assert all(each.kept for _, verdicts in pages for each in verdicts)


def test_a_block_on_a_few_pages_stays():
    pages = [judged(story(i), NOTICE) for i in range(3)] + [judged(story(i)) for i in range(3, 12)]
    assert stripped(pages)[0] == [story(0), NOTICE]


def test_two_pages_make_no_template():
    assert stripped([judged(story(i), NOTICE) for i in range(2)])[0] == [story(0), NOTICE]


def test_other_hosts_and_layouts_keep_the_block():
    pages = [judged(story(i), NOTICE) for i in range(5)]
    others = [judged(story(5), NOTICE, host="b.example"), judged(story(6), NOTICE, frame="legal")]
    assert stripped(pages + others)[4:] == [[story(4)], [story(5), NOTICE], [story(6), NOTICE]]


def test_a_small_section_has_a_template_of_its_own():
    blog = [judged(story(i)) for i in range(20)]
    shop = [judged(story(i), NOTICE, frame="shop") for i in range(20, 24)]
    assert stripped(blog + shop)[-1] == [story(23)]


def test_names_that_differ_on_each_page_do_not_split_a_layout():
    pages = [judged(story(name), NOTICE, frame=f"page-{name}") for name in "abcd"]
    assert stripped(pages) == [[story(name)] for name in "abcd"]


def test_copies_of_an_article_do_not_erase_each_other():
    article = [story(f"part {i}") for i in range(4)]
    copies = [judged(*article, f"Printed on day {i // 2}", NOTICE) for i in range(12)]
    assert stripped(copies)[0][:4] == article
    others = [judged(story(i), NOTICE) for i in range(3)]
    assert stripped(copies + others)[0] == [*article, "Printed on day 0"]


def test_a_page_of_nothing_but_template_is_not_emptied():
    pages = [judged(story(i), NOTICE) for i in range(4)]
    assert stripped([judged(NOTICE), judged(), *pages])[:3] == [[NOTICE], [], [story(0)]]


def test_order_does_not_matter_even_when_a_host_is_sampled(monkeypatch):
    monkeypatch.setattr(templates_module, "SAMPLE_PAGES", 8)
    rng = random.Random(0)
    notes = [f"Note {i}" for i in range(10)]
    pages = [judged(story(i), *rng.sample(notes, 4)) for i in range(40)]
    expected = stripped(pages)
    assert any(len(lines) < 5 for lines in expected)
    assert stripped(pages[::-1]) == expected[::-1]
