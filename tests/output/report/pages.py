"""Making a page, and reading what a browser shows of it."""

from posebench_cli.drawing import prepare
from posebench_cli.output.report.page import render
from tests.output.scoring import scored


def report(scoring, photo_folder=None):
    return render(scoring.scores, prepare.for_report(scoring, photo_folder))


def report_on(reference, submission, **settings):
    return report(scored(reference, {"ours": submission}, no_intervals=True, **settings))


def column(page, title):
    """The texts of one column of the table of images."""
    titles = page.locator("#images th").all_text_contents()
    cells = page.locator(f"#images tbody td:nth-child({titles.index(title) + 1})")
    return cells.all_text_contents()


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_text_contents()]
