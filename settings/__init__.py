"""Scrapy settings."""

BOT_NAME = "sitevec"
COMMANDS_MODULE = "sitevec.crawler.commands"
