"""Any image can be drawn, for every method."""

import base64
import io
import re
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image

from posebench_cli.output.report import palette
from posebench_cli.report_data import chosen_images, image_drawings
from tests import support
from tests.output.report.browsers import in_both_browsers
from tests.output.report.pages import column, report, report_on, texts
from tests.output.scoring import scored
from tests.support import SAMPLE

CAMERA = "SIMPLE_PINHOLE 600 600 500 300 300"  # A unit of the canvas is then a pixel.
RING = [(np.cos(angle), np.sin(angle), 5) for angle in range(6)]
STILL = [1, 0, 0, 0, 0, 0, 0]
ODD_NAMES = ["a%20b.png", "100%.png", "ü#?&=+.png", "<b>'x\".png"]


def arrows(card, kind="arrows"):
    """Each arrow's (n, 2) track, from the middle of the picture. Its head is left out."""
    path = card.locator(f"path.ink.{kind}").get_attribute("d")
    return [np.array(line.split(), float).reshape(-1, 2) for line in path.split("M")[1::2]]


def in_pixels(card, units):
    """By the scale bar."""
    percent = float(re.search(r"[\d.]+", card.locator(".scale-bar i").get_attribute("style"))[0])
    return units / (6.6 * percent) * float(card.locator(".scale-bar").text_content().split()[0])


def cards_of(page):
    labels = texts(page, "#viewer .card strong")
    return dict(zip(labels, page.locator("#viewer .card").all(), strict=True))


def ring_page(visit, folder, poses, points=RING):
    reference = support.one_view(folder, CAMERA, points)
    methods = {label: {"a.jpg": pose} for label, pose in poses.items()}
    return visit(report(scored(reference, methods, no_intervals=True)))


