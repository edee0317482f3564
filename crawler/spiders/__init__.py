"""The spiders: `site` crawls the web, and `archive` reads what was saved from it."""
