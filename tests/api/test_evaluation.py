from pathlib import Path

import numpy as np
import pytest

from posebench_cli import InputError, Settings, evaluate, read_reference
from sample_data import generate, simulation
from tests import oracle, support
from tests.support import IDENTITY, SAMPLE, codes, saved, small_model

REF, PRECISE = SAMPLE / "ref", SAMPLE / "precise.txt"


def test_the_summary_follows_from_the_rows():
    result = evaluate(REF, SAMPLE / "incomplete.txt")
    night = result.images[result.images["group"] == "night"]
    errors = night["max_reproj_px"].to_numpy()
    steps = np.arange(0.005, 100, 0.01)
    assert np.isinf(errors).any()
    assert result.value("reproj@20", "night") == pytest.approx(100 * np.mean(errors < 20))
    assert result.value("auc@100", "night") == pytest.approx(
        100 * np.mean(errors[:, None] < steps), abs=0.01
    )
    assert result.value("median_reproj_px", "night") == np.median(errors)
    both = (night["position_error"] < 0.25) & (night["rotation_error_deg"] < 2)
    assert result.value("pose@0.25/2", "night") == pytest.approx(100 * both.mean())
    assert result.summary.eval("low <= value <= high and effective_n <= n").all()


def test_missing_invalid_and_extra_lines():
    reference = dict.fromkeys(["a", "b", "c", "d"], IDENTITY)
    submission = {"a": IDENTITY, "b": None, "c": [0] * 7, "z": IDENTITY}
    result = evaluate(reference, submission)
    assert result.counts == {"queries": 4, "missing": 1, "invalid": 2, "extra": 1}
    assert (result.value("pose@5/10"), result.value("median_position_error")) == (25, np.inf)
    submitted = evaluate(reference, submission, settings=Settings(only_submitted=True))
    assert submitted.value("pose@5/10") == pytest.approx(100 / 3)
    assert "only-submitted" in submitted.signature


def test_without_points_there_are_no_pixel_metrics():
    result = evaluate(PRECISE, PRECISE)
    assert not result.summary["metric"].str.contains("reproj|auc").any()
    (note,) = result.notes
    assert all(word in note for word in ("only poses", "--map", "--depth", "--points virtual"))


@pytest.mark.parametrize("submitted", [True, False])
def test_an_image_without_points_leaves_the_pixel_metrics_whatever_was_submitted(
    submitted, tmp_path
):
    support.one_view(tmp_path, "SIMPLE_PINHOLE 1000 800 500 500 400", [(0, 0, 5)])
    with (tmp_path / "images.txt").open("a") as images:
        images.write("2 0 0 1 0 0 0 0 1 away.jpg\n\n")
    result = evaluate(tmp_path, {"a.jpg": IDENTITY} | ({"away.jpg": IDENTITY} if submitted else {}))
    rows = result.summary.set_index("metric")
    assert rows.loc[["reproj@10", "pose@5/10"], ["value", "n"]].to_numpy().tolist() == [
        [100, 1],
        [50, 2],
    ]
    assert result.images["status"][1] == ("no_points" if submitted else "missing")


def test_a_missing_folder_fails_and_suggests_queries():
    night = {name: pose for name, pose in oracle.read_poses(PRECISE).items() if "night" in name}
    result = evaluate(REF, night)
    assert result.counts["missing"] == 60
    assert "--queries" in str(result.warnings[0])
    assert not evaluate(REF, night, queries=REF / "queries/night.txt").warnings


def test_swapped_arguments_are_noticed():
    assert codes(evaluate(PRECISE, REF).warnings) == ["swapped"]


def test_overlapping_lists_count_an_image_once():
    result = evaluate(
        REF, PRECISE, queries={"a": ["day/001.jpg", "day/002.jpg"], "b": ["day/002.jpg"]}
    )
    assert result.images["group"].tolist() == ["a", "a+b"]
    assert result.summary.groupby("group")["n"].max().to_dict() == {"a": 2, "b": 1, "all": 2}


def test_a_query_that_the_reference_lacks_is_an_error():
    with pytest.raises(InputError, match=r"lacks 1 listed image.*dusk/1"):
        evaluate(REF, PRECISE, queries={"a": ["day/001.jpg", "dusk/1.jpg"]})


def test_every_form_of_a_pose_in_memory():
    poses, reference = oracle.read_poses(PRECISE), read_reference(REF)
    expected = evaluate(reference, PRECISE).images["max_reproj_px"].tolist()
    forms = [
        lambda pose: pose,
        simulation.pose_numbers,
        lambda pose: (np.roll(pose.rotation.quat, 1), pose.translation),
        lambda pose: np.vstack([pose.matrix(), [0, 0, 0, 1]]),
    ]
    for form in forms:
        result = evaluate(reference, {name: form(pose) for name, pose in poses.items()})
        assert result.images["max_reproj_px"].tolist() == pytest.approx(expected)