@in_both_browsers
def test_a_filter_a_click_and_the_keyboard_each_draw_an_image(visit, compared):
    result, html = compared
    page = visit(html)
    page.fill("#filter", "day/047.jpg")
    errors = result.images.query("name == 'day/047.jpg'").set_index("method")["max_reproj_px"]
    assert (errors < 10).any()
    assert (errors > 10).any()
    cards = cards_of(page)
    assert set(cards) == set(errors.index)
    for label, card in cards.items():
        start, end = arrows(card, "deciding")[0]
        drawn_px = in_pixels(card, np.linalg.norm(end - start))
        assert drawn_px == pytest.approx(errors[label], rel=0.01, abs=0.5)
        verdict = "solved" if errors[label] < 10 else "failed"
        assert card.locator(".badge").text_content() == f"{verdict} at 10 px"

    page.fill("#filter", "hloc night")
    names = column(page, "name")
    page.locator("#images tbody td:nth-child(3)").nth(4).click()
    assert texts(page, "#viewer h3 a") == [names[4]]
    page.locator("#images th button").last.focus()
    for key in ("Tab", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert texts(page, "#viewer h3 a") == [names[2]]
    assert page.evaluate("location.hash") == f"#image={names[2]}"
    assert page.evaluate("document.activeElement.textContent") == names[2]
    assert page.locator("#viewer .sketch").first.bounding_box()["y"] < 500


@in_both_browsers
def test_the_address_opens_an_image_however_it_is_spelled(visit, tmp_path):
    lines = [f"{name} 0 0 0 1 {index} 0 0\n" for index, name in enumerate(ODD_NAMES)]
    (tmp_path / "one.txt").write_text("".join(lines), "utf-8")
    (tmp_path / "two.txt").write_text(lines[1] + "own.png 0 0 0 1 0 1 0\n", "utf-8")
    page = visit(report_on(tmp_path / "{scene}.txt", tmp_path / "{scene}.txt"), "#image=own.png")
    assert texts(page, "#viewer h3 a") == ["two:own.png"]
    assert page.locator("#viewer h3").bounding_box()["y"] < 500

    def open_at(text):
        page.evaluate("hash => { location.hash = hash }", f"#image={text}")
        return texts(page, "#viewer h3 a")

    for name in ODD_NAMES:
        assert open_at(quote(f"one:{name}", safe="")) == [f"one:{name}"]
        assert open_at(f"one:{name}") == [f"one:{name}"]
    open_at("100%.png")
    assert column(page, "group") == ["one", "two"]
    assert "2 scenes" in page.inner_text("#remark")
    assert open_at("<img src=x onerror=alert(1)>") == []
    assert "no image named <img src=x" in page.inner_text("#remark")


def test_a_shift_a_roll_and_a_zoom_look_different(visit, tmp_path):
    poses = {
        "shift": [1, 0, 0, 0, 0.04, 0, 0],  # 4 px everywhere.
        "roll": support.turned("z", 2),
        "zoom": [1, 0, 0, 0, 0, 0, -0.2],
    }
    page = ring_page(visit, tmp_path, poses)
    cards = cards_of(page)

    def starts_and_steps(label):
        starts, ends = np.swapaxes(arrows(cards[label]), 0, 1)
        return starts, ends - starts

    def radial_parts(label):
        starts, steps = starts_and_steps(label)
        return (starts * steps).sum(axis=1) / 100 / np.linalg.norm(steps, axis=1)

    assert radial_parts("roll") == pytest.approx(np.zeros(6), abs=0.03)
    assert radial_parts("zoom") == pytest.approx(np.ones(6), abs=0.03)
    steps_px = in_pixels(cards["shift"], starts_and_steps("shift")[1])
    assert steps_px == pytest.approx(np.tile([4, 0], (6, 1)), abs=0.05)
    assert "Arrows are drawn 20 times as long" in page.inner_text("#viewer")


def test_a_half_turn_goes_round_the_middle(visit, tmp_path):
    page = ring_page(visit, tmp_path, {"ours": support.turned("z", 179)})
    tracks = np.array(arrows(cards_of(page)["ours"]))
    assert np.linalg.norm(tracks, axis=-1) == pytest.approx(100, abs=1.5)
    assert tracks[:, -1] == pytest.approx(-tracks[:, 0], abs=3)


def test_the_deciding_point_survives_the_smallest_sample(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(image_drawings, "_MOST_POINTS", 3)
    points = [*RING * 30, (0.02, 0.01, 0.1)]
    page = ring_page(visit, tmp_path, {"ours": [1, 0, 0, 0, 0.11, 0, 0]}, points)
    card = cards_of(page)["ours"]
    assert "max 550 px" in card.text_content()
    assert "without it the maximum is about 11 px" in card.text_content()
    assert arrows(card, "deciding")[0] == pytest.approx(np.array([[100, 50], [330, 50]]), abs=0.5)


def test_poses_alone_are_drawn_by_virtual_points_or_by_their_offset(visit):
    truth = {"a.png": [*support.turned("y", 90)[:4], 0, 0, 0], "b.png": STILL}
    moved = {"a.png": [*truth["a.png"][:4], -0.04, 0, 0]}  # The camera is 4 cm to the right.
    page = visit(report_on(truth, moved, benchmark="7scenes", camera=CAMERA), "#image=a.png")
    card = cards_of(page)["ours"]
    steps_px = in_pixels(card, np.diff(arrows(card), axis=1)[:, 0])
    assert steps_px == pytest.approx(np.tile([-500 * 0.04 / 2, 0], (25, 1)), abs=0.1)
    assert "virtual points 2 m ahead" in page.inner_text("#viewer")

    page = visit(report_on(truth, moved), "#image=b.png")
    assert "No pose to draw" in page.inner_text("#viewer")
    page.fill("#filter", "a.png")
    card = cards_of(page)["ours"]
    for line in card.locator("path.offset").all():
        start, end = np.array(line.get_attribute("d")[1:].split(), float).reshape(2, 2)
        assert in_pixels(card, end - start) == pytest.approx([0.04, 0], abs=1e-3)
    assert card.locator("path.offset").count() == 2


def test_a_photo_lies_under_the_heat_map_of_the_error(visit, tmp_path):
    room = SAMPLE / "room"
    scoring = scored(
        room / "reference.txt",
        {"ours": room / "rough.txt"},
        depth=room / "depth",
        camera="SIMPLE_PINHOLE 640 480 525 320 240",
        no_intervals=True,
    )
    name, error_px = scoring.scores.images.loc[3, ["name", "max_reproj_px"]]
    (tmp_path / name).parent.mkdir()
    Image.new("RGB", (64, 48), "blue").save(tmp_path / name)
    page = visit(report(scoring, str(tmp_path)), f"#image={name}")
    photo, heat = (
        Image.open(io.BytesIO(base64.b64decode(each.get_attribute("href").partition(",")[2])))
        for each in page.locator("#viewer image").all()
    )
    assert photo.getpixel((9, 9)) == pytest.approx((0, 0, 255), abs=3)
    colours = ["#{:02x}{:02x}{:02x}".format(*rgb) for _, (*rgb, a) in heat.getcolors() if a]
    assert max(map(palette.COLOURS.index, colours)) == int(15 + 10 * np.log10(error_px / 10))
    assert "No readable photo" in page.inner_text("#worst")


def test_a_count_owns_up_to_the_images_that_do_not_fit(visit, monkeypatch):
    monkeypatch.setattr(chosen_images, "MAX_ROWS", 300)
    truth = {f"{i}.png": [0, 0, 0, 1, i, 0, 0] for i in range(200)}
    astray = {name: [*pose[:6], 1] for name, pose in truth.items()}
    page = visit(report(scored(truth, {"good": truth, "bad": astray}, no_intervals=True)))
    page.click(".duels a:text-is('200')")
    assert page.inner_text("#shown") == "1 to 100 of 150 rows; the page leaves out 50 more"
