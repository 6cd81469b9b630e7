import io
import tarfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from posebench_cli import InputError, Settings, check, evaluate, read_reference, read_submission
from posebench_cli.formats import inputs
from posebench_cli.formats.models import nvm_bundler_lines
from tests import oracle, support
from tests.formats.damage import damaged, fewer_examples, result_or_one_error
from tests.formats.simulated_models import (
    median_residuals_px,
    scene,
    write_bundler,
    write_cambridge,
    write_kapture,
    write_nvm,
)
from tests.simulations.floors import matches
from tests.support import ERRORS

WRITERS = {
    "nvm": lambda model, folder: write_nvm(model, folder / "model.txt"),
    "kapture": write_kapture,
    "bundler": write_bundler,
}


def nvm_of(path, cameras, points=(), title="NVM_V3", tail="0\n"):
    """Cameras at the origin, given as `name f`, and points as `x y z` and their measurements."""
    lines = [title, "", str(len(cameras)), *(f"{camera} 1 0 0 0 0 0 0 0 0" for camera in cameras)]
    lines += ["", str(len(points))]
    lines += [f"{xyz} 9 9 9 {len(seen.split()) // 4} {seen}" for xyz, seen in points]
    path.write_text("\n".join([*lines, "", tail]))
    return path


def sizes(path):
    return [camera and (camera.width, camera.height) for camera in read_reference(path).cameras]


@pytest.mark.parametrize("form", WRITERS)
def test_as_reference_and_as_submission(form, rng, tmp_path):
    model, poses = scene()
    path, estimates = WRITERS[form](model, tmp_path), support.disturbed(poses, rng)
    images, expected = (
        evaluate(path, estimates).images.set_index("name"),
        oracle.errors(model, estimates),
    )
    assert_allclose(images.loc[list(expected), ERRORS], list(expected.values()), rtol=1e-8)
    assert evaluate(poses, path).images[ERRORS[1:]].max().max() < 1e-10


@pytest.mark.parametrize("visualsfm", [False, True])
def test_nvm_points_project_onto_their_measurements(visualsfm, tmp_path):
    assert (
        median_residuals_px(
            read_reference(write_nvm(scene()[0], tmp_path / "a.nvm", visualsfm))
        ).max()
        < 1e-6
    )


def test_real_nvm_points_project_near_their_measurements(real):
    assert median_residuals_px(read_reference(real / "nvm/sceaux.nvm")).max() < 1


def test_one_real_reconstruction_in_two_formats(real):
    submission = real / "colmap/maupertuis/submission.txt"
    a, b = (
        evaluate(real / path, submission).images[ERRORS]
        for path in ("colmap/maupertuis/ref", "kapture/maupertuis")
    )
    assert_allclose(a, b, atol=1e-6)
    rig = evaluate(real / "colmap/t265/ref", real / "kapture/t265")
    assert rig.counts == {"queries": 6, "missing": 0, "invalid": 0, "extra": 0}
    assert rig.images[ERRORS[1:]].max().max() < 1e-6


def test_nvm_sizes_come_from_like_photos(tmp_path):
    cameras = ["wide 1000", "narrow 1100", "upright 950", "unseen 1050", "zoom 3000", "alone 200"]
    seen = "0 0 -959 20 0 0 5 -539 1 0 -100 50 2 0 -30 800 4 0 -200 100"
    path = nvm_of(tmp_path / "a.nvm", cameras, [("0 0 1", seen)])
    assert sizes(path) == [(1918, 1078), (1918, 1078), (1078, 1918), (1918, 1078), (400, 200), None]


def test_nvm_measurements_from_the_corner_give_the_size(tmp_path):
    path = nvm_of(tmp_path / "a.nvm", ["a 100", "unseen 100"], [("1 1 2", "0 0 370 290")])
    assert sizes(path) == [(640, 480), (640, 480)]


def test_nvm_without_points_has_only_focal_lengths(tmp_path):
    read = read_reference(nvm_of(tmp_path / "a.nvm", ["a 1000"]))
    assert (list(read.cameras), read.focals_px.tolist()) == ([None], [1000])


@pytest.mark.parametrize("points", [[], [("-1 -1 4", "0 0 -200 -225")]])
def test_nvm_with_a_fixed_calibration(points, tmp_path):
    path = nvm_of(tmp_path / "a.nvm", ["a 800"], points, "NVM_V3 FixedK 800 330 900 250 0")
    read = read_reference(path)
    assert sizes(path) == [(660, 500)]
    assert_allclose(read.cameras[0].project(np.array([[1.0, 1, 10]])), [[410, 340]])
    assert_allclose(median_residuals_px(read), [0] * len(points))


def test_a_fixed_distortion_undistorts_the_measurement(tmp_path):
    path = nvm_of(tmp_path / "a.nvm", ["a 800"], title="NVM_V3 FixedK 800 320 800 240 0.1")
    pixel = read_reference(path).cameras[0].project(np.array([[0.25 * (1 + 0.1 / 16), 0, 1]]))
    assert_allclose(pixel, [[520, 240]])


