"""Model-written noise, of the kinds that templates make.

Each function is called on both versions of a page. `design` gives the same choices both times, and
on every page of a site, as a template would; `day` gives what a visit happens to show.
"""

import re
from html import escape
from random import Random
from string import ascii_letters, digits
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from benchmarks.changes.pages import Draft, ancestors, insert


class Visit(NamedTuple):
    later: bool
    design: Random
    day: Random
    teasers: list[tuple[str, str]]  # the headlines and first words of other real pages


_PITCHES = [
    ("Sleep cooler tonight", "Try our linen sheets for 100 nights, with free returns."),
    ("Broadband from $29 a month", "Switch before Sunday and we will pay your exit fee."),
    ("Learn Spanish in ten minutes a day", "Join two million people who did."),
    ("Jetzt Strom vergleichen", "Bis zu 300 € im Jahr sparen, und in fünf Minuten wechseln."),
    ("Vols vers Lisbonne", "Dès 39 € l'aller simple, bagage inclus."),
    ("Is your pension on track?", "Book a free call with an adviser, and find out this week."),
    ("新车上市", "预约试驾，即送好礼，名额有限。"),
]
_ADS = [
    '<div class="{name}"><a href="{url}"><img src="{url}.png">{head}</a></div>',
    '<div class="{name}"><small>{label}</small><p>{text}</p><a href="{url}">{head}</a></div>',
    '<aside class="{name}"><h4>{head}</h4><p>{text} <a href="{url}">See more</a></p></aside>',
    '<div class="{name}"><a href="{url}"><div>{head}</div><div>{text}</div></a></div>',
    '<div class="{name}"><b>{head}</b> {text} <a rel="sponsored" href="{url}">Shop now</a></div>',
    '<p class="{name}">{label}: <a href="{url}">{head}</a> {text}</p>',
    '<div class="{name}"><iframe src="{url}"></iframe><script src="{url}.js"></script></div>',
]
_TEASERS = [
    ("<ol>{}</ol>", '<li><a href="{url}">{head}</a></li>'),
    ("<ul>{}</ul>", '<li><a href="{url}">{head}</a> <span>{date}</span></li>'),
    ("<div>{}</div>", '<div><h3><a href="{url}">{head}</a></h3><p>{text}</p></div>'),
    ("{}", '<article><a href="{url}"><h4>{head}</h4></a><div>{date}</div></article>'),
    ("<div>{}</div>", '<div><a href="{url}">{head}</a><div>${price}.00</div></div>'),
]  # fmt: skip
_HEADINGS = ["Most read", "Related stories", "Latest", "Our picks", "Meistgelesen", "Uutiset", ""]
_AGES = [
    ("Updated {} days ago", "Updated {} weeks ago"), ("{} hours ago", "yesterday"),
    ("Posted {} min ago", "Posted March {}, 2026"), ("vor {} Stunden", "vor {} Tagen"),
    ("il y a {} jours", "il y a un mois"), ("hace {} horas", "hace {} días"),
    ("{} часа назад", "{} дней назад"), ("{}h ago", "{}d ago"), ("{} godz. temu", "{} dni temu"),
    ("{}小时前", "{}天前"), ("{}12 views", "{},340 views"),
]  # fmt: skip
_MACHINE_LINES = [
    "<div>Page created in 0.0{}{} seconds with 1{} queries.</div>",
    "<p>Seite in 0,{}{}{} Sekunden erzeugt</p>",
    "<footer>Sivu luotu 0.{}{}{} sekunnissa</footer>",
    "<div>Server time: 2026-03-0{} 1{}:2{}:41</div>",
    "<form><textarea></textarea><label>What is {} + {}?</label><input name=a></form>",
    "<form><input name=n><p>Bitte rechnen Sie {} plus {}. <input name=c></p></form>",
]


def _name(visit: Visit, telling: list[str]) -> str:
    """Half of the boxes have a class name that says what they are."""
    mute = ["", "css-1x9kq2", "mt-4 rounded border", "box", "c-block"]
    return visit.design.choice(visit.design.choice([telling, mute]))


