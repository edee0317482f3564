"""Model-written changes that look like noise, and that come again in one place on every visit.

Each function is called on every version of a page, with the visit's number, and says whether it
found a place. `design` gives the same choices each time.
"""

import re
from random import Random

from benchmarks.changes.pages import Draft, insert

_SENTENCES = [
    "The clinic closes today at 1{}:00.", "Each patient may have {} visitors.", "Open today 0{}:30",
    "The bridge was inspected {} days ago and found to be unsafe.", "Up to {} guests are allowed",
    "You may buy up to {}00 shares.", "The winner crossed the line in 02:0{}:59.",
    "The shutter now fires in 0.0{}1 seconds.", "We answer no more than {} comments a day.",
    "Die Praxis schließt heute um 1{}:00 Uhr.", "Pro Tag sind {} Besucher erlaubt.",
    "Der Antrag wurde vor {} Tagen abgelehnt.", "Le musée ferme aujourd'hui à 1{}h30.",
    "La farmacia cierra hoy a las 1{}:00.", "Se permiten {} visitas por semana.",
    "Сегодня приём до 1{}:00.", "Договор был расторгнут {} дней назад по решению суда.",
    "キャンセルは{}日前まで無料です。", "请在{}天前提交申请材料。",
    "예약은 {}일 전까지 취소할 수 있습니다.",
    "Kirjasto sulkeutuu tänään klo 1{}.00.", "Bugün saat 1{}:00'da kapanıyoruz.",
    "يسمح بدخول {} زوار فقط في اليوم.",
]  # fmt: skip
_NOTICES = [
    "The ferry runs as usual.", "All sailings are cancelled because of ice.",
    "Leave the lower town at once.", "Boil your drinking water until further notice.",
    "Schools open again on Monday.", "Die Fähre fällt wegen Sturm aus.",
    "Uimahalli on suljettu remontin vuoksi.", "本日の営業は中止となりました。",
    "The north entrance is closed while the roof is mended, so please use the side door instead.",
]  # fmt: skip
_LINES = [
    "<p>{}</p>",
    '<div class="notice">{}</div>',
    "<p><strong>{}</strong></p>",
    "<ul><li>{}</ul>",
]
_ASIDES = [
    "<h3>Buy</h3><p>Price: ${}4.00</p><button>Add to basket</button>",
    "<h3>Opening hours</h3><p>Mon to Fri 0{}:00–17:00</p>",
    "<h3>Aukiolo</h3><table><tr><td>ma–pe<td>{}–17</table>",
    "<div>{}9,90 €</div><div>inkl. MwSt.</div>",
    "<p>There are {} places left on this course.</p>",
]
_DOCUMENTS = [
    "Harbour budget for the coming year", "Road closure at the old mill", "Recycling days in May",
    "Tender for school meals", "Vacancy for a parish clerk", "Recall of bottled water",
    "Bus fares from next spring", "Minutes of the planning meeting", "Election of two councillors",
    "Felling of the diseased ash trees",
]  # fmt: skip
_PRICE = re.compile(r"(?<=[$€£¥₹])\d+|(?<=[$€£¥₹] )\d+|\d+(?=(?:[.,]\d\d)? ?(?:€|kr|zł|元))")


def _in_the_text(page: Draft, html: str, design: Random) -> bool:
    if page.paragraphs:
        insert(html, after=design.choice(page.paragraphs))
    return bool(page.paragraphs)


def number_in_sentence(page: Draft, visit: int, design: Random) -> bool:
    sentence = design.choice(_SENTENCES).format(design.sample(range(2, 10), 8)[visit])
    return _in_the_text(page, design.choice(_LINES).format(sentence), design)


def changing_notice(page: Draft, visit: int, design: Random) -> bool:
    notice = design.sample(_NOTICES, len(_NOTICES))[visit]
    return _in_the_text(page, design.choice(_LINES).format(notice), design)


def fact_in_aside(page: Draft, visit: int, design: Random) -> bool:
    box = design.choice(_ASIDES).format(design.sample(range(2, 10), 8)[visit])
    is_inside = page.column.tag not in ("body", "html")
    insert(f"<aside>{box}</aside>", after=page.column if is_inside else page.tree.body.last_child)
    return True


def new_document(page: Draft, visit: int, design: Random) -> bool:
    """It goes to the top of the page's own list, and pushes the oldest out."""
    names = design.sample(_DOCUMENTS, len(_DOCUMENTS))[visit : visit + 4]
    link = design.choice(["/files/{}.pdf", "/notices/{}"])
    items = "".join(
        f'<li><a href="{link.format(name.lower().replace(" ", "-"))}">{name}</a></li>'
        for name in reversed(names)
    )
    return _in_the_text(page, f"<h2>Latest notices</h2><ul>{items}</ul>", design)


def every_price(page: Draft, visit: int, design: Random) -> bool:
    """On a page that shows a price soon after its headline, or in its content."""
    own = [*page.after_headline[:25], *filter(page.is_content, page.texts)]
    if not any(_PRICE.search(node.text_content) for node in own):
        return False
    for node in [node for node in page.texts if _PRICE.search(node.text_content)]:
        node.replace_with(_PRICE.sub(lambda price: str(int(price[0]) + visit), node.text_content))
    return True


def other_picture(page: Draft, visit: int, design: Random) -> bool:
    name = design.sample(["menu", "plan", "map", "rota", "chart", "poster", "cartoon"], 7)[visit]
    form = design.choice(["<p>{}</p>", "<figure>{}</figure>"])
    return _in_the_text(page, form.format(f'<img src="/uploads/{name}.jpg" alt="">'), design)


LOOK_ALIKES = [
    *[number_in_sentence] * 3,
    *(changing_notice, fact_in_aside, new_document, every_price, other_picture),
]
