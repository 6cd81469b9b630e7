"""The maps and the sequences: where a frame is, and that the worst always show."""

import re

import numpy as np
import pytest

from posebench_cli.output.report import palette
from tests.output.report.browsers import in_both_browsers
from tests.output.report.pages import click_middle, column, report, report_on, texts
from tests.output.scoring import scored

SPIKES = {700: 13.0, 800: 9.0, 900: 5.0}
"""Lone frames with the largest errors."""
BOXES = """all => all.map(each => each.getBoundingClientRect())
    .map(box => [box.left, box.top, box.right, box.bottom])"""
MILD = [*range(50, 90), *range(168, 214), *range(300, 340), *range(400, 440), *range(500, 540)]


@pytest.fixture(scope="module")
def corridor():
    """One sequence walks along a corridor, and a second comes back beside it."""
    truth = {f"out/frame-{i:04}.png": [0, 0, 0, 1, i / 100, 0, 0] for i in range(1000)}
    truth |= {f"way-back/frame-{i:04}.png": [0, 0, 0, 1, 10 - i / 10, 0, 2] for i in range(100)}
    estimates = {name: list(pose) for name, pose in truth.items()}
    for frame, error in (dict.fromkeys(MILD, 0.3) | SPIKES).items():
        estimates[f"out/frame-{frame:04}.png"][5] = error
    return report_on(truth, estimates)


def cells(element):
    return np.array(re.findall(r"M([\d.]+) ([\d.]+)", element.get_attribute("d") or ""), float)


def frames_at(page, x):
    """From a map's x to the frames of `out`, by the two starts, which are its two ends."""
    first, last = (cells(each)[0, 0] for each in page.locator("#places .start").all())
    return 1000 * (np.asarray(x, float) - first) / (last - first)


def test_a_map_has_starts_directions_and_frame_numbers(visit, corridor):
    page = visit(corridor)
    labels = {text.text_content(): text for text in page.locator("#places .map text").all()}
    assert {"A start", "B start", "A 200", "B 20"} <= set(labels)
    assert frames_at(page, labels["A 200"].get_attribute("x")) == pytest.approx(200, abs=10)
    assert "A is out, B is way-back." in page.inner_text("#places")
    outward = np.sign(frames_at(page, 1) - frames_at(page, 0))
    turns = [each.get_attribute("transform") for each in page.locator("#places .heading").all()]
    along_x = np.cos(np.radians([int(re.search(r"rotate\((.*)\)", turn)[1]) for turn in turns]))
    assert along_x * outward == pytest.approx([1] * 4 + [-1] * 4)


@in_both_browsers
def test_pointing_marks_the_map_the_bars_and_the_table(visit, corridor):
    page = visit(corridor)

    def marked_on_the_map():
        frames = frames_at(page, cells(page.locator("#places .map .mark"))[:, 0])
        return pytest.approx([frames.min(), frames.max()], abs=6)

    def marked_on_the_bars():
        path = page.locator("#places .bars .mark").first.get_attribute("d")
        return [4 * float(x) for x in re.findall(r"[MH]([\d.]+)", path)]

    page.fill("#filter", "out/frame-02")
    page.locator("#places a:text-is('frames 168 to 213')").focus()
    assert marked_on_the_map() == [168, 213]
    assert marked_on_the_bars() == pytest.approx([168, 214])
    assert page.locator("#images .marked").count() == 14

    page.hover("#images a:text-is('out/frame-0205.png')")
    assert marked_on_the_map() == [205, 205]
    assert marked_on_the_bars() == pytest.approx([205, 206])
    assert texts(page, "#places .stretches .marked") == ["frames 168 to 213"]

    bars = page.locator("#places .bars svg").first
    bars.scroll_into_view_if_needed()
    bars.hover(position={"x": 0.802 * bars.bounding_box()["width"], "y": 10})
    assert page.text_content("#pointer") == "out, frame 800"
    assert marked_on_the_map() == [800, 800]

    page.evaluate("down => scrollBy(0, down)", bars.bounding_box()["y"])
    page.mouse.move(bars.bounding_box()["x"] + 5, 10)
    assert cells(page.locator("#inset .mark")).size == 2

    click_middle(page, page.locator("#places circle.worst").first)
    assert texts(page, "#viewer h3 a") == ["out/frame-0700.png"]


def test_the_worst_frames_show_on_the_map_in_a_stretch_and_in_the_gallery(visit, corridor):
    page = visit(corridor)
    assert texts(page, "#places ol.worst a") == [f"out frame {frame}" for frame in SPIKES]
    rings = [each.get_attribute("cx") for each in page.locator("#places circle.worst").all()]
    assert frames_at(page, rings) == pytest.approx(list(SPIKES), abs=6)
    darkest = cells(page.locator(f"#places .cores[stroke='{palette.COLOURS[-1]}']"))
    assert frames_at(page, darkest[:, 0]).round(-2).tolist() in ([700, 800], [800, 700])
    assert {f"frame {frame}" for frame in SPIKES} < set(texts(page, "#places .stretches a"))
    names = [f"out/frame-{frame:04}.png" for frame in SPIKES]
    assert texts(page, "#worst .card strong")[:3] == column(page, "name")[:3] == names
    assert "by the position error or the rotation error" in page.inner_text("#worst")
    assert texts(page, "#places figcaption") == [f"ours fails {len(MILD) + 3} of 1,100"]


def test_a_click_opens_the_image_of_the_method_whose_figure_it_hit(visit):
    truth = {f"{i}.png": [0, 0, 0, 1, i, 0, i % 3] for i in range(21)}
    methods = {
        label: truth | {"10.png": [0, 0, 0, 1, 10, error, 1]}
        for label, error in {"a": 1, "b": 3, "c": 2}.items()
    }
    page = visit(report(scored(truth, methods, no_intervals=True)))
    clicks = [("a", "circle.worst"), ("c", ".rank"), ("a", "a"), ("c", ".threshold")]
    for label, selector in clicks:
        click_middle(page, page.locator(f"#places [data-method={label}] {selector}").first)
        assert texts(page, "#images .chosen .label") == [label, "10.png"]
        assert texts(page, "#viewer .locator strong") == [label, label]


def test_no_label_of_a_crowded_map_is_covered_or_cut_off(visit):
    """The worst are neighbours in a corner, where the sequences start."""
    truth = {
        f"{folder}/{i}.png": [0, 0, 0, 1, i / 10, 0, row * i / 100]
        for row, folder in enumerate("abcd")
        for i in range(100)
    }
    astray = {f"a/{i}.png": [0, 0, 0, 1, i / 10, 1 + i, 0] for i in range(3)}
    page = visit(report_on(truth, truth | astray))
    assert texts(page, "#places .rank") == ["1", "2", "3"]
    assert texts(page, "#places text.of-start") == [f"{letter} start" for letter in "ABCD"]

    def corners(selector):
        boxes = page.locator(f"#places {selector}").evaluate_all(BOXES)
        return np.array(boxes).reshape(-1, 2, 2)

    labels = corners(":is(.rank circle, .map > text)")
    others = [*labels, *corners(":is(circle.worst, .start)")]
    ((map_low, map_high),) = corners(".map")
    for low, high in labels:
        assert sum((low < other[1]).all() and (other[0] < high).all() for other in others) == 1
        assert (map_low <= low).all()
        assert (high <= map_high).all()
