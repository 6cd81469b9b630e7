import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats
from scipy.spatial.distance import pdist

from posebench_cli import Settings, align_points, reference_uncertainty
from posebench_cli.output.plots import alignment, contents, figures, floors, paper
from posebench_cli.output.tables.wide_table import Layout
from posebench_cli.results.references import Reference
from tests import oracle, support
from tests.output.scoring import FEW, ON_A_FEW, scored
from tests.support import SAMPLE, posebench

BARE = f"{ON_A_FEW} --no-intervals"
MAGIC = {"png": b"\x89PNG", "pdf": b"%PDF", "svg": b"<?xml"}


def figure_of(scoring, **layout):
    return paper.scores(contents.of([Reference(scores=scoring.scores)], Layout(**layout)))


def test_a_fresh_process_without_a_display_draws_the_same_bytes(sample):
    command = f"eval ref rough.txt {BARE} --plot"
    program = f"""
from posebench_cli.cli.main import cli

for suffix in {list(MAGIC)}:
    cli([*{shlex.split(command)}, "a." + suffix], standalone_mode=False)
"""
    environment = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
    subprocess.run([sys.executable, "-c", program], check=True, env=environment, timeout=120)
    for suffix, magic in MAGIC.items():
        posebench(f"{command} b.{suffix}")
        assert Path(f"a.{suffix}").read_bytes().startswith(magic)
        assert Path(f"a.{suffix}").read_bytes() == Path(f"b.{suffix}").read_bytes()


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (
            f"compare ref rough.txt incomplete.txt {BARE} --uncertainty --resamples 20",
            ["incomplete", "median fixed-map floor"],
        ),
        (f"eval ref ref {ON_A_FEW}", ["Maximum reprojection difference (px)"]),
        (
            f"eval precise.txt rival.txt {BARE}",
            ["Position error (model units)", "Rotation error (deg)"],
        ),
        (f"eval precise.txt rival.txt {BARE} --benchmark cambridge", ["Position error (cm)"]),
        (
            f"eval ref precise.txt {BARE} --uncertainty --resamples 20 --align rigid",
            ["median bundle floor"],
        ),
        (f"uncertainty ref {ON_A_FEW} --resamples 20", ["night (5 images)", "Bundle floor (px)"]),
        (
            f"uncertainty ref {ON_A_FEW} --resamples 20 --no-bundle --summary-only",
            ["Fixed-map floor (px)"],
        ),
        ("uncertainty precise.txt", ["No image has a floor"]),
        ("align ref own_frame.txt --resamples 20", ["aligned", "outlier"]),
    ],
)
def test_every_command_draws(command, words, sample):
    posebench(f"{command} --plot figure.SVG")
    assert set(words) <= set(re.findall("<!-- (.*) -->", Path("figure.SVG").read_text()))


def test_the_band_of_independent_images_is_wilsons_interval(rng):
    errors = rng.lognormal(-1, 1, 20)
    scoring = scored(support.shifted([0] * 20), {"ours": support.shifted(errors)}, independent=True)
    outline = figure_of(scoring).axes[0].collections[0].get_paths()[0].vertices
    for threshold in np.unique(outline[:, 0]):
        shown = outline[outline[:, 0] == threshold, 1]
        expected = stats.binomtest(np.sum(errors < threshold), 20).proportion_ci(method="wilson")
        assert [shown.min(), shown.max()] == pytest.approx(100 * np.array(expected), abs=1e-6)


def test_the_pairs_curve_is_that_of_a_plain_loop(rng):
    truth = support.random_poses(rng, 12)
    estimates = dict(list(support.disturbed(truth, rng, 3, 0.3).items())[1:])
    scoring = scored(truth, {"ours": estimates}, pairs="vggt", no_intervals=True)
    degrees, shown = figure_of(scoring).axes[0].lines[0].get_data()
    errors = oracle.pair_errors(truth, estimates, "vggt").max(axis=1)
    assert shown == pytest.approx(100 * np.mean(errors < degrees[:, None], axis=1))


def test_a_trajectory_is_drawn_from_above_after_its_fit(rng):
    path = np.cumsum(rng.normal(size=(30, 3)) * [1, 0.01, 1], axis=0)
    truth, estimate = (
        {f"{i}.png": [0, 1, 0, 0, *centre * [-1, 1, 1]] for i, centre in enumerate(centres)}
        for centres in (path, 3 * path + 5)
    )
    scoring = scored(
        truth, {"ours": estimate}, align="sim3", metrics=["ate_rmse"], no_intervals=True
    )
    lines = figure_of(scoring).axes[0].lines
    assert np.array([line.get_xydata() for line in lines]) == pytest.approx(
        np.array([path[:, [0, 2]]] * 2)
    )


