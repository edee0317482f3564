"""The most that one page may hold. Each is far above what real pages need."""

MAX_PAGE_BYTES = 16 * 2**20
MAX_URL_LENGTH = 4096
MAX_LINKS = 100_000
MAX_TERMS = 250_000
