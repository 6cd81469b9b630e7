import numpy as np
import pytest

from posebench_cli import InputError, Settings, compare, evaluate
from posebench_cli.metrics import pairs
from sample_data.simulation import pycolmap
from tests import oracle, support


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
    result, errors = (
        evaluate(truth, estimates, settings=settings),
        oracle.pair_errors(truth, estimates, protocol),
    )
    for degrees in settings.pair_thresholds:
        expected = [auc(errors.max(axis=1), degrees, protocol), *np.mean(errors < degrees, axis=0)]
        found = [result.value(f"{kind}@{degrees:g}") / 100 for kind in ("pair_auc", "rra", "rta")]
        assert found == pytest.approx(expected, abs=1e-6)
    assert result.value("registered") == pytest.approx(100 * 25 / 26)
    assert f"|pairs:{protocol}," in result.signature
    (scene,), steps = result.scenes, np.array([1.0, 4, 20])
    curve = pairs.recall_curve(scene, scene.runs[0], settings, steps)
    assert curve == pytest.approx(np.mean(errors.max(axis=1)[:, None] < steps, axis=0))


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
