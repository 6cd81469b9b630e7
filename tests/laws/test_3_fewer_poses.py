"""Taking poses away, or making them NaN, never raises an accuracy, without `--only-submitted`."""

import pytest

from tests.laws import world


def accuracies(result):
    return {
        metric.name: result.value(metric.name) for metric in result.metrics if metric.is_accuracy
    }


@pytest.mark.parametrize("name", world.WITHOUT_TRAJECTORIES)
def test_no_accuracy_rises(name, rng, tmp_path):
    case, poses = world.CASES[name], world.estimates(rng)
    whole = case.score(poses, tmp_path)
    before = accuracies(whole)
    # Withholding the worst is what would pay, if anything did.
    worst = whole.images.nlargest(5, "rotation_error_deg")["name"].tolist()
    poses = world.spoiled(poses, worst[::2], "nan", rng)
    poses = world.spoiled(poses, [*worst[1::2], rng.choice(world.NAMES)], "lost", rng)
    after = accuracies(case.score(poses, tmp_path))
    assert after.keys() == before.keys()
    assert [metric for metric in before if after[metric] > before[metric] + 1e-9] == []


def test_only_submitted_is_the_exception(rng, tmp_path):
    case, poses = world.CASES["pose"], world.estimates(rng)
    whole = case.score(poses, tmp_path)
    worst = whole.images.nlargest(5, "rotation_error_deg")["name"].tolist()
    chosen = case.score(world.spoiled(poses, worst, "lost", rng), tmp_path, only_submitted=True)
    assert chosen.value("pose@0.25/2") > whole.value("pose@0.25/2")
