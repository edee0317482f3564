"""When a page was published and last modified.

Only a whole date counts, so a copyright year never does. One that is shown must be labelled, or
stand on a short line by the headline, so that neither a masthead's clock nor a date in the story is
taken for the page's.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import chain
from urllib.parse import urlsplit

from sitevec.features.base.urls import host_of, without_port
from sitevec.features.formats.metadata.declared import Declared
from sitevec.features.formats.metadata.shown import Piece, Shown
from sitevec.features.page.dates import DateReader, fold
from sitevec.features.page.document import Page
from sitevec.features.page.language import label_of

_PUBLISHED_META = """article:published_time og:article:published_time og:published_time
article:published article.published datepublished published_time published_date published-date
publish_date publish-date publishdate pubdate pub_date publication_date publication-date
citation_publication_date citation_date citation_online_date prism.publicationdate dc.date.issued
dcterms.issued dc.date.created dcterms.created parsely-pub-date sailthru.date
cxenseparse:publishtime cxenseparse:recs:publishtime bytedance:published_time"""
# Some servers fill these with the time of the request, so a time counts only on an article.
_VAGUE_META = "dc.date dcterms.date date created"
_MODIFIED_META = """article:modified_time og:updated_time datemodified modified_time
dcterms.modified dc.date.modified article.updated lastmod revised"""

_PUBLISHED = re.compile(
    r"publi|posted|written|created|submitted|veröffentlicht|erstellt|pubblicat|gepubliceerd|geplaatst"
    r"|udgivet|julkaistu|opublikowan|vydáno|yayın|опублик|δημοσι|نشر|प्रकाशित|发布|發布|發佈|发表|公開"
    r"|投稿|입력|등록"
)
_MODIFIED = re.compile(
    r"updat|modifi|edited|revis|reviewed|a[ck]tuali|geändert|mise? à jour|atualiza|aggiorna"
    r"|bijgewerkt|[ou]pp?dater|päivite|frissít|güncel"
    r"|обновл|оновл|ενημ[εέ]ρ|تحديث|अपडेट|更新|修改|수정"
)
_NOT_THE_PAGES = re.compile(
    r"©|copyright|generated|retrieved|accessed|printed|cached|archived|today|current|\bnow\b|joined"
    r"|regist|member since|\bborn\b|deadline|expire|until|\bends?\b|\bdue\b|deliver"
    r"|heute|aujourd|\bhoy\b"
)
# The steps that lead up to a publication, and the days of what it tells of.
_EARLIER = re.compile(
    r"(?:received|accepted|submitted|submission|approved|presented|recorded|filmed|taken|effective"
    r"|founded|established|decided|argued|eingegangen|eingereicht|angenommen|akzeptiert|reçu|accepté"
    r"|soumis|recibido|aceptado|recebido|aceito|ricevuto|accettato|поступила|принята|收稿|受付|受理)"
    r"(?:日期|日| (?:on|date|am|le|el|em|il|for publication))?\W*$"
)
_DATE_NAMES = re.compile(r"date|time(?!line)|publish|posted|byline|meta|datum|fecha|created")
_ARTICLE_NAMES = re.compile(r"post|entry|article|story|byline|date-header")
_IN_URL = re.compile(
    r"(?<!\d)((?:19|20)\d\d)([-/_]?)([01]\d|(?<=/)\d)\2([0-3]\d|(?<=/)\d)(?![\da-z])"
)
# A page that is built by scripts often carries its record in one.
_IN_SCRIPT = re.compile(
    r'(?:"|&quot;)(?:datePublished|published_?[aA]t|publish(?:ed)?_?[dD]ate)\\?(?:"|&quot;): ?'
    r'\\?(?:"|&quot;)(\d{4}-\d\d-\d\d)'
)
# Countries' endings that are sold all over the world for what they spell.
_GENERIC_ENDINGS = """ac ad ai am as bz cc cd co dj fm gg gl im io la ly me ms nu sc sh so sr st tk
to tv vc ws"""
_NEAR, _NEAR_ABOVE = 600, -80  # characters from the headline
_MAX_OTHER_WORDS = 12
_LISTING_ENTRIES, _HOME_ENTRIES = 15, 3


def dates_of(page: Page, declared: Declared, shown: Shown) -> tuple[str | None, str | None]:
    reader = DateReader(page.language, _region(page, declared), label_of(page.tree))

    def schema(name: str) -> Iterator[date | None]:
        return (reader.read(values[0]) for values in declared.schema(name))

    def video(name: str) -> Iterator[date | None]:
        return (reader.read(values[0]) for values in declared.video(name))

    if _is_listing(page, declared, shown):
        # Its other dates are those of its newest entry, which is about when it was fetched.
        return _iso(_first(schema("datePublished"))), _iso(_first(schema("dateModified")))
    seen = list(_shown_dates(shown, reader))
    stated = [
        _first(schema("datePublished")),
        _first(map(reader.read, declared.meta(_PUBLISHED_META))),
    ]
    near = [day for day, is_change, is_near in seen if is_near and not is_change]
    # If the page shows the day that it declares, an earlier one beside it is of something else.
    if set(near).isdisjoint(stated):
        stated += near[:1]
    published = chain(
        [_earliest(list(filter(None, stated)))],
        schema("dateCreated"),
        (day for day, is_change, _ in seen if not is_change),
        (reader.read(f"{y}-{m}-{d}") for y, _, m, d in _IN_URL.findall(urlsplit(page.url).path)),
        (
            reader.read(value)
            for value in declared.meta(_VAGUE_META)
            if declared.is_article or ":" not in value
        ),
        [_only(_marked_dates(shown, reader))],
        video("datePublished"),
        video("uploadDate"),
        [_only(map(reader.read, set(_IN_SCRIPT.findall(page.html)) - declared.other_days()))],
        # Many pages show only "Updated", which is then the date of the text as it stands.
        (day for day, _, _ in seen),
    )
    modified = chain(
        schema("dateModified"),
        map(reader.read, declared.meta(_MODIFIED_META)),
        (day for day, is_change, _ in seen if is_change),
    )
    return _iso(_first(published)), _iso(_first(modified))


def _iso(day: date | None) -> str | None:
    return day.isoformat() if day else None


def _is_listing(page: Page, declared: Declared, shown: Shown) -> bool:
    is_home = urlsplit(page.url)[2:4] == ("/", "")
    has_entries = shown.teasers >= (_HOME_ENTRIES if is_home else _LISTING_ENTRIES)
    return not declared.is_article and (has_entries or declared.is_collection)


def _first(days: Iterable[date | None]) -> date | None:
    return next(filter(None, days), None)


def _only(days: Iterable[date | None]) -> date | None:
    """Several would be those of a list's entries."""
    different = set(filter(None, days))
    return different.pop() if len(different) == 1 else None


