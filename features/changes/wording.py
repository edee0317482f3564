"""What a text's form says, in many languages: a sentence, a price, a time, an advertisement."""

import re

from sitevec.features.changes.alignment import word_count


def any_of(words: str) -> str:
    return "(?:{})".format("|".join(words.split()).replace("_", " "))


_SIGN = r"[$¢-¥֏؋৳฿៛\u20a0-\u20c0﷼＄￥￦]"
_CURRENCY = any_of(
    r"""USD EUR GBP CHF JPY CNY RMB CAD AUD NZD INR BRL MXN SEK NOK DKK PLN CZK HUF RON RUB UAH TRY
    ZAR AED SAR KRW IDR VND SGD HKD S?Fr\.? Rs\.? Rp RM TL Ft Kč zł kr\.? lei лв руб\w* грн р\. đ
    [Ee]uros? [Dd]ollars? [Pp]ounds? ريال درهم جنيه تومان"""
)
PRICE = re.compile(
    rf"(?:{_SIGN}|\b{_CURRENCY}) ?\d|\d,[-–]"
    rf"|\d[,.]?[-–]? ?(?:{_SIGN}|{_CURRENCY}(?!\w)|[元円원]|บาท)"
)
STOCK = re.compile(
    any_of(
        """\\bstock\\b sold_out \\b(?:un)?available pre-?order back-?order \\d_left lager verfügbar
        lieferbar ausverkauft vorrätig disponib disponív épuisé agotado esgotado estoque esaurito
        voorraad uitverkocht dostępn skladem stokta наличии наявності
        在庫 库存 庫存 缺货 품절 재고"""
    ),
    re.IGNORECASE,
)

_CLOCK = re.compile(r"(?<![\d:.])[0-2]?\d(?:[:h.][0-5]\d(?![\d:])| ?(?:[ap]\.?m\b|Uhr|[時时点시]))")
_RANGE = re.compile(r"(?<![\d:./-])\d\d? ?[-–] ?\d\d?(?![\d:./-])")
_SENTENCE_END = re.compile(r"[.!?。！？؟।][\"'”’»)]*$")
_STATEMENT_WORDS = 4

_ADVERTISEMENT = any_of(
    """ads? advert(?:isement|ising)?s? sponsor(?:ed)?(?:_\\w+)? promoted paid_(?:content|post)
    anzeigen? werbung publicité sponsorisé publicidade? patrocinado pubblicità advertentie annonse?
    reklam[ae]? реклама 广告 廣告 広告 광고 إعلان"""
)
_TEASERS = any_of(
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


def ends_as_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text))


def is_statement(text: str) -> bool:
    """Whether it says something, unlike a label or a heading in a menu."""
    return word_count(text) >= _STATEMENT_WORDS or has_figures(text)


def has_figures(text: str) -> bool:
    """Whether it gives a price or hours."""
    return bool(PRICE.search(text) or _CLOCK.search(text) or _RANGE.search(text))
