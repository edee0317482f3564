"""The most that one page or sitemap may hold. Each is far above what real ones need."""

MAX_PAGE_BYTES = 16 * 2**20
MAX_PDF_MEMORY = 2**30  # For reading one PDF, whose streams may inflate to any size.
MAX_URL_LENGTH = 4096
MAX_LINKS = 100_000
MAX_TERMS = 250_000
MAX_WORD_LENGTH = 100  # A longer run of letters is data, not a word, and is left out.

# Past these an HTML parser's time or memory stops growing in proportion to the page.
MAX_TAGS = 1_000_000
MAX_DEPTH = 10_000
MAX_ATTRIBUTES = 5_000  # On one element.
MAX_NAMES = 80_000  # Different names of tags and attributes.
MAX_PARSER_STEPS = 200_000_000  # Comparisons with open elements and with earlier attributes.
MAX_COPIED_BYTES = 256 * 2**20  # Reopened formatting elements, and text joined across stray tags.

# The sitemap protocol's own limits.
MAX_SITEMAP_BYTES = 50 * 2**20
MAX_SITEMAP_ENTRIES = 50_000
