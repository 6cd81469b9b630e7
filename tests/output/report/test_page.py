"""The page in a browser."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from posebench_cli.output.report.page import render
from tests import support
from tests.output.report.browsers import go_back, in_both_browsers
from tests.output.report.pages import (
    AGAINST_A_BASELINE,
    ALIGNED,
    UNFOLD,
    column,
    report,
    report_of_command,
    report_on,
    texts,
    whole_report,
)
from tests.output.scoring import FEW, ON_A_FEW, scored
from tests.support import SAMPLE, posebench

HOSTILE = ["<img src=x onerror=alert(1)>.jpg", "</script><script>alert(2)</script>", '"$x$<!--.jpg']
RUNS_BY_WEATHER = f"eval ref ours=precise.txt ours=rival.txt {ON_A_FEW} --by conditions.csv:weather"
BARE = f"{ON_A_FEW} --no-intervals"
OVERFLOWING = """[...document.querySelectorAll(".scores, .scores td, .scores th, img, svg")]
    .filter(e => e.checkVisibility() && (
        e.getBoundingClientRect().right > document.documentElement.clientWidth + 1
        || (e.matches("td, th") && e.scrollWidth > e.clientWidth + 1)))
    .map(e => e.outerHTML.slice(0, 200))"""


def printed_values(result):
    """Of the accuracies over all images, by method and metric."""
    rows = result.summary.query("group == 'all' and metric.str.contains('@')")
    return {(row.method, row.metric): f"{row.value:.1f}" for row in rows.itertuples()}


def test_the_scores_are_those_of_the_summary_and_the_ranking_comes_first(visit, compared):
    result, html = compared
    page = visit(html)
    shown = {}
    for table in page.locator("#summary > .tables").first.locator("table").all():
        metrics = table.locator("thead a").all_text_contents()
        for row in table.locator("tbody tr").all():
            keys = [(row.locator("th").text_content(), metric) for metric in metrics]
            shown |= zip(keys, row.locator(".value").all_text_contents(), strict=True)
    assert shown.items() >= printed_values(result).items()
    assert next(iter(shown)) == ("hloc", "auc@100")
    assert page.inner_text("#signature") == result.signature
    for term in ("auc@100", "undecided@10", "floor"):
        assert len(page.inner_text(f"[id='term-{term}'] dd").split()) > 8


def test_metrics_choose_the_columns(visit, compared):
    page = visit(render(compared[0], None, metric_names=["pose@0.5/5", "reproj@20"]))
    assert page.locator("#summary thead a").all_text_contents() == ["pose@0.5/5", "reproj@20"]


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed")
def test_paper_has_every_score_and_method_and_no_control(visit, compared, with_figures, tmp_path):
    result, _ = compared
    visit(with_figures).pdf(path=tmp_path / "page.pdf", format="A4")
    command = ["pdftotext", "-layout", tmp_path / "page.pdf", "-"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    every = result.summary.query("metric.str.contains('@')")["value"]
    assert {f"{value:.1f}" for value in every} <= set(text.replace("†", " ").split())
    assert text.count("The worst") == len(result.methods)
    assert "Previous" not in text
    assert "hloc solves, hloc_sg fails" in text


@pytest.mark.parametrize(("width", "media"), [(390, "screen"), (1280, "screen"), (688, "print")])
def test_nothing_is_cut_off_or_too_small(width, media, visit, with_figures):
    page = visit(with_figures, width=width, media=media)
    page.evaluate(UNFOLD)
    assert page.evaluate(OVERFLOWING) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    # A figure's labels are 7 pt on a width of 3.35 inches.
    narrowest = page.evaluate("Math.min(...[...document.images].map(image => image.width))")
    assert narrowest * 7 / 72 / 3.35 > (9 if media == "screen" else 6)


@in_both_browsers
def test_rows_keep_their_labels_while_the_table_scrolls(visit, compared):
    page = visit(compared[1], width=700)
    cells = page.locator("#images tbody tr").first.locator("td")
    before = [cells.nth(index).bounding_box()["x"] for index in range(3)]
    page.evaluate("document.querySelector('.scrolling').scrollLeft = 300")
    after = [cells.nth(index).bounding_box()["x"] for index in range(3)]
    assert np.subtract(before, after) == pytest.approx([0, 0, 300], abs=1)


@pytest.fixture(scope="module")
def incomplete():
    scoring = scored(SAMPLE / "ref", {"ours": SAMPLE / "incomplete.txt"}, FEW, no_intervals=True)
    return scoring.scores, report(scoring)


@in_both_browsers
def test_the_table_starts_with_the_worst_and_sorts_and_filters(visit, incomplete):
    result, html = incomplete
    page = visit(html)
    errors = sorted(result.images["max_reproj_px"])
    for expected in (errors[::-1], errors[::-1], errors):
        assert list(map(float, column(page, "max_reproj_px"))) == pytest.approx(expected, rel=1e-4)
        page.click("#images th:has-text('max_reproj_px')")
    page.fill("#filter", "NIGHT missing")
    missing = result.images.query("group == 'night' and status == 'missing'")
    assert sorted(column(page, "name")) == missing["name"].tolist()


def test_whatever_a_cell_shows_can_be_searched(visit, incomplete):
    result, html = incomplete
    errors = result.images.set_index("name")["max_reproj_px"]
    page = visit(html)
    last = texts(page, "#images tbody tr:last-child td")
    page.fill("#filter", " ".join(last))
    assert column(page, "name") == [errors.idxmin()]
    page.fill("#filter", "inf")
    assert sorted(column(page, "name")) == errors.index[np.isinf(errors)].tolist() != []
    page.fill("#filter", "day 047")
    assert column(page, "name") == ["day/047.jpg"]


def test_the_filter_takes_a_method_or_a_pasted_name_exactly(visit, compared):
    page = visit(compared[1])
    page.fill("#filter", "hloc")
    assert column(page, "method") == ["hloc"] * 12
    page.fill("#filter", "night:night/004.jpg")
    assert column(page, "name") == ["night/004.jpg"] * 3


@in_both_browsers
def test_a_count_leads_to_its_images_and_back_restores_the_filter(visit, compared):
    result, html = compared
    page = visit(html)
    solved = result.images.pivot(index="name", columns="method", values="max_reproj_px") < 10
    page.fill("#filter", "hloc_sg night")
    count = page.locator(".duels tbody tr").first.locator("a").nth(1)
    count.click()
    assert sorted(column(page, "name")) == solved.query("hloc_sg and not hloc").index.tolist()
    assert page.inner_text("#shown").endswith(f" of {count.inner_text()} rows")
    assert set(column(page, "method")) == {"hloc"}
    assert page.locator(".pair").first.locator("svg").count() == 2
    go_back(page)
    assert page.input_value("#filter") == "hloc_sg night"
    assert column(page, "method") == ["hloc_sg"] * 5


def test_the_filter_is_restored_after_a_visit_elsewhere(visit, compared):
    page = visit(compared[1])
    page.fill("#filter", "hloc_sg night")
    page.goto("about:blank")
    page.go_back()
    assert (page.input_value("#filter"), len(column(page, "name"))) == ("hloc_sg night", 5)


def test_any_two_methods_can_be_set_against_each_other(visit, compared):
    result, html = compared
    page = visit(html)
    _, first, second = result.ranked
    solved = result.images.pivot(index="name", columns="method", values="max_reproj_px") < 10
    expected = solved.index[solved[first] & ~solved[second]].tolist()
    page.select_option("#first", label=first)
    page.select_option("#second", label=second)
    assert texts(page, "#duel .card strong")[:2] == [first, second]
    assert texts(page, "#duel .badge")[:2] == ["solved at 10 px", "failed at 10 px"]
    page.click(f"#duel h3 a:text-is('{len(expected)} images')")
    assert sorted(column(page, "name")) == expected


@in_both_browsers
def test_the_keyboard_keeps_its_place(visit):
    truth = {f"{i}.png": [1, 0, 0, 0, i, 0, 0] for i in range(51)}
    astray = truth | {"0.png": [1, 0, 0, 0, 0, 1, 0]}
    page = visit(report(scored(truth, {"good": truth, "bad": astray}, no_intervals=True)))
    page.locator("#next").focus()
    for _ in range(3):
        page.keyboard.press("Enter")
    assert page.inner_text("#shown") == "101 to 102 of 102 rows, for 51 images"
    assert page.evaluate("document.activeElement.id") == "next"
    page.locator(".duels a").first.focus()
    page.keyboard.press("Enter")
    scrolled = page.evaluate("scrollY")
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.closest('section').id") == "listing"
    assert page.evaluate("scrollY") == scrolled


def test_back_returns_the_focus_to_the_link_that_was_followed(visit, compared):
    page = visit(compared[1])
    links = ["#worst .card a", ".duels a", "#places ol.worst a", "#viewer .stretches a", "nav a"]
    for selector in links:
        link = page.locator(selector).first
        link.focus()
        page.keyboard.press("Enter")
        expect(link).not_to_be_focused()
        go_back(page)
        expect(link).to_be_focused()


@in_both_browsers
def test_a_phone_has_whole_intervals_and_room_in_the_table(visit):
    page = visit(report_of_command(AGAINST_A_BASELINE), width=390)
    assert page.evaluate(OVERFLOWING) == []
    lines = page.locator("#summary > .tables small")
    assert lines.evaluate_all("all => all.every(e => e.offsetHeight < 24)")
    assert lines.evaluate_all("all => all.every(e => parseInt(getComputedStyle(e).fontSize) >= 12)")
    fixed = page.locator("#images tbody tr").first.locator(".label")
    assert sum(fixed.evaluate_all("all => all.map(e => e.offsetWidth)")) < 390 / 3


def test_twenty_thousand_poses_come_a_page_at_a_time_and_none_reads_as_a_failure(visit):
    poses = {f"{index}.png": [0, 0, 0, 1, index, index % 7, 0] for index in range(20_000)}
    page = visit(report_on(poses, poses))
    page.click("#next")
    assert column(page, "name") == [f"{index}.png" for index in range(100, 200)]
    assert set(column(page, "status")) == {"ok"}
    page.fill("#filter", "19999")
    assert column(page, "name") == ["19999.png"]


@in_both_browsers
def test_a_failing_stretch_has_its_frame_numbers_and_a_turn_shows(visit):
    truth = {f"seq/frame-{1000 + i}.png": [0, 0, 0, 1, 0, 0, i] for i in range(200)}
    turned = {
        name: [*support.turned("z", 180 + 29 * (50 <= i < 80))[:4], *pose[4:]]
        for i, (name, pose) in enumerate(truth.items())
    }
    page = visit(report_on(truth, turned))
    assert page.inner_text("#places .stretches") == "Fails in frames 1050 to 1079."
    failing = page.locator("#places .bars:has(.failed) > p")
    assert failing.all_text_contents() == ["Rotation error"]
    page.click("#places .stretches a")
    assert sorted(column(page, "name")) == list(truth)[50:80]


def test_many_scenes_and_deep_folders_can_be_told_apart(visit, tmp_path):
    folders = [f"a/very/deep/folder/that/ends/differently/{index}" for index in range(2)]
    lines = "".join(f"{f}/{i}.png 1 0 0 0 {i} 0 {i % 2}\n" for f in folders for i in range(4))
    scenes = [f"scene{index}" for index in range(26)]
    for scene in scenes:
        (tmp_path / f"{scene}.txt").write_text(lines)
    page = visit(report_on(tmp_path / "{scene}.txt", tmp_path / "{scene}.txt"))
    assert [
        text.split()[0] for text in page.locator("#places summary").all_text_contents()
    ] == scenes
    assert page.locator(".sequence h3").all_text_contents() == folders * 26


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    rng = np.random.default_rng(0)
    model, _ = support.small_model(rng, images=3)
    for image, name in zip(model.images.values(), HOSTILE, strict=True):
        image.name = name
    poses = {image.name: image.cam_from_world() for image in model.images.values()}
    methods = {label: support.disturbed(poses, rng) for label in HOSTILE[:2]}
    reference = support.saved(model, tmp_path_factory.mktemp("hostile"))
    return whole_report(scored(reference, methods, queries={HOSTILE[2]: HOSTILE}, resamples=20))


@in_both_browsers
def test_names_and_labels_stay_text(visit, hostile):
    page = visit(hostile)
    assert set(column(page, "name")) == set(HOSTILE)
    assert set(page.locator("#worst figcaption strong").all_text_contents()) == set(HOSTILE)
    assert page.locator("script").count() == 2
    assert page.locator("img:not([src^='data:'])").count() == 0


@pytest.mark.parametrize(
    ("command", "selector", "text"),
    [
        (RUNS_BY_WEATHER, "#summary", "standard deviation over runs"),
        (AGAINST_A_BASELINE, "#summary", "differences from rough"),
        (f"eval ref own_frame.txt {BARE} --pairs vggt", "img[alt='Accuracy of the pairs']", ""),
        (f"eval ref own_frame.txt {BARE} --align sim3 --metrics ate_rmse", "#trajectories img", ""),
        (
            "eval room/reference.txt room/rough.txt --depth room/depth --benchmark 7scenes "
            "--no-intervals",
            "#worst .heat",
            "",
        ),
        (
            f"eval ref with_inliers.txt {BARE} --confidence-column 9",
            "#worst figcaption",
            "confidence",
        ),
        (ALIGNED, "#viewer figcaption", "bundle floor"),
        (RUNS_BY_WEATHER, "#images thead", "by_weather"),
    ],
)
def test_the_page_covers_every_kind_of_result(command, selector, text, visit):
    page = visit(report_of_command(command))
    assert text in page.locator(selector).first.text_content()
    assert all(page.evaluate("[...document.images].map(image => image.naturalWidth)"))


@pytest.mark.parametrize(
    ("asked", "shows_images"),
    [({}, False), ({"align": "sim3"}, True), ({"metrics": ["pose@0.5/5"]}, True)],
)
def test_pairs_in_their_own_frame_fail_no_single_image(asked, shows_images, visit):
    page = visit(report_on(SAMPLE / "ref", SAMPLE / "own_frame.txt", FEW, pairs="vggt", **asked))
    figures = page.locator("#curves img").evaluate_all("all => all.map(each => each.alt)")
    assert figures[0] == "Accuracy of the pairs"
    assert (len(figures) > 1) == shows_images
    assert ("another frame" in page.text_content("header")) == ("metrics" in asked)
    for words in ("fails", "pose@", "reprojection"):
        assert (words in page.inner_text("main")) == shows_images


@pytest.mark.parametrize(("benchmark", "is_mean"), [(None, True), ("mapfree", False)])
def test_pooled_scenes_are_not_called_a_mean(benchmark, is_mean):
    scenes = dict.fromkeys("ab", support.shifted([0] * 3))
    settings = {"benchmark": benchmark, "camera": "SIMPLE_PINHOLE 60 60 50 30 30"}
    scoring = scored(scenes, {"x": scenes, "y": scenes}, no_intervals=True, **settings)
    assert ("Scores, as the mean over 2 scenes" in render(scoring.scores, None)) == is_mean


@pytest.mark.parametrize(
    "command", ["eval ref incomplete.txt --align sim3", "compare ref incomplete.txt rough.txt"]
)
def test_a_bare_summary_holds_nothing_of_single_images(command, sample):
    done = posebench(f"{command} --summary-only --report page.html --json all.json")
    for text in (done.output, Path("page.html").read_text(), Path("all.json").read_text()):
        assert "reproj@10" in text
        assert not any(
            word in text for word in (".jpg", "image/png", '"records"', '"images"', "quaternion")
        )