def test_the_floors_colour_the_cameras_and_their_curves_count_each_groups_images():
    result = reference_uncertainty(SAMPLE / "ref", queries=FEW, settings=Settings(resamples=20))
    above, below = floors.figure(result).subfigs
    for axes, column in zip(below.axes, ["floor_px", "bundle_floor_px"], strict=True):
        for line, (_, rows) in zip(axes.lines, result.images.groupby("group"), strict=True):
            thresholds, shown = line.get_data()
            floors_px = rows[column].to_numpy()
            assert shown == pytest.approx(100 * np.mean(floors_px < thresholds[:, None], 1))

    (dots,) = above.axes[0].collections
    order = np.argsort(result.images["bundle_floor_px"].to_numpy())
    assert dots.get_array().tolist() == result.images["bundle_floor_px"][order].tolist()
    distances = pdist(result.cam_from_world[""].centres[order])
    assert np.corrcoef(pdist(dots.get_offsets()), distances)[0, 1] > 0.99


def test_the_alignments_bars_are_its_margins_and_its_plan_keeps_distances():
    files = SAMPLE / "stereo_before.txt", SAMPLE / "stereo_after.txt"
    result = align_points(*files, settings=Settings(estimator="all"))
    plan, bars = alignment.figure(result).axes
    deviations_deg = np.degrees([fit.deviations[:, :3] for fit in result.fits])
    margins = np.ptp(np.quantile(deviations_deg, [0.025, 0.975], axis=1), axis=0) / 2
    assert [bar.get_height() for bar in bars.patches] == pytest.approx(margins.ravel(), rel=0.03)
    middles = np.reshape([bar.get_center()[0] for bar in bars.patches], (-1, 3))
    assert middles.mean(axis=0) == pytest.approx(bars.get_xticks())
    extents = np.linalg.svd(result.pairs.ref - result.pairs.ref.mean(axis=0))[1] / np.sqrt(50)
    assert plan.lines[0].get_xydata().std(axis=0) == pytest.approx(extents[:2], rel=0.05)


def test_the_curve_is_the_accuracy_and_the_floor_is_shaded():
    methods = {"ours": SAMPLE / "incomplete.txt"}
    scoring = scored(SAMPLE / "ref", methods, uncertainty=True, resamples=20, no_intervals=True)
    result = scoring.scores
    axes = figure_of(scoring).axes[0]
    thresholds, shown = axes.lines[0].get_data()
    errors = result.images["max_reproj_px"].to_numpy()
    assert shown == pytest.approx(100 * np.mean(errors < thresholds[:, None], axis=1))
    assert axes.patches[-1].get_bbox().x1 == pytest.approx(result.images["floor_px"].median())


def test_the_pairs_floor_is_shaded():
    methods = {"ours": SAMPLE / "precise.txt"}
    settings = {"uncertainty": True, "resamples": 20, "pairs": "colmap", "no_intervals": True}
    scoring = scored(SAMPLE / "ref", methods, FEW, **settings)
    (shade,) = figure_of(scoring).axes[0].patches
    assert shade.get_bbox().x1 == pytest.approx(scoring.scores.images["pair_floor_deg"][0])


def test_labels_stay_text():
    labels = [r"$\bad{$", "_hidden", "<b>", "夜"]
    poses = support.shifted([0] * 6)
    scoring = scored(poses, dict.fromkeys(labels, poses), no_intervals=True)
    drawing = figures.to_bytes(lambda: figure_of(scoring), "svg").decode()
    assert all(text in drawing for text in (r"$\bad{$", "_hidden", "&lt;b&gt;"))


def test_a_letter_that_the_usual_font_lacks_comes_from_an_installed_one(monkeypatch, caplog):
    """Of the fonts that matplotlib brings, only STIX has this one letter of Japanese."""

    def draw():
        figure = Figure()
        figure.text(0, 0, "a の")
        return figure

    monkeypatch.setattr(figures, "_WIDER_FONTS", ("Not Installed", "STIXGeneral"))
    fonts = re.findall(r'<path id="([A-Za-z]+)-', figures.to_bytes(draw, "svg").decode())
    assert set(fonts) == {"DejaVuSans", "STIXGeneral"}
    assert not caplog.records
