import pytest

from posebench_cli.arrays import stride


@pytest.mark.parametrize("most", [1, 2, 7, 32])
def test_a_stride_is_the_smallest_step_that_keeps_few_enough(most):
    for count in range(100):
        fitting_steps = [step for step in range(1, 101) if len(range(0, count, step)) <= most]
        assert stride(count, most) == fitting_steps[0]
