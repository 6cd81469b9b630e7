import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from posebench_cli.arrays import lengths, median, stride


@pytest.mark.parametrize("most", [1, 2, 7, 32])
def test_a_stride_is_the_smallest_step_that_keeps_few_enough(most):
    for count in range(100):
        fitting_steps = [step for step in range(1, 101) if len(range(0, count, step)) <= most]
        assert stride(count, most) == fitting_steps[0]


NUMBERS = st.floats(-1e100, 1e100) | st.sampled_from([np.nan, np.inf])


@given(arrays(float, array_shapes(max_dims=2), elements=NUMBERS), st.sampled_from([0, -1]))
def test_the_median_is_that_of_numpy(values, axis):
    np.testing.assert_array_equal(median(values, axis), np.median(values, axis))


def test_the_median_of_nothing_is_nan():
    np.testing.assert_array_equal(median(np.empty((0, 3)), axis=0), [np.nan] * 3, strict=True)


def test_lengths_are_along_the_last_axis():
    assert lengths(np.array([[[3.0, 4, 0], [2, -3, 6]]])).tolist() == [[5, 7]]
