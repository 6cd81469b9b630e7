"""What the page's own drawings show."""

import base64
import io
import re
from functools import partial

import numpy as np
import pytest
from PIL import Image

from posebench_cli.output.plots import figures
from posebench_cli.output.report import charts, galleries, maps, palette, pictures
from posebench_cli.pipeline import draw
from tests import support
from tests.output.scoring import scored
from tests.support import SAMPLE

RING = [(np.cos(angle), np.sin(angle), 5) for angle in range(6)]


def drawn(reference, submission, **settings):
    """The result, its drawings, and the outcome of its only method."""
    scoring = scored(reference, {"ours": submission}, no_intervals=True, **settings)
    drawings = draw.for_report(scoring)
    return scoring.scores, drawings, drawings.outcomes["ours"]


def only_card(folder, pose, points=RING):
    reference = support.one_view(folder, "SIMPLE_PINHOLE 600 600 500 300 300", points)
    (gallery,) = galleries.worst(*drawn(reference, {"a.jpg": pose}))
    return gallery.cards[0], gallery.magnification


def shafts(path):
    """Each arrow's (n, 2) track, from the middle of the picture. Its head is left out."""
    lines = [np.array(line.split(), float).reshape(-1, 2) - 330 for line in path.split("M")[1:]]
    return lines[::2]


def test_a_shift_a_roll_and_a_zoom_look_different(tmp_path):
    def radial_parts(pose):
        starts, ends = np.swapaxes(shafts(only_card(tmp_path, pose)[0].sketch.arrows), 0, 1)
        return (starts * (ends - starts)).sum(axis=1) / 100 / np.linalg.norm(ends - starts, axis=1)

    assert radial_parts([1, 0, 0, 0, 0.1, 0, 0]) == pytest.approx(np.cos(range(6)), abs=0.02)
    assert radial_parts(support.turned("z", 1)) == pytest.approx(np.zeros(6), abs=0.02)
    assert radial_parts([1, 0, 0, 0, 0, 0, -0.1]) == pytest.approx(np.ones(6), abs=0.02)


def test_a_half_turn_goes_round_the_middle(tmp_path):
    tracks = np.array(shafts(only_card(tmp_path, support.turned("z", 179))[0].sketch.arrows))
    assert np.linalg.norm(tracks, axis=-1) == pytest.approx(100, abs=1)
    assert tracks[:, -1] == pytest.approx(-tracks[:, 0], abs=3)


def test_the_scale_bar_measures_the_arrows(tmp_path):
    card, magnification = only_card(tmp_path, [1, 0, 0, 0, 0.04, 0, 0])  # 4 px everywhere.
    start, end = shafts(card.sketch.arrows)[0]
    bar = card.sketch.scale_bar
    px_per_unit = float(bar.label.removesuffix(" px")) / (bar.percent / 100 * card.sketch.canvas[0])
    assert magnification > 1
    assert np.linalg.norm(end - start) * px_per_unit == pytest.approx(4, abs=0.1)


def test_the_point_that_alone_decides_is_marked_and_its_arrow_stays_inside(tmp_path):
    card, _ = only_card(tmp_path, [1, 0, 0, 0, 0.11, 0, 0], [*RING * 3, (0.02, 0.01, 0.1)])
    assert card.facts[0] == "max 550 px"
    assert card.without_deciding_px == pytest.approx(11)
    assert card.sketch.ring == pytest.approx([430, 380])
    assert shafts(card.sketch.deciding_arrow)[0][-1] == pytest.approx([330, 50])


def test_lost_poses_leave_room_for_near_misses(rng, tmp_path):
    model, poses = support.small_model(rng, images=40)
    estimates = support.disturbed(poses, rng, 2, 0.1)
    estimates |= dict.fromkeys(list(poses)[:14], (1, 0, 0, 0, 0, 0, -100))
    result, drawings, method = drawn(support.saved(model, tmp_path), estimates)
    worst, misses = galleries.worst(result, drawings, method)
    errors = result.images["max_reproj_px"]
    assert sum(card.status == "unprojectable" for card in worst.cards) == 3
    assert [errors[card.row] for card in misses.cards][::-1] == sorted(errors[errors >= 10])[:4]


def test_the_heat_map_is_the_error_over_the_frame():
    room, camera = SAMPLE / "room", "SIMPLE_PINHOLE 640 480 525 320 240"
    result, drawings, method = drawn(
        room / "reference.txt", room / "rough.txt", depth=room / "depth", camera=camera
    )
    card = galleries.worst(result, drawings, method)[0].cards[0]
    picture = Image.open(io.BytesIO(base64.b64decode(card.heat.partition(",")[2])))
    colours = ["#{:02x}{:02x}{:02x}".format(*rgb) for _, (*rgb, a) in picture.getcolors() if a]
    multiple = result.images["max_reproj_px"][card.row] / 10
    assert max(map(palette.COLOURS.index, colours)) == int(15 + 10 * np.log10(multiple))
    assert len(colours) > 1


def test_all_maps_have_one_scale_and_one_palette():
    def row(errors):
        return {f"{i}.png": [1, 0, 0, 0, i, error, 0] for i, error in enumerate(errors)}

    scoring = scored(row([0] * 5), {"near": row([0.06] * 5), "far": row([0.06] * 4 + [1.8])})
    drawings = draw.for_report(scoring)
    (scene,) = drawings.charts.scenes
    both = maps.draw(scene, drawings.drawn, scoring.scores.settings)
    near, far = both.each
    assert (near.percent_solved, far.percent_solved) == (100, 80)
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
    figure = figures.stacked([partial(panel, method)])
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
