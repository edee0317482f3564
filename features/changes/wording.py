"""What a text's form says in many languages: a price, a relative time, a counter, an advertisement.

These are hints for a page that is seen alone. In other languages, the site's other pages and the
page's history give the same verdicts.
"""

import re


def _any(words: str) -> str:
    return "(?:{})".format("|".join(words.split()).replace("_", " "))


_SIGN = r"[$¢-¥֏؋৳฿៛\u20a0-\u20c0﷼＄￥￦]"
_CURRENCY = _any(
    r"""USD EUR GBP CHF JPY CNY RMB CAD AUD NZD INR BRL MXN SEK NOK DKK PLN CZK HUF RON RUB UAH TRY
    ZAR AED SAR KRW IDR VND SGD HKD S?Fr\.? Rs\.? Rp RM TL Ft Kč zł kr\.? lei лв руб\w* грн р\. đ
    [Ee]uros? [Dd]ollars? [Pp]ounds? ريال درهم جنيه تومان"""
)
PRICE = re.compile(
    rf"(?:{_SIGN}|\b{_CURRENCY}) ?\d|\d,[-–]"
    rf"|\d[,.]?[-–]? ?(?:{_SIGN}|{_CURRENCY}(?!\w)|[元円원]|บาท)"
)
STOCK = re.compile(
    _any(
        """\\bstock\\b sold_out \\b(?:un)?available pre-?order back-?order \\d_left lager verfügbar
        lieferbar ausverkauft vorrätig disponib disponív épuisé agotado esgotado estoque esaurito
        voorraad uitverkocht dostępn skladem stokta наличии наявності
        在庫 库存 庫存 缺货 품절 재고"""
    ),
    re.IGNORECASE,
)

_AMOUNT = r"(?:\d{1,3}|\b" + _any(r"an? one a_few eine[mr] une? un[ao] uma? een en ett") + r"\b)"
_UNIT = r" ?[^\s\d]{1,12}"
_LENGTH = rf"{_AMOUNT}{_UNIT}(?:,? (?:\w{{1,3}} )?\d{{1,2}}{_UNIT})?"
# These also stand before other counts, as in "vor 30 Zeugen", so the unit must be one of time.
_SINCE_WESTERN = _any("vor il_y_a hace há fa")
_TIME_UNIT = r"(?:se[ckgmt]|m[ieêo]|st[du]|tag|woc|jah|h|jou|d[ií]|a[nñ]|[dj]\b)"
_SINCE = _any("před pred acum prije пре преди πριν منذ قبل לפני")
_AGO = _any(
    """ago fa atrás geleden sedan siden sitten temu назад тому önce ezelőtt în_urmă پیش قبل पहले
    (?:yang_)?lalu trước"""
)
_NOW = _any(
    """just_now today yesterday last_(?:week|month|year) heute (?:vor)?gestern gerade_eben
    aujourd.hui hoy ayer hoje ontem oggi ieri vandaag gisteren dzisiaj wczoraj dnes včera сегодня
    вчера только_что bugün dün idag igår"""
)
_COUNTED = _any(
    """(?:page_?)?views? viewed reads hits visits visitors? viewers? likes? shares? comments?
    followers? (?:people|users?|members?|guests?)_(?:are|online|viewing|watching) aufrufe? besucher
    kommentare? vues? commentaires? visitas vistas lecturas visualiza\\w+ visualizzazioni
    coment[aá]rios? commenti weergaven reacties wyświetle\\w+ просмотр\\w* перегляд\\w*
    комментари\\w+ görüntülenme مشاهد\\w+"""
)
_COUNTED_UNSPACED = _any("阅读 閱讀 浏览 瀏覽 点击 點擊 查看 评论 人气 閲覧 조회")
_COUNT = r"\d[\d.,]*(?: \d{3})*(?: ?[kKM万]\b)?"
_RELATIVE = re.compile(
    rf"(?:\b(?:about|over|almost) )?{_LENGTH} {_AGO}\b|\b{_SINCE} {_LENGTH}"
    rf"|\b{_SINCE_WESTERN} (?={_AMOUNT} ?{_TIME_UNIT}){_LENGTH}"
    r"|\d{1,3} ?\w{1,3}? ?(?:[前전]|ที่แล้ว)|\d{1,3} (?:perce|órája|napja|hete|hónapja)",
    re.IGNORECASE,
)
# In a sentence, these would be part of what it says.
_IN_A_LABEL = re.compile(
    rf"(?:\b{_NOW}\b|刚刚|[今昨][天日])(?:,? (?:\w{{1,3}} )?\d\d?:\d\d(?: ?[ap]m)?)?"
    rf"|(?:{_COUNT}|\bno|\bone) {_COUNTED}\b|\b{_COUNTED} ?[:(]? ?{_COUNT}"
    rf"|{_COUNT} ?[次人条]?{_COUNTED_UNSPACED}|{_COUNTED_UNSPACED}\w{{0,2}} ?[:：(（]? ?{_COUNT}"
    r"|\bin [\d.,]+ ?(?:seconds?|secs?|m?s)\b|(?:©|copyright)\D{0,40}\d{4}(?: ?[-–] ?\d{4})?",
    re.IGNORECASE,
)
_LABEL_LENGTH = 120
_CLOCK = re.compile(r"(?:\d\d:\d\d:\d\d|\d:\d\d:\d\d(?= ?[AP]M))")
_STAMP = re.compile(
    r"(?:\w{3},? )?(?:\d{1,4}[-./ ]\w{1,9}[-./ ]\d{1,4}|\w{3,9} \d\d?,? \d{4})?"
    rf"(?:T|,? (?:\w{{1,3}} )?)?{_CLOCK.pattern}(?:\.\d+)?(?: ?[AP]M)?"
)

