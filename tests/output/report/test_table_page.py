"""`table --format html` in a browser."""

import pytest

from tests.output.report.browsers import accessibility_faults
from tests.support import SAMPLE, posebench

HOSTILE = '<img src=x onerror=alert(1)> "é" &lt;'


@pytest.fixture(scope="module")
def markup(tmp_path_factory):
    """Two references, with the users' text in every place that takes some."""
    folder = tmp_path_factory.mktemp("table")
    lists = " ".join(f"--queries {SAMPLE}/ref/queries/{name}.txt" for name in ("day", "night"))
    methods = f"{SAMPLE}/precise.txt {SAMPLE}/rival.txt --resamples 20"
    posebench(f"compare {SAMPLE}/ref {methods} --json {folder}/a.json")
    posebench(f"compare {SAMPLE}/second_reference.txt {lists} {methods} --json {folder}/b.json")
    (folder / "sheet.csv").write_text(
        f"method\tfamily\tB: day\t{HOSTILE}\n{HOSTILE}\t{HOSTILE}\tx\t{HOSTILE}\n", "utf-8"
    )
    done = posebench(
        f"table '<b>A={folder}/a.json' B={folder}/b.json --sheet {folder}/sheet.csv "
        f"--format html --caption '{HOSTILE}' --label results --marks second"
    )
    assert done.exit_code == 0, done.stderr
    return done.stdout


def test_the_users_text_stays_text(markup, visit):
    page = visit(markup)
    assert page.locator("img, b, script").count() == 0
    assert page.title() == page.locator("#results caption").inner_text() == HOSTILE
    copied = page.locator("tbody tr").nth(1).locator("th, td").all_inner_texts()
    assert (copied[0], copied[4], copied[-1]) == (f"{HOSTILE}‡", "x", HOSTILE)
    assert page.locator("[scope=colgroup]").all_inner_texts() == ["<b>A", "B"]


def test_it_is_accessible_and_scrolls_by_itself_on_a_phone(markup, visit):
    page = visit(markup)
    page.set_viewport_size({"width": 360, "height": 700})
    page.locator("summary").click()
    assert accessibility_faults(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
