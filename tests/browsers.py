"""Real browsers for the pages. Any script error, dialog, outside request or sideways scroll fails the test."""

import pytest
from support import program

DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True}
SCREENS = pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
BROWSERS = pytest.mark.parametrize("browser", ["chromium", "firefox"])
# Playwright drives a stock Firefox through WebDriver BiDi, by this channel.
LAUNCH = {
    "chromium": ("chromium", {"args": ["--disable-gpu", "--disable-quic"]}),
    "firefox": ("firefox-esr", {"channel": "moz-firefox"}),
}


@pytest.fixture(scope="module")
def launch():
    launched = {}
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:

        def browser(name):
            if name not in launched:
                path, settings = LAUNCH[name]
                launched[name] = getattr(playwright, name).launch(executable_path=program(path), **settings)
            return launched[name]

        yield browser
        for own in launched.values():
            own.close()


@pytest.fixture
def visit(launch):
    pages, problems = [], []

    def go(path, screen=PHONE, browser="chromium"):
        pages.append(page := launch(browser).new_page(**screen))
        page.set_default_timeout(15_000)
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))
        page.goto((path / "report.html" if path.is_dir() else path).as_uri())
        return page

    yield go
    for page in pages:
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        page.close()
    assert not problems


def shown(page):
    """The numbers on the cards, in order."""
    return [int(text) for text in page.locator(".event h3 b").all_inner_texts()]


def in_player(page):
    return int(page.locator("#player[open] h3 b").inner_text())


def until_video(page, condition):
    page.wait_for_function(f"() => {{ const video = document.querySelector('#player video'); return {condition} }}")
