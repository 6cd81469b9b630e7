"""Lenses that their models fit badly, in reconstructions that pycolmap has adjusted."""

import numpy as np
import pytest

from posebench_cli import Settings
from sample_data.simulation import pycolmap
from tests.simulations import bundle as simulated


@pytest.mark.parametrize(
    ("radial", "name", "fitted"),
    [([-0.03, 0], "SIMPLE_PINHOLE", []), ([-0.2, 0.08], "SIMPLE_RADIAL", [-0.2])],
)
def test_the_radial_term_that_a_model_lacks_is_covered(radial, name, fitted, rng, tmp_path):
    scene = simulated.corridor(rng, images=14, points=500)
    pinhole = list(simulated.lens().params[:3])
    lens = simulated.lens()
    lens.model = pycolmap.CameraModelId.RADIAL
    lens.params = pinhole + radial
    model = simulated.observed(scene, rng, [lens] * 14)
    model.cameras[1].model = pycolmap.CameraModelId(name)
    model.cameras[1].params = pinhole + fitted
    simulated.adjuster(model, False).solve()
    ratios = simulated.floors_over_errors(model, scene[0], tmp_path, Settings(resamples=120))
    assert np.mean(ratios >= 1) >= 0.8
    assert np.median(ratios) < 3


def test_a_long_lens_that_is_mounted_askew_is_covered(rng, tmp_path):
    poses, xyz, seen = simulated.around_object(rng)
    focal_px = 4 * simulated.FOCAL_PX
    lens = simulated.lens(focal_px * np.radians([0.5, -0.3]), focal_px=focal_px)
    model = simulated.observed((poses, xyz / 4, seen), rng, [lens] * len(poses))
    model.cameras[1].params = simulated.lens(focal_px=focal_px).params
    simulated.adjuster(model, False).solve()
    ratios = simulated.floors_over_errors(model, poses, tmp_path, Settings(resamples=120))
    assert np.mean(ratios >= 1) >= 0.8
    assert np.median(ratios) < 3
