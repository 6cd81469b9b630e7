import contextlib
import itertools
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

from tests.output.report.browsers import Tab, launch_chromium, launch_firefox
from tests.output.report.pages import report, whole_report
from tests.output.scoring import FEW, scored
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
def comparison():
    """Three methods on a few of the sample's images. A browser's work grows with the rows."""
    files = {
        "hloc": "precise.txt",
        "hloc_sg": "rival.txt",
        "a method with a long label": "rough.txt",
    }
    methods = {label: SAMPLE / name for label, name in files.items()}
    return scored(SAMPLE / "ref", methods, FEW, uncertainty=True, resamples=20)


@pytest.fixture(scope="session")
def compared(comparison):
    """The result, and its page with blank figures."""
    return replace(comparison.scores, is_comparison=True), report(comparison)


@pytest.fixture(scope="session")
def with_figures(comparison):
    return whole_report(comparison)
