"""Stamps: what a page's program writes about the page, such as "Posted 3 days ago · 1,204 views".

The same words in a sentence are news, as in "Each patient may have 4 visitors". So they are a stamp
only with little else between the separators around them.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from sitevec.features.page.lexicon import any_of, ends_as_sentence
from sitevec.features.text.similarity import word_count

Span = tuple[int, int]

_AMOUNT = r"(?:\d{1,3}|\b" + any_of(r"an? one a_few eine[mr] une? un[ao] uma? een en ett") + r"\b)"
_UNIT = r" ?[^\s\d·•|]{1,12}"
_LENGTH = rf"{_AMOUNT}{_UNIT}(?:,? (?:\w{{1,3}} )?\d{{1,2}}{_UNIT})?"
# These also stand before other counts, as in "vor 30 Zeugen", so the unit must be one of time.
_SINCE_WESTERN = any_of("vor il_y_a hace há fa")
_TIME_UNIT = r"(?:se[ckgmt]|m[ieêo]|st[du]|tag|woc|jah|h|jou|d[ií]|a[nñ]|[dj]\b)"
_SINCE = any_of("před pred acum prije пре преди πριν منذ قبل לפני")
_AGO = any_of(
    """ago fa atrás geleden sedan siden sitten temu назад тому önce ezelőtt în_urmă پیش قبل पहले
    (?:yang_)?lalu trước"""
)
_NOW = any_of(
    """just_now today yesterday last_(?:week|month|year) heute (?:vor)?gestern gerade_eben
    aujourd.hui hoy ayer hoje ontem oggi ieri vandaag gisteren dzisiaj wczoraj dnes včera сегодня
    вчера только_что bugün dün idag igår"""
)
_WRITTEN = any_of(
    """posted publi[sécz] updated edited modifi reviewed written asked answered replied joined
    (?:ge)?postet veröffentlicht aktualisiert bearbeitet geändert mis_à_jour a[ct]+ualizad aggiornat
    gepubliceerd bijgewerkt opublikow обновл опублик 更新 发布 發布 发表 投稿 수정 작성"""
)
_READERS = any_of(
    """(?:page_?)?views? viewed reads likes? comments? followers? aufrufe? kommentare? vues?
    commentaires? vistas lecturas visualiza\\w+ visualizzazioni coment[aá]rios? commenti weergaven
    reacties wyświetle\\w+ просмотр\\w* перегляд\\w* комментари\\w+ görüntülenme مشاهد\\w+"""
)
_READERS_UNSPACED = any_of("阅读 閱讀 浏览 瀏覽 点击 點擊 查看 评论 人气 閲覧 조회")
# People count these too, but only a machine counts thousands of them.
_VISITORS = any_of("hits visits visitors? viewers? shares besucher visitas")
_COUNT = r"\d(?:[\d.,]*\d)?(?: \d{3})*(?: ?[kKM万]\b)?"
_THOUSANDS = r"(?:\d[\d.,]{3,}|\d[\d.,]* ?[kKM]\b)"
_DATE = r"(?:\w{3},? )?(?:\d{1,4}[-./ ]\w{1,9}[-./ ]\d{1,4}|\w{3,9} \d\d?,? \d{4})"
_CLOCK = r"\d\d?:\d\d:\d\d"
_SECONDS = rf"{_CLOCK}(?:\.\d+)?(?: ?[AP]M)?"


class _Form(NamedTuple):
    pattern: re.Pattern[str]
    room: int  # how many other words may stand beside it


def _form(pattern: str, room: int) -> _Form:
    return _Form(re.compile(pattern, re.IGNORECASE), room)


_FORMS = [
    _form(
        rf"(?:\b(?:about|over|almost) )?{_LENGTH} {_AGO}\b|\b{_SINCE} {_LENGTH}"
        rf"|\b{_SINCE_WESTERN} (?={_AMOUNT} ?{_TIME_UNIT}){_LENGTH}"
        rf"|\d{{1,3}} ?\w{{1,3}}? ?(?:[前전](?=\W|$|に?{_WRITTEN})|ที่แล้ว)"
        r"|\d{1,3} (?:perce|órája|napja|hete|hónapja)",
        room=3,
    ),
    _form(rf"\b{_NOW}\b|刚刚|[今昨][天日]", room=0),
    _form(
        rf"(?:{_COUNT}|\bno|\bone) {_READERS}\b|\b{_READERS} ?[:(]? ?{_COUNT}(?: times)?"
        rf"|{_COUNT} ?[次人条]?{_READERS_UNSPACED}"
        rf"|{_READERS_UNSPACED}\w{{0,2}} ?[:：(（]? ?{_COUNT}"
        rf"|{_THOUSANDS} {_VISITORS}\b|\b{_VISITORS} ?[:(]? ?{_THOUSANDS}",
        room=0,
    ),
    _form(rf"{_COUNT} \w+ (?:are |is )?(?:currently )?(?:online|viewing|watching)\b", room=4),
    _form(r"(?:©|copyright)\D{0,40}\d{4}(?: ?[-–] ?\d{4})?", room=12),
    # People give a time to the minute, or with 00 for its seconds.
    _form(rf"{_DATE}(?:T|,? (?:\w{{1,3}} )?)(?!\d\d?:\d\d:00){_SECONDS}", room=4),
]
# A clock to the second, or how long the page took to make. In the content these are results.
_MACHINE_TIME = re.compile(
    rf"{_SECONDS}|\b0[.,]\d{{3,}} ?[^\W\d]|\b0[.,]\d+ ?(?:se[ckg]|s\b|сек|秒)|\d ?ms\b"
)
# When and how fast this copy was made. A new date here may be news, but makes no other page.
_MAKING = re.compile(
    rf"""\b20\d\d.*{_CLOCK} | {_CLOCK}.*\b20\d\d
    | \b0[.,]\d{{3,}}\ ?s | \b(?:generated|created|rendered)\ in\ \d
    | ^\W*(?:(?:this\ )?page\ (?:was\ )?)?(?:last\ )?
      (?:updated|modified|edited|generated|printed|retrieved|accessed)\b.*\b20\d\d\b""",
    re.IGNORECASE | re.VERBOSE,
)
_HAS_WRITTEN = re.compile(_WRITTEN, re.IGNORECASE)
_SEPARATOR = re.compile(r"[·•|]")
_SEPARATOR_IN_LABEL = re.compile(r"[·•|—–()\[\]（）/]| - |[,.] ")
_ROOM_IN_A_LINE = 8  # beside a word such as "updated", or outside the content
_LINE_LENGTH = 160


def stamp_spans(text: str, elements: Collection[str], is_beside_content: bool) -> list[Span]:
    """Where a block's text is a stamp. `elements` are the texts of its inline elements."""
    is_line = len(text) <= _LINE_LENGTH
    if is_beside_content and is_line and _MACHINE_TIME.search(text):
        return [(0, len(text))]
    found = [(match.span(), room) for pattern, room in _FORMS for match in pattern.finditer(text)]
    is_sentence = ends_as_sentence(text)
    is_prose = is_sentence and word_count(text) > _ROOM_IN_A_LINE
    separator = _SEPARATOR if is_prose else _SEPARATOR_IN_LABEL
    spans = []
    for (start, stop), room in found:
        others = " ".join(_beside(text, (start, stop), [span for span, _ in found], separator))
        if _HAS_WRITTEN.search(others) or (is_beside_content and is_line):
            room = max(room, _ROOM_IN_A_LINE)
        elif is_sentence and room < _ROOM_IN_A_LINE:
            room = 0
        if word_count(others) <= room or (text[start:stop] in elements and not is_sentence):
            spans.append((start, stop))
    return spans


def unstamped(line: str) -> str:
    """A line without the stamps whose numbers may differ between copies of one page."""
    if len(line) > _LINE_LENGTH or not any(map(str.isdigit, line)):
        return line
    if _MAKING.search(line) and sum(map(str.isalpha, line.split())) <= _ROOM_IN_A_LINE:
        return ""
    spans = stamp_spans(line, elements=(), is_beside_content=False)
    stamped = {place for span in spans for place in range(*span)}
    return "".join(each for place, each in enumerate(line) if place not in stamped)


def _beside(text: str, span: Span, spans: list[Span], separator: re.Pattern[str]) -> Iterator[str]:
    """The text before and after a span, as far as a separator or another of the spans."""
    start = max((stop for _, stop in spans if stop <= span[0]), default=0)
    stop = min((start for start, _ in spans if start >= span[1]), default=len(text))
    yield separator.split(text[start : span[0]])[-1]
    yield separator.split(text[span[1] : stop])[0]
