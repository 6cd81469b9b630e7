"""`--benchmark mapfree` on simulated data, against a plain loop over the definitions."""

import itertools
import shutil
import zipfile

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from posebench_cli import Settings, check, evaluate, read_result
from posebench_cli.findings import Code, InputError
from tests.laws.world import spelled, write
from tests.support import posebench

MAP_FREE = Settings(benchmark="mapfree", no_intervals=True)
REFERENCE = "val/{scene}"
SUBMISSION = "out/pose_{scene}.txt"
GRID_M = 0.3 * np.array([*itertools.product(range(-3, 4), np.arange(-1.5, 2), range(6, 13))])
SIZE = 540, 720


def line(name, rotation, translation, *more):
    return spelled(name, np.roll(rotation.as_quat(), 1), translation, *more)


def plain_vcre(focal_px, truth, estimate):
    def pixels(xyz):
        return np.clip(focal_px * xyz[:, :2] / xyz[:, 2:] + [265, 355], 0, SIZE)

    moved = estimate[0].apply(truth[0].inv().apply(GRID_M - truth[1])) + estimate[1]
    return np.linalg.norm(pixels(moved) - pixels(GRID_M), axis=1).mean()


def simulate(scene, frames, spread, rng):
    """Write a scene and its poses. Returns each query's VCRE, pose verdict and confidence."""
    poses = ["seq0/frame_00000.jpg 1 0 0 0 0 0 0"]
    cameras = [spelled("seq0/frame_00000.jpg", 300, 300, 265, 355, SIZE)]
    submitted, rows = [], []
    for place, frame in enumerate(frames):
        name = f"seq1/frame_{frame:05}.jpg"
        focal_px = rng.uniform(500, 700)
        truth = Rotation.from_rotvec(rng.normal(size=3)), rng.normal(size=3)
        poses.append(line(name, *truth))
        cameras.append(spelled(name, focal_px, focal_px, 265, 355, SIZE))
        size = 40 if place == 5 else spread * rng.exponential()
        turn = Rotation.from_rotvec(rng.normal(0, size / 30, 3))
        shift = rng.normal(0, size / 10, 3)
        estimate = turn * truth[0], turn.apply(truth[1]) + shift
        confidence = round(20 / (size + rng.uniform(1, 3)))
        if place == 10:
            rows.append([np.inf, False, np.nan])
            continue
        submitted.append(line(name, *estimate, confidence))
        if place % 5 == 0:
            is_near = np.linalg.norm(shift) < 0.25 and np.degrees(turn.magnitude()) < 5
            rows.append([plain_vcre(focal_px, truth, estimate), is_near, confidence])
    write(f"val/{scene}/poses.txt", poses)
    write(f"val/{scene}/intrinsics.txt", cameras)
    write(f"out/pose_{scene}.txt", submitted)
    return np.array(rows)


def plain_area(is_right, confidences):
    levels = set(confidences[~np.isnan(confidences)])
    steps = [(confidences == c).mean() * is_right[confidences >= c].mean() for c in levels]
    return 100 * sum(steps)


