"""sitevec's Scrapy settings. The manual explains each, and components.py has the wiring."""

from sitevec.features.base.limits import MAX_PAGE_BYTES as _MAX_PAGE_BYTES


class PublicDefault(int):
    """A limit for other people's servers. Loopback hosts ignore it, but not the user's own."""


BOT_NAME = "sitevec"
SPIDER_MODULES = ["sitevec.crawler.spiders"]
COMMANDS_MODULE = "sitevec.crawler.commands"

ITEM_PIPELINES = {
    "sitevec.crawler.pipelines.LinkPipeline": 100,
    "sitevec.crawler.pipelines.ResourcePipeline": 200,
    "sitevec.crawler.pipelines.TitlePipeline": 300,
    "sitevec.crawler.pipelines.BodyPipeline": 400,
    "sitevec.crawler.pipelines.VectorPipeline": 900,
}

# Manners
USER_AGENT = "sitevec/1.0 (focused web crawler)"
ROBOTSTXT_OBEY = True
DOWNLOAD_DELAY = PublicDefault(1)
CONCURRENT_REQUESTS_PER_DOMAIN = PublicDefault(1)
CONCURRENT_REQUESTS = 512
REACTOR_THREADPOOL_MAXSIZE = 32
DOWNLOAD_DELAY_JITTER = 0
SITEVEC_SERVER_RATE = PublicDefault(4)
SITEVEC_CONTACT = None
SITEVEC_ROBOTS_META = True
SITEVEC_DISCOVERY = True

# Requests
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
COOKIES_ENABLED = False
HTTPCACHE_IGNORE_HTTP_CODES = [304]  # A cached 304 would be wrong for any other store.
SITEVEC_HEADERS = None
SITEVEC_LOGINS = None
SITEVEC_PROXY = None
SITEVEC_CHROMIUM = None
SITEVEC_RENDER_HOSTS = None

# Safety and limits
DOWNLOAD_MAXSIZE = _MAX_PAGE_BYTES
DOWNLOAD_TIMEOUT = 30
DOWNLOAD_VERIFY_CERTIFICATES = True
REMOTE_CONTROL_ENABLED = False
TELNETCONSOLE_ENABLED = False
TWISTED_DNS_RESOLVER = "sitevec.crawler.download.guard.PinnedResolver"
SITEVEC_ALLOW_PRIVATE = False
SITEVEC_EXTRACTION_TIMEOUT = 20
SITEVEC_TRAPS = True
SITEVEC_STAND_INS = True

# Features
SITEVEC_NOISE = "model"
SITEVEC_DENSITY_THRESHOLD = None
SITEVEC_STOP_WORDS = None
SITEVEC_STEM = False
SITEVEC_DIGITS = False
SITEVEC_GROUPS = None

# What counts as a change
SITEVEC_WATCH = None
SITEVEC_IGNORE = None

# The store and its workers
SITEVEC_STORE = None
SITEVEC_KEEP_HTML = True
SITEVEC_LEASE_SECONDS = 30
SITEVEC_PRESET = None

LOG_LEVEL = "WARNING"
LOG_FORMAT = "%(asctime)s %(levelname)s: %(message)s"
