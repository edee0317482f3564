"""What one short page gives away: by its markup, which can be proof, or by its words, a hint."""

import re
from enum import Enum
from urllib.parse import unquote

from sitevec.features.extraction import Features
from sitevec.features.html.page import Page
from sitevec.features.store import causes

TINY_TEXT = 400  # characters of main text
_NOTICE_TEXT = 200  # In a longer text, a word such as "cookie" hints at nothing.
_BARE_LINKS = 3  # A page with no more links than this has none of its site's menus.


class StandIn(Enum):
    NOT_FOUND = causes.SOFT_404
    BOT_CHECK = causes.BOT_CHECK
    LOGIN = causes.LOGIN_WALL
    CONSENT = causes.CONSENT_WALL
    MAINTENANCE = causes.MAINTENANCE
    PARKED = causes.PARKED
    OTHER = causes.ONE_TEXT


# What services put on their own pages only, and not on those that they protect.
_KNOWN_MARKUP = {
    StandIn.BOT_CHECK: """#challenge-running, #challenge-error-text, #cf-challenge-running,
        .cf-browser-verification, #cf-error-details, form[action*=__cf_chl], #px-captcha,
        script[src*="challenge-platform"][src*=orchestrate], iframe[src*="captcha-delivery.com"],
        script[src*="captcha-delivery.com"], iframe[src*=_Incapsula_Resource], #anubis_challenge,
        #sec-if-cpt-container, #ddg-captcha, script[src*="ddos-guard/js-challenge"],
        form[action*=validateCaptcha], meta[content*=sgcaptcha]""",
    StandIn.PARKED: """html[data-adblockkey], script[src*=sedoparking], script[src*=parkingcrew],
        script[src*=parking-lander], script[src*="adsense/domains/caf.js"]""",
}
_CAPTCHA = """.g-recaptcha, .h-captcha, .cf-turnstile, #challenge-form,
    :is(script, iframe):is([src*=captcha i], [src*=challenge i])"""
_ASIDE = """header, nav, aside, footer, dialog, [hidden], [id*=hidden i], [class*=modal i],
    [class*=sidebar i], [id*=sidebar i]"""
_PASSWORD = f"input[type=password i]:not(body :is({_ASIDE}) *)"
_CONTACT_FORM = "textarea, input[type=email i]"  # which may have a captcha of its own

_HINTS = {
    StandIn.BOT_CHECK: r"just a moment|checking (your|if)|are you (a )?(human|robot)|captcha"
    r"|verify(ing)? (that )?you|unusual traffic|attention required|security check|не робот",
    StandIn.MAINTENANCE: r"maintenance|be (right )?back|back (soon|shortly)|technical difficult"
    r"|(temporarily|service) unavail|database error|error establishing|internal server error"
    r"|wartung|mantenimiento|manuten[zç]|onderhoud"
    r"|технические работы|メンテナンス|维护|維護|점검",
    StandIn.PARKED: r"domain\b.{0,40}\b(for sale|parked|expired|kaufen)|buy this domain"
    r"|account (has been )?suspended",
    StandIn.NOT_FOUND: r"\b404\b|not (be )?found|(n.t|not|longer) (exist|find th)"
    r"|longer avail|no such page|nothing found|nicht gefunden|introuvable|non trouv|non trovat"
    r"|n[oã]o? encontrad|niet gevonden|nie znalezion|не найден"
    r"|bulunamad|見つかりません|找不到|不存在|찾을 수 없",
    StandIn.LOGIN: r"(\b|user)(log|sign)[ -]?in\b|session (has )?expired|access denied|anmeld"
    r"|connexion|iniciar sesi|inloggen|войти|вход|ログイン|登录|로그인",
    StandIn.CONSENT: r"cookie|consent|before you continue|your privacy|zustimm|einwillig",
}
_PATTERNS = {kind: re.compile(words) for kind, words in _HINTS.items()}


def read_marks(page: Page, features: Features, heading: str) -> tuple[StandIn | None, bool]:
    """What a short page seems to be, and whether that is proven. `heading` is title and h1."""
    find, is_tiny = page.tree.css_first, len(features.text) <= TINY_TEXT
    for kind, selector in _KNOWN_MARKUP.items():
        if find(selector):
            return kind, True
    heading = heading.lower()
    is_bare = is_tiny and len(features.groups["hyperlink"]) <= _BARE_LINKS
    is_notice = is_bare or len(features.text) <= _NOTICE_TEXT
    hint = _hint_in(heading) or (_hint_in(features.text.lower()) if is_notice else None)
    if find(_PASSWORD):
        asks = _PATTERNS[StandIn.LOGIN].search(f"{heading} {unquote(page.url).lower()}")
        return StandIn.LOGIN, is_bare or bool(asks and is_tiny)
    if (is_bare or hint is StandIn.BOT_CHECK) and find(_CAPTCHA) and not find(_CONTACT_FORM):
        return StandIn.BOT_CHECK, is_tiny and hint is StandIn.BOT_CHECK
    return hint, False


def _hint_in(text: str) -> StandIn | None:
    return next((kind for kind, words in _PATTERNS.items() if words.search(text)), None)
