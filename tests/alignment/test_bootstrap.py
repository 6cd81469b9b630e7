import numpy as np
import pytest

from posebench_cli import Settings
from tests.simulations import alignment


@pytest.mark.simulation
@pytest.mark.parametrize(
    ("estimator", "experiment"),
    [("svd", alignment.stereo), ("heiv", alignment.stereo), ("pose", alignment.cameras)],
)
def test_regions_cover_the_truth(estimator, experiment):
    trials = alignment.run(experiment, estimator, "rigid", trials=120, resamples=300)
    assert 0.89 <= trials.region_coverage <= 0.99  # Wider, for so few trials of one number each.
    assert 0.90 <= trials.interval_coverage <= 0.98
    assert 0.90 <= trials.point_coverage <= 0.98
    np.testing.assert_allclose(
        trials.standard_errors.mean(axis=0), trials.errors.std(axis=0), rtol=0.3
    )


@pytest.mark.simulation
def test_heiv_beats_svd_fourfold_on_stereo_points():
    svd, heiv = (alignment.run(alignment.stereo, name, "rigid", 30, 20) for name in ("svd", "heiv"))
    assert svd.rotation_rms_deg > 4 * heiv.rotation_rms_deg


def test_the_data_alone_favours_heiv(rng):
    assert alignment.stereo(rng, Settings(estimator="all"))[0].estimator == "heiv"
