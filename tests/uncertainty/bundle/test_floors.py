"""The bundle floor on real models, and on simulated ones that are awkward in one way each."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from posebench_cli import Settings, evaluate, read_reference
from posebench_cli.metrics.floor_kinds import BUNDLE
from posebench_cli.running import Runner
from posebench_cli.uncertainty import bundle
from posebench_cli.uncertainty.bundle import lenses, limits, resampling, warp
from sample_data import simulation
from sample_data.simulation import pycolmap
from tests.simulations import bundle as simulated
from tests.support import CAMERA_MODELS, camera, posebench, saved, small_model

ERRORS = ["max_reproj_px", "position_error", "rotation_error_deg"]
QUICK = Settings(resamples=120)
SCANNED_FOCAL_PX = (2759.48 + 2764.16) / 2


def measure(source, settings=QUICK, **options):
    reference = read_reference(source)
    return bundle.measure(reference, np.arange(len(reference.names)), settings, **options)


def floors_px(model, folder):
    return measure(saved(model, folder)).table["bundle_floor_px"].to_numpy()


def observed(scene):
    return simulated.observed(scene, np.random.default_rng(1))


@pytest.fixture
def scene(rng):
    return simulated.around_object(rng)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """The folder of that scene's model, which no test may change."""
    model = observed(simulated.around_object(np.random.default_rng(0)))
    return saved(model, tmp_path_factory.mktemp("plain"))


@pytest.fixture(scope="module")
def usual(plain):
    return measure(plain)


@pytest.fixture
def alone(usual):
    return usual.table["bundle_floor_px"].to_numpy()


@cache
def of_real_model(path):
    return measure(path, Settings(resamples=300))


def errors_against(model, other):
    """In the order of the model's images."""
    reference = read_reference(model)
    settings = Settings(align="sim3", no_intervals=True)
    errors = evaluate(reference, other, settings=settings).images.set_index("name")
    return errors.loc[list(reference.names)].reset_index()


def median_ratio(floors, errors):
    return floors["bundle_floor_px"].median() / errors["max_reproj_px"].median()


def assert_covers(floors, errors):
    assert median_ratio(floors, errors) > 1
    for error, floor in zip(ERRORS, BUNDLE.radii, strict=True):
        assert (errors[error] <= floors[floor]).mean() >= 0.8


@pytest.mark.parametrize(
    ("scene", "independent"),
    [("castle", "scanned.txt"), ("herz-jesus", "scanned.txt"), ("kitchen", "published.txt")],
)
def test_the_floor_of_a_real_model_covers_independent_poses(scene, independent, real):
    folder = real / "rebuilt" / scene
    floors = of_real_model(folder / "ref").table
    errors = errors_against(folder / "ref", folder / independent)
    assert_covers(floors, errors)
    assert median_ratio(floors, errors) < 3


@pytest.fixture(scope="module")
def freed_sceaux(real, tmp_path_factory):
    """The folder of that model, adjusted again with k2 and the principal point free."""
    model = pycolmap.Reconstruction(real / "colmap/sceaux/ref")
    (lens,) = model.cameras.values()
    lens.model = pycolmap.CameraModelId.RADIAL
    lens.params = [*lens.params, 0]
    simulated.adjuster(model, True).solve()
    return saved(model, tmp_path_factory.mktemp("freed"))


@pytest.mark.simulation
@pytest.mark.parametrize(
    ("model", "other"),
    [("colmap/sceaux/ref", "colmap/sceaux-rebuilt/ref"), ("nvm/sceaux.nvm", "colmap/sceaux/ref")],
)
def test_the_floor_covers_another_reconstruction(model, other, real, freed_sceaux):
    floors = of_real_model(real / model).table
    assert_covers(floors, errors_against(real / model, real / other))
    # Both lack k2 and hold the principal point, so their difference shows little of their error.
    assert median_ratio(floors, errors_against(real / model, freed_sceaux)) < 2


