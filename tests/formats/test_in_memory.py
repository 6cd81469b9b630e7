from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose

from posebench_cli import InputError, evaluate, read_submission
from tests import support

TRUTH = support.random_poses(np.random.default_rng(0), 4)
NAMES = list(TRUTH)
SQUARE = np.array([np.vstack([pose.matrix(), [0, 0, 0, 1]]) for pose in TRUTH.values()])
ROWS = np.array([[*np.roll(p.rotation.quat, 1), *p.translation] for p in TRUTH.values()])


class Tensor:
    """Has neither a length nor items."""

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values.astype(np.float32)


class TensorWithGradient(Tensor):
    def __array__(self, dtype=None, copy=None):
        raise RuntimeError("needs a gradient")

    def detach(self):
        return Tensor(self.values)


def each(form):
    return dict(zip(NAMES, map(form, SQUARE), strict=True))


@pytest.mark.parametrize(
    "source",
    [
        each(lambda m: (m[:3, :3], m[:3, 3])),
        each(lambda m: [m[:3, :3].tolist(), m[:3, 3:]]),
        each(lambda m: (Tensor(m[None, :3, :3]), Tensor(m[None, :3, 3]))),
        each(Tensor),
        each(lambda m: TensorWithGradient(m[None])),
        {name: (pose.rotation, pose.translation) for name, pose in TRUTH.items()},
        (NAMES, SQUARE),
        (np.array(NAMES), SQUARE[:, :3]),
        (TRUTH.keys(), ROWS),
        (NAMES, TensorWithGradient(SQUARE)),
        (NAMES, [SQUARE[0], ROWS[1], Tensor(SQUARE[2, :3]), TRUTH[NAMES[3]]]),
    ],
)
def test_what_a_validation_loop_holds(source):
    poses = read_submission(source)
    assert poses.names == NAMES
    assert_allclose(poses.cam_from_world.matrices, SQUARE[:, :3], atol=1e-6)


def test_a_pair_serves_on_both_sides_and_a_nan_fails():
    estimates = SQUARE.copy()
    estimates[1, 0, 0] = np.nan
    errors = evaluate((NAMES, ROWS), (NAMES, estimates)).images["position_error"]
    assert errors.tolist() == pytest.approx([0, np.inf, 0, 0], abs=1e-12)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (each(np.transpose), "00000.png.*transposed"),
        ((NAMES, SQUARE.mT), "transposed"),
        ((NAMES, SQUARE[:, :3].mT), "transposed"),
        ((NAMES, (SQUARE * [1, 1, 1, 1e-4] + np.diag([0, 0, 0, 1 - 1e-4])).mT), "transposed"),
        (each(lambda m: (2 * m[:3, :3], m[:3, 3])), "scaled"),
        (each(lambda m: (m[:3, 3], m[:3, :3])), "must be 7 numbers"),
        (each(lambda m: m + 0j), "complex"),
        ({"a": [10**400] * 7}, "must be 7 numbers"),
        ((NAMES[:3], SQUARE), "3 names for 4 poses"),
        (("abcd", SQUARE), "list of names"),
        ((set(NAMES), SQUARE), "list of names"),
        (SQUARE[:2], "list of names"),
        (None, "NoneType"),
        ({1: ROWS[0], "1": ROWS[1]}, "twice"),
        (([], np.empty((0, 4, 4))), "empty"),
    ],
)
def test_bad_input_is_explained(source, cause):
    with pytest.raises(InputError, match=cause):
        read_submission(source)


anything = st.recursive(
    st.none()
    | st.floats()
    | st.binary(max_size=3)
    | st.builds(object)
    | arrays.arrays(arrays.scalar_dtypes(), st.sampled_from([(), 3, 4, 7, (3, 3), (4, 4), (1, 7)])),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.integers(), inner, max_size=2),
    max_leaves=5,
)


@given(anything)
def test_nothing_but_an_input_error_is_raised(value):
    for source in (value, {"a": value}, (["a"], value)):
        with suppress(InputError):
            poses = read_submission(source)
            assert poses.cam_from_world.rows.shape == (len(poses.names), 7)
