"""Which floor the scores are judged against, and the warning of thresholds below it."""

import numpy as np
import pytest

from posebench_cli import Settings, evaluate, reference_uncertainty
from tests.support import codes, disturbed, posebench, saved, small_model


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    rng = np.random.default_rng(0)
    model, poses = small_model(rng, images=8, points=150)
    return saved(model, tmp_path_factory.mktemp("ref")), disturbed(poses, rng, 0.2, 0.02)


def scored(inputs, **settings):
    chosen = Settings(uncertainty=True, resamples=20, no_intervals=True, **settings)
    return evaluate(*inputs, settings=chosen)


@pytest.mark.parametrize(
    ("settings", "column"),
    [
        ({}, "floor_px"),
        ({"align": "sim3", "confidence": 0.5}, "bundle_floor_px"),
        ({"pairs": "vggt", "pixel_error": "mean"}, "bundle_floor_px"),
        ({"align": "sim3", "no_bundle": True}, "floor_px"),
    ],
)
def test_poses_made_without_the_map_are_judged_against_the_bundle(inputs, settings, column):
    result = scored(inputs, thresholds=[3], **settings)
    pixel_error = result.settings.pixel_error
    own = reference_uncertainty(inputs[0], settings=Settings(resamples=20, pixel_error=pixel_error))
    floors_px = own.images[column]
    errors_px = result.images[f"{pixel_error}_reproj_px"]
    assert result.images[column].tolist() == floors_px.tolist()
    for multiple in (1, 3, 10):
        share = np.mean(errors_px < multiple * floors_px)
        assert result.value(f"reproj@{multiple}x") == 100 * share
    assert result.value("undecided@3") == 100 * np.mean(abs(errors_px - 3) < floors_px)
    is_bundle = column == "bundle_floor_px"
    assert ("|bundle-floor|" in result.signature) == is_bundle
    assert ("bundle floor" in result.table()) == is_bundle
    assert f"floor is {floors_px.median():.2g} px at the median" in result.table()


def test_the_bundles_columns_move_no_other(inputs):
    before = list(scored(inputs, pairs="vggt", no_bundle=True).images)
    after = list(scored(inputs, pairs="vggt").images)
    assert after[: len(before)] == before
    assert "bundle_floor_px" in after


@pytest.mark.parametrize(
    ("settings", "radii"),
    [
        ({}, ["floor_px", "position_radius", "rotation_radius_deg"]),
        (
            {"pairs": "colmap", "pair_thresholds": [170]},
            ["bundle_floor_px", "bundle_floor_position", "bundle_floor_rotation_deg"],
        ),
    ],
)
def test_only_the_thresholds_below_the_floor_are_warned_of(inputs, settings, radii):
    images = scored(inputs, **settings).images
    low_px, low_position, low_deg = (float(f"{x:.3g}") for x in images[radii].median())
    high_px, high_position, high_deg = (float(f"{x:.3g}") for x in 1.1 * images[radii].max())
    loose = {"thresholds": [high_px], "pose_thresholds": [(high_position, high_deg)]}
    assert "below_floor" not in codes(scored(inputs, **settings, **loose).warnings)

    poses = [(low_position, high_deg), (high_position, low_deg), (high_position, high_deg)]
    result = scored(inputs, **settings, thresholds=[low_px, high_px], pose_thresholds=poses)
    (warning,) = (each for each in result.warnings if each.code == "below_floor")
    assert set(warning.message.split(": ")[1].split("; ")) == {
        f"{low_px:g} px for 4 of 8 images",
        f"pose@{low_position:g}/{high_deg:g} for 4 of 8 images",
        f"pose@{high_position:g}/{low_deg:g} for 4 of 8 images",
    }


def test_a_pair_threshold_below_the_floor_is_warned_of(inputs):
    floor_deg = reference_uncertainty(inputs[0], settings=Settings(resamples=20)).pair_floor_deg
    low, high = (float(f"{factor * floor_deg:.3g}") for factor in (0.9, 1.1))
    result = scored(inputs, pairs="colmap", pair_thresholds=[low, high])
    assert f"pairs at {low:g} deg," in " ".join(map(str, result.warnings))


@pytest.mark.parametrize("options", ["", "--align sim3", "--pairs colmap --pair-thresholds 0.001"])
def test_a_secret_reference_tells_no_floor(options, sample):
    command = f"eval ref precise.txt --uncertainty --resamples 20 --thresholds 0.01 {options}"
    telling = ("px at the median", "below the", "floor_px", "floor_deg")
    for secrecy, is_told in (("", True), ("--summary-only", False)):
        done = posebench(f"{command} --queries ref/queries/night.txt --json out.json {secrecy}")
        text = done.output + (sample / "out.json").read_text()
        assert any(words in text for words in telling) == is_told
        assert ("use the bundle floor" in text) == bool(options)


def test_a_bundle_that_is_left_out_is_not_replaced_by_the_fixed_map(inputs, monkeypatch):
    monkeypatch.setattr("posebench_cli.uncertainty.bundle.limits.MAX_IMAGES", 2)
    result = scored(inputs, align="sim3")
    assert "reproj@1x" not in set(result.summary["metric"])
    assert result.counts["no_floor"] == 8
    assert [each.file for each in result.warnings if each.code == "no_bundle_floor"] == [
        str(inputs[0])
    ]
