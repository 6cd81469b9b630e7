import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from posebench_cli import compare, evaluate
from posebench_cli.output.report import frames
from posebench_cli.output.report.page import render
from tests import support
from tests.support import IDENTITY, SAMPLE, posebench

HOSTILE = ["<img src=x onerror=alert(1)>.jpg", "</script><script>alert(2)</script>", '"$x$<!--.jpg']
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture
def visit(tmp_path):
    """Opens a page in Chromium. It may cause no error, no dialog and no request."""
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        page, events = (
            playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page(),
            [],
        )
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: events.append(what))
        page.on(
            "request",
            lambda r: r.url.startswith("data:") or r.is_navigation_request() or events.append(r),
        )

        def open_page(html):
            (tmp_path / "page.html").write_text(html, encoding="utf-8")
            page.goto((tmp_path / "page.html").as_uri())
            return page

        yield open_page
        assert events == []


def column(page, index):
    return page.locator(f"#images tbody td:nth-child({index})").all_inner_texts()


def test_the_table_sorts_and_filters(visit):
    result = evaluate(SAMPLE / "ref", SAMPLE / "incomplete.txt")
    page, errors = visit(render(result)), sorted(result.images["max_reproj_px"])
    assert page.inner_text("#signature") == result.signature
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4
    for expected in (errors, errors[::-1]):
        page.click("#images th:has-text('max_reproj_px')")
        assert list(map(float, column(page, 4))) == pytest.approx(expected, rel=1e-4)
    page.fill("#filter", "NIGHT missing")
    assert (
        sorted(column(page, 1))
        == result.images.query("group == 'night' and status == 'missing'")["name"].tolist()
    )


def test_twenty_thousand_rows_come_a_page_at_a_time(visit):
    poses = {f"{index}.png": [1, 0, 0, 0, index, index % 7, 0] for index in range(20_000)}
    page = visit(render(evaluate(poses, poses)))
    page.click("#next")
    assert column(page, 1) == [f"{index}.png" for index in range(100, 200)]
    page.fill("#filter", "19999")
    assert column(page, 1) == ["19999.png"]


def test_names_and_labels_stay_text(visit, rng, tmp_path):
    model, _ = support.small_model(rng, images=3)
    for image, name in zip(model.images.values(), HOSTILE, strict=True):
        image.name = name
    poses = {image.name: image.cam_from_world() for image in model.images.values()}
    methods = {label: support.disturbed(poses, rng) for label in HOSTILE[:2]}
    page = visit(
        render(compare(support.saved(model, tmp_path), methods, queries={HOSTILE[2]: HOSTILE}))
    )
    assert (
        set(column(page, 2))
        == set(page.locator("figcaption strong").all_text_contents())
        == set(HOSTILE)
    )
    assert page.locator("script").count() == 2
    assert page.locator("img:not([src^='data:'])").count() == 0


def test_a_shift_a_roll_and_a_zoom_look_different(tmp_path):
    ring = [(np.cos(angle), np.sin(angle), 5) for angle in range(6)]
    reference = support.one_view(tmp_path, "SIMPLE_PINHOLE 600 600 500 300 300", ring)

    def radial_parts(pose):
        lines = np.array(frames.draw(evaluate(reference, {"a.jpg": pose}).worst[0], None).lines)
        arrows = lines[:, 2:] - lines[:, :2]
        return ((lines[:, :2] - 300) * arrows).sum(axis=1) / 100 / np.linalg.norm(arrows, axis=1)

    assert radial_parts([1, 0, 0, 0, 0.1, 0, 0]) == pytest.approx(np.cos(range(6)), abs=0.02)
    assert radial_parts(support.turned("z", 1)) == pytest.approx(np.zeros(6), abs=0.02)
    assert radial_parts([1, 0, 0, 0, 0, 0, -0.1]) == pytest.approx(np.ones(6), abs=0.02)


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("in.png", True),
        ("../out.png", False),
        ("link.png", False),
        ("{}/out.png", False),
        ("text.png", False),
    ],
)
def test_photos_come_only_from_inside_their_folder(name, shown, tmp_path):
    name, photos = name.format(tmp_path), tmp_path / "photos"
    photos.mkdir()
    for path in (photos / "in.png", tmp_path / "out.png"):
        Image.new("RGB", (100, 80), "blue").save(path)
    (photos / "link.png").symlink_to(tmp_path / "out.png")
    (photos / "text.png").write_text("not a photo")
    images = (
        support.one_view(tmp_path, "SIMPLE_PINHOLE 100 80 50 50 40", [(0, 0, 5)]) / "images.txt"
    )
    images.write_text(images.read_text().replace("a.jpg", name))
    arrows = evaluate(tmp_path, {name: IDENTITY}).worst[0]
    assert (frames.draw(arrows, photos).photo is not None) == shown


@pytest.mark.parametrize(
    "command", ["eval ref incomplete.txt --align sim3", "compare ref incomplete.txt rough.txt"]
)
def test_a_bare_summary_holds_nothing_of_single_images(command, sample):
    done = posebench(f"{command} --summary-only --report page.html --json all.json")
    for text in (done.output, Path("page.html").read_text(), Path("all.json").read_text()):
        assert "reproj@10" in text
        assert not any(word in text for word in (".jpg", "image/png", '"images"', "quaternion"))
