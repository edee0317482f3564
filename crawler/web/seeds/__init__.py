"""Seeds as people give them: typed, in a list, or in a spreadsheet."""

from sitevec.crawler.web.seeds.address import Seed
from sitevec.crawler.web.seeds.argument import read_seeds

__all__ = ["Seed", "read_seeds"]