@pytest.mark.parametrize(
    ("model", "images", "focal_px"),
    [
        ("rebuilt/herz-jesus/ref", 8, SCANNED_FOCAL_PX),
        ("rebuilt/castle/ref", 19, SCANNED_FOCAL_PX),
        # This is what pycolmap finds when it frees k2 and the principal point.
        ("colmap/sceaux/ref", 11, 2987.1),
    ],
)
def test_the_margin_holds_a_better_known_focal_length(model, images, focal_px, real):
    (row,) = of_real_model(real / model).cameras.itertuples()
    assert row.images == images
    assert abs(row.focal_px - focal_px) < row.focal_margin_px < 30


def test_a_model_without_keypoints_is_left_out(real):
    found = measure(real / "kapture/maupertuis")
    assert set(found.table["bundle_status"]) == {"no_observations"}
    assert found.why_left_out == ""


@pytest.mark.simulation
@pytest.mark.parametrize("shared", [True, False])
def test_a_held_principal_point_is_covered(shared, tmp_path):
    share, ratio = simulated.coverage(simulated.around_object, "held", 3, tmp_path, shared)
    assert share > 0.8
    assert ratio < 2


@pytest.mark.parametrize("name", CAMERA_MODELS)
def test_every_camera_model_has_a_floor(name, rng, tmp_path):
    model, _ = small_model(rng, camera(name), images=5, points=60)
    found = measure(saved(model, tmp_path))
    assert found.table["bundle_floor_px"].between(0.3, 40).all()
    assert (found.cameras["focal_margin_px"].item() == 0) == (name == "EQUIRECTANGULAR")


@pytest.mark.parametrize(("scale", "origin"), [(1e-6, 0), (1e6, 0), (1, 5e6)])
def test_the_worlds_frame_changes_nothing(scale, origin, scene, usual, tmp_path):
    model = observed(scene)
    turn = pycolmap.Rotation3d(np.array([0.4, -1.2, 0.7]))
    model.transform(pycolmap.Sim3d(scale, turn, [origin] * 3))
    after = measure(saved(model, tmp_path / "after"))
    expected = usual.table.iloc[:, 1:].to_numpy() * [1, scale, 1]
    assert after.table.iloc[:, 1:].to_numpy() == pytest.approx(expected, rel=1e-3)
    assert after.pair_floor_deg == pytest.approx(usual.pair_floor_deg, rel=1e-3)


def test_the_seed_decides_and_progress_is_shown(plain, usual):
    stages = []
    runner = Runner(progress=lambda steps, description: stages.append(description) or steps)
    first = measure(plain, runner=runner).table
    assert first.equals(usual.table)
    assert not first.equals(measure(plain, Settings(resamples=120, seed=1)).table)
    assert {"eliminating", "solving", "measuring"} < set(stages)


def test_the_settings_choose_the_pixel_error_but_not_the_level(plain, usual):
    of_mean = measure(plain, Settings(resamples=120, pixel_error="mean"))
    assert (of_mean.table["bundle_floor_px"] < usual.table["bundle_floor_px"]).all()
    at_60 = measure(plain, Settings(resamples=120, confidence=0.6))
    assert at_60.table.equals(usual.table)
    assert at_60.cameras.equals(usual.cameras)


@pytest.mark.parametrize("kind", ["by_region", "independent"])
def test_each_figure_is_that_of_the_wider_kind_of_replicate(kind, plain, usual, monkeypatch):
    resample = resampling.resample

    def widened(*arguments):
        replicates = resample(*arguments)
        return replace(replicates, **{kind: 3 * getattr(replicates, kind)})

    monkeypatch.setattr(resampling, "resample", widened)
    found = measure(plain)
    assert (found.table.iloc[:, 1:] > 2 * usual.table.iloc[:, 1:]).all(axis=None)
    assert (found.covariances[:, 0, 0] > 4 * usual.covariances[:, 0, 0]).all()
    assert found.cameras["focal_margin_px"].item() > 2 * usual.cameras["focal_margin_px"].item()
    assert found.pair_floor_deg > 2 * usual.pair_floor_deg


