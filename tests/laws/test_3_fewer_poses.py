"""Taking poses away, or making them NaN, never raises an accuracy, without `--only-submitted`."""

import numpy as np
import pytest

from posebench_cli import Settings, evaluate
from posebench_cli.metrics import confidence
from tests import drives
from tests.laws import world


def accuracies(result):
    """An AP is left out, since a wrong pose lowers the precision of those that are less sure."""
    bound = [m for m in result.metrics if m.is_accuracy and m.panel != confidence.PANEL]
    return {metric.name: result.value(metric.name) for metric in bound}


@pytest.mark.parametrize("name", world.CASES)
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


WITHHELD = {
    "single frames": np.arange(5, 200, 9),
    "half a second": np.arange(60, 65),
    "a stretch": np.arange(80, 130),
    "the end": np.arange(120, 200),
    "all but one": np.arange(1, 200),
}


@pytest.mark.parametrize("matching", drives.MATCHINGS)
@pytest.mark.parametrize("how", ["lost", "nan"])
@pytest.mark.parametrize("which", WITHHELD)
def test_no_accuracy_of_a_trajectory_rises(which, how, matching, rng, tmp_path):
    worst = WITHHELD[which]
    errors = rng.uniform(0, 0.3, 200)
    errors[worst] = 20

    def score(frames):
        reference, run, queries = drives.matched(matching, tmp_path, frames, errors[frames])
        return evaluate(reference, run, queries=queries, settings=Settings(no_intervals=True))

    frames = np.arange(200)
    whole = score(frames)
    errors[worst] = np.nan
    part = score(frames if how == "nan" else np.delete(frames, worst))
    before, after = accuracies(whole), accuracies(part)
    assert after.keys() == before.keys() >= {"coverage", "pose@0.25/2"}
    assert [metric for metric in before if after[metric] > before[metric] + 1e-9] == []
    assert part.signature == whole.signature