@pytest.mark.parametrize(
    ("tail", "codes"),
    [
        ("1\nlost.jpg -1 0 0 0 0 0 0 0 0 0\n\n0\n\n0\n\n#the PLY files\n1 0\n", []),
        ("1\nb.jpg 9 1 0 0 0 0 0 0 0 0\n1\n0 0 1 9 9 9 1 0 0 1 1\n0\n", ["several_models"]),
    ],
)
def test_only_a_further_model_with_points_is_worth_a_warning(tail, codes, tmp_path):
    read = read_reference(nvm_of(tmp_path / "a.nvm", ["a 9"], [("0 0 1", "0 0 -1 1")], tail=tail))
    assert (read.names, support.codes(read.warnings)) == (["a"], codes)


def test_an_absurd_camera_spoils_only_its_own_image(tmp_path):
    path = nvm_of(tmp_path / "a.nvm", ["a 9", "b -3e20"], [("0 0 1", "0 0 -2 1 1 0 -2 1")])
    assert sizes(path) == [(4, 2), None]
    assert [warning.examples for warning in read_reference(path).structure.warnings] == [("b",)]


def test_a_bad_measurement_is_cited_but_does_not_stop_a_submission(tmp_path, monkeypatch):
    monkeypatch.setattr(nvm_bundler_lines, "_POINTS_A_BLOCK", 2)
    points = [("0 0 1", "0 0 -1 1")] * 3 + [("0 0 1", "0 0 -1 oops")]
    path = nvm_of(tmp_path / "a.nvm", ["a 9"], points)
    assert evaluate({"a": support.IDENTITY}, path).counts["missing"] == 0
    with pytest.raises(InputError, match="line 10: expected"):
        read_reference(path)


@pytest.mark.parametrize("form", ["nvm", "bundler"])
def test_points_in_several_blocks_and_a_cut_among_them(form, tmp_path, monkeypatch):
    monkeypatch.setattr(nvm_bundler_lines, "_POINTS_A_BLOCK", 5)
    path = WRITERS[form](scene()[0], tmp_path)
    read = read_reference(path)
    assert read.structure.track_lengths.tolist() == [3] * 12
    assert_allclose(median_residuals_px(read), [0] * 3, atol=1e-6)
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-3]))
    with pytest.raises(InputError, match="It is cut"):
        read_submission(path)


def test_bundler_leaves_out_unregistered_cameras(tmp_path):
    model, poses = scene()
    read = read_reference(write_bundler(model, tmp_path, unregistered=(0, 2)))
    assert (sorted(read.names), read.named) == (sorted(poses), True)
    assert_allclose(median_residuals_px(read), [0] * 3, atol=1e-6)


def test_bundler_without_a_list_keeps_every_row(tmp_path):
    path = write_bundler(scene()[0], tmp_path, unregistered=(1,))
    (tmp_path / "list.txt").unlink()
    read = read_submission(path)
    assert (read.names, read.named) == (["0", "1", "2", "3"], False)
    assert read.cam_from_world.valid.tolist() == [True, False, True, True]


@pytest.mark.parametrize(
    ("model", "names"),
    [("bundle/bundle.out", "list.txt"), ("x.bundle.out", "x.list.txt"), ("x.out", "x.list.txt")],
)
def test_bundler_finds_the_list_where_its_writers_leave_it(model, names, tmp_path):
    path = write_bundler(scene()[0], tmp_path / "bundle").replace(tmp_path / model)
    (tmp_path / "bundle/list.txt").unlink()
    (tmp_path / names).write_text("my photo 1.jpg\n./b.jpg 0 800.5\nc.jpg\n\n")
    assert read_submission(path).names == ["my photo 1.jpg", "b.jpg", "c.jpg"]
    assert tmp_path / names in inputs.files_behind(path)
    (tmp_path / names).write_text("a.jpg\nb.jpg\n")
    with pytest.raises(InputError, match=r"lists 2 images, but .* has 3 cameras"):
        read_submission(path)


@pytest.mark.parametrize(
    ("version", "last_row", "cause"), [("0.3", "0 0 -1", "no rotation"), ("0.2", "0 0 1", "0.3")]
)
def test_bundler_refuses_what_it_would_misread(version, last_row, cause, tmp_path):
    path = tmp_path / "bundle.out"
    path.write_text(f"# Bundle file v{version}\n1 0\n800 0 0\n1 0 0\n0 1 0\n{last_row}\n0 0 0\n")
    with pytest.raises(InputError, match=cause):
        read_submission(path)


