import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if chromium is None:
        pytest.skip("there is no chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a file, which must then raise no error and request nothing but itself."""
    events = []

    def open_file(file, width=1280, **options):
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        page.on("pageerror", events.append)
        page.on("console", events.append)
        page.on("request", lambda sent: sent.url == file.as_uri() or events.append(sent))
        page.goto(file.as_uri())
        return page

    yield open_file
    assert events == []
