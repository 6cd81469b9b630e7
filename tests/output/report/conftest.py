import contextlib
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

from tests.output.report.browsers import launch_chromium, launch_firefox
from tests.output.report.pages import report
from tests.output.scoring import scored
from tests.support import SAMPLE


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="session")
def chromium(playwright):
    with contextlib.closing(launch_chromium(playwright)) as browser:
        yield browser


@pytest.fixture(scope="session")
def firefox(playwright):
    with contextlib.closing(launch_firefox(playwright)) as browser:
        yield browser


@pytest.fixture
def browser(request):
    return request.getfixturevalue(getattr(request, "param", "chromium"))


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page in the browser. It may cause no error, no dialog and no request."""
    page = browser.new_page()
    events = []

    def note_request(request):
        if not (request.url.startswith("data:") or request.is_navigation_request()):
            events.append(request)

    def open_page(html, fragment=""):
        (tmp_path / "page.html").write_text(html, encoding="utf-8")
        page.goto((tmp_path / "page.html").as_uri() + fragment)
        return page

    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: events.append(what))
    page.on("request", note_request)
    yield open_page
    page.close()
    assert events == []


@pytest.fixture(scope="session")
def compared():
    """Three methods on the sample data: the result and its page."""
    files = {
        "hloc": "precise.txt",
        "hloc_sg": "rival.txt",
        "a method with a long label": "rough.txt",
    }
    methods = {label: SAMPLE / name for label, name in files.items()}
    scoring = scored(SAMPLE / "ref", methods, uncertainty=True, resamples=50)
    return replace(scoring.scores, is_comparison=True), report(scoring)