def test_replicates_are_aligned_on_the_queries_unless_other_images_align(rng, tmp_path):
    model = simulated.observed(simulated.corridor(rng, images=14, points=500), rng)
    reference = read_reference(saved(model, tmp_path))
    queries = np.arange(4)
    on_all = measure(reference).table["bundle_floor_position"][:4]
    on_queries = bundle.measure(reference, queries, QUICK).table["bundle_floor_position"]
    assert on_queries.mean() < 0.6 * on_all.mean()
    elsewhere = replace(QUICK, align="sim3", align_on="others.txt")
    on_others = bundle.measure(reference, queries, elsewhere).table["bundle_floor_position"]
    assert on_others.equals(on_all)


def facing_a_wall(centres, targets, rng):
    poses = map(simulation.looking_at, centres, targets)
    xyz = rng.uniform([-2, -1.5, 6], [2, 1.5, 12], (200, 3))
    seen = np.ones((len(centres), len(xyz)), bool)
    return {f"{index}.jpg": pose for index, pose in enumerate(poses)}, xyz, seen


@pytest.mark.parametrize(("sway", "status"), [(0, "left_out"), (5e-4, "left_out"), (0.2, "ok")])
def test_a_camera_that_only_turns_has_no_floor(sway, status, rng, tmp_path):
    scene = facing_a_wall(rng.normal(0, sway, (6, 3)), rng.normal([0, 0, 9], 1, (6, 3)), rng)
    found = measure(saved(observed(scene), tmp_path))
    assert set(found.table["bundle_status"]) == {status}
    assert ("one place" in found.why_left_out) == (status == "left_out")


