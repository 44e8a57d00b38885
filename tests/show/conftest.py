"""Pages made by the real command and opened in real Chromium, from files, with no network."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from fewest.cli import main

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


class Shown:
    """An open page, read as a person would read it."""

    def __init__(self, page):
        self.page = page

    def text(self, selector):
        return self.page.locator(selector).inner_text()

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def press(self, name, section="#search"):
        self.page.locator(section).get_by_role("button", name=name, exact=True).click()

    @property
    def frontier(self):
        return " ".join(self.texts("#frontier .chip"))

    @property
    def position(self):
        return self.text("#search .position")


@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("the page is tested in Chromium, and there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def rules(tmp_path):
    """Save a rules file and give its name."""

    def save(source):
        path = tmp_path / "rules.py"
        path.write_text(source, encoding="utf-8")
        return str(path)

    return save


@pytest.fixture
def show(browser, tmp_path):
    """Run `fewest show` and open the page. A console message or a request fails the test."""
    output = tmp_path / "page.html"
    context = browser.new_context(offline=True, viewport={"width": 1280, "height": 900})
    complaints, requests = [], []
    context.on("console", lambda message: complaints.append(message.text))
    context.on("weberror", lambda failure: complaints.append(failure.error.stack))
    context.on("request", lambda request: requests.append(request.url))

    def run(*arguments, status=0):
        assert main(["show", *arguments, "-o", str(output)]) == status
        page = context.new_page()
        page.goto(output.as_uri())
        return Shown(page)

    yield run
    context.close()
    assert complaints == []
    assert set(requests) == {output.as_uri()}
