"""What one page gives away: by its markup, which can be proof, or by its words, which cannot."""

import re
from enum import Enum
from urllib.parse import unquote, urlsplit

from sitevec.features.page.document import Page
from sitevec.features.store import causes

TINY_TEXT = 400  # characters of main text
SHORT_TEXT = 1500  # Few stand-ins are longer.
_NOTICE_TEXT = 200  # In a longer text, a word such as "captcha" hints at nothing.
_LABEL_TEXT = 40  # as in "Forgot your password?"
_FEW = 3  # links on a login page, or words in its title


class StandIn(Enum):
    NOT_FOUND = causes.SOFT_404
    BOT_CHECK = causes.BOT_CHECK
    LOGIN = causes.LOGIN_WALL
    CONSENT = causes.CONSENT_WALL
    GATE = causes.GATE
    MAINTENANCE = causes.MAINTENANCE
    PARKED = causes.PARKED
    DEFAULT_PAGE = causes.DEFAULT_PAGE
    ONE_TEXT = causes.ONE_TEXT
    BARE = causes.BARE_NOTICE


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
PASSWORD = f"input[type=password i]:not(body :is({_ASIDE}) *)"
_CONTACT_FORM = "textarea, input[type=email i]"  # which may have a captcha of its own
_BUTTON = ":is(button, input[type=submit i], input[type=button i]):not(nav *, header *)"
_TEXT_FIELD = "textarea, input:is(:not([type]), [type=text i], [type=email i], [type=search i])"

_HINTS = {
    StandIn.BOT_CHECK: r"just a moment|checking (your|if)|are you (a )?(human|robot)|captcha"
    r"|verify(ing)? (that )?you|unusual traffic|attention required|security check|не робот",
    StandIn.MAINTENANCE: r"((down|closed|offline) for|under(going)?)( \w+)? maintenance"
    r"|(scheduled|site) maintenance|maintenance mode|^maintenance$"
    r"|be (right )?back|back (soon|shortly)|technical difficult|(temporarily|service) unavail"
    r"|database error|error establishing|internal server error"
    r"|wartungs(arbeit|modus)|\be[nm] (maintenance|mantenimiento|manuten)"
    r"|\bin (manuten|onderhoud)"
    r"|технические работы|メンテナンス中|维护中|維護中|점검 ?중",
    StandIn.PARKED: r"\b(this|diese|ce|este|deze) dom[aeiíno]{3,5}\b.{0,40}"
    r"\b(sale|purchase|parked|expired|(ver)?kauf|vend|venta|koop)|buy this domain"
    r"|(domain( name)?|\w\.[a-z]{2,}) (is |may be )?(for sale|parked)"
    r"|account (has been )?suspended",
    StandIn.NOT_FOUND: r"\b404\b|not (be )?found|(n.t|not|longer) (exist|find th)"
    r"|no such page|nothing found|nicht gefunden|introuvable|non trouv|non trovat"
    r"|n[oã]o? encontrad|niet gevonden|nie znalezion|не найден"
    r"|bulunamad|見つかりません|找不到|不存在|찾을 수 없",
    StandIn.LOGIN: r"(\b|user)(log|sign)[ -]?in\b|session (has )?expired|access denied"
    r"|anmelden|^anmeldung$|connexion|iniciar sesi|inloggen|войти|вход\b|ログイン|登录|로그인",
    StandIn.CONSENT: r"(use|accept)\w* (\w+ )?cookies|consent|before you continue|your privacy"
    r"|zustimm|einwillig",
}
_PATTERNS = {kind: re.compile(words, re.MULTILINE) for kind, words in _HINTS.items()}
_IN_ANY_TEXT = (StandIn.LOGIN, StandIn.CONSENT)  # Real pages have these words in their margins.
_AGE = re.compile(
    r"(?<![\d.,:$€£])(18|19|20|21)(\+|[^\d.!\n]{0,30}[?？]| (years|or older|or over))"
    r"|legal (drinking )?age|age (check|verification)|verify your age"
)
# The whole title or headline of what web servers show until they are given a site.
_DEFAULT_PAGE = re.compile(
    r"^(welcome to (nginx|openresty|tengine|centos|caddy)( on [\w ]+)?|it works|caddy works"
    r"|iis\d*( windows( server)?)?|default (web ?site|site) page"
    r"|(?P<long>(apache2 \w+|domain|web server.s) default page(: it works)?"
    r"|test page for the [\w ]*server[\w ]*|[\w ]*http server test page[\w ]*))!?$",
    re.MULTILINE,
)


def hint_in(heading: str, text: str, is_bare: bool) -> tuple[StandIn | None, bool]:
    """What a short page's words suggest, and whether those words are in its heading."""
    for kind, words in _PATTERNS.items():
        if words.search(heading.lower()):
            return kind, True
    if len(text) <= (TINY_TEXT if is_bare else _NOTICE_TEXT):
        for kind, words in _PATTERNS.items():
            if kind not in _IN_ANY_TEXT and words.search(text.lower()):
                return kind, False
    return None, False


def proof_in(
    page: Page, heading: str, lines: list[str], has_pictures: bool, has_password: bool
) -> StandIn | None:
    """What a short page's markup shows it to be. `lines` is its main text, but for the heading."""
    find = page.tree.css_first
    for kind, selector in _KNOWN_MARKUP.items():
        if find(selector):
            return kind
    if has_password:
        # Any page may have a login box. A login page has next to nothing else.
        forms = "".join("".join(form.text().split()) for form in page.tree.css("form"))
        rest = " ".join(line for line in lines if "".join(line.split()) not in forms)
        if any(map(str.isdigit, heading.rpartition("\n")[2] + rest)):
            return None
        if _PATTERNS[StandIn.LOGIN].search(f"{heading} {unquote(urlsplit(page.url).path)}".lower()):
            return StandIn.LOGIN if len(rest) <= _NOTICE_TEXT else None
        # A page that scripts fill in has nothing but its title to show for itself.
        says_more = len(rest) > _LABEL_TEXT or len(page.title.split()) > _FEW
        shows_more = has_pictures or len(page.referrers["a"]) > _FEW
        return None if says_more or shows_more else StandIn.LOGIN
    text = " ".join(lines)
    is_check = len(text) <= TINY_TEXT and hint_in(heading, text, False)[0] is StandIn.BOT_CHECK
    return StandIn.BOT_CHECK if is_check and find(_CAPTCHA) and not find(_CONTACT_FORM) else None


def asks_to_choose(page: Page) -> bool:
    """Whether a page has a form to send, and nothing to type into it."""
    find = page.tree.css_first
    return bool(find(f"form[method=post i] {_BUTTON}")) and not find(_TEXT_FIELD)


def placeholder_in(page: Page, heading: str, text: str) -> StandIn | None:
    """What a page without menus is, if it is found in the place of a whole site."""
    heading, said = heading.lower(), f"{heading}\n{text}".lower()
    if (found := _DEFAULT_PAGE.search(heading)) and (found["long"] or len(text) <= TINY_TEXT * 2):
        return StandIn.DEFAULT_PAGE
    if len(text) > TINY_TEXT * 2:
        return None
    if _PATTERNS[StandIn.PARKED].search(said if len(text) <= TINY_TEXT else heading):
        return StandIn.PARKED
    answers = [link for link in page.referrers["a"] if len(link.text().split()) <= 5]
    has_answers = page.tree.css_first(_BUTTON) or (len(answers) >= 2 and _AGE.search(heading))
    is_gate = len(text) <= TINY_TEXT and has_answers and not page.tree.css_first(_CONTACT_FORM)
    return StandIn.GATE if is_gate and _AGE.search(said) else None
