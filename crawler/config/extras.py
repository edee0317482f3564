"""Finding out before a run begins whether what its arguments need is there."""

import shutil

from scrapy.settings import BaseSettings

from sitevec.crawler.config.arguments import Arguments
from sitevec.crawler.config.settings import check_writable
from sitevec.features.base.errors import SitevecError, import_extra
from sitevec.features.formats.pdf import check_pdf_extra

_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")


def check_extras(settings: BaseSettings, arguments: Arguments) -> None:
    if arguments.dask:
        import_extra("distributed", "dask", "-a dask")
    if arguments.warc:
        import_extra("warcio", "warc", "-a warc")
        check_writable(arguments.warc)
    if arguments.pdf:
        check_pdf_extra()
    if arguments.render:
        import_extra("scrapy_playwright", "render", "-a render")
        find_chromium(settings)


def find_chromium(settings: BaseSettings) -> str:
    named = settings["SITEVEC_CHROMIUM"]
    if path := next(filter(None, map(shutil.which, [named] if named else _BROWSERS)), None):
        return path
    where = f"at {named}" if named else "on PATH: install it, or set SITEVEC_CHROMIUM"
    raise SitevecError(f"-a render needs Chromium, and there is none {where}")
