from dataclasses import replace

import numpy as np
import pytest

from posebench_cli import InputError, Settings, compare, evaluate
from posebench_cli.analysis.curves import of_pairs
from posebench_cli.analysis.method_estimates import estimators
from posebench_cli.formats.inputs import read_poses
from posebench_cli.scoring.measure import pairs
from sample_data.simulation import pycolmap
from tests import oracle, support
from tests.scoring.load.test_scenes import put_poses


def auc(errors, degrees, protocol):
    if protocol == "vggt":
        return np.mean([np.mean(errors < k) for k in range(1, int(degrees) + 1)])
    under = np.sort(errors[errors <= degrees])
    recalls = np.arange(len(under) + 1) / len(errors)
    return np.trapezoid(np.r_[recalls, recalls[-1]], np.r_[0, under, degrees]) / degrees


@pytest.mark.parametrize("protocol", ["vggt", "colmap"])
def test_against_a_plain_loop(protocol, rng, monkeypatch):
    monkeypatch.setattr(pairs, "_BLOCK_PAIRS", 100)
    truth = support.random_poses(rng, 25, "{}.png")
    truth["twin.png"] = pycolmap.Rigid3d(truth["3.png"].rotation, truth["3.png"].translation + 1e-4)
    estimates, _ = support.in_another_frame(support.disturbed(truth, rng, 2, 0.2))
    estimates["7.png"] = pycolmap.Rigid3d(
        estimates["7.png"].rotation, -50 * estimates["7.png"].translation
    )
    del estimates["11.png"]
    settings = Settings(pairs=protocol)
    result = evaluate(truth, estimates, settings=settings)
    errors = oracle.pair_errors(truth, estimates, protocol)
    for degrees in settings.pair_thresholds:
        expected = [auc(errors.max(axis=1), degrees, protocol), *np.mean(errors < degrees, axis=0)]
        found = [result.value(f"{kind}@{degrees:g}") / 100 for kind in ("pair_auc", "rra", "rta")]
        assert found == pytest.approx(expected, abs=1e-6)
    assert result.value("registered") == pytest.approx(100 * 25 / 26)
    assert f"|pairs:{protocol}," in result.signature
    by_label = {label: method.errors for label, method in result.methods.items()}
    curves = of_pairs(result, estimators(by_label, settings), "all")
    within = np.mean(errors.max(axis=1)[:, None] < curves.degrees, axis=0)
    assert curves.percent["submission"] == pytest.approx(100 * within)


@pytest.mark.parametrize("protocol", ["vggt", "colmap"])
def test_all_pools_the_pairs_and_mean_averages_the_scenes(protocol, rng, tmp_path):
    errors = {"a": [], "b": []}
    for scene, (count, degrees) in {"one": (1, 1), "small": (5, 0.1), "large": (24, 2)}.items():
        truth = support.random_poses(rng, count)
        put_poses(tmp_path / f"ref/{scene}.txt", truth)
        for label, factor in {"a": 1, "b": 4}.items():
            estimates = support.disturbed(truth, rng, factor * degrees, 0.01)
            put_poses(tmp_path / f"{label}/{scene}.txt", estimates)
            if count > 1:
                errors[label].append(oracle.pair_errors(truth, estimates, protocol))
    methods = {label: tmp_path / label / "{scene}.txt" for label in errors}
    result = compare(tmp_path / "ref/{scene}.txt", methods, settings=Settings(pairs=protocol))
    pooled = {}
    for label, scenes in errors.items():
        own, together = result.evaluations[label], np.concatenate(scenes)
        pooled[label] = 100 * auc(together.max(axis=1), 5, protocol)
        row = support.summary_row(own, "pair_auc@5")
        assert row["value"] == pytest.approx(pooled[label], abs=1e-4)
        assert row["low"] < row["value"] < row["high"]
        assert row["effective_n"] == 2  # Each scene that has a pair is one draw.
        assert own.value("rra@5", "all") == pytest.approx(100 * np.mean(together[:, 0] < 5))
        mean = 100 * np.mean([auc(scene.max(axis=1), 5, protocol) for scene in scenes])
        assert own.value("pair_auc@5", "mean") == pytest.approx(mean, abs=1e-4)
    test = result.pairs.query("metric == 'pair_auc@5' and group == 'all'").iloc[0]
    assert test["difference"] == pytest.approx(pooled["a"] - pooled["b"], abs=1e-4)
    assert test["low"] < test["difference"] < test["high"]


@pytest.mark.parametrize("side", [0, 1])
def test_positions_alone_have_no_pair_metrics(side, rng):
    inputs = [read_poses(support.random_poses(rng, 6))] * 2
    inputs[side] = replace(inputs[side], has_orientations=False)
    result = evaluate(*inputs, settings=Settings(pairs="vggt"))
    assert not result.summary["metric"].str.match("pair_auc|rra|rta").any()
    assert [note for note in result.notes if "No pair metrics" in note] == [
        "No pair metrics: they need orientations, and an input has only positions."
    ]


def test_a_split_reconstruction(rng, tmp_path):
    model, truth = support.small_model(rng, images=10)
    for index, kept in enumerate([range(1, 4), range(4, 10)]):
        part = pycolmap.Reconstruction(model)
        for frame in set(part.frames) - set(kept):
            part.deregister_frame(frame)
        part.transform(
            pycolmap.Sim3d(1 + index, pycolmap.Rotation3d(np.array([index, 0.2, 0])), [index, 0, 1])
        )
        support.saved(part, tmp_path / "sparse" / str(index))
    result = evaluate(truth, tmp_path / "sparse", settings=Settings(pairs="vggt", align="sim3"))
    assert [result.value(name) for name in ("registered", "pose@0.25/2")] == [90, 60]
    assert result.value("pair_auc@3") == pytest.approx(100 * (3 + 15) / 45)
    assert any("count 3 images of the others as missing" in note for note in result.notes)


def test_methods_are_ranked_and_tested_on_their_pairs(rng):
    truth = support.random_poses(rng, 40)
    methods = {
        label: support.disturbed(truth, rng, degrees, 0.05)
        for label, degrees in {"bad": 6, "good": 1}.items()
    }
    result = compare(truth, methods, settings=Settings(pairs="vggt"))
    assert (result.rank_by, result.ranked) == ("pair_auc@30", ["good", "bad"])
    assert result.pairs.query("metric == 'pair_auc@30'")["significant"].item()


def test_too_many_images_are_refused(rng, monkeypatch):
    monkeypatch.setattr(pairs, "MAX_IMAGES", 5)
    poses = support.random_poses(rng, 6)
    with pytest.raises(InputError, match="limit of 5"):
        evaluate(poses, poses, settings=Settings(pairs="vggt"))


@pytest.mark.parametrize(
    ("protocol", "figures", "tolerance"),
    [
        ("vggt", [97.5758, 98.5455, 99.7576], 5e-5),
        ("colmap", [48.0115, 69.0617, 93.1057, 96.5528], 0.002),
    ],
)
def test_the_peers_figures(protocol, figures, tolerance, real):
    settings = Settings(pairs=protocol)
    result = evaluate(
        real / "colmap/sceaux/ref", real / "colmap/sceaux-rebuilt/ref", settings=settings
    )
    found = [result.value(f"pair_auc@{degrees:g}") for degrees in settings.pair_thresholds]
    assert found == pytest.approx(figures, abs=tolerance)
