"""What the page's own drawings show."""

import base64
import io
import re
from functools import partial

import numpy as np
import pytest
from PIL import Image

from posebench_cli.output.plots import grids
from posebench_cli.output.report import charts, maps, palette, pictures, sequences
from posebench_cli.report_data import prepare
from tests import support
from tests.output.scoring import scored
from tests.support import SAMPLE


def drawn(reference, submission, **settings):
    """The result, its drawings, and the outcome of its only method."""
    scoring = scored(reference, {"ours": submission}, no_intervals=True, **settings)
    drawings = prepare.for_report(scoring).images
    return scoring.scores, drawings, drawings.outcomes["ours"]


def test_lost_poses_leave_room_for_near_misses(rng, tmp_path):
    model, poses = support.small_model(rng, images=40)
    estimates = support.disturbed(poses, rng, 2, 0.1)
    estimates |= dict.fromkeys(list(poses)[:14], (1, 0, 0, 0, 0, 0, -100))
    result, drawings, _ = drawn(support.saved(model, tmp_path), estimates)
    worst, misses = drawings.galleries["ours"]
    errors = result.images["max_reproj_px"]
    assert np.isinf(errors[worst]).sum() == 3
    assert errors[misses].tolist()[::-1] == sorted(errors[errors >= 10])[:4]


def test_all_maps_have_one_scale_and_one_palette():
    def row(errors):
        return {f"{i}.png": [0, 0, 0, 1, i, error, 0] for i, error in enumerate(errors)}

    scoring = scored(row([0] * 5), {"near": row([0.06] * 5), "far": row([0.06] * 4 + [1.8])})
    drawings = prepare.for_report(scoring).images
    (scene,) = drawings.scenes
    both = maps.draw(scoring.scores, sequences.of_scene(scene), drawings.drawn)
    near, far = both.each
    assert (near.failures, far.failures) == (0, 1)
    assert [colour for colour, _ in far.dots] == [near.dots[0][0], palette.COLOURS[23]]
    cells = [sorted(re.findall(r"M(\d+) ", "".join(p for _, p in m.dots))) for m in both.each]
    assert cells[0] == cells[1]
    stride = np.ptp(np.array(cells[0], int)) / 4  # The cameras are 1 apart.
    assert both.scale_bar.label == "1 model unit"
    assert both.scale_bar.percent == pytest.approx(100 * stride / maps.WIDTH, abs=0.1)


def test_the_dots_are_the_errors_against_depth():
    result, drawings, method = drawn(SAMPLE / "ref", SAMPLE / "rough.txt")
    rows = result.images[["median_depth", "max_reproj_px"]].to_numpy()
    limits_px = np.array([0.1, 1e9])
    panel = partial(charts.dots, result.settings, drawings.threshold_px, rows[:, 0], limits_px)
    figure = grids.single(partial(panel, method))
    dots, crosses = (np.array(each.get_offsets()) for each in figure.axes[0].collections)
    assert dots == pytest.approx(rows[np.isfinite(rows[:, 1])])
    assert crosses[:, 0] == pytest.approx(rows[np.isinf(rows[:, 1]), 0])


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
    assert (pictures.photo(photos, name) is not None) == shown


@pytest.mark.parametrize(
    ("name", "dtype", "white"),
    [
        ("a.png", "u1", 255),
        ("a.png", "<u2", 65535),
        ("a.tif", ">u2", 65535),
        ("a.pgm", "i4", 65535),
        ("a.tif", "f4", 1),
    ],
)
def test_a_photo_of_any_depth_keeps_its_greys(name, dtype, white, tmp_path):
    shares = np.array([0, 0.2, 0.6, 0.8])
    bands = np.tile(np.repeat(white * shares, 600), (80, 1))
    Image.fromarray(bands.astype(dtype)).save(tmp_path / name)
    content = base64.b64decode(pictures.photo(tmp_path, name).partition(",")[2])
    shown = np.asarray(Image.open(io.BytesIO(content)).convert("L"))
    assert shown[10, 75::150] == pytest.approx(255 * shares, abs=2)


def test_a_photo_loses_its_metadata(tmp_path):
    Image.new("RGB", (100, 80)).save(tmp_path / "a.jpg", comment="a private remark")
    content = base64.b64decode(pictures.photo(tmp_path, "a.jpg").partition(",")[2])
    assert b"private" not in content
