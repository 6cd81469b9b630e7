"""nerfstudio's copies of photos, against the names that they had."""

import numpy as np
import pytest

from posebench_cli import InputError, evaluate
from tests import support

POSES = list(support.random_poses(np.random.default_rng(0), 30, "{}").values())
ALL = range(20)
GAPS = [1, 2, 5, 6, 9]


def originals(photos, number=lambda photo: photo):
    return {f"frame_{number(photo):05d}.png": POSES[photo] for photo in photos}


def copies(photos):
    return {f"images/frame_{photo + 1:05d}.png": POSES[photo] for photo in photos}


@pytest.mark.parametrize(
    ("reference", "submission"),
    [
        (originals(ALL), copies(ALL)),
        (copies(ALL), originals(ALL)),
        (originals(GAPS), copies(GAPS)),
        (originals(ALL), copies([0, 4, 19])),
        (originals(ALL, lambda photo: photo + 1), copies(GAPS)),
        (copies(ALL), originals(GAPS, lambda photo: photo + 1)),
    ],
)
def test_each_photo_is_paired_with_itself(reference, submission):
    errors = np.asarray(evaluate(reference, submission).images["position_error"])
    assert (errors < 1e-9).sum() == len(submission)


@pytest.mark.parametrize(
    ("reference", "submission"),
    [
        (originals(ALL), copies(GAPS)),
        (originals(ALL), copies([3, 4, 19])),
        (copies(ALL), originals([0, 8, 16])),
        (originals(ALL[1:]), copies(ALL[1:])),
        (originals(ALL, lambda photo: photo + 2), copies(ALL)),
        (originals(ALL, lambda photo: 2 * photo + 1), copies(range(18))),
    ],
)
def test_numbers_that_do_not_tell_are_refused(reference, submission):
    with pytest.raises(InputError, match="nerfstudio renames photos"):
        evaluate(reference, submission)


@pytest.mark.parametrize("name", ["images/frame_{:05d}.png", "frame_{:05d}.png", "frame_{:05d}"])
def test_the_rule_is_the_same_for_the_names_of_each_format(name):
    """These are the names in transforms.json, in its COLMAP model, and in a splat's cameras."""
    submission = {name.format(photo + 1): POSES[photo] for photo in ALL}
    assert evaluate(originals(ALL), submission).images["position_error"].max() < 1e-9
    del submission[name.format(1)]
    with pytest.raises(InputError, match="nerfstudio renames photos"):
        evaluate(originals(ALL), submission)


def test_a_lost_first_frame_is_no_renaming():
    reference = {f"images/{name}": pose for name, pose in originals(ALL).items()}
    submission = dict(list(reference.items())[1:])
    assert (np.asarray(evaluate(reference, submission).images["position_error"]) < 1e-9).sum() == 19