@pytest.mark.parametrize("count", [1, 9])
def test_cameras_that_never_turn_do_not_fix_the_focal_length(count, rng, tmp_path):
    centres = rng.normal(0, 0.5, (9, 3))
    poses, xyz, seen = facing_a_wall(centres, centres + np.array([0, 0, 1]), rng)
    cameras = [
        simulated.lens(camera_id=1 + index, focal_px=simulated.FOCAL_PX + index / 1000)
        for index in range(count)
    ]
    model = simulated.observed((poses, xyz, seen), rng, cameras * (9 // count))
    printed = posebench(f"uncertainty {saved(model, tmp_path)} --resamples 120").stdout
    assert ("not fixed" if count == 1 else "do not fix 9 of the focal lengths") in printed


@pytest.mark.simulation
def test_the_pair_floor_holds_most_pairs(rng, tmp_path, monkeypatch):
    monkeypatch.setattr(warp, "PRIOR", 0)  # The simulated lens has none.
    shares = []
    for _ in range(8):
        scene = simulated.around_object(rng)
        model = simulated.observed(scene, rng)
        simulated.adjuster(model, True).solve()
        floor_deg = measure(saved(model, tmp_path)).pair_floor_deg
        settings = Settings(
            pairs="colmap", pair_thresholds=[floor_deg / 4, floor_deg], no_intervals=True
        )
        summary = evaluate(tmp_path, scene[0], settings=settings).summary
        percents = summary["value"][summary["metric"].str.match("rra|rta")].to_numpy()
        shares.append(percents.reshape(2, 2).min(axis=0) / 100)
    within_a_quarter, within = np.mean(shares, axis=0)
    assert within_a_quarter < 0.5 < 0.9 < within


def test_false_matches_change_little(scene, alone, rng, tmp_path):
    model = observed(scene)
    for image in model.images.values():
        for keypoint in list(image.points2D)[::40]:
            keypoint.xy = keypoint.xy + rng.choice([-60, 60], 2)
    assert floors_px(model, tmp_path / "false") == pytest.approx(alone, rel=0.4)


def test_a_pose_off_the_optimum_has_that_error_in_its_floor(scene, tmp_path, monkeypatch):
    monkeypatch.setitem(lenses.PRIORS, "k2", 0)  # The adjustment that finds the optimum has none.
    model = observed(scene)
    simulated.adjuster(model, True).solve()
    before = measure(saved(model, tmp_path / "before")).table["bundle_floor_rotation_deg"]
    roll = pycolmap.Rigid3d(pycolmap.Rotation3d(np.radians([0, 0, 0.5])), [0, 0, 0])
    model.frames[1].rig_from_world = roll * model.frames[1].rig_from_world
    after = measure(saved(model, tmp_path / "after")).table["bundle_floor_rotation_deg"]
    assert before[0] < 0.3
    assert 0.45 < after[0] < 0.7


def with_annex(scene, rng, shared_points):
    """Four more images with points of their own, and a few of the scene's."""
    poses, xyz, seen = scene
    annex = {
        f"annex/{index}.jpg": simulation.looking_at(rng.normal([0, 0, -7], 0.7), np.zeros(3))
        for index in range(4)
    }
    both = np.zeros((len(poses) + 4, len(xyz) + 60), bool)
    both[: len(poses), : len(xyz)] = seen
    both[len(poses) :, len(xyz) - shared_points :] = True
    return poses | annex, np.vstack([xyz, rng.uniform(-2, 2, (60, 3))]), both


def test_a_part_that_does_not_connect_has_a_status(scene, alone, rng, tmp_path):
    table = measure(saved(observed(with_annex(scene, rng, 0)), tmp_path / "both")).table
    assert table["bundle_status"].tolist() == ["ok"] * 12 + ["disconnected"] * 4
    assert table["bundle_floor_px"][:12].to_numpy() == pytest.approx(alone)
    assert table.iloc[12:, 1:].isna().all(axis=None)


def test_a_part_on_a_hinge_does_not_loosen_the_rest(scene, alone, rng, tmp_path):
    poses, xyz, seen = with_annex(scene, rng, 4)
    xyz[-64:-60] = np.outer(np.linspace(-1, 1, 4), [1, 0.2, 0])
    seen[:12, -64:-60] = True
    table = measure(saved(observed((poses, xyz, seen)), tmp_path / "both")).table
    assert table["bundle_status"].tolist() == ["ok"] * 12 + ["weakly_held"] * 4
    assert table["bundle_floor_px"][:12].median() < 2 * np.median(alone)


def test_tracks_without_a_baseline_are_harmless(scene, alone, rng, tmp_path):
    poses, xyz, seen = scene
    extra = np.zeros((13, 60), bool)
    extra[0] = True
    extra[12, :30] = True
    seen = np.hstack([np.vstack([seen, seen[0]]), extra])
    xyz = np.vstack([xyz, rng.uniform(-1, 1, (60, 3))])
    model = observed((poses | {"again.jpg": poses["0000.jpg"]}, xyz, seen))
    ratios = floors_px(model, tmp_path / "more")[:12] / alone
    assert 0.5 < np.median(ratios) < 2


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        ("MAX_IMAGES", "12 images, and the limit is 10"),
        ("MAX_OBSERVATIONS", "observations, and the limit is 10"),
        ("MAX_TRACK_PAIRS", "pairs of observations"),
        ("MAX_FACTOR_ENTRIES", "linked so densely"),
    ],
)
def test_past_a_limit_it_is_left_out(limit, words, plain, monkeypatch):
    monkeypatch.setattr(limits, limit, 10)
    found = measure(plain)
    assert words in found.why_left_out
    assert set(found.table["bundle_status"]) == {"left_out"}
    assert np.isnan(found.covariances).all()


def test_without_measured_observations_it_is_left_out(rng, tmp_path):
    model, poses = small_model(rng, noise=0)
    for source, status in [
        (saved(model, tmp_path), "exact_observations"),
        (poses, "no_observations"),
    ]:
        found = measure(source)
        assert bool(found.why_left_out) == (status == "exact_observations")
        assert set(found.table["bundle_status"]) == {status}
