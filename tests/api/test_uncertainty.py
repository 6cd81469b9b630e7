import io
import re

import numpy as np
import pandas as pd
import pytest

from posebench_cli import Runner, Settings, reference_uncertainty
from tests.support import SAMPLE, codes, document, posebench, saved, small_model


def test_the_quantiles_of_the_floors():
    result = reference_uncertainty(SAMPLE / "ref", settings=Settings(resamples=50, no_bundle=True))
    (row,) = result.summary.query("group == 'night' and metric == 'floor_px'").to_dict("records")
    floors = result.images.query("group == 'night'")["floor_px"]
    found = [row[key] for key in ("n", "min", "median", "q75", "q95", "max")]
    assert found == pytest.approx([30, *np.percentile(floors, [0, 50, 75, 95, 100])])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    built, _ = small_model(np.random.default_rng(0), images=6, points=150)
    return saved(built, tmp_path_factory.mktemp("floors") / "vault")


@pytest.fixture(scope="module")
def exported(model):
    return document(f"uncertainty {model} --resamples 20")


def test_each_scene_is_a_group(model, tmp_path):
    for scene in "ab":
        (tmp_path / f"{scene}_ref").symlink_to(model)
    options = {"settings": Settings(resamples=20), "queries": {"some": ["seq/1.jpg", "seq/4.jpg"]}}
    one = reference_uncertainty(model, **options)
    both = reference_uncertainty(tmp_path / "{scene}_ref", **options)
    assert both.images["group"].tolist() == ["a", "a", "b", "b"]
    assert both.images["floor_px"].tolist() == 2 * one.images["floor_px"].tolist()
    assert both.images["bundle_floor_px"].tolist() == 2 * one.images["bundle_floor_px"].tolist()
    assert both.pair_floors_deg == dict.fromkeys("ab", one.pair_floor_deg)
    assert both.cameras["scene"].tolist() == ["a"] * len(one.cameras) + ["b"] * len(one.cameras)


def test_the_bundles_columns_follow_the_others_and_change_none(model, exported):
    command = f"uncertainty {model} --resamples 20"
    before = pd.read_csv(io.StringIO(posebench(f"{command} --no-bundle --csv -").stdout))
    after = pd.read_csv(io.StringIO(posebench(f"{command} --csv -").stdout))
    pd.testing.assert_frame_equal(after.iloc[:, : before.shape[1]], before)
    assert all(name.startswith("bundle_") for name in after.columns[before.shape[1] :])
    covariance = exported["images"][2]["bundle_covariance"]
    assert after["bundle_cov_ry_cx"][2] == pytest.approx(covariance[1][3])
    assert after["bundle_cov_ry_cx"][2] != after["cov_ry_cx"][2]


def test_each_floor_is_printed_with_its_case_and_its_own_thresholds(model, exported):
    command = f"uncertainty {model} --resamples 20"
    images = pd.DataFrame(exported["images"])
    paragraphs = posebench(command).stdout.split("\n\n")
    for case, radii in {
        "own map": ["floor_px", "position_radius", "rotation_radius_deg"],
        "without the": ["bundle_floor_px", "bundle_floor_position", "bundle_floor_rotation_deg"],
    }.items():
        (paragraph,) = (each for each in paragraphs if case in each)
        printed = re.search(r"are (\S+) px and (\S+)/(\S+) ", paragraph).groups()
        assert list(map(float, printed)) == pytest.approx(images[radii].quantile(0.95), rel=0.05)
    pairs_deg = re.search(r"pair metrics is (\S+) degrees", paragraph)[1]
    assert float(pairs_deg) == pytest.approx(exported["pair_floor_deg"], rel=0.05)
    assert {camera["focal_px"] for camera in exported["cameras"]} == {500}
    assert re.search(r"500\.0 +\+- \d", "".join(paragraphs))


def test_a_secret_reference_gives_no_image_and_no_camera(model):
    settings = Settings(resamples=20, summary_only=True)
    result = reference_uncertainty(model, settings=settings)
    single = [result.images, result.covariances, result.bundle_covariances, result.cameras]
    assert [len(each) for each in (*single, result.cam_from_world)] == [0] * 5
    assert "bundle_floor_px" in set(result.summary["metric"])
    command = f"uncertainty {model} --resamples 20 --summary-only"
    shown = posebench(command).output + posebench(f"{command} --json -").output
    assert [word for word in (".jpg", "vault", "focal") if word in shown] == []


@pytest.mark.parametrize("secret", [False, True])
def test_a_bundle_that_is_too_large_is_announced_before_any_work(model, secret, monkeypatch):
    monkeypatch.setattr("posebench_cli.uncertainty.bundle.limits.MAX_IMAGES", 2)
    events = []

    def progress(steps, description):
        events.append(description)
        return steps

    result = reference_uncertainty(
        model,
        settings=Settings(resamples=20, summary_only=secret),
        runner=Runner(progress=progress, warn=events.append),
    )
    assert events == (["resampling"] if secret else [*result.warnings, "resampling"])
    assert codes(result.warnings) == ["no_bundle_floor"]
    assert ("vault" in str(result.warnings[0])) != secret
    assert result.counts == {"queries": 6, "no_floor": 0, "no_bundle_floor": 6}
    assert posebench(f"uncertainty {model} --resamples 20").stderr.count("is left out") == 1
