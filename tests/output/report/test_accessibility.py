"""The page under axe-core's rules: WCAG A and AA, and its best practices."""

import pytest

from tests.output.report.browsers import accessibility_faults, in_both_browsers
from tests.output.report.pages import AGAINST_A_BASELINE, ALIGNED, UNFOLD, report_of_command


@in_both_browsers
def test_a_fault_is_found(visit):
    faults = accessibility_faults(visit("<!doctype html><meta charset=utf-8><button></button>"))
    assert any(fault.startswith("button-name at button") for fault in faults)


@pytest.mark.parametrize(("command", "width"), [(AGAINST_A_BASELINE, 1280), (ALIGNED, 390)])
def test_the_page_breaks_no_rule(command, width, visit):
    page = visit(report_of_command(command), width=width)
    page.evaluate(UNFOLD)
    faults = accessibility_faults(page)
    assert not faults, "\n".join(faults)