_ADVERTISEMENT = _any(
    """ads? advert(?:isement|ising)?s? sponsor(?:ed)?(?:_\\w+)? promoted paid_(?:content|post)
    anzeigen? werbung publicité sponsorisé publicidade? patrocinado pubblicità advertentie annonse?
    reklam[ae]? реклама 广告 廣告 広告 광고 إعلان"""
)
_TEASERS = _any(
    """most_(?:read|popular|viewed|shared|commented) trending popular related recommended
    you_(?:may|might)_(?:also_)?(?:like|enjoy|be) (?:read|see)_next also_read read_also more_from
    more_stories don.t_miss customers_(?:also|who) recently_viewed meistgelesen beliebt ähnliche
    mehr_zum_thema auch_interessant lesen_sie_auch das_könnte (?:les_)?plus_lus (?:à_)?lire_aussi
    (?:lo_)?más_(?:leíd|vist) te_puede_interesar mais_lid leia_também (?:i_)?più_lett leggi_anche
    meest_gelezen lees_ook популярн читайте_также самое_читаемое 热门 熱門 相关 相關 推荐 人気 関連
    おすすめ 인기"""
)
NOISE_LABEL = re.compile(
    rf"\W*(?:{_ADVERTISEMENT}(?:\W*$| ?[:|·•–—]| -| by )|{_TEASERS}[^.:]{{0,24}}(?::|\W*$))",
    re.IGNORECASE,
)
"""Matches the start of a box that says what it is."""


def volatile_spans(text: str, other: str) -> list[tuple[int, int]]:
    """Where a text tells the time or counts its readers. `other` is its other version."""
    found = list(_RELATIVE.finditer(text))
    if len(text) <= _LABEL_LENGTH:
        found += _IN_A_LABEL.finditer(text)
        # A time that is given to the second was written by a machine, and so was its date.
        if _CLOCK.findall(text) != _CLOCK.findall(other):
            found += _STAMP.finditer(text)
    return [match.span() for match in found]
