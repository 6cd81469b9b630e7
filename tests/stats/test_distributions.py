import pytest
from posebench_cli.stats.distributions import gaussian_radius, student_bound
from scipy import stats


@pytest.mark.parametrize("confidence", [0.5, 0.95, 0.9999])
def test_quantiles_agree_with_scipy(confidence):
    for dof in (1, 2, 3.5, 30, 1e5, float("inf")):
        assert student_bound(confidence, dof) == pytest.approx(
            stats.t.ppf((1 + confidence) / 2, dof), rel=2e-3
        )
    assert gaussian_radius(confidence, 3) == pytest.approx(stats.chi.ppf(confidence, 3), rel=1e-5)