def _earliest(days: list[date]) -> date | None:
    """Some sites declare their last build as the publication. One day apart is only a time zone."""
    return _first(day for day in days if (day - min(days)).days <= 1)


def _region(page: Page, declared: Declared) -> str | None:
    """The country of the domain, or of the declared language."""
    ending = without_port(host_of(page.url)).rpartition(".")[2]
    if len(ending) == 2 and ending.isalpha() and ending not in _GENERIC_ENDINGS.split():
        return ending
    tags = [page.tree.root.attributes.get("lang") if page.tree.root else None]
    tags += declared.meta("og:locale")
    regions = (re.fullmatch(r"\w+[-_]([a-z]{2})", (tag or "").lower()) for tag in tags)
    return next((match[1] for match in regions if match), None)


def _shown_dates(shown: Shown, reader: DateReader) -> Iterator[tuple[date, bool, bool]]:
    """Each date that may be the page's, the likeliest first, whether it is of a change, and whether
    it stands by the headline.
    """
    marked = [piece for piece in shown.elements if _DATE_NAMES.search(piece.names)]
    pieces = sorted(marked + shown.lines, key=lambda piece: piece.remoteness)
    for piece in pieces:
        is_near = _is_by_headline(piece, shown)
        for day, label, rest in _dates_in(piece, reader):
            if _is_of_another(label) or len(rest.split()) > _MAX_OTHER_WORDS:
                continue
            is_first = _PUBLISHED.search(label) or "publish" in piece.names
            if _is_change(label, piece.names):
                yield day, True, is_near
            elif is_first or is_near:
                yield day, False, is_near


def _marked_dates(shown: Shown, reader: DateReader) -> Iterator[date]:
    """Those that the markup calls the article's date, wherever they stand, as at a post's foot."""
    for piece in shown.elements:
        is_the_articles = piece.in_article or _ARTICLE_NAMES.search(piece.names)
        if is_the_articles and re.search(r"^time |(?<![a-z])date", piece.names):
            for day, label, rest in _dates_in(piece, reader):
                if not (rest.strip() or _is_of_another(label) or _is_change(label, piece.names)):
                    yield day


def _is_by_headline(piece: Piece, shown: Shown) -> bool:
    """Above the headline and outside the article, a bare date is as often today's."""
    if shown.has_headline and piece.distance >= 0:
        return piece.distance <= _NEAR
    is_the_articles = piece.in_article or bool(_ARTICLE_NAMES.search(piece.names))
    return is_the_articles and _NEAR_ABOVE <= piece.distance <= _NEAR


def _is_of_another(label: str) -> bool:
    return bool(_NOT_THE_PAGES.search(label) or _EARLIER.search(label))


def _is_change(label: str, names: str) -> bool:
    """The last word of a label decides, and the element's names only if there is none."""
    ends = [
        max((m.end() for m in each.finditer(label)), default=0) for each in (_PUBLISHED, _MODIFIED)
    ]
    if any(ends):
        return ends[1] > ends[0]
    return bool(re.search("updat|modif", names)) and "publish" not in names


def _dates_in(piece: Piece, reader: DateReader) -> Iterator[tuple[date, str, str]]:
    """Each date with the words before it, and all that is no date."""
    text, before = fold(piece.text), re.split(r"\d", fold(piece.before))[-1]
    attributes = piece.node.attributes if piece.node else {}
    for name in ("datetime", "content", "title"):
        if (value := attributes.get(name)) and (day := reader.read(value)):
            yield day, before + re.split(r"\d", text)[0], ""
            return
    end = 0
    for found in reader.find(text):
        label = (text[end : found.start] if end else before + text[: found.start])[-40:]
        yield found.day, label, text[end : found.start] + text[found.end :]
        end = found.end
