"""Small sites to report on, and what a report's table shows in a browser."""

from sitevec.features.report.render import write_report
from sitevec.features.upgrades.opening import open_database

from support.stores import html_page

HOSTILE = "</script><!--<script><img src=x onerror=window.hit=1>\"'&amp; {{ 7*7 }} \u2028"
ANIMALS = ["badger", "beaver", "heron", "otter", "stoat", "vole"]


def site(host, name, subjects=ANIMALS):
    menu = [f"http://{host}/", *(f"http://{host}/{subject}" for subject in subjects)]
    style = f"<link rel=stylesheet href=/{name}.css><script src=/{name}.js></script>"
    topics = ["home", *subjects]
    return {
        url: html_page(f"{topic} {name}", f"{topic} {topic}s {name}", menu) + style
        for url, topic in zip(menu, topics, strict=True)
    }


def report_on(store, path):
    with open_database(store) as db:
        write_report(db, path)
    return path


def shown(page, selector="b"):
    return page.locator(f"#pages tbody {selector}").all_inner_texts()