def test_the_order_of_the_lines_changes_nothing(rng):
    poses = support.random_poses(rng, 300, "seq/{}.png")
    drifting = {
        name: simulation.disturbed(pose, rng, 0.1, 0.002 * i)
        for i, (name, pose) in enumerate(poses.items())
    }
    shuffled = [
        {name: side[name] for name in rng.permutation(list(side))} for side in (poses, drifting)
    ]
    ordered, again = evaluate(poses, drifting), evaluate(*shuffled)
    assert ordered.summary.equals(again.summary)
    assert ordered.signature == again.signature
    assert ordered.summary["effective_n"][0] < 30


def test_the_digest_follows_the_content_and_not_the_format(rng, tmp_path):
    model, poses = small_model(rng)
    signature = evaluate(saved(model, tmp_path / "a"), poses).signature
    assert (
        evaluate(saved(model, tmp_path / "b", text=True), support.disturbed(poses, rng)).signature
        == signature
    )
    model.points3D[3].xyz += 0.001
    assert evaluate(saved(model, tmp_path / "c"), poses).signature != signature


def test_depth_bands():
    result = evaluate(REF, PRECISE, settings=Settings(by_depth=True))
    near = result.images.nsmallest(30, "median_depth")
    focals = near["group"].map({"day": 1200, "night": 1000})
    assert result.value("reproj@10", "near") == pytest.approx(
        100 * (near["max_reproj_px"] < 10).mean()
    )
    assert result.depth_bands[0].position_per_px == pytest.approx(
        (near["median_depth"] / focals).median()
    )


def test_scenes_are_averaged_and_pooled(rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for scene, count in {"big": 30, "small": 10}.items():
        Path(f"{scene}.txt").write_text(simulation.pose_list(support.random_poses(rng, count)))
    Path("big_ours.txt").write_text(Path("big.txt").read_text())
    result = evaluate("{scene}.txt", "{scene}_ours.txt")
    values = {group: result.value("pose@5/10", group) for group in result.titles}
    assert values == {"big": 100, "small": 0, "mean": 50, "all": 75}
    assert (result.counts["missing"], codes(result.warnings)) == (10, ["missing_scene"])
    assert "small, which fails every metric" in result.notes[-1]
    chosen = evaluate("{scene}.txt", "{scene}_ours.txt", settings=Settings(scenes=["big"]))
    assert (chosen.value("pose@5/10", "mean"), chosen.warnings) == (100, [])
    for submission, cause in {"big_ours.txt": "must be in", "{scene}_typo.txt": "no scene"}.items():
        with pytest.raises(InputError, match=cause):
            evaluate("{scene}.txt", submission)


def test_the_sample_data_comes_from_its_script(tmp_path):
    generate.main(tmp_path)
    fresh, kept = (
        evaluate(folder / "ref", folder / "rough.txt").images for folder in (tmp_path, SAMPLE)
    )
    assert fresh["max_reproj_px"].tolist() == pytest.approx(
        kept["max_reproj_px"].tolist(), rel=1e-2
    )


def test_lists_that_divide_a_video_do_not_multiply_it():
    truth = {f"{i}.jpg": [0, 0, 0, 1, 0, i, 0] for i in range(600)}
    drifting = {f"{i}.jpg": [0, 0, 0, 1, 0.25 + 0.2 * np.sin(i / 15), i, 0] for i in range(600)}
    lists = {str(k): list(truth)[k::6] for k in range(6)}
    whole, divided = (
        evaluate(truth, drifting, queries=queries).summary.query("group == 'all'")["effective_n"]
        for queries in (None, lists)
    )
    assert divided.tolist() == whole.tolist()


def test_the_groups_are_in_the_signature():
    poses = dict.fromkeys("abc", IDENTITY)
    divisions = [{"x": ["a"], "y": ["b", "c"]}, {"x": ["a", "b"], "y": ["c"]}]
    assert len({evaluate(poses, poses, queries=lists).signature for lists in divisions}) == 2


@pytest.mark.parametrize("linear", [2 * np.eye(3), np.diag([1, 1, -1]), np.triu(np.ones(3))])
def test_a_matrix_that_is_no_rotation_is_refused(linear):
    with pytest.raises(InputError, match=r"rigid|rotation"):
        evaluate({"a": IDENTITY}, {"a": np.c_[linear, np.zeros(3)]})


def test_swapped_labels_change_the_signature():
    poses = dict.fromkeys("abc", IDENTITY)
    divisions = [{"x": ["a"], "y": ["b", "c"]}, {"y": ["a"], "x": ["b", "c"]}]
    assert len({evaluate(poses, poses, queries=lists).signature for lists in divisions}) == 2


@pytest.mark.parametrize("size", [1e30, 9e98, 1e300])
@pytest.mark.parametrize(
    "settings", [{}, {"align": "sim3", "pairs": "vggt", "metrics": ["ate_rmse"]}]
)
def test_huge_coordinates_give_a_score_or_an_input_error(size, settings, rng):
    near = {f"{i}.jpg": [*rng.normal(size=4), *rng.uniform(-1, 1, 3)] for i in range(12)}
    far = {name: [*row[:4], *(size * np.array(row[4:]))] for name, row in near.items()}
    for sides in ((near, far), (far, near), (far, far)):
        try:
            result = evaluate(*sides, settings=Settings(**settings))
        except InputError:
            continue
        assert not result.summary["value"].isna().any()
