"""Why a URL was skipped or failed. Logic compares a cause's `code`; people read its `text`."""

from dataclasses import dataclass, field

from sitevec.features.base.limits import MAX_URL_LENGTH


@dataclass(frozen=True, slots=True)
class Cause:
    code: str
    text: str = field(default="{}", compare=False)

    def about(self, detail: object) -> "Cause":
        """The same cause, with the gap in its text filled."""
        return Cause(self.code, self.text.format(detail))


NONE = Cause("", "")
NOT_MODIFIED = Cause("not_modified", "not modified")
OUTSIDE = Cause("outside", "outside the site")
SETS_COOKIE = Cause("sets_cookie", "sets a cookie")
SCRIPTS_BLOCKED = Cause("scripts_blocked", "empty, with scripts blocked from {}")

# The crawl's own rules
DISALLOWED = Cause("disallowed", "disallowed by robots.txt")
EXCLUDED = Cause("excluded", "excluded by allow or deny")
LOGOUT = Cause("logout", "logout link")
NOINDEX = Cause("noindex", "noindex")
NOT_DUE = Cause("not_due", "not due")
ONLY_LEARNED = Cause("only_learned", "only learned from, as an example or counter-example")
PAST_LIMIT = Cause("past_limit")
PAST_SEED_LIMIT = Cause("past_seed_limit", "past max_pages_per_seed")
PRIVATE_ADDRESS = Cause("private_address", "private address, refused by the address guard")
REMOVED = Cause("removed", "removed by request")
TOO_DEEP = Cause("too_deep", "past max_depth")
TRAP = Cause("trap", "trap: {}")
URL_TOO_LONG = Cause("url_too_long", f"URL longer than {MAX_URL_LENGTH:,} characters")
USELESS_PATTERN = Cause("useless_pattern", "trap: a URL pattern of noindex pages or copies")

# What the host answered
GONE = Cause("gone", "HTTP {}")  # 404 and 410
DENIED = Cause("denied", "HTTP {}")  # 401 and 403
SERVER_ERROR = Cause("server_error", "HTTP 500")
HTTP_STATUS = Cause("http_status", "HTTP {}")  # any other
NETWORK = Cause("network")
BAD_BODY = Cause("bad_body")
TRUNCATED = Cause("truncated", "truncated reply")
TOO_LARGE = Cause("too_large", "larger than the limit of {}")
NOT_A_PAGE = Cause("not_a_page", "not a web page")
NOT_A_SITEMAP = Cause("not_a_sitemap", "not a sitemap or feed")
BAD_REDIRECT = Cause("bad_redirect")
NO_ROBOTS = Cause("no_robots")
HOST_GIVEN_UP = Cause("host_given_up")

# What stood in for the page
SOFT_404 = Cause("soft_404", "soft 404")
BOT_CHECK = Cause("bot_check", "bot check")
LOGIN_WALL = Cause("login_wall", "login wall")
CONSENT_WALL = Cause("consent_wall", "consent wall")
MAINTENANCE = Cause("maintenance", "maintenance page")
PARKED = Cause("parked", "parked domain")
ONE_TEXT = Cause("one_text", "stand-in page with one text for many URLs")
BARE_NOTICE = Cause("bare_notice", "notice without the site's template")
GATE = Cause("gate", "gate before the site")
DEFAULT_PAGE = Cause("default_page", "web server's default page")
MISSING = (GONE, SOFT_404)
ABANDONED = (PARKED, DEFAULT_PAGE)
WALLS = (BOT_CHECK, LOGIN_WALL, CONSENT_WALL, GATE, MAINTENANCE, ONE_TEXT, BARE_NOTICE, *ABANDONED)

# What happened here
DROPPED = Cause("dropped", "dropped by a {}")
EXTRACTION = Cause("extraction")
RENDERING = Cause("rendering", "rendering {}")
DAMAGED_WARC = Cause("damaged_warc", "damaged WARC record")
UNREADABLE_FILE = Cause("unreadable_file", "unreadable file ({})")
