"""Telling words, in many languages: those that a page shows, and the names of its boxes.

The noise model reads `POINTER` and `PRICE`, so a change to either needs a new `EXTRACTOR_VERSION`.
"""

import re


def any_of(words: str) -> str:
    """A pattern for any of the words. An underscore stands for a space."""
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

_SENTENCE_END = re.compile(r"[.!?。！？؟।][\"'”’»)]*$")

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

_POINTING = """read (?:more|also|next)|also read|related(?: \\w+)?|don.t miss|lesen sie auch
|mehr zum thema|(?:à )?lire (?:aussi|également)|le[ae] (?:también|más)|leggi anche
|leia (?:também|mais)|читайте также|baca juga|lees ook|läs (?:mer|också)
|czytaj (?:także|też)|相关阅读|関連記事"""
POINTER = re.compile(
    rf"\W{{0,3}}(?:{''.join(_POINTING.splitlines())})\s?[:：|>»–—-]", re.IGNORECASE
)
"""Matches the start of a line within an article that points to another, as "Read more:" does."""


def _named(words: str) -> re.Pattern[str]:
    """A pattern for the names of a box, as `boxes.names_of` spells them."""
    return re.compile(" (?:{}) ".format("|".join(words.split()).replace("_", " ?")))


AD_BOX = _named(
    """ads? advert\\w* adsbygoogle ad_(?:slot|unit|box) sponsor(?:ed)? dfp outbrain taboola
    werbung anzeige"""
)
# Boxes of these names are no content, even where the model kept their text.
TEASER_BOX = _named(
    """related\\w* popular trending most_(?:read|viewed|popular) recommended recommendations?
    recent_(?:posts|comments|entries) latest_posts (?:up|cross)_sells?"""
)
MENU_BOX = _named("<nav> navigation breadcrumbs? cookies? consent newsletter")
# These are the frame where they are outside the main column.
SIDEBAR_BOX = _named("<aside> complementary sidebar\\w* side_bar")
FRAME_BOX = _named("<footer> contentinfo banner footer nav navbar")
# Content is often in boxes of these names too, so they only confirm the model's doubt.
DOUBTFUL_BOX = _named(
    """<dialog> menu promo\\w* teasers? share sharing social comments? pagination pager prev
    previous next modal popup toolbar ticker mini_cart masthead"""
)
MAIN_BOX = _named("<main> <article> main article_body")
PRICE_BOX = _named("prices? pricing preis prix precio prezzo stock availability inventory")


def ends_as_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text))
