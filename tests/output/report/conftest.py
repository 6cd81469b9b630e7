import contextlib
import itertools
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

from tests.output.report.browsers import Tab, launch_chromium, launch_firefox
from tests.output.report.pages import whole_report
from tests.output.scoring import scored
from tests.support import SAMPLE


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="session")
def chromium(playwright):
    with contextlib.closing(launch_chromium(playwright)) as browser:
        yield Tab(browser)


@pytest.fixture(scope="session")
def firefox(playwright):
    with contextlib.closing(launch_firefox(playwright)) as browser:
        yield Tab(browser)


@pytest.fixture
def browser(request):
    return request.getfixturevalue(getattr(request, "param", "chromium"))


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page in the browser. It may cause no error, no dialog and no request."""
    numbers = itertools.count()

    def open_page(html, fragment="", width=1280, media="screen"):
        # A new address has no history, and so none of an earlier page's state.
        path = tmp_path / f"page{next(numbers)}.html"
        path.write_text(html, encoding="utf-8")
        return browser.open(path.as_uri() + fragment, width, media)

    browser.events.clear()
    yield open_page
    assert browser.events == []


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
    return replace(scoring.scores, is_comparison=True), whole_report(scoring)
