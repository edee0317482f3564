"""Seeds as people give them: typed, in a list, or in a spreadsheet's export."""

from sitevec.crawler.seeds.address import Seed
from sitevec.crawler.seeds.argument import read_seeds

__all__ = ["Seed", "read_seeds"]