def _spot(page: Draft, design: Random) -> LexborNode:
    """Half of the spots are inside the main column."""
    where = design.choice(["between", "end", "beside", "bottom"])
    if where in ("between", "end") and page.paragraphs:
        return page.paragraphs[len(page.paragraphs) // 2 if where == "between" else -1]
    around = [page.column, *ancestors(page.column)][:-1] or [page.tree.body.last_child]
    return around[-1] if where == "bottom" else around[min(2, len(around) - 1)]


def _slug(text: str) -> str:
    return "/" + "-".join(re.findall(r"\w+", text.lower())[:6])


def _retitle(item: LexborNode, text: str) -> None:
    """Make one of the page's own menu items or teasers stand for another page."""
    links = item.css("a[href]")
    words = [n for a in links for n in a.traverse(include_text=True) if n.tag == "-text"]
    for a in links:
        a.attrs["href"] = _slug(text)
    max(words, key=lambda node: len(node.text_content.strip())).replace_with(text)


def menu_item(page: Draft, visit: Visit) -> None:
    """One of the page's own menus gains, loses or renames an item."""
    menus = [each for each in page.link_lists if all(len(i.text(strip=True)) < 30 for i in each)]
    if menus and visit.later:
        item, how = visit.design.choice(visit.design.choice(menus)), visit.design.randrange(3)
        if how == 0:
            item.remove()
            return
        if how == 1:
            item.insert_before(item)
        _retitle(item, visit.design.choice(["Careers", "Black Friday", "Podcasts", "Kontakt"]))


def own_teasers(page: Draft, visit: Visit) -> None:
    """One of the page's own teaser boxes shows other pages."""
    boxes = [
        items
        for items in page.link_lists
        if all(
            len(item.css_first("a[href]:not([href^='#'])").text(strip=True)) > 25 for item in items
        )
    ]
    if boxes and visit.later:
        items = visit.design.choice(boxes)
        for item in items[: visit.design.choice([1, len(items)])]:
            _retitle(item, visit.day.choice(visit.teasers)[0])


def advertisement(page: Draft, visit: Visit) -> None:
    design, (head, text) = visit.design, visit.day.choice(_PITCHES)
    name = _name(visit, ["ad-slot", "advert", "sponsor-box", "promo", "banner"])
    label = design.choice(["Advertisement", "Sponsored", "Anzeige", "Publicité"])
    url = design.choice(["https://ads.example/c/", "/out/"]) + str(visit.day.randrange(10**5))
    html = design.choice(_ADS).format(name=name, label=label, url=url, head=head, text=text)
    spot = _spot(page, design)
    if design.random() < 0.7 or visit.later:
        insert(html, after=spot)


def teaser_box(page: Draft, visit: Visit) -> None:
    design = visit.design
    name, heading = (
        _name(visit, ["most-read", "related-posts", "teasers"]),
        design.choice(_HEADINGS),
    )
    (outer, inner), size = design.choice(_TEASERS), design.randint(3, 6)
    # Either the newest pushes the oldest out, or all are drawn again.
    shifted = design.sample(visit.teasers, size + 1)[1 - visit.later :][:size]
    shown = shifted if design.random() < 0.5 else visit.day.sample(visit.teasers, size)
    items = "".join(
        inner.format(
            url=_slug(head),
            head=escape(head),
            text=escape(text),
            date=f"May {len(head) % 28 + 1}, 2026",
            price=len(head),
        )
        for head, text in shown
    )
    box = f'<div class="{name}"><h3>{heading}</h3>{outer.format(items)}</div>'
    insert(box, after=_spot(page, design))


def token(page: Draft, visit: Visit) -> None:
    """In every link, or in some, as well as in a script's URL and a form."""
    design, day = visit.design, visit.day
    name = design.choice(["token", "_wpnonce", "sid", "t", "s", "cb", "utm_content", "k", "pos"])
    alphabet, size = design.choice(
        [("0123456789abcdef", 10), (ascii_letters + digits, 22), (digits, 9)]
    )
    is_per_link, step = design.random() < 0.3, design.choice([1, 1, 3])
    value = "".join(day.choices(alphabet, k=size))
    for a in page.tree.css("a[href^='/'], a[href^='http']")[::step]:
        value = "".join(day.choices(alphabet, k=size)) if is_per_link else value
        url, mark, fragment = a.attributes["href"].partition("#")
        a.attrs["href"] = f"{url}{'&' if '?' in url else '?'}{name}={value}{mark}{fragment}"
    extra = f'<script src="/app.js?v={value}"></script><input type="hidden" value="{value}">'
    insert(extra, after=page.tree.body.last_child)


def relative_time(page: Draft, visit: Visit) -> None:
    """Under the headline or the text."""
    design = visit.design
    text = design.choice(_AGES)[visit.later].format(visit.day.randint(2, 9))
    form = design.choice(["<p>{}</p>", '<div class="meta">By Staff · {}</div>', "<time>{}</time>"])
    spots = [page.tree.css_first("h1"), *page.paragraphs[-1:], _spot(page, design)]
    insert(form.format(text), after=design.choice([spot for spot in spots if spot is not None]))


def machine_line(page: Draft, visit: Visit) -> None:
    """What a page's program writes anew for each request, or a character that nobody sees."""
    design, day = visit.design, visit.day
    line = design.choice(_MACHINE_LINES).format(*(day.randint(2, 9) for _ in range(3)))
    if design.random() < 0.8:
        insert(
            line, after=page.tree.body.last_child if "<form" not in line else _spot(page, design)
        )
    elif visit.later and page.prose[0].parent is not None:
        page.prose[0].insert_before("\u200d")


def notice(page: Draft, visit: Visit) -> None:
    """A site puts a sentence into the text of all its pages. A lone page cannot show that."""
    if visit.later and page.paragraphs:
        text = "Our offices are closed over the holidays, so replies will take longer than usual."
        insert(f"<p>{text}</p>", after=page.paragraphs[0])


NOISE = [advertisement, teaser_box, relative_time, own_teasers, menu_item, token, machine_line]
