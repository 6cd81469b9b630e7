"""An invalid pose is a failure under every option, and so is a query that has no pose.

So on the same queries and in the same frame, withholding poses never raises a share.
"""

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


def test_only_submitted_changes_the_queries(rng, tmp_path):
    case, poses = world.CASES["pose"], world.estimates(rng)
    whole = case.score(poses, tmp_path)
    worst = whole.images.nlargest(5, "rotation_error_deg")["name"].tolist()
    chosen = case.score(world.spoiled(poses, worst, "lost", rng), tmp_path, only_submitted=True)
    assert chosen.value("pose@0.25/2") > whole.value("pose@0.25/2")


@pytest.mark.parametrize("only_submitted", [False, True])
@pytest.mark.parametrize("align", [None, "sim3", "first"])
@pytest.mark.parametrize("name", world.BY_FAMILY)
def test_invalid_poses_fail_every_accuracy(name, align, only_submitted, rng, tmp_path):
    spoiled = world.NAMES[1::2]
    # The rest are exact, so nothing but the invalid poses can keep an accuracy down.
    poses = world.spoiled(world.TRUTH, spoiled, "nan", rng)
    result = world.BY_FAMILY[name].score(
        poses, tmp_path, align=align, only_submitted=only_submitted
    )
    valid_percent = 100 * (1 - len(spoiled) / len(world.NAMES))
    assert max(accuracies(result).values()) == pytest.approx(valid_percent)


@pytest.mark.parametrize(
    "given", [{}, {"align": "rigid"}, {"only_submitted": True}, {"interpolate": True}], ids=str
)
def test_an_invalid_keyframe_fails_the_time_that_it_stands_for(given, tmp_path):
    frames = np.r_[:200:5, 199]
    run = drives.tum(tmp_path / "run.txt", frames, np.where(frames % 20 == 10, np.nan, 0))
    settings = Settings(no_intervals=True, **given)
    result = evaluate(drives.tum(tmp_path / "truth.txt"), run, settings=settings)
    assert list(accuracies(result).values()) == pytest.approx([75] * 4, abs=0.7)


WITHHELD = {
    "single frames": np.arange(5, 200, 9),
    "half a second": np.arange(60, 65),
    "a stretch": np.arange(80, 130),
    "the end": np.arange(120, 200),
    "all but one": np.arange(1, 200),
}


@pytest.mark.parametrize("matching", drives.MATCHINGS)
@pytest.mark.parametrize("which", WITHHELD)
def test_no_accuracy_of_a_trajectory_rises(which, matching, rng, tmp_path):
    worst = WITHHELD[which]
    errors = rng.uniform(0, 0.3, 200)
    errors[worst] = 20

    def score(frames):
        reference, run, queries = drives.matched(matching, tmp_path, frames, errors[frames])
        return evaluate(reference, run, queries=queries, settings=Settings(no_intervals=True))

    frames = np.arange(200)
    whole = score(frames)
    before = accuracies(whole)
    errors[worst] = np.nan
    with_invalid = score(frames)
    with_absent = score(np.delete(frames, worst))
    for part in (with_invalid, with_absent):
        after = accuracies(part)
        assert after.keys() == before.keys() >= {"coverage", "pose@0.25/2"}
        assert [metric for metric in before if after[metric] > before[metric] + 1e-9] == []
        assert drives.signature_without_steps(part) == drives.signature_without_steps(whole)
