"""The page under axe-core's rules: WCAG A and AA, and its best practices."""

import pytest

from tests.output.report.browsers import accessibility_faults, in_both_browsers
from tests.support import posebench

UNFOLD = "document.querySelectorAll('details').forEach(each => each.open = true)"


@in_both_browsers
def test_a_fault_is_found(visit):
    faults = accessibility_faults(visit("<!doctype html><meta charset=utf-8><button></button>"))
    assert any(fault.startswith("button-name at button") for fault in faults)


@pytest.mark.parametrize(
    ("command", "width"),
    [
        ("compare ref precise.txt rough.txt --baseline rough --resamples 20", 1280),
        ("eval ref own_frame.txt --align sim3 --resamples 20", 390),
    ],
)
def test_the_page_breaks_no_rule(command, width, visit, sample):
    page = visit(posebench(f"{command} --report -").stdout)
    page.set_viewport_size({"width": width, "height": 800})
    page.evaluate(UNFOLD)
    faults = accessibility_faults(page)
    assert not faults, "\n".join(faults)