@pytest.mark.parametrize("archived", [False, True])
def test_kapture_keypoints_in_files_or_in_an_archive(archived, tmp_path):
    model = scene()[0]
    kind = write_kapture(model, tmp_path) / "reconstruction/keypoints/SIFT"
    (kind / "seq").mkdir(parents=True)
    (kind / "keypoints.txt").write_text("# name, dtype, dsize\nSIFT, float32, 3\n")
    order = list(model.points3D)
    for image in model.images.values():
        ids, _, pixels = matches(model, image)
        keypoints = np.zeros((12, 3), "float32")
        keypoints[[order.index(point_id) for point_id in ids], :2] = pixels
        if not archived:
            keypoints.tofile(kind / f"{image.name}.kpt")
            continue
        with tarfile.open(kind / "keypoints.tar", "a") as archive:
            for version in (keypoints + 50, keypoints):
                member = tarfile.TarInfo(f"{image.name}.kpt")
                member.size = version.nbytes
                archive.addfile(member, io.BytesIO(version.tobytes()))
    assert_allclose(median_residuals_px(read_reference(tmp_path)), [0] * 3, atol=1e-4)
    file = kind / ("keypoints.tar" if archived else "seq/0.jpg.kpt")
    assert file in inputs.files_behind(tmp_path)
    file.write_bytes(file.read_bytes()[: 600 if archived else 60])
    with pytest.raises(InputError, match=file.name):
        median_residuals_px(read_reference(tmp_path))


@pytest.mark.parametrize("table", ["trajectories.txt", "records_camera.txt"])
def test_a_cut_kapture_table_is_named(table, tmp_path):
    model, poses = scene()
    path = write_kapture(model, tmp_path) / "sensors" / table
    assert evaluate(tmp_path, poses).warnings == []
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    (warning,) = (w for w in evaluate(tmp_path, poses).warnings if w.code == "maybe_cut")
    assert warning.file == str(path)
    assert " for 1 " in warning.message


def test_a_cambridge_folder_scores_its_test_images(rng, tmp_path):
    model, poses = scene()
    estimates = support.disturbed(poses, rng)
    train, *test = (image.name for image in model.images.values())
    expected = oracle.errors(model, estimates)
    write_cambridge(model, tmp_path)
    for queries, names in [(None, sorted(test)), ({"train": [train]}, [train])]:
        images = evaluate(tmp_path, estimates, queries=queries).images
        assert images["name"].tolist() == [name.replace("jpg", "png") for name in names]
        assert set(images["group"]) == {"train" if queries else "test"}
        # VisualSFM's distortion is not quite the inverse of the simulated one.
        assert_allclose(images[ERRORS], [expected[name] for name in names], rtol=1e-2)
    assert sizes(tmp_path) == [(1920, 1080)] * 3
    assert_allclose(median_residuals_px(read_reference(tmp_path)), [0] * 3, atol=1e-6)
    assert set(inputs.files_behind(tmp_path)) == set(tmp_path.iterdir())


def test_an_absurd_cambridge_pose_that_the_model_lacks(tmp_path):
    path = write_cambridge(scene()[0], tmp_path) / "dataset_test.txt"
    path.write_text(path.read_text() + "seq/lost.png 3e9 0 0 1 0 0 0\n")
    read = read_reference(tmp_path)
    assert [warning.examples for warning in read.warnings] == [("seq/lost.png",)]
    assert sizes(tmp_path) == [(1920, 1080), (1920, 1080), None, (1920, 1080)]
    assert [len(read.structure.observations.point_rows(row)) for row in range(4)] == [12, 12, 0, 12]


def test_a_cambridge_model_in_another_frame_gives_no_points(tmp_path):
    model = scene()[0]
    write_cambridge(model, tmp_path)
    model.transform(support.pycolmap.Sim3d(1.1, support.pycolmap.Rotation3d(), [0, 0, 0]))
    write_nvm(model, tmp_path / "reconstruction.nvm", visualsfm=True)
    read = read_reference(tmp_path)
    assert (bool(read.structure), support.codes(read.warnings)) == (False, ["other_frame"])


def test_a_real_cambridge_folder(real):
    result = evaluate(real / "cambridge/ShopFacade", real / "cambridge/ShopFacade_dfnet.txt")
    assert result.counts["queries"] == 103
    assert_allclose(result.images[ERRORS[1:]].median(), [0.674, 2.20], rtol=2e-3)


@pytest.mark.parametrize("write", [*WRITERS.values(), write_cambridge], ids=[*WRITERS, "cambridge"])
@fewer_examples
@given(data=st.data())
def test_any_damage_gives_a_result_or_one_error(write, data, tmp_path):
    path = write(scene()[0], tmp_path)
    file = data.draw(st.sampled_from(sorted(tmp_path.rglob("*.*"))))
    file.write_bytes(data.draw(damaged(file.read_bytes())))
    settings = Settings(uncertainty=True, resamples=20)
    result_or_one_error(lambda: evaluate(path, path, settings=settings), tmp_path)
    result_or_one_error(lambda: check(path, reference=path), tmp_path)
