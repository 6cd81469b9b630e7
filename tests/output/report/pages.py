"""Making a page, and reading what a browser shows of it."""

import functools
from unittest import mock

import pytest

from posebench_cli.output.report import charts
from posebench_cli.output.report.page import render
from posebench_cli.report_data import prepare
from tests.output.scoring import ON_A_FEW, scored
from tests.support import SAMPLE, posebench

AGAINST_A_BASELINE = f"compare ref precise.txt rough.txt {ON_A_FEW} --baseline rough"
ALIGNED = f"eval ref own_frame.txt {ON_A_FEW} --align sim3 --uncertainty --resamples 20"
UNFOLD = "document.querySelectorAll('details').forEach(each => each.open = true)"


def whole_report(scoring, photo_folder=None):
    return render(scoring.scores, prepare.for_report(scoring, photo_folder))


def report(scoring, photo_folder=None):
    """Its figures with axes are blank, since drawing them takes most of a small page's time."""
    with mock.patch.object(charts, "_drawn", return_value=b""):
        return whole_report(scoring, photo_folder)


def report_on(reference, submission, queries=None, **settings):
    return report(scored(reference, {"ours": submission}, queries, no_intervals=True, **settings))


@functools.cache
def report_of_command(command):
    """The whole page of a command on the sample data."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(SAMPLE)
        done = posebench(f"{command} --report -")
    assert done.exit_code == 0, done.output
    return done.stdout


def column(page, title):
    """The texts of one column of the table of images."""
    titles = page.locator("#images th").all_text_contents()
    cells = page.locator(f"#images tbody td:nth-child({titles.index(title) + 1})")
    return cells.all_text_contents()


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_text_contents()]


def click_middle(page, element):
    """With the mouse, whatever lies on top there."""
    element.scroll_into_view_if_needed()
    box = element.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