@pytest.fixture
def scenes(tmp_path, monkeypatch):
    """They differ in size and in quality, and the second has a gap in its frames' numbers."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(4)
    return [
        simulate("s00460", range(103), 1, rng),
        simulate("s00461", [*range(17), *range(19, 50)], 5, rng),
    ]


def packed(folder=""):
    with zipfile.ZipFile("submission.zip", "w") as archive:
        for scene in ("s00460", "s00461"):
            archive.write(f"out/pose_{scene}.txt", f"{folder}pose_{scene}.txt")
    return "submission.zip"


def test_the_figures_are_pooled_also_once_stored(scenes):
    done = posebench(
        f"eval {REFERENCE} {packed()}/pose_{{scene}}.txt --benchmark mapfree --json result.json"
    )
    assert done.stdout.split()[:2] == ["group", "reproj_ap@90"]
    result = read_result("result.json")
    assert "Over all 31 queries, reproj_ap@90 is" in repr(result)
    vcre_px, is_near, confidences = np.concatenate(scenes).T
    np.testing.assert_allclose(result.images["mean_reproj_px"], vcre_px)
    assert result.value("reproj@90") == pytest.approx(100 * np.mean(vcre_px < 90))
    assert result.value("pose@0.25/5") == pytest.approx(100 * is_near.mean())
    assert result.value("reproj_ap@90") == pytest.approx(plain_area(vcre_px < 90, confidences))
    assert result.value("pose_ap@0.25/5") == pytest.approx(plain_area(is_near, confidences))
    assert result.rank_by == "reproj_ap@90"


def test_an_archive_or_a_folder_alone_stands_for_its_files(scenes):
    pooled = 100 * np.mean(np.concatenate(scenes)[:, 0] < 90)
    for upload in (packed(), "out"):
        result = evaluate(REFERENCE, upload, settings=MAP_FREE)
        assert result.value("reproj@90") == pytest.approx(pooled)


def test_a_gate_judges_the_pooled_figure(scenes):
    pooled = 100 * np.mean(np.concatenate(scenes)[:, 0] < 90)
    assert np.mean([100 * np.mean(rows[:, 0] < 90) for rows in scenes]) < pooled - 1
    command = f"eval {REFERENCE} {SUBMISSION} --benchmark mapfree --fail-under reproj@90="
    assert [posebench(f"{command}{pooled + gap}").exit_code for gap in (-0.1, 0.1)] == [0, 1]


def test_the_wide_table_pools_accuracies_and_averages_medians(scenes):
    done = posebench(f"eval {REFERENCE} {SUBMISSION} --benchmark mapfree --wide --format markdown")
    row = next(row for row in done.stdout.splitlines() if row.startswith("| pose"))
    _, precision, median_px, *rest = map(float, row.strip("|").split("|")[1:])
    assert precision == pytest.approx(100 * np.mean(np.concatenate(scenes)[:, 0] < 90), abs=0.05)
    assert median_px == pytest.approx(np.mean([np.median(own[:, 0]) for own in scenes]), rel=0.01)
    assert len(rest) == 5


def test_many_scenes_are_left_out_of_the_printed_table(scenes, rng):
    for number in range(462, 473):
        simulate(f"s00{number}", range(20), 1, rng)
    done = posebench(f"eval {REFERENCE} {SUBMISSION} --benchmark mapfree --json result.json")
    assert "s004" not in done.stdout
    assert "The rows of the 13 scenes" in done.stdout
    assert "s00472" in read_result("result.json").titles


@pytest.mark.parametrize("reference", [REFERENCE, "val/{scene}/poses.txt"])
def test_without_the_preset_the_queries_are_right_and_it_is_named(scenes, reference):
    result = evaluate(reference, SUBMISSION, settings=Settings(no_intervals=True))
    assert (result.counts["queries"], result.counts["missing"]) == (31, 2)
    assert sum("--benchmark mapfree" in each.message for each in result.warnings) == 1


def test_a_bare_list_is_thinned_once(scenes, tmp_path):
    shutil.copy("val/s00460/poses.txt", "all.txt")
    lines = (tmp_path / "all.txt").read_text().splitlines()
    write("fifths.txt", lines[1::5])
    for reference in ("all.txt", "fifths.txt"):
        result = evaluate(reference, "out/pose_s00460.txt", settings=MAP_FREE)
        assert result.counts["queries"] == 21


@pytest.mark.parametrize("is_absent", [False, True])
def test_a_scene_without_poses_fails_its_queries(scenes, tmp_path, is_absent):
    path = write(tmp_path / "out/pose_s00461.txt", [])
    if is_absent:
        path.unlink()
    result = evaluate(REFERENCE, SUBMISSION, settings=MAP_FREE)
    assert result.value("reproj@90") == pytest.approx(100 * np.sum(scenes[0][:, 0] < 90) / 31)
    assert any("official scorer" in str(each) for each in result.warnings) == is_absent


def test_a_frame_without_a_camera_is_refused(scenes, tmp_path):
    path = tmp_path / "val/s00461/intrinsics.txt"
    write(path, path.read_text().splitlines()[:-1])
    with pytest.raises(InputError, match="no camera for 'seq1/frame_00049"):
        evaluate(REFERENCE, SUBMISSION, settings=MAP_FREE)


def test_a_sound_upload_only_lacks_scenes(scenes):
    for upload in (packed(), "out", SUBMISSION, "submission.zip/pose_{scene}.txt"):
        result = check(upload, settings=MAP_FREE)
        assert not result.faults
        assert [each.message for each in result.warnings] == [
            "the upload lacks 63 scenes of the validation split"
        ]


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("seq1/frame_00900.jpg 1 0 0 0 0.123456 2 3", "single spaces"),
        ("seq1/frame_00900.jpg  1 0 0 0 0.123456 2 3 4", "single spaces"),
        ("seq1/frame_00900.jpg\t1 0 0 0 0.123456 2 3 4", "single spaces"),
        ("seq1/frame_00900 1 0 0 0 0.123456 2 3 4", "frame's number"),
        ("seq1/frame_00900.jpg 1 0 0 0 0.123456 2 3 -4", "negative"),
        ("seq1/frame_00900.jpg 1 0 0 0 0.123456 2 3 inf", "not finite"),
    ],
)
def test_a_line_that_the_server_would_not_take(scenes, tmp_path, written, cause):
    path = tmp_path / "out/pose_s00461.txt"
    lines = [*path.read_text().splitlines(), written]
    write(path, lines)
    faults = check(packed(), settings=MAP_FREE).faults
    (fault,) = (each for each in faults if each.code == Code.NOT_PLAIN)
    assert cause in fault.message
    assert fault.lines == (len(lines),)


def test_an_archive_of_the_folder_is_one_fault(scenes):
    (fault,) = check(packed("out/"), settings=MAP_FREE).faults
    assert "in a folder" in fault.message


@pytest.mark.parametrize("command", ["check", f"eval {REFERENCE}"])
def test_no_output_replaces_a_file_of_the_upload(scenes, command):
    done = posebench(f"{command} out --benchmark mapfree --json out/pose_s00460.txt")
    assert "would overwrite" in done.stderr


def test_the_official_scorers_figures(real):
    folder = real / "map-free"
    submission = folder / "submission/pose_{scene}.txt"
    result = evaluate(folder / REFERENCE, submission, settings=MAP_FREE)
    names = ["pose@0.25/5", "pose_ap@0.25/5", "reproj@90", "reproj_ap@90"]
    expected = [40.3509, 68.5640, 64.0351, 80.5131]
    assert list(map(result.value, names)) == pytest.approx(expected, abs=1e-4)


def test_the_coverage_does_not_set_the_effective_n(scenes):
    options = "--benchmark mapfree --metrics pose@0.25/5,coverage"
    printed = posebench(f"eval {REFERENCE} {SUBMISSION} {options}")
    (row,) = (line for line in printed.stdout.splitlines() if line.startswith("all"))
    count, effective = map(int, row.split()[-2:])
    assert count == 31
    assert effective > 10
